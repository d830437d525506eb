/* What the launch code (C) hands to the kernels (CUDA C++): the parts that kernels share. */
#ifndef PVI_CUDA_DEVICE_ARGS_H
#define PVI_CUDA_DEVICE_ARGS_H

#include "plan/scales.h"

#ifdef __cplusplus
#define PVI_KERNEL_ENTRY extern "C"
#else
#define PVI_KERNEL_ENTRY
#endif

enum {
    PVI_BLOCK_THREADS = 256,
    PVI_WARP_THREADS = 32,              /* what a shuffle reaches */
    PVI_PLAIN_SHARED_BYTES = 48 * 1024, /* what a block may have without asking */
    PVI_CHUNK_BITS = 128,               /* the widest access of one thread */
    PVI_KERNEL_AXES = 6                 /* a plan with more takes the general kernel */
};

/* A launch covers fewer components than this, so that kernels index in 32 bits. */
#define PVI_LAUNCH_COMPONENTS ((int64_t)1 << 31)

/* Divides a number below 2^31 with one multiplication. */
typedef struct pvi_divisor {
    uint32_t multiplier;
    uint32_t shift;
    uint32_t minus_value; /* with this, a remainder takes one instruction */
} pvi_divisor;

/* For 1 to 2^31 - 1. */
static inline pvi_divisor pvi_make_divisor(int64_t value) {
    pvi_divisor divisor = {1U << 31, 0, 0 - (uint32_t)value};
    if (value > 1) {
        divisor.shift = 32 - (uint32_t)__builtin_clz((uint32_t)value - 1);
        divisor.multiplier = (uint32_t)pvi_ceil_div((int64_t)1 << (31 + divisor.shift), value);
    }
    return divisor;
}

/* Where a parameter view's entries are. `data` is NULL for a number or an absent parameter. */
typedef struct pvi_param_source {
    const uint8_t *data;
    int64_t start;
    pvi_format format;
    uint32_t unit_bits; /* 8, 16 or 32 if entries are little-endian and naturally aligned, else 0 */
} pvi_param_source;

/* A parameter view, as pvi_operand has it. */
typedef struct pvi_kernel_param {
    pvi_param_source source;
    int64_t step[PVI_KERNEL_AXES];
    pvi_divisor block[PVI_KERNEL_AXES];
    uint32_t phase[PVI_KERNEL_AXES];
} pvi_kernel_param;

#endif
