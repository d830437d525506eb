/* The worker of a pass that only rearranges bytes. */
#ifndef PVI_CPU_RUN_SWIZZLE_H
#define PVI_CPU_RUN_SWIZZLE_H

#include "cpu/run/workers.h"

/* A pvi_worker, whose context is the pvi_bound_pass. */
void pvi_run_swizzle(void *context, pvi_workspace *workspace, pvi_part_queue *queue);

#endif
