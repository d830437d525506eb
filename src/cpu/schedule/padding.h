/* Schedules the padding of a plan's rows, as the last stage of its chain. */
#ifndef PVI_CPU_SCHEDULE_PADDING_H
#define PVI_CPU_SCHEDULE_PADDING_H

#include "cpu/schedule/chain.h"
#include "plan/grid.h"

/* Whether the pipeline can put so many components after each row of a plan. */
bool pvi_pipeline_can_pad(const pvi_plan *plan, int64_t padding);

/* Makes the grid of the tiles as they lie in dst. One that is not the last of its rows is shorter.
 */
void pvi_pad_tiles(pvi_grid *padded, const pvi_grid *tiles, int64_t padding);

/* Appends the stage, which points to `pattern`. With `prepare`, whole rows are shuffled. */
void pvi_chain_pad(pvi_chain *chain, pvi_pad_pattern *pattern, const pvi_plan *plan, bool prepare);

#endif
