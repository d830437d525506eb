/* The first half of scheduling the tile kernel: choosing a tile's shape, where the items of a
 * fragment lie in it, and how neighbouring tiles meet. args.h explains the words. Axes here are the
 * plan's. */
#ifndef PVI_CUDA_CONVERT_TILE_SHAPE_H
#define PVI_CUDA_CONVERT_TILE_SHAPE_H

#include "cuda/convert/tile/args.h"
#include "program/lookup.h"

/* An operand as the tile kernel moves it, in bits. The two interleaved pieces of a destination are
 * one side, whose elements are whole groups and whose step is 0 on the axes within a group. */
typedef struct pvi_side {
    uint8_t *data; /* Aligned to a cache line. */
    int64_t start;
    int64_t width;
    int64_t step[PVI_KERNEL_AXES];
    int order[PVI_KERNEL_AXES]; /* The axes, fastest first. Those with a step of 0 come last. */
    int moving_axes;
    int64_t widest_gap; /* A row continues across gaps of up to this many bits. */
    int row_axes;       /* A row spans at most this many of the axes in `order`. */
    bool big_endian;
} pvi_side;

/* Narrow components that are neighbours in the source along `axis` and share one item, so that one
 * instruction moves them all (SIMD within a register). */
typedef struct pvi_swar {
    int count; /* 1 if each component has an item of its own. */
    int axis;
} pvi_swar;

/* The choices from which the kernel's arguments follow. */
typedef struct pvi_tiling {
    const pvi_plan *plan;
    bool is_batched; /* Other jobs share the launch, so a small one keeps large tiles. */
    pvi_side in[2];
    int inputs;
    pvi_side out;
    int group_axes;  /* The axes within one group of a destination in two pieces. */
    int out_weight;  /* How many times longer the destination's rows should be than the source's. */
    int entry_bytes; /* The size of a parameter's entry in shared memory. */

    int64_t tile[PVI_KERNEL_AXES];

    /* The indices that neighbouring tiles share on boundary_axis, so that each writes whole
     * sectors. */
    int64_t overlap;

    int items;
    int item_axis;

    /* If above 1, the items cover all of axis 0, which is this long, and then run along
     * item_axis. */
    int minor_items;

    pvi_swar swar;
    bool writes_dense;  /* A fragment's items are packed, and stored aligned. */
    bool merges_packed; /* They are packed, and ORed in at any bit. */

    /* If above 0, the destination's rows hold runs of this length with whole bytes between. */
    int64_t run_bits;

    bool waits_on_ends; /* Writing partial sectors takes most of the time. */
    bool keeps_gaps;    /* The destination's rows hold bits that are not its own. */

    /* Tiles that share bytes of the destination must not run together. They are coloured by their
     * number along boundary_axis, and each colour is a pass: a launch of its own. */
    int boundary_axis;
    int passes;
} pvi_tiling;

/* The rows that one side has in a whole tile. */
typedef struct pvi_tile_row_shape {
    int axes; /* How many of the axes in the side's `order` a row spans. */

    /* The bits from a row's first to its last, and the number of rows. */
    int64_t span;
    int64_t count;
    int open_axis; /* Growing the tile along this axis would lengthen the row; -1 if none would. */
} pvi_tile_row_shape;

/* Whether the kernel takes the plan's results from a lookup table. */
static inline bool pvi_tile_uses_lookup(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    return pvi_plan_fits_lookup(plan) && conv->from.bits <= PVI_TILE_LOOKUP_BITS &&
           conv->to.bits <= 32 && conv->action != PVI_KEEP_BITS && !pvi_plan_has(plan, PVI_LOW);
}

/* Whether an element is a unit, which one instruction can store. */
static inline bool pvi_side_has_units(const pvi_side *side) {
    return side->width >= 8 && pvi_is_power_of_two(side->width);
}

/* Whether covering an extent in steps of `items` leaves at most a quarter of them idle. */
static inline bool pvi_suits_items(int64_t extent, int64_t items) {
    return 3 * pvi_round_up(extent, items) <= 4 * extent;
}

/* The indices that a fragment covers on an axis. A tile's extent is a multiple of this. */
static inline int64_t pvi_tiling_fragment_extent(const pvi_tiling *tiling, int axis) {
    const int64_t items = axis == tiling->item_axis ? tiling->items / tiling->minor_items : 1;
    return items * (axis == tiling->swar.axis ? tiling->swar.count : 1);
}

static inline void pvi_tiling_set_tile(pvi_tiling *tiling, int axis, int64_t extent) {
    tiling->tile[axis] = pvi_round_up(pvi_min(extent, tiling->plan->extent[axis]),
                                      pvi_tiling_fragment_extent(tiling, axis));
}

/* The indices from one tile's origin to the next's. */
static inline int64_t pvi_tiling_advance(const pvi_tiling *tiling, int axis) {
    return tiling->tile[axis] - (axis == tiling->boundary_axis ? tiling->overlap : 0);
}

/* ---- sides.c ---- */

/* Describes the operands. Returns false for a destination whose two pieces do not make one side. */
bool pvi_tiling_set_sides(pvi_tiling *tiling);

pvi_tile_row_shape pvi_tiling_row(const pvi_tiling *tiling, const pvi_side *side);

/* The largest power of two, up to a sector, that divides the position of every row's first bit, and
 * with `and_ends` of every row's end too. */
int64_t pvi_tiling_alignment(const pvi_tiling *tiling, const pvi_side *side, bool and_ends);

/* The bits in a row of the destination, without the items that lie beyond the array. */
int64_t pvi_tiling_written_span(const pvi_tiling *tiling);

/* Whether many of the destination's sectors are written only in part by one tile: they hold the end
 * of a row, and beside it padding or what another tile writes. */
bool pvi_tiling_has_partial_sectors(const pvi_tiling *tiling);

/* ---- swar.c ---- */

/* Chooses how many components share an item, for fragments whose items run along axis 0. */
pvi_swar pvi_choose_swar(const pvi_plan *plan, bool is_batched);

/* ---- boundaries.c ---- */

/* Sets the overlap and the colouring passes, and may shorten the tile. Returns false if no
 * colouring keeps apart the tiles that share bytes. */
bool pvi_tiling_set_boundaries(pvi_tiling *tiling);

/* ---- shape.c ---- */

/* log2 of how many neighbours along an axis are sure to share a parameter's entry within a tile. */
int pvi_tiling_param_shift(const pvi_tiling *tiling, int role, int axis);

/* Chooses everything in a tiling, aiming to use `budget_bytes` of shared memory. Returns false if
 * the tile kernel cannot take the plan. */
bool pvi_choose_tiling(pvi_tiling *tiling, const pvi_plan *plan, bool in_f64, int64_t budget_bytes);

/* ---- thread_map.c ---- */

/* Shares among the threads an array of units or fragments whose extents are `count`. Returns the
 * axis that they stride along, which is `first_axis` or a later one; or 0 if all those have an
 * extent of 1. Starting a cursor costs as much as `start_cost` strides. */
int pvi_make_thread_map(pvi_thread_map *map, const int64_t count[1 + PVI_TILE_AXES], int first_axis,
                        int start_cost);

#endif
