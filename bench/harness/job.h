/* A job that has its memory: random inputs, poisoned outputs, and the call's arguments. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include "harness/index.h"
#include "harness/pool.h"

/* An absent one has no type. */
typedef struct operand {
    pv_view view;
    region memory;
} operand;

/* It points into itself, so it is never copied. */
typedef struct job {
    const job_spec *spec;
    operand src;
    operand dst;
    operand low;
    operand clipped;
    operand param[PARAM_COUNT];
    operand table;
    shuffled_index index;
    pv_options options;
    pv_stream stream;
    int64_t calls;
    pool *pool; /* where the arrays come from; NULL for the arenas */
} job;

/* The job is good until the next one is prepared. */
bool job_prepare(job *work, const job_spec *spec, const settings *options);

/* job_prepare() with arrays from a pool, so that many jobs can exist at once. Only one of them
 * may have an index. */
bool job_prepare_in(job *work, pool *memory, const job_spec *spec, const settings *options);

/* Poisons the destination again, so that a second way to run the job gets a check of its own. */
bool job_poison(const job *work);

/* The job as an entry of a batch. A batch cannot hold OP_FILL. */
pv_job job_entry(const job *work);

/* Makes the call on a `job`, without waiting for a GPU. */
bool job_call(void *context);

/* Asks the library how it runs the job. A fill has no explanation, and leaves `*out` alone. */
bool job_explain(const job *work, pv_explanation *out);

#endif
