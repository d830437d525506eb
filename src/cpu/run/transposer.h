/* Reads a tile through one of the three transposes of schedule/reading.h. */
#ifndef PVI_CPU_RUN_TRANSPOSER_H
#define PVI_CPU_RUN_TRANSPOSER_H

#include "cpu/run/reader.h"

/* Takes the arguments of pvi_read(). Returns false, with nothing read, if a tile at the edge is too
 * small for the kernels. */
bool pvi_read_transposed(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                         uint8_t *out, uint8_t *scratch);

#endif
