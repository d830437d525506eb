/* A box is a range of indices on each axis of an array. Every tile is one. */
#ifndef CLI_STREAM_BOX_H
#define CLI_STREAM_BOX_H

#include "cli/base/report.h"
#include "cli/base/sizes.h"

typedef struct box {
    int rank;
    int64_t first[PV_MAX_RANK];
    int64_t count[PV_MAX_RANK];
} box;

box whole_box(int rank, const int64_t *extent);

/* The number of elements in a box, capped as by capped_product(). */
int64_t box_size(const box *part);

/* The part of a box that lies within an array of these extents, which may be empty. */
box box_within(const box *part, const int64_t *extent);

/* Steps the first `rank` of `index` through `count` in row-major order, and returns false at the
 * end. */
bool next_index(int64_t *index, const int64_t *count, int rank);

/* Narrows a view to a box. */
outcome slice_view(pv_view *view, const box *part);

#endif
