/* Cutting the work into tiles that fit in memory, in an order that its pipes can follow.
 *
 * A tile starts as small as the rules allow and doubles along one axis at a time. Between two files
 * it grows toward whichever has the shorter runs, so a transpose gets a square. With a pipe it is a
 * slab: whole on its inner axes, a range on one, and a single index on the outer ones. */
#ifndef CLI_STREAM_TILING_H
#define CLI_STREAM_TILING_H

#include "cli/stream/input.h"
#include "cli/stream/output.h"

enum {
    MAX_SIDE_ARRAYS = PARAM_COUNT
};

typedef struct tiling_rules {
    const input *in;
    const output *out;                      /* NULL for a pass that only reads */
    const input *params[MAX_SIDE_ARRAYS];   /* NULL where there is none */
    const output *results[MAX_SIDE_ARRAYS]; /* computed a tile at a time; likewise */
    int64_t scratch_bytes;                  /* more memory, for each element */
    int64_t block[PV_MAX_RANK];             /* a tile starts on a block or lies in one; 0 means 1 */
    bool needs_whole_blocks;
    bool needs_slab;
    int64_t usual_bytes;
    int64_t limit_bytes;
} tiling_rules;

typedef struct tiling {
    int rank;
    int order[PV_MAX_RANK]; /* of the loops, outermost first */
    int64_t size[PV_MAX_RANK];
    int64_t block[PV_MAX_RANK];
} tiling;

/* Returns false if no tile within the limit keeps the rules, or if a pipe would have to be
 * scattered over a file in crumbs. It does no I/O. */
bool tiling_plan(tiling *plan, const tiling_rules *rules);

/* Whether the tiles would read a large file a few bytes at a time, where its layout allows more. A
 * slab of a transpose does: the larger the array, the thinner the slab, so the time would grow with
 * the square of the size. */
bool tiling_gathers_crumbs(const tiling *plan, const input *in);

/* Step through the tiles of work of these extents, which is not empty. */
box tiling_first(const tiling *plan, const int64_t *extent);
bool tiling_next(const tiling *plan, const int64_t *extent, box *tile);

#endif
