/* The row kernels. They take rows that are dense and aligned on both sides, of widths that are
 * powers of two, straight through registers. A row is cut into pieces of one chunk on the wider
 * side, and neighbouring threads take neighbouring pieces. One axis is cut into sections, and a
 * thread loads the same piece of each section before using any: one index serves them all. */
#ifndef PVI_CUDA_CONVERT_ROWS_ARGS_H
#define PVI_CUDA_CONVERT_ROWS_ARGS_H

#include "cuda/convert/rows/sections.h"

enum {
    PVI_LOOKUP_TABLE_BYTES = 512
};

/* The components in a piece: a chunk of the wider side, but at least a byte of dst. */
#define PVI_VECTOR_ITEMS(from, to)                                                                 \
    ((from) > 16 * (to) ? 8 / (to) : PVI_CHUNK_BITS / ((from) > (to) ? (from) : (to)))

/* The sections: enough for a thread to have 64 bytes of the wider side in flight. */
#define PVI_SECTIONS(from, to) ((from) > 16 * (to) ? 64 * (to) / (from) : 4)

/* The source bits that index the table kernel's table. A table of 16 entries has no bank conflicts;
 * where the output is no wider than the input, the lookups that it would take cost more. */
#define PVI_LOOKUP_INDEX_BITS(from, to)                                                            \
    ((to) <= (from) ? 8 : (to) <= 8 * (from) ? 4 : (to) == 16 && (from) == 1 ? 2 : (from))

/* Where one operand's pieces lie, in bytes. */
typedef struct pvi_row_array {
    uint8_t *data;
    int64_t row_pitch;
    int64_t plane_pitch;
    int64_t section_pitch;
    uint32_t big_endian;
} pvi_row_array;

/* The extents are those of one section. */
typedef struct pvi_row_layout {
    pvi_row_array src;
    pvi_row_array dst;
    pvi_divisor row_vectors;
    pvi_divisor plane_rows;
    uint32_t threads;
    uint32_t is_cut[PVI_ROW_AXES]; /* 1 on the axis that has sections, and otherwise 0 */
    uint32_t cut_extent;           /* of that axis as a whole, and of a section */
    uint32_t section_extent;
} pvi_row_layout;

/* Arithmetic on each component. Parameter views do not change within a piece. */
typedef struct pvi_rows_args {
    pvi_row_layout layout;
    pvi_bytecode bytecode;
    uint64_t *clipped;
    uint32_t views; /* bit p is set if parameter p is a view */
    float levels[PVI_ROW_LEVELS];
    uint8_t level_codes[PVI_ROW_LEVELS];
    pvi_row_params params;
} pvi_rows_args;

/* A lookup for each group of index bits. An entry holds that group's results, as memory does. */
typedef struct pvi_lookup_args {
    pvi_row_layout layout;
    uint32_t odd_offset; /* the bytes to a second table, for odd lookups, or 0 */
    uint32_t table[PVI_LOOKUP_TABLE_BYTES / 4];
} pvi_lookup_args;

/* The pairs of widths that the arithmetic kernel is built for. Narrower sources are nearly always
 * tables, and the tile kernel takes the rest. */
#define PVI_ROWS_BUILT(from, to)                                                                   \
    ((from) >= 16 || ((from) == 8 && (to) >= 4) || ((from) == 4 && (to) >= 16 && (to) <= 32))

#endif
