/* What the files that schedule the permute kernel share. Each function fills in a part of the shape
 * from the parts before it. The words are those of args.h, and the axes those of the plan. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_BUILDER_H
#define PVI_CUDA_CONVERT_PERMUTE_BUILDER_H

#include "cuda/convert/convert.h"
#include "cuda/convert/permute/args.h"
#include "cuda/convert/runs.h"

typedef struct pvi_permute_shape {
    pvi_permute_form form;
    int32_t rank;
    int32_t tile[PVI_KERNEL_AXES];
    int32_t from_bits;
    int32_t to_bits;
    int32_t planes; /* The codes in a unit. */

    /* Shared memory. These are in units, but for the first two. */
    int32_t table_byte;
    int32_t first_unit_byte;
    int32_t shared_step[PVI_KERNEL_AXES];
    int32_t piece_padding; /* After each piece along the major axis, against bank conflicts. */

    int32_t src_order[PVI_KERNEL_AXES];
    int32_t minor_axis; /* Or -1. */
    int32_t major_axis;
    int32_t minor_step; /* These two are in bits, and negative for an axis that runs backwards. */
    int32_t major_step;
    int32_t piece[PVI_KERNEL_AXES]; /* Its extents. */
    int32_t piece_alignment;        /* Of its lowest bit, up to a chunk. */
    int32_t may_stray;

    int32_t stride_axis;
    int32_t stride_cursors; /* The threads along that axis. */
    int32_t strides;

    /* Rows span the first `run_axes`, and tiles may overlap on the last of those. */
    int32_t run_axes;
    int32_t run_step; /* The bits of one index of that axis. */
    int32_t overlap;
    int32_t granule_bits;
    int32_t row_vectors;
    int32_t row_alignment; /* Of both ends of every run, in bits. */
} pvi_permute_shape;

typedef struct pvi_permute_builder {
    const pvi_plan *plan;
    const int64_t *src_step;
    const int64_t *dst_step;
    pvi_permute_args *args;
    pvi_permute_shape *shape;
    int dense_axes;
    bool is_compiled; /* Otherwise the form is a built-in instance's, and is fixed. */
} pvi_permute_builder;

/* The pieces of a tile along an axis, and the threads that share them. */

static inline int32_t pvi_permute_pieces_on(const pvi_permute_shape *shape, int axis) {
    return (shape->tile[axis] + shape->piece[axis] - 1) / shape->piece[axis];
}

static inline int32_t pvi_permute_cursors(const pvi_permute_shape *shape, int axis) {
    return axis == shape->stride_axis ? shape->stride_cursors : pvi_permute_pieces_on(shape, axis);
}

static inline int64_t pvi_permute_rows_of(const pvi_permute_shape *shape) {
    int64_t rows = 1;
    for (int axis = shape->run_axes; axis < shape->rank; axis++) {
        rows *= shape->tile[axis];
    }
    return rows;
}

/* Whether pieces take an axis from its last index to its first. */
static inline bool pvi_permute_is_turned(const pvi_permute_shape *shape, int axis) {
    return (axis == shape->minor_axis && shape->minor_step < 0) ||
           (axis == shape->major_axis && shape->major_step < 0);
}

/* The units from one item of a piece to the next on an axis. Planes lie in the order of pieces. */
static inline int32_t pvi_permute_item_units(const pvi_permute_shape *shape, int axis) {
    const bool is_backwards = pvi_permute_is_turned(shape, axis) && shape->planes == 1;
    return is_backwards ? -shape->shared_step[axis] : shape->shared_step[axis];
}

/* The same from one piece to the next. */
static inline int32_t pvi_permute_piece_units(const pvi_permute_shape *shape, int axis) {
    const bool is_major = axis == shape->major_axis;
    return pvi_permute_item_units(shape, axis) *
               (is_major ? shape->piece[axis] / shape->planes : shape->piece[axis]) +
           (is_major ? shape->piece_padding : 0);
}

/* ---- conversion.c ---- */

/* Sets the bytecode, and the part of the form that follows from the types. Returns false for a
 * conversion that the kernel does not have. The axes of a piece must have been chosen. */
bool pvi_permute_set_conversion(const pvi_permute_builder *b, pvi_kernel *kernel);

/* ---- pieces.c ---- */

/* These two choose the axes of a piece, and then its longest extents. */
void pvi_permute_choose_axes(const pvi_permute_builder *b);
void pvi_permute_choose_pieces(const pvi_permute_builder *b);

/* Given the tile, chooses how pieces are loaded, and shared among threads. Returns false if a
 * built-in instance has no way. */
bool pvi_permute_choose_loads(const pvi_permute_builder *b);

/* The bits from a piece's lowest to past its highest, if it has `length` on the major axis. */
int64_t pvi_permute_piece_bits(const pvi_permute_shape *shape, int64_t length);

/* ---- tiles.c ---- */

/* Chooses the tile, of at most `budget` components, and its rows. Returns false if none will do. */
bool pvi_permute_choose_tile(const pvi_permute_builder *b, int64_t budget);

int64_t pvi_permute_tiles_on(const pvi_permute_builder *b, int axis);

/* ---- shared_layout.c ---- */

/* Places the units in shared memory, and returns the bytes up to their end. */
int64_t pvi_permute_lay_out(const pvi_permute_builder *b);

/* ---- describe.c ---- */

/* Writes the finished shape into the arguments, and returns the number of tiles. */
int64_t pvi_permute_describe(const pvi_permute_builder *b);

#endif
