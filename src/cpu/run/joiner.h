/* Reads a tile of packed rows that start at various bits; see pvi_read_schedule.joins_runs. */
#ifndef PVI_CPU_RUN_JOINER_H
#define PVI_CPU_RUN_JOINER_H

#include "cpu/run/reader.h"

/* Takes the arguments of pvi_read(). */
void pvi_read_joined(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                     uint8_t *out, uint8_t *scratch);

#endif
