/* The stages on reals, for f32 and for f64. */
#ifndef PVI_CPU_KERNELS_REALS_H
#define PVI_CPU_KERNELS_REALS_H

#include "cpu/kernels/traffic.h"

static inline vf32 load_draws_f32(const float *draws) {
    return (vf32)load(draws);
}

static inline vf64 load_draws_f64(const float *draws) {
    vf64 in_f64 = {0};
    for (int i = 0; i < BYTES / 8; i++) {
        in_f64[i] = draws[i];
    }
    return in_f64;
}

static inline double largest_f64(vf64 value) {
    double largest = value[0];
    for (int i = 1; i < BYTES / 8; i++) {
        largest = value[i] > largest ? value[i] : largest;
    }
    return largest;
}

#define REAL_BITS 32
#include "cpu/kernels/real_lanes.h"
#define REAL_BITS 64
#include "cpu/kernels/real_lanes.h"

#endif
