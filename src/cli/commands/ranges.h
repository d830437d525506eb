/* The lowest and highest finite value in each block of an array, gathered from its tiles. */
#ifndef CLI_COMMANDS_RANGES_H
#define CLI_COMMANDS_RANGES_H

#include "cli/stream/layout.h"

/* Zeroed ranges own nothing. */
typedef struct ranges {
    int64_t block[PV_MAX_RANK];
    int64_t block_count[PV_MAX_RANK];
    pv_buffer pairs; /* `f64` minimum and maximum of each block; at first +Inf and -Inf */
    int64_t nan_count;
    int64_t inf_count;
} ranges;

/* `block` holds the block size on each axis. If it is NULL, the whole array is one block. */
outcome ranges_begin(ranges *found, int rank, const int64_t *extent, const int64_t *block);
void ranges_free(ranges *found);

/* A tile_visitor for for_each_tile_as_f64(), whose context is the ranges. */
outcome ranges_add(void *context, const box *tile, const pv_view *values);

#endif
