/* Runs a plan on the CPU although its inputs overlap dst. */
#ifndef PVI_EXEC_CPU_OVERLAP_H
#define PVI_EXEC_CPU_OVERLAP_H

#include "plan/scales.h"

/* Whether an order of work lets a small buffer stand in for a temporary as large as dst. */
bool pvi_cpu_takes_slabs(const pvi_plan *plan, const pvi_scale_config *scales);

/* It may change the plan. If it fails, it has written nothing. */
pv_status pvi_run_overlap_on_cpu(pvi_plan *plan, const pvi_scale_config *scales);

#endif
