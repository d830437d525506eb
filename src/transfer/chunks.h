/* Cuts a plan into chunks: boxes whose part of one side (see side.h) fits a slot, which is one
 * staging buffer. Nothing here touches memory or a GPU.
 *
 * Neighbouring chunks may share a byte of dst, or of the scales. They must be written one after the
 * other: by one stream, or by one thread. */
#ifndef PVI_TRANSFER_CHUNKS_H
#define PVI_TRANSFER_CHUNKS_H

#include "plan/grid.h"
#include "transfer/side.h"

typedef struct pvi_chunks {
    const pvi_plan *plan;
    int side;
    int64_t count;
    int64_t most_bytes; /* No chunk's pvi_side_bytes() is larger. */
    bool whole_blocks;
    pvi_grid grid; /* With `whole_blocks` it counts the blocks of the scale. */
} pvi_chunks;

/* Cuts a plan along the side's slowest axes. With `whole_blocks`, no block of the scale is cut, and
 * this returns false if a block does not fit a slot. Otherwise it cannot fail. */
bool pvi_chunks_cut(pvi_chunks *chunks, const pvi_plan *plan, int side, bool whole_blocks,
                    int64_t slot_bytes);

/* Makes the simplified plan of chunk `number`. Chunks follow the side's order in memory. */
void pvi_chunk_at(const pvi_chunks *chunks, int64_t number, pvi_plan *chunk);

#endif
