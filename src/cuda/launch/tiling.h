/* Choosing the shape of a tile, and how its threads share it. Axes here are the plan's. */
#ifndef PVI_CUDA_LAUNCH_TILING_H
#define PVI_CUDA_LAUNCH_TILING_H

#include "cuda/kernels/tiles.h"

/* An array as the tile kernel moves it. The two interleaved pieces of a destination are one side,
 * whose elements are whole groups and which does not move along the axes within a group. */
typedef struct pvi_side {
    uint8_t *data; /* aligned to a chunk */
    int64_t start;
    int64_t width;
    int64_t step[PVI_KERNEL_AXES];
    int order[PVI_KERNEL_AXES]; /* fastest first; axes on which it does not move come last */
    int moving_axes;
    int64_t widest_gap; /* a line runs on over gaps up to this, in bits */
    int line_axes;      /* at most this many of `order` make up a line */
    bool big_endian;
} pvi_side;

typedef struct pvi_tiling {
    const pvi_plan *plan;
    pvi_side in[2];
    int inputs;
    pvi_side out;
    int group_axes;  /* of a destination in two pieces */
    int out_weight;  /* how much longer the destination's lines should be than the source's */
    int entry_bytes; /* of a parameter's image */

    int64_t tile[PVI_KERNEL_AXES];
    int64_t overlap; /* of neighbouring tiles on turn_axis, so that each writes whole sectors */
    int lanes;
    int lane_axis;
    int minor_lanes;   /* above 1, the lanes cover all of axis 0 and then run along lane_axis */
    bool writes_dense; /* a slot's lanes are packed, and stored aligned */
    bool merges_rows;  /* they are packed, and ORed in at any bit */
    bool keeps_gaps;   /* the destination's lines hold bits that are not its own */

    /* Tiles that share bytes are launched in turns, by their number along turn_axis. */
    int turn_axis;
    int turns;
} pvi_tiling;

/* One line of a whole tile. */
typedef struct pvi_line_shape {
    int axes; /* how many of the side's `order` it takes in */
    int64_t span;
    int64_t count;
    int open_axis; /* growing the tile along this would lengthen the line; -1 if none would */
} pvi_line_shape;

pvi_line_shape pvi_tiling_line(const pvi_tiling *tiling, const pvi_side *side);

/* From one tile to the next. */
static inline int64_t pvi_tiling_advance(const pvi_tiling *tiling, int axis) {
    return tiling->tile[axis] - (axis == tiling->turn_axis ? tiling->overlap : 0);
}

/* The largest power of two, up to a chunk, that divides the position of every line's first bit, and
 * with `and_ends` of every line's end too. */
int64_t pvi_tiling_alignment(const pvi_tiling *tiling, const pvi_side *side, bool and_ends);

/* log2 of the neighbours along an axis that surely share a parameter's entry within a tile. */
int pvi_tiling_param_shift(const pvi_tiling *tiling, int role, int axis);

/* Aims for images of `budget_bytes` in all. False if the tile kernel cannot take the plan. */
bool pvi_choose_tiling(pvi_tiling *tiling, const pvi_plan *plan, bool is_wide,
                       int64_t budget_bytes);

/* Shares out a box of `count` things on each axis from `first_axis` on, where starting an item
 * costs as much as `start_cost` things. Returns the axis strided along. */
int pvi_make_walk(pvi_walk *walk, const int64_t count[1 + PVI_BOX_AXES], int first_axis,
                  int start_cost);

#endif
