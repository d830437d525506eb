/* The order in which an operand's part of a tile is prefetched; see run/prefetch.h. */
#ifndef PVI_CPU_SCHEDULE_PREFETCHING_H
#define PVI_CPU_SCHEDULE_PREFETCHING_H

#include "cpu/schedule/layout.h"

typedef struct pvi_prefetch_schedule {
    pvi_layout layout; /* The tile's dimensions, by rising step. */
    int near;          /* So many of them span a range in which every cache line is used. */
    int bits;          /* The width of a code. */
} pvi_prefetch_schedule;

void pvi_schedule_prefetching(pvi_prefetch_schedule *prefetching, const pvi_layout *layout,
                              int bits);

#endif
