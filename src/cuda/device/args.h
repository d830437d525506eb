/* What the launch code (C) hands to the kernels (CUDA C++): the parts that kernels share. */
#ifndef PVI_CUDA_DEVICE_ARGS_H
#define PVI_CUDA_DEVICE_ARGS_H

#include "plan/scales.h"

enum {
    PVI_BLOCK_THREADS = 256,
    PVI_WARP_THREADS = 32,              /* what a shuffle reaches */
    PVI_PLAIN_SHARED_BYTES = 48 * 1024, /* what a block may have without asking */
    PVI_CHUNK_BITS = 128,               /* the widest access of one thread */
    PVI_SECTOR_BITS = 256,              /* memory moves in these */
    PVI_ROW_AXES = 3,                   /* the most for the kernels that follow rows */
    PVI_ROW_LEVELS = 16,                /* and the most levels for them */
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

/* Where a parameter's entries are, if it is a view. */
pvi_param_source pvi_param_source_of(const pvi_plan *plan, int role);

/* Describes the parameter views. The kernel's axis i is the plan's axis `axes[i]`, or has no extent
 * if that is -1. Returns false for blocks that are too long for a kernel to index. */
bool pvi_make_kernel_params(pvi_kernel_param params[PVI_GLOBAL_SCALE],
                            pvi_param_source *global_scale, const pvi_plan *plan,
                            const int axes[PVI_KERNEL_AXES]);

/* For pvi_launch.addresses: the fields of arguments that have `param` and `global_scale` members.
 */
#define PVI_PARAM_ADDRESSES(type)                                                                  \
    offsetof(type, param[PVI_SCALE].source.data),                                                  \
        offsetof(type, param[PVI_ZERO_POINT].source.data),                                         \
        offsetof(type, param[PVI_OFFSET].source.data), offsetof(type, global_scale.data)

/* The same for arguments that hold a whole `plan`. */
#define PVI_PLAN_ADDRESSES(type)                                                                   \
    offsetof(type, plan.operand[PVI_DST].data), offsetof(type, plan.operand[PVI_SRC].data),        \
        offsetof(type, plan.operand[PVI_LOW].data),                                                \
        offsetof(type, plan.operand[PVI_SCALE_ROLE].data),                                         \
        offsetof(type, plan.operand[PVI_ZERO_POINT_ROLE].data),                                    \
        offsetof(type, plan.operand[PVI_FIRST_PARAM + PVI_OFFSET].data),                           \
        offsetof(type, plan.operand[PVI_FIRST_PARAM + PVI_GLOBAL_SCALE].data),                     \
        offsetof(type, plan.clipped), offsetof(type, plan.conv.key)

#endif
