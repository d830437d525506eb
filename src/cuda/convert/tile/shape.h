/* Choosing the shape of a tile, and how its threads share it. Axes here are the plan's. */
#ifndef PVI_CUDA_CONVERT_TILE_SHAPE_H
#define PVI_CUDA_CONVERT_TILE_SHAPE_H

#include "cuda/convert/tile/args.h"
#include "program/lookup.h"

/* An array as the tile kernel moves it. The two interleaved pieces of a destination are one side,
 * whose elements are whole groups and which does not move along the axes within a group. */
typedef struct pvi_side {
    uint8_t *data; /* aligned to a cache line */
    int64_t start;
    int64_t width;
    int64_t step[PVI_KERNEL_AXES];
    int order[PVI_KERNEL_AXES]; /* fastest first; axes on which it does not move come last */
    int moving_axes;
    int64_t widest_gap; /* a line runs on over gaps up to this, in bits */
    int row_axes;       /* at most this many of `order` make up a line */
    bool big_endian;
} pvi_side;

/* Narrow components that are neighbours in the source, and share an item. */
typedef struct pvi_swar {
    int count; /* 1 where each has an item of its own */
    int axis;
} pvi_swar;

typedef struct pvi_tiling {
    const pvi_plan *plan;
    bool is_batched; /* Other jobs share the launch, so a small one keeps large tiles. */
    pvi_side in[2];
    int inputs;
    pvi_side out;
    int group_axes;  /* of a destination in two pieces */
    int out_weight;  /* how much longer the destination's lines should be than the source's */
    int entry_bytes; /* of a parameter's image */

    int64_t tile[PVI_KERNEL_AXES];
    int64_t overlap; /* of neighbouring tiles on boundary_axis, so that each writes whole sectors */
    int items;
    int item_axis;
    int minor_items; /* above 1, the items cover all of axis 0 and then run along item_axis */
    pvi_swar swar;
    bool writes_dense;  /* a slot's items are packed, and stored aligned */
    bool merges_packed; /* they are packed, and ORed in at any bit */
    int64_t run_bits;   /* above 0, its lines are runs of this length with whole bytes between */
    bool waits_on_ends; /* writing parts of sectors takes most of the time */
    bool keeps_gaps;    /* the destination's lines hold bits that are not its own */

    /* Tiles that share bytes are launched in turns, by their number along boundary_axis. */
    int boundary_axis;
    int passes;
} pvi_tiling;

/* One line of a whole tile. */
typedef struct pvi_tile_row_shape {
    int axes; /* how many of the side's `order` it takes in */
    int64_t span;
    int64_t count;
    int open_axis; /* growing the tile along this would lengthen the line; -1 if none would */
} pvi_tile_row_shape;

/* Whether the kernel takes the plan's results from a lookup table. */
static inline bool pvi_tile_uses_lookup(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    return pvi_plan_fits_lookup(plan) && conv->from.bits <= PVI_TILE_LOOKUP_BITS &&
           conv->to.bits <= 32 && conv->action != PVI_KEEP_BITS && !pvi_plan_has(plan, PVI_LOW);
}

/* Whether an element can be stored by one instruction. */
static inline bool pvi_side_has_units(const pvi_side *side) {
    return side->width >= 8 && pvi_is_power_of_two(side->width);
}

/* Whether at most a quarter of the items would be idle. */
static inline bool pvi_suits_items(int64_t extent, int64_t items) {
    return 3 * pvi_round_up(extent, items) <= 4 * extent;
}

/* What a slot covers on an axis. A tile's extent is a multiple of it. */
static inline int64_t pvi_tiling_fragment_extent(const pvi_tiling *tiling, int axis) {
    const int64_t items = axis == tiling->item_axis ? tiling->items / tiling->minor_items : 1;
    return items * (axis == tiling->swar.axis ? tiling->swar.count : 1);
}

static inline void pvi_tiling_set_tile(pvi_tiling *tiling, int axis, int64_t extent) {
    tiling->tile[axis] = pvi_round_up(pvi_min(extent, tiling->plan->extent[axis]),
                                      pvi_tiling_fragment_extent(tiling, axis));
}

/* From one tile to the next. */
static inline int64_t pvi_tiling_advance(const pvi_tiling *tiling, int axis) {
    return tiling->tile[axis] - (axis == tiling->boundary_axis ? tiling->overlap : 0);
}

/* ---- sides.c ---- */

/* False for a destination in two pieces that do not make one side. */
bool pvi_tiling_set_sides(pvi_tiling *tiling);

pvi_tile_row_shape pvi_tiling_row(const pvi_tiling *tiling, const pvi_side *side);

/* The largest power of two, up to a sector, that divides the position of every line's first bit,
 * and with `and_ends` of every line's end too. */
int64_t pvi_tiling_alignment(const pvi_tiling *tiling, const pvi_side *side, bool and_ends);

/* The bits of a line of the destination, without the items that lie beyond the array. */
int64_t pvi_tiling_written_span(const pvi_tiling *tiling);

/* Whether many of the destination's sectors hold the end of a line, and beside it padding or what
 * another tile writes. */
bool pvi_tiling_has_partial_sectors(const pvi_tiling *tiling);

/* ---- bundles.c ---- */

/* For items that are packed along axis 0. */
pvi_swar pvi_choose_swar(const pvi_plan *plan, bool is_batched);

/* ---- seams.c ---- */

/* Sets the overlap and the turns, and may shorten the tile. False if no turns keep tiles apart. */
bool pvi_tiling_set_boundaries(pvi_tiling *tiling);

/* ---- tiling.c ---- */

/* log2 of the neighbours along an axis that surely share a parameter's entry within a tile. */
int pvi_tiling_param_shift(const pvi_tiling *tiling, int role, int axis);

/* Aims for images of `budget_bytes` in all. False if the tile kernel cannot take the plan. */
bool pvi_choose_tiling(pvi_tiling *tiling, const pvi_plan *plan, bool in_f64, int64_t budget_bytes);

/* ---- walk.c ---- */

/* Shares out a box of `count` things on each axis. Threads stride along one from `first_axis` on,
 * which is returned; or 0 where those have one thing each. Starting a cursor costs as much as
 * `start_cost` things. */
int pvi_make_thread_map(pvi_thread_map *map, const int64_t count[1 + PVI_TILE_AXES], int first_axis,
                        int start_cost);

#endif
