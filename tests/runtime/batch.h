/* Several transfers that run together, in any of the ways that the public API offers. */
#ifndef PVT_RUNTIME_BATCH_H
#define PVT_RUNTIME_BATCH_H

#include "runtime/transfer.h"

enum {
    MAX_JOBS = 1200
};

typedef enum way {
    PLAIN,    /* a plain call for each job */
    PLANS,    /* a plan for each job */
    PAIRS,    /* pv_plan_run_many() with the plan of the first job, which the others must be like */
    BATCH,    /* pv_run_many() */
    PREPARED, /* pv_plan_create_many() */
    WAY_COUNT
} way;

typedef struct batch {
    way way; /* it may change while there are no plans */
    int count;
    transfer job[MAX_JOBS];
    recipe varied[MAX_JOBS];
    pv_plan *plan[MAX_JOBS];

    /* What the library is given. It is overwritten as soon as the library has returned. */
    pv_job given[MAX_JOBS];
    job_structs structs[MAX_JOBS];
    void *dst[MAX_JOBS];
    const void *src[MAX_JOBS];
} batch;

batch *batch_new(way how);

/* A new batch of `count` jobs with one recipe, each on other data. */
batch *batch_of(way how, const char *name, int count, pvi_place dst, pvi_place src);

/* Waits for the GPUs, and frees the plans, the jobs and the batch. */
void batch_end(batch *test);

void batch_add(batch *test, const recipe *how, pvi_place dst, pvi_place src);

/* Adds a job for each recipe that has none of the `excluded` traits. */
void batch_add_recipes(batch *test, unsigned excluded, pvi_place dst, pvi_place src);

/* Adds small jobs of many types and shapes. The job follows from its number, which runs from
 * `first`. With COMPUTES_SCALES in `traits`, some compute scales. */
void batch_add_varied(batch *test, int first, int count, unsigned traits, pvi_place dst,
                      pvi_place src);

/* Creates the plans that the way needs, if any. */
pv_status batch_prepare(batch *test);
void batch_destroy_plans(batch *test);

pv_status batch_run(batch *test, pv_stream stream);

/* Puts the first bytes back. */
void batch_restore(const batch *test);

/* The way, the length and the first job, in text that lasts until the next call. */
const char *batch_describe(const batch *test);

/* These wait for no stream but the default. */
void assert_batch_is_right(const batch *test);
void assert_batch_is_unchanged(const batch *test);

/* Prepares a batch, runs it in a new stream and checks it. Then it destroys the plans and puts the
 * first bytes back. */
void assert_batch_runs(batch *test);

#endif
