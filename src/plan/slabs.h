/* An order of work for a plan whose src overlaps its dst, in which no result lands on a code that
 * is still to be read. A slab is some indices of the slowest axis. Each goes through a buffer, so
 * that it may overlap its own source in any way. */
#ifndef PVI_PLAN_SLABS_H
#define PVI_PLAN_SLABS_H

#include "plan/grid.h"

typedef struct pvi_slabs {
    pvi_grid grid;
    bool goes_down; /* The last slab comes first. */
} pvi_slabs;

/* Cuts a simplified plan into slabs of about `bytes` of results, or of one index if that is more.
 * Returns false if that leaves only one, or if neither direction is safe. */
bool pvi_find_slabs(pvi_slabs *slabs, const pvi_plan *plan, int64_t bytes);

#endif
