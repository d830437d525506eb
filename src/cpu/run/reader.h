/* Reads one operand's part of a tile into lanes, by the method that its schedule chose. */
#ifndef PVI_CPU_RUN_READER_H
#define PVI_CPU_RUN_READER_H

#include "cpu/run/gather.h"

typedef struct pvi_reader {
    const pvi_read_schedule *schedule;
    const pvi_kernels *kernels;
    pvi_source source;
    int64_t ahead_bytes; /* A transpose prefetches what lies this far beyond each row. */
    pvi_gatherer gatherer;
} pvi_reader;

static inline void pvi_reader_bind(pvi_reader *reader, const pvi_read_schedule *schedule,
                                   const pvi_kernels *kernels, const uint8_t *data) {
    reader->schedule = schedule;
    reader->kernels = kernels;
    reader->source = (pvi_source){data, schedule->format, schedule->gapless, schedule->span};
    reader->ahead_bytes = 0;
    reader->gatherer.kernels = kernels;
    reader->gatherer.pattern = &schedule->pattern;
    pvi_shuffle_set_clear(&reader->gatherer.unscheduled);
}

/* Reads the tile of `count` codes that starts at `bit`, and returns its lanes: `out`, or the
 * operand's own memory. Either may be read up to the padded count. `scratch` is as large as `out`.
 */
const uint8_t *pvi_read(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                        uint8_t *out, uint8_t *scratch);

#endif
