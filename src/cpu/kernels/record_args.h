/* The arguments of the kernels that move values between records and lanes. */
#ifndef PVI_CPU_KERNELS_RECORD_ARGS_H
#define PVI_CPU_KERNELS_RECORD_ARGS_H

#include "codec/record.h"
#include "cpu/kernels/stage.h"

/* Which bits of its rotated words a move keeps: a set of these, or 0 if every count is 0. */
enum pvi_rotation {
    PVI_KEEPS_RAISED = 1,
    PVI_KEEPS_WRAPPED = 2
};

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
    uint16_t window;  /* Where it starts in the cell. */
    uint8_t rotation; /* A pvi_rotation. */
    bool loads;       /* Otherwise the move before has the same window. */
} pvi_bit_move;

typedef struct pvi_bit_segment {
    uint16_t first; /* The last segment ends where the cell does, and may overlap the one before. */
    uint16_t move_count;

    /* The bits of each signed lane from its sign to just below its top. Adding them, and then
     * flipping them, extends the sign. */
    uint8_t extension[PVI_SEGMENT_BYTES];
} pvi_bit_segment;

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
    bool has_signs;
    uint8_t law; /* The output is then expanded by this pvi_law. */

    int32_t move_count;
    int32_t segment_count;
    pvi_bit_segment segment[PVI_MAX_CELL_SEGMENTS];
} pvi_bit_shuffle;

typedef struct pvi_shuffle_run {
    uint8_t *out;
    const uint8_t *in;
    int64_t units;

    /* Unless this is NULL, the output is also written here, with non-temporal stores. It is aligned
     * to 16 bytes. */
    uint8_t *sink;
    pvi_prefetch_cursor ahead; /* Each move of each vector prefetches once. */
} pvi_shuffle_run;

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

enum {
    PVI_CODE_PLACE = 15 /* Decoding moves a scaled code to this bit of a lane, but an index to 0. */
};

/* Where the planes of each strip start, and how far their bits are shifted. */
typedef struct pvi_strip_table {
    uint8_t low_byte[PVI_MAX_STRIPS];
    uint8_t high_byte[PVI_MAX_STRIPS];
    int32_t low_shift[PVI_MAX_STRIPS];
    int32_t high_shift[PVI_MAX_STRIPS];
} pvi_strip_table;

typedef struct pvi_strip_scales {
    float scale[PVI_MAX_STRIPS];
    float offset[PVI_MAX_STRIPS];
} pvi_strip_scales;

/* Scaled records to decode. The kernel prefetches once for each PVI_SHORT_RECORD values. */
typedef struct pvi_scaled_tile {
    uint8_t *out;
    const uint8_t *bytes;
    const uint8_t *inner; /* For each record a scale for each strip, then any minima; or NULL. */
    const pvi_record *record;
    const pvi_strip_table *strips;
    pvi_strip_scales *strip_scales; /* Room for those of each long record. */
    int64_t count;
    int kind;     /* The pvi_lane_kind of `out`: f32, f16 or bf16. */
    bool streams; /* As in pvi_stage. */
    pvi_prefetch_cursor ahead;
} pvi_scaled_tile;

enum {
    PVI_MAX_TILE_SCALES = 256
};

/* What encoding stores of each scaled record, beside its codes. */
typedef struct pvi_stored_scales {
    uint16_t scale[PVI_MAX_TILE_SCALES + PVI_MAX_F32_LANES];
    uint16_t offset[PVI_MAX_TILE_SCALES];
    uint8_t high_bits[PVI_MAX_TILE_SCALES * PVI_SHORT_RECORD / 8]; /* The high plane, if any. */
} pvi_stored_scales;

/* Scaled records to encode, from f32. The kernel prefetches once for each strip. */
typedef struct pvi_scaling_tile {
    uint8_t *codes; /* A byte for each. */
    pvi_stored_scales *stored;
    const uint8_t *values;
    const pvi_record *record;
    int64_t count;
    pvi_prefetch_cursor ahead;
} pvi_scaling_tile;

#endif
