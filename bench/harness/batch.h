/* A list of jobs that all have their memory, and the three ways to run it. */
#ifndef BENCH_BATCH_H
#define BENCH_BATCH_H

#include "harness/job.h"

/* Describes job `number` of a list. The same arguments always give the same job. */
typedef job_spec (*job_drawer)(int number, const settings *options);

/* Its jobs point into it, so it is never copied. */
typedef struct batch {
    int count;
    int64_t moved_bytes;
    job_spec *specs;
    job *jobs;
    pv_job *entries; /* the jobs as the library takes them */
    pv_plan *plan;
    pool memory;
} batch;

/* Draws `count` jobs, gives them memory and plans them. Release the batch even if this fails. */
bool batch_prepare(batch *list, job_drawer draw, int count, pool_kind kind,
                   const settings *options);

/* Each of these runs a whole `batch`, without waiting for a GPU. */
bool batch_run_plan(void *context);
bool batch_run_many(void *context);
bool batch_run_plain_calls(void *context);

/* Checks every job, and names the first wrong one. */
bool batch_check(const batch *list);

bool batch_poison(const batch *list);
void batch_release(batch *list);

#endif
