/* What the files that schedule the permute kernel share. Each function fills in a part of the shape
 * from the parts before it. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_BUILDER_H
#define PVI_CUDA_CONVERT_PERMUTE_BUILDER_H

#include "cuda/convert/convert.h"
#include "cuda/convert/permute/args.h"

typedef struct pvi_permute_builder {
    const pvi_plan *plan;
    const pvi_permute_array *src;
    const pvi_permute_array *dst;
    pvi_permute_shape *shape;
    int dense_axes; /* So many of the first axes leave no gap in the destination. */
} pvi_permute_builder;

/* The largest power of two, up to `most`, that divides a number of bits. */
static inline int32_t pvi_alignment_of(int64_t bits, int32_t most) {
    bits |= most;
    return (int32_t)(bits & -bits);
}

/* ---- pieces.c ---- */

/* Chooses the axes and the longest extents of a piece. */
void pvi_permute_choose_pieces(const pvi_permute_builder *b);

/* Given the tile, chooses how pieces are loaded, and shared among threads. */
void pvi_permute_choose_loads(const pvi_permute_builder *b);

/* ---- tiles.c ---- */

/* Chooses the tile, of at most `budget` components, and its rows. Returns false if none will do. */
bool pvi_permute_choose_tile(const pvi_permute_builder *b, int64_t budget);

int64_t pvi_permute_tiles_on(const pvi_permute_builder *b, int axis);

/* ---- shared_layout.c ---- */

/* Places the units in shared memory, and returns the bytes up to their end. */
int64_t pvi_permute_lay_out(const pvi_permute_builder *b);

#endif
