/* The second half of scheduling the tile kernel: turning a pvi_tiling into the kernel's arguments.
 * schedule.c calls the functions here in order. */
#ifndef PVI_CUDA_CONVERT_TILE_BUILDER_H
#define PVI_CUDA_CONVERT_TILE_BUILDER_H

#include "cuda/convert/convert.h"
#include "cuda/convert/tile/shape.h"

typedef struct pvi_tile_builder {
    pvi_tile_args *args;
    const pvi_plan *plan;
    const pvi_tiling *tiling;
    int axes[PVI_KERNEL_AXES]; /* The plan's axis for each of the kernel's, or -1. */
    int stride_axis;           /* The strided axis of the fragment map. */
    int item_spacing;          /* The indices between a fragment's items, along their axis. */
    int64_t used_bytes;
    uint32_t shared_limit;
    bool over_pcie;
} pvi_tile_builder;

/* The tile's extent on the kernel's axis i. */
static inline int64_t pvi_tile_on(const pvi_tile_builder *b, int i) {
    return b->axes[i] < 0 ? 1 : b->tiling->tile[b->axes[i]];
}

/* Allocates shared memory, and returns its first byte, which starts a cache line. */
static inline int64_t pvi_tile_reserve(pvi_tile_builder *b, int64_t bytes) {
    const int64_t first = pvi_round_up(b->used_bytes, PVI_CACHE_LINE_BITS / 8);
    b->used_bytes = first + pvi_round_up(bytes, PVI_CHUNK_BITS / 8) + PVI_TILE_MARGIN_BYTES;
    return first;
}

/* Whether items are written one by one, each as a whole unit. */
static inline bool pvi_tile_writes_units(const pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    return !tiling->writes_dense && !tiling->merges_packed && !tiling->keeps_gaps &&
           !b->plan->low_is_dst && pvi_side_has_units(&tiling->out);
}

/* An item's distance from the first of its fragment, given steps on the plan's axes. */
static inline int64_t pvi_tile_item_offset(const pvi_tile_builder *b, const int64_t *step,
                                           int item) {
    return (item & (b->tiling->minor_items - 1)) * step[0] +
           (int64_t)(item >> b->args->minor_shift) * b->item_spacing * step[b->tiling->item_axis];
}

/* ---- shared_layout.c ---- */

/* Lays out a side's shared tile, and returns its steps on the plan's axes in `shared_step`. A
 * `congruent` tile is aligned as global memory is, so that chunks can be copied into it. */
void pvi_tile_set_rows(pvi_tile_builder *b, pvi_tile_rows *rows, const pvi_side *side,
                       bool congruent, int64_t shared_step[PVI_KERNEL_AXES]);

/* ---- fragment_access.c ----
 *
 * These choose how fragments are read and written. Both may add bytecode, so
 * pvi_tile_set_conversion() is called between them. */

void pvi_tile_set_inputs(pvi_tile_builder *b);
void pvi_tile_set_output(pvi_tile_builder *b);

/* ---- conversion.c ---- */

void pvi_tile_set_conversion(pvi_tile_builder *b);

/* ---- block_order.c ---- */

/* Sets which tiles a colouring pass takes, and which of them go to each thread block. Returns the
 * thread blocks. */
uint32_t pvi_tile_set_pass(const pvi_tile_builder *b, int pass);

/* ---- shared_params.c ---- */

/* Lays out the parameters in shared memory. Returns false for blocks too long for the kernel to
 * index. */
bool pvi_tile_set_params(pvi_tile_builder *b);

#endif
