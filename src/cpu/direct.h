/* The short way for plain rows with plain numbers as parameters, where setting up the pipeline
 * would take longer than the work: a job of one small box, or one row that one stage converts. */
#ifndef PVI_CPU_DIRECT_H
#define PVI_CPU_DIRECT_H

#include "plan/plan.h"

/* Returns false, with nothing done, for any other plan. */
bool pvi_run_direct_rows(const pvi_plan *plan);

#endif
