/* Holds a job's output to the model. */
#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include "harness/job.h"

/* Recomputes runs of elements: the first, the last, some across the ends of rows and some at
 * random. A small array is checked whole. Computed scales and the clipped counter are checked too.
 */
bool check_job(const job *work);

/* check_job() with only a few runs, for each of the many jobs of a batch. */
bool check_job_briefly(const job *work);

#endif
