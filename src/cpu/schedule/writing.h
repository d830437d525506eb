/* The choice of how lanes are written to an operand's part of each tile. run/writer.h does the
 * writing, and settles what depends on the operand's address. */
#ifndef PVI_CPU_SCHEDULE_WRITING_H
#define PVI_CPU_SCHEDULE_WRITING_H

#include "cpu/schedule/layout.h"

typedef struct pvi_write_schedule {
    pvi_format format;
    pvi_layout layout;
    bool is_lanes;   /* Each tile lies in memory as lanes do, so a stage can write it there. */
    bool may_stream; /* Its runs are long enough for non-temporal stores, and the job wants them. */
    bool has_gaps;   /* Each tile is one run, and a gap follows the last of a row. */

    /* The tiles are single runs that continue each other, and all have the alignment to 16 bytes
     * that the first has. That one starts this many bits from `data`. */
    bool tiles_align_alike;
    int64_t start;
} pvi_write_schedule;

void pvi_schedule_writing(pvi_write_schedule *writing, const pvi_plan *plan, int role,
                          const pvi_grid *tiles, bool may_stream);

/* Whether the writer reads no lanes beyond the padded count. If it may, they must lie in a buffer
 * with PVI_SLACK_BYTES to spare. */
static inline bool pvi_writing_keeps_to_count(const pvi_write_schedule *writing) {
    return writing->layout.on_bytes || !pvi_is_lane_format(writing->format);
}

#endif
