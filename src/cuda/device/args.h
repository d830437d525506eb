/* The parts of their arguments that several kernels share, and the hardware's sizes. The scheduling
 * code (C) fills them in, and the kernels (CUDA C++) read them. */
#ifndef PVI_CUDA_DEVICE_ARGS_H
#define PVI_CUDA_DEVICE_ARGS_H

#include "plan/scales.h"

/* The threads that a shuffle can exchange values among. A build for AMD's cards may say 64. */
#ifndef PVI_WARP_THREADS
#define PVI_WARP_THREADS 32
#endif

enum {
    PVI_BLOCK_THREADS = 256,
    PVI_SHARED_BANKS = 32,

    /* The shared memory that a kernel may have without opting in. */
    PVI_PLAIN_SHARED_BYTES = 48 * 1024,

    PVI_WORD_BITS = 32,
    PVI_CHUNK_BITS = 128,  /* A chunk is one thread's widest load or store. */
    PVI_SECTOR_BITS = 256, /* Memory and the caches move whole sectors. */
    PVI_ROW_AXES = 3,      /* The most axes that the row, fused and dense kernels take. */
    PVI_ROW_LEVELS = 16,   /* The most levels that those kernels take. */
    PVI_KERNEL_AXES = 6    /* A plan with more axes takes the general kernel. */
};

/* The selectors of spread_signs(), which are those of the instruction that permutes bytes. */
enum {
    PVI_SIGNS_OF_HALVES = 0xbb99,
    PVI_NO_SIGNS = 0x4444
};

/* A launch covers fewer components than this, so that kernels index in 32 bits. */
#define PVI_LAUNCH_COMPONENTS ((int64_t)1 << 31)

/* A divisor in the form that divides a number below 2^31 with one multiplication and a shift. */
typedef struct pvi_divisor {
    uint32_t multiplier;
    uint32_t shift;
    uint32_t minus_value; /* The divisor negated, so that a remainder takes one instruction. */
} pvi_divisor;

#ifndef __CUDACC_RTC__

/* `value` is from 1 to 2^31 - 1. */
static inline pvi_divisor pvi_make_divisor(int64_t value) {
    pvi_divisor divisor = {1U << 31, 0, 0 - (uint32_t)value};
    if (value > 1) {
        divisor.shift = 32 - (uint32_t)__builtin_clz((uint32_t)value - 1);
        divisor.multiplier = (uint32_t)pvi_ceil_div((int64_t)1 << (31 + divisor.shift), value);
    }
    return divisor;
}

#endif

/* Where the source or the destination lies. */
typedef struct pvi_kernel_array {
    uint8_t *data;      /* Aligned to a sector. */
    int64_t start;      /* In bits. */
    int64_t first_byte; /* Its span, outside which nothing may be touched. */
    int64_t end_byte;
} pvi_kernel_array;

pvi_kernel_array pvi_kernel_array_of(const pvi_plan *plan, int role);

/* Where a parameter view's entries are. `data` is NULL for a number or an absent parameter. */
typedef struct pvi_param_source {
    const uint8_t *data;
    int64_t start;
    pvi_format format;

    /* The width if it is a power of two up to 32, and entries are naturally aligned, with their
     * bytes in little-endian order; otherwise 0. */
    uint32_t unit_bits;
    uint32_t unused; /* Padding would be part of a compiled kernel's key. */
} pvi_param_source;

/* A parameter view on a kernel's axes. The members mean what those of pvi_operand do. */
typedef struct pvi_kernel_param {
    pvi_param_source source;
    int64_t step[PVI_KERNEL_AXES];
    pvi_divisor block[PVI_KERNEL_AXES];
    uint32_t phase[PVI_KERNEL_AXES];
} pvi_kernel_param;

/* Where a parameter's entries are, if it is a view. */
pvi_param_source pvi_param_source_of(const pvi_plan *plan, int role);

/* Whether a kernel can load and decode a parameter's entries without calling a function. */
bool pvi_param_is_usual(pvi_param_source source);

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
