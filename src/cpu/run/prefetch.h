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

/* Rows at scattered places, which a later run will read. A share of them is prefetched with each
 * tile of this run. */
typedef struct pvi_rows_ahead {
    uintptr_t data; /* The row at position 0. */
    int64_t pitch;
    int64_t row_bytes;
    const int64_t *position; /* Of the first row that is left. */
    const int64_t *end;
    int64_t done_bytes; /* Of that row. */
    float bytes_per_component;
} pvi_rows_ahead;

/* Prefetches the share of a tile of `components`, as pvi_prefetch_later() does. */
pvi_prefetch_cursor pvi_prefetch_rows_later(pvi_rows_ahead *rows, int64_t components,
                                            int64_t count);

#endif
