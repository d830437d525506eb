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

/* A record is the codes of the inner levels, and the top level repeats it. A period is some
 * records that end on a whole byte. */
typedef struct pvi_pattern {
    int64_t record_count; /* these four count codes */
    int64_t shortest_period;
    int64_t period;
    int64_t offset_count;
    int64_t record_step; /* these are in bits */
    int64_t record_first;
    int64_t record_end;
    int32_t offset[PVI_MAX_PERIOD];
    int phase; /* the bit of its byte at which the first code starts, that the pieces are for */
    int piece_count;
    int64_t period_bytes;
    pvi_bounds touched; /* by the windows of the first period */
    pvi_piece piece[PVI_MAX_PIECES];
} pvi_pattern;

/* Returns false if the first `depth` levels make no pattern that starts at `bit`. */
bool pvi_pattern_init(pvi_pattern *pattern, const pvi_source *source, const pvi_level *levels,
                      int depth, int64_t bit);

/* Reads `records` records. It may write a period and a window past their lanes. */
void pvi_pattern_read(pvi_pattern *pattern, const pvi_kernels *kernels, const pvi_source *source,
                      uint8_t *out, int64_t bit, int64_t records);

#endif
