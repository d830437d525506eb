/* The schedule for statistics. Sums depend on the order in which they are taken, so the block tiles
 * and their slices follow from the plan alone, and never from the number of threads. */
#ifndef PVI_CPU_SCHEDULE_STATS_H
#define PVI_CPU_SCHEDULE_STATS_H

#include "cpu/schedule/reduction.h"

/* Where each block is a short run, this makes the plan's first axis go from block to block. The
 * pipeline then transposes the runs into columns, which are summed many at once. */
void pvi_turn_short_runs(pvi_plan *plan);

/* Finishes a schedule whose `config` is set, with the pipeline that reads for it, and sets the
 * parts of the measured `work`. */
void pvi_schedule_stats(pvi_reduction_schedule *schedule, pvi_pipeline_schedule *pipeline,
                        const pvi_plan *plan, pvi_work *work);

/* The slices of all the block tiles. */
static inline int64_t pvi_slice_count(const pvi_reduction_schedule *schedule) {
    return pvi_grid_box_count(&schedule->block_tiles) * pvi_grid_box_count(&schedule->slices);
}

#endif
