/* Cuts a pass over an input into tiles that fit in memory, in an order that its pipes can follow.
 *
 * A tile starts as small as its needs allow and doubles along one axis at a time. Between two files
 * it grows toward whichever has the shorter runs, so a transpose gets a square. With a pipe it is a
 * slab: whole on its inner axes, a range on one, and a single index on the outer ones. */
#ifndef CLI_STREAM_TILING_H
#define CLI_STREAM_TILING_H

#include "cli/stream/input.h"
#include "cli/stream/output.h"

/* What a pass asks of its tiles. */
typedef struct tiling_needs {
    const input *in;
    const output *out;                   /* NULL for a pass that only reads */
    int64_t padded[PV_MAX_RANK];         /* tiles cover at least these extents */
    const input *params[PARAM_COUNT];    /* parameters that are read; NULL if absent */
    const output *computed[PARAM_COUNT]; /* those computed for each tile; likewise */
    int64_t extra_bytes_per_element;     /* memory that the pass itself needs for a tile */
    /* The size of a block of elements that share a scale; 0 means 1. Along each axis, a tile starts
     * where a block does or lies inside one. */
    int64_t block[PV_MAX_RANK];
    bool whole_blocks; /* no block may be split between tiles */
    bool slab;         /* the tile must be a slab even without a pipe */
    int64_t preferred_bytes;
    int64_t limit_bytes;
} tiling_needs;

typedef struct tiling {
    int rank;
    int order[PV_MAX_RANK]; /* of the loops, outermost first */
    int64_t size[PV_MAX_RANK];
    int64_t block[PV_MAX_RANK];
    int64_t padded[PV_MAX_RANK];
    /* A tile of a pipe may end early on the first axis, at a multiple of this; 0 if it may not. */
    int64_t live_grain;
} tiling;

/* Chooses the tiles, without any I/O. It returns false if no tile that meets the needs fits the
 * limit, or if a piped input could only be written out a few bytes at a time. */
bool tiling_choose(tiling *tiles, const tiling_needs *needs);

/* Tells whether the tiles would read a large file a few bytes at a time, although its layout allows
 * longer reads. A slab of a transpose does: the larger the array, the thinner the slab, so the time
 * would grow with the square of the size. */
bool tiling_makes_tiny_reads(const tiling *tiles, const input *in);

/* These step through the tiles of an array of these extents, which is not empty. */
box tiling_first(const tiling *tiles, const int64_t *extent);
bool tiling_next(const tiling *tiles, const int64_t *extent, box *tile);

#endif
