/* What the launch code (C) hands to the kernels (CUDA C++): the parts that kernels share. */
#ifndef PVI_CUDA_KERNELS_ARGS_H
#define PVI_CUDA_KERNELS_ARGS_H

#include "plan/scales.h"

#ifdef __cplusplus
#define PVI_KERNEL_ENTRY extern "C"
#else
#define PVI_KERNEL_ENTRY
#endif

enum {
    PVI_BLOCK_THREADS = 256,
    PVI_CHUNK_BITS = 128, /* the widest access of one thread */
    PVI_KERNEL_AXES = 6   /* a plan with more takes the general kernel */
};

/* A launch covers fewer components than this, so that kernels index in 32 bits. */
#define PVI_LAUNCH_COMPONENTS ((int64_t)1 << 31)

/* Divides a number below 2^31 with one multiplication. */
typedef struct pvi_divisor {
    uint32_t value;
    uint32_t multiplier;
    uint32_t shift;
} pvi_divisor;

/* For 1 to 2^31 - 1. */
static inline pvi_divisor pvi_make_divisor(int64_t value) {
    pvi_divisor divisor = {(uint32_t)value, 1U << 31, 0};
    if (value > 1) {
        divisor.shift = 32 - (uint32_t)__builtin_clz((uint32_t)value - 1);
        divisor.multiplier = (uint32_t)pvi_ceil_div((int64_t)1 << (31 + divisor.shift), value);
    }
    return divisor;
}

/* How a vector of codes is transformed. */
enum pvi_route {
    PVI_ROUTE_KEEP,
    PVI_ROUTE_FILL,
    PVI_ROUTE_INTEGER, /* integer to integer, in 32 bits */
    PVI_ROUTE_REAL,    /* through f32, or through f64 if the rule is wide */
    PVI_ROUTE_LOOKUP,  /* by a table of results */
    PVI_ROUTE_SCALAR   /* by the scalar function */
};

/* The ways in and out of PVI_ROUTE_REAL. */
enum pvi_coding {
    PVI_CODING_UNSIGNED,
    PVI_CODING_SIGNED,
    PVI_CODING_SIGN,
    PVI_CODING_F16,
    PVI_CODING_BF16,
    PVI_CODING_F32,
    PVI_CODING_F64,
    PVI_CODING_SMALL_FLOAT,
    PVI_CODING_LEVELS
};

/* A pvi_rule, with the constants that the vector code needs worked out. */
typedef struct pvi_vector_rule {
    pvi_rule rule;
    uint8_t route;
    uint8_t decoding;
    uint8_t encoding;
    bool counts;
    bool clamps;           /* an integer can leave the destination's range */
    bool rounds_twice;     /* an integer passes through f32 on its way to a narrower float */
    bool needs_tables;     /* a block must fill its Tables first */
    uint8_t search_levels; /* log2 of the levels to search among */
    int32_t integer_low;
    uint32_t integer_high;
    float clip_low; /* what lies outside these two counts as clipped */
    float clip_high;
    float cap;           /* small floats: a larger magnitude encodes as this one does */
    float min_normal;    /* their smallest normal value */
    float rounding_lift; /* 2^(23 - mantissa bits) */
    float exponent_drop; /* 2^(bias - 127) */
    uint32_t nan_code;
    double number[PVI_PARAM_COUNT]; /* as in the rule, but the scale is the one in effect */
    float narrow[PVI_PARAM_COUNT];  /* the same in f32 */
    float reciprocal;               /* of that scale */
} pvi_vector_rule;

/* A parameter view, as pvi_operand has it. `data` is NULL for a number or an absent parameter. */
typedef struct pvi_kernel_param {
    const uint8_t *data;
    int64_t start;
    pvi_format format;
    bool is_aligned; /* entries are little-endian and naturally aligned, of 8, 16 or 32 bits */
    int64_t step[PVI_KERNEL_AXES];
    pvi_divisor block[PVI_KERNEL_AXES];
    uint32_t phase[PVI_KERNEL_AXES];
} pvi_kernel_param;

#endif
