/* Calls with PV_SPECIALIZE. Choosing a compiled kernel's shape takes far longer than a launch, so
 * the launches of recent calls are kept by the shape of their plan. */
#ifndef PVI_CUDA_RECENT_CALLS_H
#define PVI_CUDA_RECENT_CALLS_H

#include "plan/scales.h"

/* As pvi_gpu_run(). */
pv_status pvi_run_specialized(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                              bool over_pcie, pv_stream stream);

#endif
