/* The choice of how an operand's part of each tile is read into lanes. run/reader.h does the
 * reading. */
#ifndef PVI_CPU_SCHEDULE_READING_H
#define PVI_CPU_SCHEDULE_READING_H

#include "cpu/schedule/pattern.h"

enum {
    /* A buffer of lanes has this many bytes beyond its padded count, for kernels that overshoot. */
    PVI_SLACK_BYTES = 320
};

/* A range of bytes, counted from an operand's `data`. */
typedef struct pvi_bounds {
    int64_t first;
    int64_t end;
} pvi_bounds;

typedef enum pvi_transpose_method {
    PVI_TRANSPOSE_BYTES, /* Transposes the bytes as they lie in memory, and then unpacks them. */
    PVI_TRANSPOSE_BITS,  /* Transposes codes of fewer than 16 bits, at any bit. */
    PVI_TRANSPOSE_LANES  /* Unpacks each row, and then transposes the lanes. */
} pvi_transpose_method;

typedef struct pvi_read_schedule {
    pvi_format format;
    pvi_bounds span; /* The operand's bytes. If it is empty, nothing but the codes is read. */
    bool gapless;    /* Each page of the span holds a code, and so may be read. */
    pvi_layout layout;
    bool is_lanes;  /* Memory holds each tile as lanes already. */
    bool may_point; /* Then the reader may return a pointer into the operand, and copy nothing. */

    /* If this is not 0, that dimension is transposed with those below it. */
    int column_dim;
    /* If this is not 0, a bit transpose takes that short dimension with each column. Then the rows
     * are the dimensions below both. */
    int group_dim;
    pvi_transpose_method method;
    int64_t unit; /* The neighbouring codes that the transpose keeps together, as in a pixel. */

    bool joins_runs; /* Its packed runs are joined into one stream, which is then unpacked. */

    /* The dimensions that the pattern covers, or 0. With a transpose or joined runs, it reads one
     * dense row. */
    int pattern_depth;
    pvi_pattern pattern;
} pvi_read_schedule;

/* Without `prepare` it picks only methods that need no preparation, which suit a tiny job. It sets
 * `may_point`, which the caller may clear. */
void pvi_schedule_reading(pvi_read_schedule *reading, const pvi_plan *plan, int role,
                          const pvi_grid *tiles, bool prepare);

/* Whether each page of an operand's span holds one of its codes. */
bool pvi_is_gapless(const pvi_plan *plan, int role);

static inline int64_t pvi_lane_bytes(const pvi_read_schedule *reading, int64_t count) {
    return count << pvi_lane_log2(reading->format.bits);
}

/* Whether each run of adjacent codes can be copied as it is. */
static inline bool pvi_runs_are_lanes(const pvi_read_schedule *reading) {
    return reading->layout.on_bytes && pvi_is_lane_format(reading->format);
}

/* Makes the pattern that unpacks one row. */
static inline void pvi_choose_row_pattern(pvi_read_schedule *reading, int64_t step) {
    const pvi_dim row = {.step = step};
    reading->pattern_depth =
        !pvi_runs_are_lanes(reading) &&
        pvi_pattern_init(&reading->pattern, reading->format, reading->gapless, &row, 1, 0);
}

/* The dimensions below this one are the rows of the transpose. */
static inline int pvi_rows_end(const pvi_read_schedule *reading) {
    return reading->group_dim != 0 && reading->group_dim < reading->column_dim
               ? reading->group_dim
               : reading->column_dim;
}

/* Whether the reader can prefetch the next tile row by row, as it reads this one. */
static inline bool pvi_reading_prefetches(const pvi_read_schedule *reading) {
    const pvi_pattern *pattern = &reading->pattern;
    if (reading->column_dim != 0 || reading->joins_runs) {
        return true;
    }
    if (reading->pattern_depth == 0) {
        return pvi_runs_are_lanes(reading) && !reading->is_lanes;
    }
    /* A row is prefetched whole, and so must use each of its lines. */
    return reading->pattern_depth < reading->layout.rank &&
           pvi_max(pvi_abs(pattern->record_step), pattern->record_end - pattern->record_first) <=
               8 * (int64_t)PVI_LINE_BYTES;
}

#endif
