/* From lanes to one operand's part of a box. A byte with none of its bits is never touched. */
#ifndef PVI_CPU_WRITER_H
#define PVI_CPU_WRITER_H

#include "cpu/kernels/kernels.h"
#include "cpu/layout.h"

typedef struct pvi_writer {
    const pvi_kernels *kernels;
    uint8_t *data;
    pvi_format format;
    pvi_layout layout;
    bool streams;    /* long runs bypass the cache */
    bool on_windows; /* and each box is one of them, which starts on a window */
    bool is_lanes;   /* a stage can write the box to memory itself */

    /* The start of a cache line, held back in case the next run completes it. */
    uint8_t *held_end;
    int64_t held_bytes;
    uint8_t held[PVI_LINE_BYTES];
} pvi_writer;

void pvi_writer_init(pvi_writer *writer, const pvi_kernels *kernels, const pvi_plan *plan, int role,
                     const pvi_grid *grid, bool may_stream);

/* Whether pvi_write() reads no more of the lanes than their whole groups. Otherwise they must be in
 * a buffer, with its slack. */
static inline bool pvi_writer_reads_groups(const pvi_writer *writer) {
    return writer->layout.on_bytes || !pvi_is_lane_format(writer->format);
}

/* Writes the box of `count` codes that starts at `bit`. `scratch` could hold the lanes. */
void pvi_write(pvi_writer *writer, int64_t bit, const int64_t *extent, int64_t count,
               const uint8_t *lanes, uint8_t *scratch);

/* For a writer that streams several runs to a box. The lines that those fill only in part take
 * plain stores, and all that follow would wait while they are read. */
void pvi_writer_prefetch_ends(const pvi_writer *writer, int64_t bit, const int64_t *extent);

/* After the last box. */
void pvi_writer_finish(pvi_writer *writer);

#endif
