/* The arguments of the fused kernels (fused.cu), which compute scales from dense, aligned rows of
 * f16, bf16 or f32. A block here is the components that share a scale, and its range is their
 * minimum and maximum. */
#ifndef PVI_CUDA_REDUCE_ARGS_H
#define PVI_CUDA_REDUCE_ARGS_H

#include "cuda/device/bytecode.h"
#include "cuda/device/indices.h"

/* An array on three axes: along a row, across rows, and across planes. Its pitches are in bytes,
 * and fit 32 bits, so that each takes one multiplication. */
typedef struct pvi_pitched_array {
    uint8_t *data;
    int32_t pitch[PVI_ROW_AXES];
} pvi_pitched_array;

typedef struct pvi_float_rows {
    pvi_pitched_array array;
    uint32_t infinity; /* The code of Inf, at the top of a word. */
    uint32_t is_f16;
    uint32_t big_endian;
} pvi_float_rows;

/* The type in which a scale or zero point is stored. */
enum pvi_stored_as {
    PVI_STORED_NOWHERE,
    PVI_STORED_F32,
    PVI_STORED_F16,
    PVI_STORED_BF16,
    PVI_STORED_E8M0,
    PVI_STORED_FP8,
    PVI_STORED_INTEGER
};

typedef struct pvi_stored_param {
    pvi_pitched_array array; /* It has one entry for each block. */
    uint32_t as;             /* A pvi_stored_as. */
    uint32_t bits;
} pvi_stored_param;

/* For pvi_launch.addresses: the fields of arguments that have a `scale_store` and a float `src`. */
#define PVI_REDUCE_ADDRESSES(type)                                                                 \
    offsetof(type, src.array.data), offsetof(type, scale_store.scale.array.data),                  \
        offsetof(type, scale_store.zero_point.array.data),                                         \
        offsetof(type, scale_store.global_scale.data)

/* How a block's range becomes its scale and zero point, and where those are stored. This is a
 * pvi_scale_config whose arithmetic is in f32. */
typedef struct pvi_scale_store {
    pvi_stored_param scale;
    pvi_stored_param zero_point;
    uint32_t method;
    uint32_t divides; /* The scale is divided by a headroom or a global scale. */

    /* A block's amax, or its max - min, is divided by this. For PV_METHOD_MX it is a power of
     * two that multiplies instead. */
    float range_factor;

    float qmin;
    float qmax;
    float headroom;
    float smallest;
    float largest;
    float min_normal; /* These three are for PVI_STORED_FP8; see pvi_bytecode. */
    float rounding_lift;
    float exponent_drop;
    uint32_t spare_bits; /* The bits of an f32's mantissa that the fp8 lacks. */
    float global_number; /* The global scale if it is not a view; 1 if there is none. */
    pvi_param_source global_scale;
} pvi_scale_store;

/* ---- The fused kernels, which compute the scales of blocks along rows and quantize by them
 * ---- */

enum {
    PVI_FUSED_ITEMS = 32, /* The components in a thread's fragment of a row. */
    PVI_HALF_ITEMS = PVI_FUSED_ITEMS / 2,
    PVI_MOST_BUCKETS = 64,

    /* The sizes of what the kernels keep in shared memory. The kernels assert these. */
    PVI_FUSED_TABLES_BYTES = PVI_TABLES_BYTES + 6 * PVI_MOST_BUCKETS,
    PVI_MINMAX_BYTES = 8,
    PVI_DIVIDER_BYTES = 16
};

/* A scale that was computed from a block bounds that block's quotients. If the block holds no NaN
 * or Inf either, the usual options take a fast path of a few instructions, and need no bytecode. */
enum pvi_fast_path_kind {
    PVI_NO_FAST_PATH,
    PVI_FAST_PATH_INTEGERS,
    PVI_FAST_PATH_LEVELS,
    PVI_FAST_PATH_E2M1,
    PVI_FAST_PATH_E4M3FN,
    PVI_FAST_PATH_E5M2
};

/* Finds the nearest level without a search. The values are cut into equal buckets, none of which
 * holds two of the thresholds between levels. */
typedef struct pvi_buckets {
    float threshold[PVI_MOST_BUCKETS]; /* Inf for a bucket that has none, and never -0. */

    /* Each bucket's codes: up to its threshold, and above it. */
    uint8_t code[2 * PVI_MOST_BUCKETS];
} pvi_buckets;

typedef struct pvi_fast_path {
    uint32_t kind; /* A pvi_fast_path_kind. */

    /* A block takes the fast path if its quotients, plus its computed zero point, lie between
     * these. If clipped components are counted, no value between them is clipped. With no fast path
     * they are NaN. */
    float least;
    float most;

    /* An integer is first encoded as a count from the lowest one. Adding word_offset to a word of
     * such counts, and flipping word_signs, makes them codes. */
    int32_t zero_count; /* The count for a quotient of 0, before a computed zero point is added. */
    int32_t most_count;
    uint32_t word_offset;
    uint32_t word_signs;

    float bucket_slope; /* These two map the thresholds onto 0 to 1. */
    float bucket_intercept;
    uint32_t last_bucket;
    pvi_buckets buckets;
} pvi_fast_path;

/* Returns a value's bucket, which never falls as the value rises. The bits of a subnormal float
 * count its units, so a product with one is rounded to an integer with no conversion
 * instruction. */
PVI_INLINE uint32_t pvi_bucket_of(const pvi_fast_path *fast_path, float value) {
    const float place = fmaf(value, fast_path->bucket_slope, fast_path->bucket_intercept);
#if defined(__CUDA_ARCH__) && !defined(PVI_PORTABLE_INTRINSICS)
    const float within = __saturatef(place);
#else
    const float within = place > 0 ? fminf(place, 1) : 0;
#endif
    return pvi_f32_bits(within * pvi_bits_f32(fast_path->last_bucket));
}

/* A row is cut into spans. A span is one block, or a pair of blocks that meet in the middle of a
 * fragment. Each span has `span_fragments` fragments, of which the last few may be empty, to fill a
 * group of threads. A thread block takes whole spans, in rounds of one fragment for each thread.
 * Axis 0 of `src` and `dst` counts spans. */
typedef struct pvi_fused_args {
    pvi_float_rows src;
    pvi_pitched_array dst; /* `data` is NULL if only the scales are wanted. */
    uint32_t dst_big_endian;
    uint32_t dst_alignment; /* Of every fragment, in bytes: 4, 8 or 16. */

    uint32_t row_length;
    uint32_t block_length;
    uint32_t span_length;
    uint32_t is_paired;
    uint32_t spans;

    /* The spans that one thread block takes. */
    uint32_t spans_at_once;
    uint32_t last_round_fragment; /* The first fragment of the last round. */

    /* How many of the first fragments are kept in shared memory until their scales are known. */
    uint32_t cached_fragments;

    /* log2 of the threads that reduce their ranges to one entry in shared memory. */
    uint32_t group_shift;

    /* The entries for one block. In a paired span, each half of a fragment has one. */
    uint32_t block_entries;

    uint32_t entries; /* The entries for all rounds. */
    pvi_divisor span_fragments;
    pvi_divisor row_spans;
    pvi_divisor plane_rows;

    pvi_kernel_indices indices; /* They choose rows or planes. */
    pvi_scale_store scale_store;
    uint64_t *clipped;
    pvi_fast_path fast_path;
    pvi_bytecode bytecode;
    float levels[PVI_ROW_LEVELS];
    uint8_t level_codes[PVI_ROW_LEVELS];
} pvi_fused_args;

#endif
