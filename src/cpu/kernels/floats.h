/* Instantiates the stages of float_lanes.h for f32 and for f64. */
#ifndef PVI_CPU_KERNELS_FLOATS_H
#define PVI_CPU_KERNELS_FLOATS_H

#include "cpu/kernels/streaming.h"
#include "cpu/kernels/transpose.h"

static inline vf32 load_randoms_f32(const float *randoms) {
    return (vf32)load(randoms);
}

static inline vf64 load_randoms_f64(const float *randoms) {
    vf64 widened = {0};
    for (int i = 0; i < BYTES / 8; i++) {
        widened[i] = randoms[i];
    }
    return widened;
}

#define FLOAT_BITS 32
#include "cpu/kernels/float_lanes.h"
#define FLOAT_BITS 64
#include "cpu/kernels/float_lanes.h"

#endif
