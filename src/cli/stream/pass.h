/* One pass over an input, a tile at a time, under a progress bar. */
#ifndef CLI_STREAM_PASS_H
#define CLI_STREAM_PASS_H

#include "cli/stream/tiling.h"

typedef outcome tile_visitor(void *context, const box *tile, const pv_view *elements);

outcome walk_tiles(input *in, const tiling *plan, const char *label, tile_visitor *visit,
                   void *context);

/* A pass in tiles of its own choice, whose elements come as dense `f64` or `cf64`. `flags` may hold
 * PV_CONJUGATE. */
outcome walk_values(input *in, const request *req, uint32_t flags, const char *label,
                    tile_visitor *visit, void *context);

#endif
