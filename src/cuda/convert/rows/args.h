/* The arguments of the aligned row kernels: one that runs bytecode (kernel.cuh), and one that looks
 * its results up (lookup.cu). Both take rows that are dense and aligned on both sides, with widths
 * that are powers of two, straight through registers. A vector is one 16-byte chunk of the wider
 * side. See sections.h for how threads share the vectors. */
#ifndef PVI_CUDA_CONVERT_ROWS_ARGS_H
#define PVI_CUDA_CONVERT_ROWS_ARGS_H

#include "cuda/convert/rows/sections.h"
#include "cuda/device/batch_table.h"

enum {
    PVI_LOOKUP_TABLE_BYTES = 512
};

/* The components in a vector: a chunk of the wider side, but at least a byte of dst. */
#define PVI_VECTOR_ITEMS(from, to)                                                                 \
    ((from) > 16 * (to) ? 8 / (to) : PVI_CHUNK_BITS / ((from) > (to) ? (from) : (to)))

/* The number of sections, which is enough for a thread to have 64 bytes of the wider side in
 * flight. */
#define PVI_SECTIONS(from, to) ((from) > 16 * (to) ? 64 * (to) / (from) : 4)

/* The source bits that index the lookup kernel's table. A table of 16 entries has no bank
 * conflicts, but if the output is no wider than the input, its extra lookups cost more than the
 * conflicts. */
#define PVI_LOOKUP_INDEX_BITS(from, to)                                                            \
    ((to) <= (from) ? 8 : (to) <= 8 * (from) ? 4 : (to) == 16 && (from) == 1 ? 2 : (from))

/* Where one operand's vectors lie, in bytes. */
typedef struct pvi_row_array {
    uint8_t *data;
    int64_t row_pitch;
    int64_t plane_pitch;
    int64_t section_pitch;
    uint32_t big_endian;
    uint32_t unused; /* Padding would be part of a compiled kernel's key. */
} pvi_row_array;

/* Which vector each thread takes. The divisors and `threads` count the vectors of one section. */
typedef struct pvi_row_layout {
    pvi_row_array src;
    pvi_row_array dst;
    pvi_divisor row_vectors;
    pvi_divisor plane_rows;
    uint32_t threads;
    uint32_t is_cut[PVI_ROW_AXES]; /* 1 on the axis that has sections, and 0 on the others. */

    /* These two are the extents of that axis and of one section, in vectors on axis 0. */
    uint32_t cut_extent;
    uint32_t section_extent;

    pvi_pair_arrays pairs; /* If there are pairs, each side's `data` is an offset from theirs. */
} pvi_row_layout;

/* Makes a bound layout of one plane, whose addresses are offsets, run on `count` pairs. Returns the
 * threads of them all, which must be fewer than PVI_LAUNCH_COMPONENTS. */
uint32_t pvi_rows_repeat(pvi_row_layout *layout, pvi_pair_arrays pairs, int64_t count);

/* For the kernel that runs bytecode. No parameter view changes within a vector. */
typedef struct pvi_rows_args {
    pvi_row_layout layout;
    pvi_bytecode bytecode;
    uint64_t *clipped;
    uint32_t views; /* Bit p is set if parameter p is a view. */
    float levels[PVI_ROW_LEVELS];
    uint8_t level_codes[PVI_ROW_LEVELS];
    pvi_row_params params;
} pvi_rows_args;

/* For the lookup kernel. Each PVI_LOOKUP_INDEX_BITS of the source select an entry, which holds the
 * results of those codes as they will lie in memory. */
typedef struct pvi_lookup_args {
    pvi_row_layout layout;
    uint32_t odd_offset; /* The bytes to a second table, for imaginary parts; or 0. */
    uint32_t table[PVI_LOOKUP_TABLE_BYTES / 4];
} pvi_lookup_args;

/* The pairs of widths that the bytecode kernel is compiled for. Narrower sources nearly always take
 * the lookup kernel, and other kernels take what is left. */
#define PVI_ROWS_BUILT(from, to)                                                                   \
    ((from) >= 16 || ((from) == 8 && (to) >= 4) || ((from) == 4 && (to) >= 16 && (to) <= 32))

/* Those that it is also compiled for as a kernel for pairs, as the lookup kernel always is. */
#define PVI_ROWS_PAIRED(from, to) ((from) >= 8 && (from) <= 32 && (to) >= 8 && (to) <= 32)

#endif
