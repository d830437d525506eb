/* A transpose in two steps, a box at a time. The first converts in src's own order, into a buffer
 * of lanes that stays in the second-level cache, and the second only moves those lanes to dst.
 *
 * A conversion that narrows so transposes the narrower side. Where src begins with an axis that is
 * too short for that transpose, the buffer begins with a longer one. */
#ifndef PVI_CPU_SCHEDULE_TURNING_H
#define PVI_CPU_SCHEDULE_TURNING_H

#include "cpu/schedule/parts.h"

/* Whether a conversion of this size is faster in two such steps. */
bool pvi_should_turn(const pvi_plan *plan, pvi_job_size size);

/* Cuts a plan into boxes whose lanes fit the buffer, with long runs in both src and dst. */
void pvi_grid_for_turning(pvi_grid *grid, const pvi_plan *plan, int64_t buffer_bytes);

/* Splits the plan of a box in two simplified ones. `*plan` becomes the first. */
void pvi_split_for_turning(pvi_plan *plan, void *buffer, pvi_plan *move);

#endif
