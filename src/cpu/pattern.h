/* Reading codes that lie close together in a repeating pattern, a window at a time. One mechanism
 * serves odd widths, either byte order, flips, strides, narrow rows and packed records. */
#ifndef PVI_CPU_PATTERN_H
#define PVI_CPU_PATTERN_H

#include "cpu/layout.h"
#include "cpu/source.h"

enum {
    PVI_MAX_PERIOD = 64, /* codes */
    PVI_MAX_PIECES = 8
};

/* The pieces for a first code at one bit of its byte. */
typedef struct pvi_phase {
    int32_t period; /* in codes */
    int32_t period_bytes;
    int32_t first_byte; /* of those that the windows of the first period touch */
    int32_t end_byte;
    int32_t first_piece;
    int32_t piece_count; /* 0 where the codes do not fit windows */
} pvi_phase;

/* A record is the codes of the inner levels, and the top level repeats it. A period is some
 * records that end on a whole byte. */
typedef struct pvi_pattern {
    int64_t record_count; /* these three count codes */
    int64_t shortest_period;
    int64_t offset_count;
    int64_t record_step; /* these are in bits */
    int64_t record_first;
    int64_t record_end;
    int32_t offset[PVI_MAX_PERIOD];
    uint32_t known_phases; /* a bit for each */
    int piece_count;
    pvi_phase phase[8];
    pvi_shuffle piece[2 * PVI_MAX_PIECES];
} pvi_pattern;

/* Returns false if the first `depth` levels make no pattern that starts at `bit`. */
bool pvi_pattern_init(pvi_pattern *pattern, const pvi_source *source, const pvi_level *levels,
                      int depth, int64_t bit);

/* Reads `records` records. It may write a period and a window past their lanes. */
void pvi_pattern_read(pvi_pattern *pattern, const pvi_kernels *kernels, const pvi_source *source,
                      uint8_t *out, int64_t bit, int64_t records);

#endif
