/* The arguments of the kernels that move values between records and lanes. */
#ifndef PVI_CPU_KERNELS_RECORD_ARGS_H
#define PVI_CPU_KERNELS_RECORD_ARGS_H

#include "codec/record.h"
#include "cpu/kernels/lanes.h"

/* A bit shuffle moves bits in any way that repeats: each *unit* of its input becomes one of its
 * output. A few units make a *cell*, which has at least a segment on each side if it can. The
 * segments of a vector work on as many cells.
 *
 * Each segment of a cell's output is the sum of some *moves*. A move loads a window of 16 bytes,
 * picks two of them for each 16-bit word, rotates each word by its own count, and masks it. */
typedef struct pvi_bit_move {
    uint8_t index[PVI_SEGMENT_BYTES];
    uint16_t power[PVI_SEGMENT_BYTES / 2]; /* 2 to the count. */
    uint16_t mask[PVI_SEGMENT_BYTES / 2];
    int32_t window; /* Where it starts in the cell. */
} pvi_bit_move;

enum {
    PVI_MAX_CELL_BYTES = 1024,
    PVI_MAX_CELL_SEGMENTS = PVI_MAX_CELL_BYTES / PVI_SEGMENT_BYTES
};

typedef struct pvi_bit_shuffle {
    const pvi_bit_move *moves;
    int32_t in_bytes; /* These two are for a unit. */
    int32_t out_bytes;
    int32_t cell_units;

    /* One side of a cell is shorter than a segment, and a whole one is read or written there. */
    bool overshoots;
    uint8_t bias; /* It is added to each byte of the output. */

    /* The last segment ends where the cell does, and so may overlap the one before. */
    int32_t segment_count;
    uint8_t move_count[PVI_MAX_CELL_SEGMENTS];
} pvi_bit_shuffle;

/* Bytes that repeat, with a period of at least a vector. The first vector is there again after the
 * period, so that one can be loaded from any phase. */
typedef struct pvi_repeating {
    int32_t period;
    uint8_t bytes[PVI_MAX_RECORD_VALUES * sizeof(uint64_t) + PVI_LINE_BYTES];
} pvi_repeating;

/* The range of each lane of a mixed record. The bounds have their top bit flipped if the lanes are
 * signed, so that they compare as unsigned. */
typedef struct pvi_lane_bounds {
    pvi_repeating low;
    pvi_repeating high;
    bool is_signed;
} pvi_lane_bounds;

/* Scaled records whose codes, and any inner scales and minima, have been shuffled into bytes. */
typedef struct pvi_scaled_tile {
    const pvi_record *record;
    const uint8_t *bytes;
    const uint8_t *codes;
    const uint8_t *inner; /* For each record a scale for each strip, and then any minima. */
    int64_t count;        /* How many records there are. */
    bool streams;         /* As in pvi_stage. */
} pvi_scaled_tile;

enum {
    PVI_MAX_TILE_SCALES = 256
};

/* What encoding stores of each scaled record, beside its codes. */
typedef struct pvi_stored_scales {
    uint16_t scale[PVI_MAX_TILE_SCALES];
    uint16_t offset[PVI_MAX_TILE_SCALES];
} pvi_stored_scales;

#endif
