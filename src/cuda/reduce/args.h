/* The kernels that compute scales from dense, aligned rows of f16, bf16 or f32. */
#ifndef PVI_CUDA_REDUCE_ARGS_H
#define PVI_CUDA_REDUCE_ARGS_H

#include "cuda/device/bytecode.h"

/* Things on three axes. Their pitches are in bytes, and short enough for one multiplication. */
typedef struct pvi_pitched_array {
    uint8_t *data;
    int32_t pitch[PVI_ROW_AXES];
} pvi_pitched_array;

typedef struct pvi_float_rows {
    pvi_pitched_array array;
    uint32_t infinity; /* its code, at the top of a word */
    uint32_t is_f16;
    uint32_t big_endian;
} pvi_float_rows;

/* How an f32 becomes a stored scale or zero point. */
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
    pvi_pitched_array array; /* of blocks */
    uint32_t as;             /* a pvi_stored_as */
    uint32_t bits;
} pvi_stored_param;

/* For pvi_launch.addresses: the fields of arguments that have a `writer` and a float `src`. */
#define PVI_REDUCE_ADDRESSES(type)                                                                 \
    offsetof(type, src.array.data), offsetof(type, scale_store.scale.array.data),                  \
        offsetof(type, scale_store.zero_point.array.data),                                         \
        offsetof(type, scale_store.global_scale.data)

/* A pvi_scale_config whose arithmetic is in f32, and where its results go. */
typedef struct pvi_scale_store {
    pvi_stored_param scale;
    pvi_stored_param zero_point;
    uint32_t method;
    uint32_t divides; /* by the headroom, or by a global scale */
    float
        range_factor; /* divides a block's reach; for PV_METHOD_MX, a power of two multiplies it */
    float qmin;
    float qmax;
    float headroom;
    float smallest;
    float largest;
    float min_normal; /* these three are for PVI_STORED_FP8; see pvi_bytecode */
    float rounding_lift;
    float exponent_drop;
    uint32_t spare_bits; /* of an f32's mantissa */
    float global_number; /* where the global scale is not a view; 1 if there is none */
    pvi_param_source global_scale;
} pvi_scale_store;

/* ---- Blocks that lie along rows: their scales are computed, and then used, in one kernel ---- */

enum {
    PVI_FUSED_ITEMS = 32, /* a thread's piece of a row */
    PVI_HALF_ITEMS = PVI_FUSED_ITEMS / 2,
    PVI_MOST_BUCKETS = 64,
    /* The sizes of what the kernels keep in shared memory. They assert these. */
    PVI_FUSED_TABLES_BYTES = PVI_TABLES_BYTES + 6 * PVI_MOST_BUCKETS,
    PVI_MINMAX_BYTES = 8,
    PVI_DIVIDER_BYTES = 16
};

/* A block's scale bounds its quotients. If it holds no NaN or Inf either, the usual options need
 * only a few instructions, and no program. */
enum pvi_fast_path_kind {
    PVI_NO_FAST_PATH,
    PVI_FAST_PATH_INTEGERS,
    PVI_FAST_PATH_LEVELS,
    PVI_FAST_PATH_E2M1,
    PVI_FAST_PATH_E4M3FN,
    PVI_FAST_PATH_E5M2
};

/* Equal stretches of the line, none of which holds two of the thresholds between levels. */
typedef struct pvi_buckets {
    float threshold[PVI_MOST_BUCKETS];  /* Inf where there is none, and never -0 */
    uint8_t code[2 * PVI_MOST_BUCKETS]; /* of each bucket: up to its threshold, and above it */
} pvi_buckets;

