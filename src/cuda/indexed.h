/* Schedules a plan with indices: first a look at those, then any scales, then the conversion. That
 * takes one kernel where it can. Otherwise it goes through scratch memory a box at a time: copies
 * gather the inputs, an ordinary plan converts them, and copies scatter the results. */
#ifndef PVI_CUDA_INDEXED_H
#define PVI_CUDA_INDEXED_H

#include "cuda/device/launch.h"
#include "plan/scales.h"

int64_t pvi_indexed_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config);

pv_status pvi_schedule_indexed(const pvi_plan *plan, const pvi_scale_config *config,
                               uint8_t *scratch, pvi_scheduler *scheduler);

#endif
