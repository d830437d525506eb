/* Software prefetches. They take any address, since a prefetch cannot fault. */
#ifndef PVI_CPU_SIMD_PREFETCH_H
#define PVI_CPU_SIMD_PREFETCH_H

#include "cpu/simd/sizes.h"

#include <stdint.h>

/* Prefetches to the second-level cache, which can have more lines in flight than the first. */
static inline void pvi_prefetch_to_l2(uintptr_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): any will do
    __builtin_prefetch((const void *)address, 0, 2);
}

/* Prefetches to the first-level cache. This is for scattered lines, which the hardware prefetcher
 * would not bring on from the second. */
static inline void pvi_prefetch_to_l1(uintptr_t address) {
    __builtin_prefetch((const void *)address); // NOLINT(performance-no-int-to-ptr): any will do
}

/* Prefetches what lies `ahead_bytes` beyond a row, unless that is 0. It counts down from the last
 * byte, since the first line has mostly come with the row itself. */
static inline void pvi_prefetch_row(const uint8_t *row, int64_t ahead_bytes, int64_t row_bytes) {
    for (int64_t i = row_bytes - 1; ahead_bytes != 0 && i >= 0; i -= PVI_LINE_BYTES) {
        pvi_prefetch_to_l1((uintptr_t)row + (uintptr_t)(ahead_bytes + i));
    }
}

/* How a row of the next tile lies from the same row of this one: its first byte from the first, and
 * its last from the last. The lines are prefetched from the last down, and then the first. Either
 * is left out if it is 0, as where the row goes on from this one. */
typedef struct pvi_ahead {
    int64_t first_bytes;
    int64_t last_bytes;
} pvi_ahead;

static inline void pvi_prefetch_beyond(const uint8_t *row, int64_t row_bytes, pvi_ahead ahead) {
    if (ahead.first_bytes != 0) {
        pvi_prefetch_to_l1((uintptr_t)row + (uintptr_t)ahead.first_bytes);
    }
    pvi_prefetch_row(row, ahead.last_bytes, row_bytes);
}

/* Prefetches the line in which a run of non-temporal stores starts or ends, unless that is on its
 * edge. */
static inline void pvi_prefetch_if_shared(uintptr_t edge) {
    if (edge % PVI_LINE_BYTES != 0) {
        pvi_prefetch_to_l2(edge);
    }
}

#endif
