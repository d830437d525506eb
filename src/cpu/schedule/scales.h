/* The schedule for computing scales. The range of each block of a block tile is found, and their
 * scales are written; if the plan has a dst, the block tile is then quantized while it is still in
 * the cache. */
#ifndef PVI_CPU_SCHEDULE_SCALES_H
#define PVI_CPU_SCHEDULE_SCALES_H

#include "cpu/schedule/reduction.h"

enum {
    PVI_MAX_BLOCKS = 512 /* The most blocks in a block tile. */
};

/* For a plan with a dst: returns NULL if scales and codes can be written in one pass, and otherwise
 * says why not. If they can, it sets the parts of the measured `work`. */
const char *pvi_share_one_pass(pvi_work *work, const pvi_plan *plan,
                               const pvi_scale_config *config);

/* For a plan with no dst: sets the parts of the measured `work`, or takes away its threads. Returns
 * the schedule's `merges_ranges`, which is never true unless `may_merge`. */
bool pvi_share_scales(pvi_work *work, const pvi_plan *plan, const pvi_scale_config *config,
                      bool may_merge);

/* Schedules a plan that has no pvi_reduction_obstacle(), with the pipeline that reads and quantizes
 * for it. `config` and `merges_ranges` are already set. */
void pvi_schedule_scales(pvi_reduction_schedule *scales, pvi_pipeline_schedule *pipeline,
                         const pvi_plan *plan, const pvi_work *work);

#endif
