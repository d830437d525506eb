/* Runs a pass that computes statistics. */
#ifndef PVI_CPU_REDUCE_STATS_H
#define PVI_CPU_REDUCE_STATS_H

#include "cpu/run/workers.h"

void pvi_run_stats(pvi_bound_pass *bound);

#endif
