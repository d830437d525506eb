/* Calls on random bytes, held to the reference loop at every instruction set. */
#ifndef PVT_CPU_JOBS_H
#define PVT_CPU_JOBS_H

#include "support/support.h"

/* Three axes, slowest first. Steps are in bits; all zero means dense. */
typedef struct side {
    pv_dtype dtype;
    int64_t step[3];
    int64_t start;
} side;

typedef struct array {
    pvt_buffer *buffer;
    pv_view view;
} array;

/* Clears the top bit of the exponent, in either byte order and wherever the floats start. */
void keep_finite(pvt_buffer *buffer);

/* In a buffer that it fills to the last byte. Floats are finite, so that no NaN payload arises. */
array random_array(side layout, const int64_t *extent);

typedef struct job {
    pv_op op;
    bool computes_scales; /* pv_quantize_auto() instead */
    pv_method method;
    pv_view src;
    pv_view dst;
    pv_options opt;
    pvt_buffer *outputs[3]; /* each buffer that it writes */
} job;

pv_status run_job(const job *work);

/* Every level, with each of these thread counts, must leave the bytes that the reference leaves. */
void assert_as_reference(job *work, const char *name, const int *threads, int thread_count);

#endif
