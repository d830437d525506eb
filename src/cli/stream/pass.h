/* One pass over an input, a tile at a time, under a progress bar. */
#ifndef CLI_STREAM_PASS_H
#define CLI_STREAM_PASS_H

#include "cli/stream/tiling.h"

typedef outcome tile_visitor(void *context, const box *tile, const pv_view *elements);

outcome for_each_tile(input *in, const tiling *tiles, const char *label, tile_visitor *visit,
                      void *context);

/* Makes a pass in tiles of its own choice, and gives the visitor their elements as dense `f64` or
 * `cf64`. `flags` may hold PV_CONJUGATE. */
outcome for_each_tile_as_f64(input *in, const request *req, uint32_t flags, const char *label,
                             tile_visitor *visit, void *context);

#endif