typedef struct pvi_fast_path {
    uint32_t kind; /* a pvi_fast_path_kind */

    /* A block qualifies if its quotients, plus its computed zero point, lie between these. Where
     * clipped components are counted, nothing there is clipped. With no shortcut they are NaN. */
    float least;
    float most;

    /* Integers are counted from the lowest, and a word of such counts is then made into codes. */
    int32_t zero_count; /* the count of a quotient of 0, before a computed zero point is added */
    int32_t most_count;
    uint32_t word_offset;
    uint32_t word_signs;

    float bucket_slope; /* these two take the thresholds to between 0 and 1 */
    float bucket_intercept;
    uint32_t last_bucket;
    pvi_buckets buckets;
} pvi_fast_path;

/* It never falls as the value rises. The bits of a subnormal count its units, so a product with one
 * is rounded to an integer with no conversion. */
PVI_INLINE uint32_t pvi_bucket_of(const pvi_fast_path *fast_path, float value) {
    const float place = fmaf(value, fast_path->bucket_slope, fast_path->bucket_intercept);
#ifdef __CUDA_ARCH__
    const float within = __saturatef(place);
#else
    const float within = place > 0 ? fminf(place, 1) : 0;
#endif
    return pvi_f32_bits(within * pvi_bits_f32(fast_path->last_bucket));
}

/* A row is cut into spans: a block, or a pair of blocks that meet in the middle of a piece. A span
 * has a slot for each of its pieces, and a few more to fill its last group. A block of threads
 * takes whole spans, in as many rounds as their slots need. The grids count spans along a row. */
typedef struct pvi_fused_args {
    pvi_float_rows src;
    pvi_pitched_array dst; /* `data` is NULL if only the scales are wanted */
    uint32_t dst_big_endian;
    uint32_t dst_alignment; /* of every piece, in bytes: 4, 8 or 16 */

    uint32_t row_length;
    uint32_t block_length;
    uint32_t span_length;
    uint32_t is_paired;
    uint32_t spans;
    uint32_t spans_at_once;
    uint32_t last_round_fragment; /* the first of that round */
    uint32_t cached_fragments; /* those of the first rounds, whose pieces wait in shared memory */
    uint32_t group_shift;      /* log2 of the threads that join their ranges into one entry */
    uint32_t block_entries;    /* in a paired span, each half of a piece is an entry */
    uint32_t entries;          /* of all rounds */
    pvi_divisor span_fragments;
    pvi_divisor row_spans;
    pvi_divisor plane_rows;

    pvi_scale_store scale_store;
    uint64_t *clipped;
    pvi_fast_path fast_path;
    pvi_bytecode bytecode;
    float levels[PVI_ROW_LEVELS];
    uint8_t level_codes[PVI_ROW_LEVELS];
} pvi_fused_args;

/* ---- Large blocks, and columns: the scales alone ---- */

enum {
    PVI_ROUND_CHUNKS = 8 * PVI_BLOCK_THREADS,
    PVI_COLUMN_TILE_SHIFT = 5,
    PVI_MINMAX_DENSE_SHARED_BYTES = 32 * PVI_BLOCK_THREADS
};

/* The source is cut into boxes of chunks. A box is a block or, where each column has a scale of its
 * own, up to 1 << PVI_COLUMN_TILE_SHIFT chunks' worth of blocks. Its batches are dealt out to
 * `parts` blocks of threads. Axis 0 is counted in chunks. */
typedef struct pvi_minmax_dense_args {
    pvi_float_rows src;
    uint32_t extent[PVI_ROW_AXES];
    uint32_t last_items; /* in a row's last chunk */
    uint32_t tile[PVI_ROW_AXES];
    pvi_divisor tile_width;
    pvi_divisor tile_height;
    uint32_t tile_rounds;
    pvi_divisor tile_count[PVI_ROW_AXES];
    uint32_t tiles;
    uint32_t parts;
    uint32_t by_column;
    uint32_t block_count[PVI_ROW_AXES];
    pvi_range *partial; /* as in pvi_minmax_general_args; if NULL, the writer is used */
    pvi_scale_store scale_store;
} pvi_minmax_dense_args;

#endif
