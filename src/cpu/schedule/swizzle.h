/* The schedule of a job in which each byte of dst is a byte of src or a constant, in a pattern with
 * a short period: copies, mirrors, swapped bytes or channels, planes to pixels and back, small
 * transposes, added padding, and integers that grow or shrink by whole bytes. It needs no lanes.
 *
 * A record is the dense bytes of dst's first axes, and the next axis is a row of records. A period
 * is the fewest records that fill whole cache lines. */
#ifndef PVI_CPU_SCHEDULE_SWIZZLE_H
#define PVI_CPU_SCHEDULE_SWIZZLE_H

#include "cpu/kernels/kernels.h"
#include "cpu/schedule/parts.h"

enum {
    PVI_SWIZZLE_RECORD_BYTES = 256,
    PVI_SWIZZLE_KEY_BYTES = 32, /* The lines of a longer record are made for each job. */
    PVI_SWIZZLE_LINES = 12,     /* The most in a period. */
    PVI_NO_AXIS = -1
};

#define PVI_CONSTANT_BYTE INT64_MAX

/* All that the lines of a period depend on. */
typedef struct pvi_swizzle_key {
    const pvi_kernels *kernels; /* This is NULL if there are no lines. */
    int64_t record_bytes;
    int64_t record_step;
    bool shifts_words;
    int64_t source[PVI_SWIZZLE_KEY_BYTES];
    uint8_t fill[PVI_SWIZZLE_KEY_BYTES];
} pvi_swizzle_key;

typedef struct pvi_swizzle_schedule {
    const pvi_kernels *kernels;
    int row_axis;
    /* The other axes, in src's order. Those of `channel_axis` lie within each other's records in
     * src, so a stretch of a row is read once for them all. Each may be PVI_NO_AXIS. */
    int channel_axis;
    int outer_count;
    int outer_axis[PVI_MAX_AXES];

    int64_t record_bytes;
    int64_t record_step; /* This and all other offsets are in bytes of src. */
    int64_t record_end;  /* Just past the highest byte of the first record. */
    int64_t period_records;
    int64_t line_count;
    int64_t excess_bytes;   /* How far a load may go beyond the highest byte that it is made for. */
    int64_t excess_records; /* So many records cover that. */
    int64_t band_records;   /* So many are read and written within the first-level cache. */
    int64_t ahead_bytes;    /* What lies this far ahead is prefetched, unless this is 0. */
    int64_t out_ahead_bytes; /* The same in dst. */
    bool gapless;            /* As in pvi_read_schedule. */
    bool has_compact_rows;   /* At least each row is. */
    bool may_stream;
    pvi_word_shift words;

    /* For each byte of a record: its offset, or PVI_CONSTANT_BYTE; and else its value. */
    int64_t source[PVI_SWIZZLE_RECORD_BYTES];
    uint8_t fill[PVI_SWIZZLE_RECORD_BYTES];
    pvi_swizzle_line line[PVI_SWIZZLE_LINES];
    pvi_swizzle_key lines_key;
} pvi_swizzle_schedule;

/* Returns false if the plan is no such job, or is too small to pay for the schedule. Otherwise it
 * also cuts the parts of the work, which has been measured. With `is_reused`, the memory holds the
 * schedule of an earlier job, whose lines are kept if they suit this one. Making them would take a
 * tenth of a call on 256 KB. */
bool pvi_schedule_swizzle(pvi_swizzle_schedule *swizzle, const pvi_plan *plan, pvi_work *work,
                          bool is_reused);

/* ---- swizzle_lines.c ---- */

/* Makes the lines of a period from the record, and sets `excess_bytes`. Returns false if some
 * segment needs too many loads. */
bool pvi_make_swizzle_lines(pvi_swizzle_schedule *swizzle);

#endif
