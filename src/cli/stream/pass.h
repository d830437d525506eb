/* One pass over an input, a tile at a time, under a progress bar. */
#ifndef CLI_STREAM_PASS_H
#define CLI_STREAM_PASS_H

#include "cli/stream/tiling.h"

/* `elements` are those of the tile that the input has. They are fewer than the tile's if it reaches
 * into padding, and NULL if it is all padding. */
typedef outcome tile_visitor(void *context, const box *tile, const pv_view *elements);

outcome for_each_tile(input *in, const tiling *tiles, const char *label, tile_visitor *visit,
                      void *context);

/* Makes a pass that only reads, in tiles of its own choice. The visitor may need `extra_bytes` for
 * each element of a tile. */
outcome read_each_tile(input *in, const request *req, int64_t extra_bytes, const char *label,
                       tile_visitor *visit, void *context);

#endif
