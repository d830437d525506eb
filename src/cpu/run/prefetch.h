/* Prefetches an operand's part of a tile. The stages would otherwise leave the memory idle while
 * they compute, and the hardware prefetcher does not follow rows and tiles. */
#ifndef PVI_CPU_RUN_PREFETCH_H
#define PVI_CPU_RUN_PREFETCH_H

#include "cpu/schedule/prefetching.h"

/* Prefetches the tile that starts `bit` bits from the address `data`, in one burst. The tile need
 * not lie within the operand, since a prefetch cannot fault. */
void pvi_prefetch(const pvi_prefetch_schedule *prefetching, uintptr_t data, int64_t bit,
                  const int64_t *extent);

/* Does the same, but leaves what it can to a stage that will make `count` prefetches, and returns
 * the cursor for that stage. */
pvi_prefetch_cursor pvi_prefetch_later(const pvi_prefetch_schedule *prefetching, uintptr_t data,
                                       int64_t bit, const int64_t *extent, int64_t count);

#endif
