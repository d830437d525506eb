/* The row kernels. They take rows that are dense and aligned on both sides, of widths that are
 * powers of two, straight through registers. A row is cut into pieces of one chunk on the wider
 * side; neighbouring threads take neighbouring pieces, and each loads several before using any. */
#ifndef PVI_CUDA_KERNELS_ROWS_H
#define PVI_CUDA_KERNELS_ROWS_H

#include "cuda/kernels/args.h"

enum {
    PVI_ROW_AXES = 3,
    PVI_ROW_LEVELS = 16,
    PVI_TABLE_BYTES = 512
};

/* The components in a piece: a chunk of the wider side, but at least a byte of dst. */
#define PVI_PIECE_LANES(from, to)                                                                  \
    ((from) > 16 * (to) ? 8 / (to) : PVI_CHUNK_BITS / ((from) > (to) ? (from) : (to)))

/* The source bits that index the table kernel's table. A table of 16 entries has no bank conflicts;
 * where the output is no wider than the input, the lookups that it would take cost more. */
#define PVI_TABLE_INDEX_BITS(from, to)                                                             \
    ((to) <= (from) ? 8 : (to) <= 8 * (from) ? 4 : (to) == 16 && (from) == 1 ? 2 : (from))

typedef struct pvi_row_layout {
    const uint8_t *src;
    uint8_t *dst;
    int64_t src_pitch[PVI_ROW_AXES]; /* in bytes; axis 0 is dense and has none */
    int64_t dst_pitch[PVI_ROW_AXES];
    pvi_divisor row_pieces;
    pvi_divisor plane_rows;
    uint32_t pieces;
    bool has_planes;
    bool src_big_endian;
    bool dst_big_endian;
} pvi_row_layout;

/* Arithmetic on each component. Parameter views do not change within a piece. */
typedef struct pvi_rows_args {
    pvi_row_layout layout;
    pvi_vector_rule vector;
    uint64_t *clipped;
    bool has_views;
    float levels[PVI_ROW_LEVELS];
    uint8_t level_codes[PVI_ROW_LEVELS];
    pvi_kernel_param param[PVI_PARAM_COUNT];
} pvi_rows_args;

/* A lookup for each group of index bits. An entry holds that group's results, as memory does. */
typedef struct pvi_table_args {
    pvi_row_layout layout;
    uint32_t odd_offset; /* the bytes to a second table, for odd lookups, or 0 */
    uint32_t table[PVI_TABLE_BYTES / 4];
} pvi_table_args;

/* Scales computed, and then used, from one read. A block is `1 << block_shift` pieces. */
typedef struct pvi_fused_args {
    pvi_rows_args rows;
    pvi_scale_rule scales;
    uint32_t block_shift;
    int32_t mx_exponent; /* floor(log2 qmax) for plain MX scales in e8m0, and otherwise -1 */
} pvi_fused_args;

enum {
    PVI_FUSED_MAX_BLOCK_SHIFT = 6
};

PVI_KERNEL_ENTRY pv_status pvi_launch_rows_narrow(const pvi_rows_args *args, pv_stream stream);
PVI_KERNEL_ENTRY pv_status pvi_launch_rows_wide(const pvi_rows_args *args, pv_stream stream);
PVI_KERNEL_ENTRY pv_status pvi_launch_table(const pvi_table_args *args, int from_bits, int to_bits,
                                            pv_stream stream);
PVI_KERNEL_ENTRY pv_status pvi_launch_fused(const pvi_fused_args *args, pv_stream stream);

/* The pairs of widths that the arithmetic kernel is built for. Narrower sources are nearly always
 * tables, and the tile kernel takes the rest. */
#define PVI_ROWS_BUILT(from, to)                                                                   \
    ((from) >= 16 || ((from) == 8 && (to) >= 4) || ((from) == 4 && (to) >= 16 && (to) <= 32))

#endif
