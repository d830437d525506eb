/* The arguments of the permute kernel, which exists only as compiled for a job. It takes layouts
 * that are transposed, flipped or in short rows, with numbers as parameters. The destination's
 * width is a power of two, and its elements are aligned to it. A thread block takes one tile, in
 * two phases:
 *
 * 1. Load (load.cuh). Each thread reads a few pieces of the source into registers. A piece is
 *    components that lie close together there. It writes them one by one to shared memory, in the
 *    destination's order, each in a unit of 1, 2, 4 or 8 bytes.
 * 2. Store (store.cuh). Each thread makes aligned vectors of the destination from neighbouring
 *    units, so neighbouring threads store neighbouring vectors.
 *
 * The units hold the narrower type's codes, so the conversion is part of the first phase if it
 * narrows, and of the second if it widens. A tile is then several times as large as the tile
 * kernel's, which has both types in shared memory, and its rows are longer.
 *
 * Every tile is whole: the last on an axis is moved back to lie inside the array, and leaves out
 * the stores of the tile before it. A run is a stretch of the destination with no gap, along the
 * first few axes, and a row is a tile's part of one. The axes are those of the plan. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_ARGS_H
#define PVI_CUDA_CONVERT_PERMUTE_ARGS_H

#include "cuda/device/bytecode.h"

/* What the kernel takes as template arguments, so all its members are int32_t. */
typedef struct pvi_permute_shape {
    int32_t rank;
    int32_t tile[PVI_KERNEL_AXES];
    int32_t tile_order[PVI_KERNEL_AXES]; /* The axes by which tiles are numbered, fastest first. */
    int32_t from_bits;
    int32_t to_bits;
    int32_t src_big_endian;
    int32_t dst_big_endian;
    int32_t in_f64;
    int32_t converts_first;
    int32_t resident_blocks;

    /* Shared memory. These are in units, but for the first two. */
    int32_t unit_bytes;
    int32_t first_unit_byte;
    int32_t shared_step[PVI_KERNEL_AXES];
    int32_t piece_padding; /* After each piece along the major axis, against bank conflicts. */

    /* A piece is all of a short minor axis, if there is one, times some of the major axis. The
     * kernel takes these two in the order of the source's memory, which may be backwards. */
    int32_t src_order[PVI_KERNEL_AXES];
    int32_t minor_axis; /* Or -1. */
    int32_t major_axis;
    int32_t minor_step; /* These two are in bits, and negative for an axis that runs backwards. */
    int32_t major_step;
    int32_t piece[PVI_KERNEL_AXES]; /* Its extents. */
    int32_t piece_alignment;        /* Of its lowest bit, up to a chunk. */
    int32_t load_bits; /* The size of each load: a word, unless the piece is aligned to another. */
    int32_t may_stray; /* An aligned word may reach outside the source's span. */

    /* A thread takes pieces that are evenly spread along one axis, `strides` of them at a time. */
    int32_t stride_axis;
    int32_t stride_cursors; /* The threads along that axis. */
    int32_t strides;

    /* Rows span the first `run_axes`. Where tiles cut the last of those, they overlap by a few
     * indices, and divide each run at an aligned granule. */
    int32_t run_axes;
    int32_t run_step; /* The bits of one index of that last axis. */
    int32_t overlap;
    int32_t granule_bits;
    int32_t vector_bits;
    int32_t row_vectors;   /* The most that a row touches, in whole granules. */
    int32_t row_alignment; /* Of both ends of every run, in bits. */

    int32_t shares_bytes; /* Two runs may share a byte, and no byte between them is padding. */
    int32_t prefetches;   /* The sectors that runs cover only in part are fetched early. */
} pvi_permute_shape;

typedef struct pvi_permute_array {
    uint8_t *data; /* Aligned to a sector. */
    int64_t start; /* These two are in bits. */
    int64_t step[PVI_KERNEL_AXES];
    int64_t first_byte; /* The view's span. */
    int64_t end_byte;
} pvi_permute_array;

typedef struct pvi_permute_args {
    pvi_permute_shape shape;
    uint32_t extent[PVI_KERNEL_AXES];
    pvi_divisor tiles[PVI_KERNEL_AXES];
    pvi_permute_array src;
    pvi_permute_array dst;
    pvi_bytecode bytecode;
    float levels[PVI_ROW_LEVELS];
    uint8_t level_codes[PVI_ROW_LEVELS];
} pvi_permute_args;

/* The pieces of a tile along an axis, and the threads that share them. */

PVI_CONSTEXPR int32_t pvi_permute_pieces(const pvi_permute_shape *shape, int axis) {
    return (shape->tile[axis] + shape->piece[axis] - 1) / shape->piece[axis];
}

PVI_CONSTEXPR int32_t pvi_permute_cursors(const pvi_permute_shape *shape, int axis) {
    return axis == shape->stride_axis ? shape->stride_cursors : pvi_permute_pieces(shape, axis);
}

/* The product of the tile's extents from an axis on. */
PVI_CONSTEXPR int32_t pvi_permute_rows_from(const pvi_permute_shape *shape, int first) {
    int32_t count = 1;
    for (int axis = first; axis < shape->rank; axis++) {
        count *= shape->tile[axis];
    }
    return count;
}

PVI_CONSTEXPR int pvi_permute_log2(int32_t power) {
    int log = 0;
    while (power >> log > 1) {
        log++;
    }
    return log;
}

/* An index of a tile, counted in the order that pieces take. It is its own inverse. */
PVI_CONSTEXPR int32_t pvi_permute_turned(const pvi_permute_shape *shape, int axis, int32_t index) {
    const bool is_backwards = (axis == shape->minor_axis && shape->minor_step < 0) ||
                              (axis == shape->major_axis && shape->major_step < 0);
    return is_backwards ? shape->tile[axis] - 1 - index : index;
}

#endif
