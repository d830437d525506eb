/* A small job for the tests of compiled kernels: padded rows of bytes on GPU 0, scaled to floats.
 * Each length of row takes another kernel. */
#ifndef PVT_RUNTIME_RAMP_H
#define PVT_RUNTIME_RAMP_H

#include "runtime/aids.h"

typedef struct ramp {
    pv_buffer input;
    pv_buffer output;
    pv_view src;
    pv_view dst;
    pv_options opt; /* It has PV_SPECIALIZE, and a scale that a test may change. */
} ramp;

/* The rows have 16 elements for each of `vectors`. */
ramp ramp_begin(int64_t rows, int64_t vectors);
void ramp_end(ramp *test);

pv_status ramp_call(const ramp *test, pv_stream stream);

/* Creates a plan, and describes it. */
pv_plan *ramp_plan(const ramp *test, pv_explanation *explained);

/* Waits for the GPU, checks the output, and clears it. */
void assert_ramp_is_right(const ramp *test);

#endif
