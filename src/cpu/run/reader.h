/* Reads one operand's part of a tile into lanes, by the method that its schedule chose. */
#ifndef PVI_CPU_RUN_READER_H
#define PVI_CPU_RUN_READER_H

#include "cpu/run/gather.h"

typedef struct pvi_reader {
    const pvi_read_schedule *schedule;
    const pvi_kernels *kernels;
    pvi_source source;
    pvi_ahead ahead; /* What it prefetches as it goes; see pvi_reading_prefetches(). */
    pvi_gatherer gatherer;

    /* The rows of the last transpose, and the bit and the extents that they were listed for. */
    int listed_skip;
    int64_t listed_extent[PVI_MAX_AXES];
    pvi_row_list rows;
} pvi_reader;

static inline void pvi_reader_bind(pvi_reader *reader, const pvi_read_schedule *schedule,
                                   const pvi_kernels *kernels, const uint8_t *data) {
    reader->schedule = schedule;
    reader->kernels = kernels;
    reader->source = (pvi_source){data, schedule->format, schedule->gapless, schedule->span};
    reader->ahead = (pvi_ahead){0, 0};
    reader->listed_skip = -1;
    reader->gatherer.kernels = kernels;
    reader->gatherer.pattern = &schedule->pattern;
    pvi_shuffle_set_clear(&reader->gatherer.unscheduled);
}

/* Reads the tile of `count` codes that starts at `bit`, and returns its lanes: `out`, or the
 * operand's own memory. Either may be read up to the padded count. `scratch` is as large as `out`.
 */
const uint8_t *pvi_read(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                        uint8_t *out, uint8_t *scratch);

/* These two are for a schedule whose pattern, if it has one, is for one row with that step. The
 * first reads `count` codes of the operand, and the second those that a buffer of lanes holds. */
void pvi_read_series(pvi_reader *reader, uint8_t *out, int64_t bit, int64_t step, int64_t count);
void pvi_unpack_buffer(pvi_reader *reader, uint8_t *out, const uint8_t *codes, int64_t step,
                       int64_t count);

#endif
