/* The arguments of the kernels that reduce blocks to summaries (see codec/summary.h), for
 * statistics and for the scales that the fused kernels decline.
 *
 * Blocks that are too few to fill the GPU are cut into parts. The summaries of the parts go to
 * scratch memory, and the join kernel finishes them. All sums are taken in an order that follows
 * from the arguments alone, so results repeat exactly. */
#ifndef PVI_CUDA_REDUCE_SUMMARY_ARGS_H
#define PVI_CUDA_REDUCE_SUMMARY_ARGS_H

#include "cuda/device/args.h"

enum {
    PVI_SUMMARIES_SHARED_BYTES = PVI_BLOCK_THREADS * sizeof(pvi_summary),
    PVI_VALUES_SHARED_BYTES = PVI_MAX_LEVELS * sizeof(float),

    /* The most chunks or rows that one thread reads, so that its counters cannot overflow. */
    PVI_MOST_LOADS = 1024,
    PVI_MOST_ROWS_OF_BITS = 4000
};

/* Which decoded values are left out, beside NaN. */
typedef struct pvi_blanking {
    uint32_t skips_infinity; /* Then only ranges are wanted. */
    uint32_t has_missing;
    double missing;
} pvi_blanking;

/* ---- Finishing ---- */

typedef struct pvi_output_array {
    uint8_t *data; /* NULL if the output is not written. */
    int64_t start;
    int64_t step[PVI_MAX_AXES];
    pvi_format format;  /* What its entries lie in, which may be wider than their codes. */
    uint32_t unit_bits; /* The width if an entry takes one aligned store, and otherwise 0. */
    uint32_t unused;
} pvi_output_array;

/* What becomes of the summary of a block, or of a part of one. Blocks are numbered along the plan's
 * axes, fastest first. Only those axes that have several blocks are listed here. */
typedef struct pvi_finishing {
    pvi_scale_config config;
    pvi_format from;
    /* A part leaves only how often each of four codes occurs, in 16 bytes. These are their values.
     */
    uint32_t parts_are_counts;
    float counted_values[4];
    int32_t rank;
    uint32_t parts;
    int64_t blocks;
    int64_t block_count[PVI_MAX_AXES];
    pvi_summary *partial; /* If there are several parts, it has `blocks` summaries for each. */
    double global_number; /* The global scale if it is not a view; 1 if there is none. */
    pvi_param_source global_scale;
    pvi_output_array output[PVI_MAX_OUTPUTS];
} pvi_finishing;

/* For pvi_launch.addresses: the fields of arguments that have a member `finishing`. */
#define PVI_FINISHING_ADDRESSES(type)                                                              \
    offsetof(type, finishing.partial), offsetof(type, finishing.global_scale.data),                \
        offsetof(type, finishing.output[0].data), offsetof(type, finishing.output[1].data),        \
        offsetof(type, finishing.output[2].data), offsetof(type, finishing.output[3].data),        \
        offsetof(type, finishing.output[4].data)

typedef struct pvi_join_args {
    pvi_finishing finishing;
    uint32_t team_shift; /* log2 of the threads that join the parts of one block. */
} pvi_join_args;

/* ---- Dense sources: rows of aligned codes whose width is a power of two ---- */

/* How a thread sums codes. A kernel is compiled for each of these and each width that it takes. */
enum pvi_summing {
    PVI_SUMS_BITS,   /* Codes of 1 or 2 bits are counted, and get their values at the end. */
    PVI_SUMS_BYTES,  /* Integers of 4 or 8 bits are summed as integers. */
    PVI_SUMS_HALVES, /* Codes of 16 bits are compared in pairs, and summed in f64. */
    PVI_SUMS_FLOATS, /* Codes of 4, 8 or 32 bits are decoded to f32, and summed in f64. */
    PVI_SUMS_DOUBLES /* Codes of 32 or 64 bits are decoded to f64. */
};

/* How codes of 16 bits are told apart. But for the selector, each word has the same in both halves.
 */
typedef struct pvi_half_codes {
    uint32_t sign_selector; /* A negative float's key has all its bits flipped. */
    uint32_t lowest;        /* The keys of the values that count lie between these two. */
    uint32_t highest;
    uint32_t missing;
    uint32_t missing_mask; /* It leaves out the sign of a float's zero. */
    uint32_t none_missing; /* 1 if there is no missing value. */
    uint32_t nothing;      /* The code that adds nothing to the sums. */
} pvi_half_codes;

