/* Asking for a box's memory ahead of its use. The stages leave the memory idle while they compute,
 * and the hardware's own prefetching does not follow rows and tiles. */
#ifndef PVI_CPU_PREFETCH_H
#define PVI_CPU_PREFETCH_H

#include "cpu/layout.h"

/* A layout's levels, by rising step. The first `near` of them leave no cache line out. */
typedef struct pvi_prefetcher {
    const pvi_operand *operand;
    pvi_layout layout;
    int near;
} pvi_prefetcher;

void pvi_prefetcher_init(pvi_prefetcher *prefetcher, const pvi_operand *operand,
                         const pvi_layout *layout);

/* The box need not lie in the operand: a prefetch cannot fault. */
void pvi_prefetch(const pvi_prefetcher *prefetcher, int64_t bit, const int64_t *extent);

/* The same, but it leaves what it can to a stage that will make `count` prefetches. */
pvi_prefetch_cursor pvi_prefetch_later(const pvi_prefetcher *prefetcher, int64_t bit,
                                       const int64_t *extent, int64_t count);

#endif
