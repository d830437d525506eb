/* A job that has its memory: random inputs, poisoned outputs, and the call's arguments. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include "harness/arena.h"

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
    pv_options options;
    pv_stream stream;
    int64_t calls;
} job;

/* The job is good until the next one is prepared. */
bool job_prepare(job *work, const job_spec *spec, const settings *options);

/* Makes the call on a `job`, without waiting for a GPU. */
bool job_call(void *context);

/* The class of layout that the planner gives the job, or "" for a call that it cannot be asked. */
const char *job_path(const job *work);

#endif
