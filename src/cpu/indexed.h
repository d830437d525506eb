/* Runs a plan with indices, at the addresses that it holds. */
#ifndef PVI_CPU_INDEXED_H
#define PVI_CPU_INDEXED_H

#include "cpu/run/workspace.h"

/* Refuses an index that is too large. */
pv_status pvi_check_indices(const pvi_plan *plan);

/* `config` is NULL unless pvi_chunks_compute_scales() holds. Like a negative index, one that is too
 * large skips its step. */
void pvi_run_indexed(const pvi_plan *plan, const pvi_scale_config *config,
                     pvi_workspace *callers_workspace);

#endif
