/* The lowest and highest finite value in each block of an array, gathered from its tiles. */
#ifndef CLI_COMMANDS_RANGES_H
#define CLI_COMMANDS_RANGES_H

#include "cli/stream/layout.h"

/* A zeroed one owns nothing. */
typedef struct ranges {
    int64_t cell[PV_MAX_RANK];
    int64_t blocks[PV_MAX_RANK];
    pv_buffer pairs; /* `f64`, blocks x 2; +Inf and -Inf until a finite value comes */
    int64_t nan_count;
    int64_t inf_count;
} ranges;

/* `cell` holds the block size on each axis. If it is NULL, the array is one block. */
outcome ranges_begin(ranges *found, int rank, const int64_t *extent, const int64_t *cell);
void ranges_free(ranges *found);

/* A tile_visitor for walk_values(), whose context is the ranges. */
outcome ranges_add(void *context, const box *tile, const pv_view *values);

#endif
