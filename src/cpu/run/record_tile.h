/* Moves one tile between records and lanes. On both sides the tile is dense, row after row. */
#ifndef PVI_CPU_RUN_RECORD_TILE_H
#define PVI_CPU_RUN_RECORD_TILE_H

#include "cpu/schedule/reading.h"
#include "cpu/schedule/record_tables.h"
#include "cpu/tuning.h"

enum {
    /* A tile of fewer records than a cell is shuffled as a whole one. */
    PVI_RECORD_BUFFER_BYTES = PVI_TUNE_RECORD_TILE_BYTES + PVI_SLACK_BYTES,
    PVI_LANE_BUFFER_BYTES = PVI_TUNE_RECORD_LANES_BYTES + PVI_SLACK_BYTES
};

typedef struct pvi_record_buffers {
    _Alignas(PVI_LINE_BYTES) uint8_t lanes[2][PVI_LANE_BUFFER_BYTES];
    uint8_t bytes[3][PVI_RECORD_BUFFER_BYTES];
    union {
        pvi_stored_scales scales;
        _Alignas(PVI_LINE_BYTES) pvi_strip_scales
            strip_scales[PVI_TUNE_RECORD_LANES_BYTES / sizeof(float) / PVI_LONG_RECORD];
    };
} pvi_record_buffers;

typedef struct pvi_record_tile {
    const pvi_kernels *kernels;
    const pvi_record_tables *tables;
    pvi_record_buffers *buffers;
    int64_t rows;
    int64_t row_values;
    int64_t row_records; /* The last may hold fewer values than the others. */
    int64_t row_bytes;
    pvi_prefetch_cursor ahead;
} pvi_record_tile;

/* A place for a tile's lanes outside the buffers. */
typedef struct pvi_record_target {
    uint8_t *data;
    int kind;     /* For scaled records, as in pvi_scaled_tile. */
    bool streams; /* As in pvi_stage. */
} pvi_record_target;

/* How often decoding or encoding the tile prefetches. */
int64_t pvi_tile_prefetches(const pvi_record_tile *tile);

/* Whether decoding a tile can write its lanes to their place in dst, and nothing beyond them. */
bool pvi_decodes_in_place(const pvi_record_tile *tile);

/* Returns the lanes. They are in the target, unless its data is NULL. `bytes` is not one of the
 * buffers but the first of bytes. */
const uint8_t *pvi_decode_tile(const pvi_record_tile *tile, const uint8_t *bytes,
                               pvi_record_target target);

/* Returns the bytes, which leave the last buffer of bytes free. `old` is what they held before, or
 * NULL if no bits are kept; it may be that last buffer. Both inputs can be read up to their padded
 * counts. It adds to `*clipped`, unless that is NULL. */
const uint8_t *pvi_encode_tile(const pvi_record_tile *tile, const uint8_t *lanes,
                               const uint8_t *old, uint64_t *clipped);

#endif