typedef struct pvi_dense_source {
    const uint8_t *data; /* Aligned to a chunk. */
    int64_t first_byte;  /* Its span, outside which nothing may be touched. */
    int64_t end_byte;
    int64_t start; /* This and the steps are in bits. */
    int64_t step[PVI_ROW_AXES];
    int64_t extent[PVI_ROW_AXES];
    int64_t block[PVI_ROW_AXES]; /* The extents of a full block. */
    pvi_divisor block_count[PVI_ROW_AXES];
    pvi_blanking blanking;
    uint32_t flip; /* The sign bits of the codes in a word, or 0 if they are unsigned. */
    pvi_half_codes halves;
    /* For codes of at most 8 bits, the value of each, or NaN if it is not counted. */
    float values[PVI_MAX_LEVELS];
} pvi_dense_source;

/* The runs kernel takes blocks that are longer than 1 along a row. A block is cut into pieces, and
 * its parts take those in turn. A team of threads reads one part, in aligned chunks. The team is
 * 1 << width_shift threads wide, along the row, and the rest of it lies across rows. */
typedef struct pvi_runs_args {
    pvi_finishing finishing;
    int64_t piece[PVI_ROW_AXES]; /* The extents of a full piece. */
    pvi_divisor piece_count[PVI_ROW_AXES];
    int32_t pieces;
    pvi_divisor parts;
    uint32_t teams;
    uint32_t team_shift;
    uint32_t width_shift;
    uint32_t
        crosses_rows; /* The team covers a run, and each thread's chunks lie one above another. */
    pvi_dense_source src;
} pvi_runs_args;

/* The columns kernel takes blocks that are one column wide. A thread keeps sums for each position
 * of a vector, and reads vectors that lie one above another.
 *
 * It sees a block's plane as lines, of `line_items` codes every `line_pitch` bits. A line is a row,
 * or if rows are short, many of them: then it is `folded`, and its columns repeat every `period`
 * codes. Lines are cut into tiles. A thread block has `height` lines of `width` threads on one
 * tile, and takes turns at the lines with the `line_parts - 1` others of that tile. */
typedef struct pvi_columns_args {
    pvi_finishing finishing;
    int64_t line_items;
    int64_t line_pitch;
    int64_t stride_bits; /* From one of a thread's vectors to the next. */
    uint32_t tile_items;
    uint32_t period; /* The same as `tile_items` if lines are not folded. */
    uint32_t is_folded;
    uint32_t height;
    pvi_divisor lines; /* The height again. */
    pvi_divisor width;
    pvi_divisor tiles;
    pvi_divisor line_parts;
    /* The planes of a block, each of which has its own thread blocks. It is 1 if each plane is
     * instead a single line. */
    pvi_divisor slices;
    uint32_t planes_are_lines;
    uint32_t team_shift; /* log2 of the threads that gather the sums of one column. */
    pvi_dense_source src;
} pvi_columns_args;

/* The bits of a vector of the columns kernel. Its sums must fit a thread's registers. */
PVI_CONSTEXPR int pvi_column_vector_bits(int summing, int bits) {
    return summing == PVI_SUMS_BITS      ? 32
           : summing == PVI_SUMS_BYTES   ? 8 * bits
           : summing == PVI_SUMS_DOUBLES ? 2 * bits
                                         : 4 * bits;
}

enum {
    /* The columns kernel keeps up to 128 bytes of sums for each thread, and pads them by one. */
    PVI_COLUMNS_SHARED_BYTES = 128 * (PVI_BLOCK_THREADS + 1)
};

/* ---- Any source ---- */

enum {
    PVI_STRIP_LENGTH = 64
};

/* In the general kernel a team of threads reads one part of one block. Its threads take
 * neighbouring components along the strip axis. Each reads a strip of PVI_STRIP_LENGTH components
 * before it finds its next strip. The members that a plan also has mean the same. */
typedef struct pvi_reduce_general_args {
    pvi_finishing finishing;
    pvi_blanking blanking;
    int32_t rank;
    uint8_t strip_axis;
    uint8_t team_shift;
    bool is_plain; /* src is aligned f16, bf16 or f32, and is not conjugated. */
    bool has_low;
    int64_t extent[PVI_MAX_AXES];
    int64_t block[PVI_MAX_AXES]; /* The extents of a full block. */
    int64_t phase[PVI_MAX_AXES];
    int64_t block_count[PVI_MAX_AXES];
    pvi_conversion conv;
    pvi_operand src;
    pvi_operand low;
    pvi_operand ordinal;
    float levels[PVI_MAX_LEVELS];
} pvi_reduce_general_args;

#endif
