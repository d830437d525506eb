/* Runs a pass that computes scales, and quantizes too if its plan has a dst. It also runs any
 * reduction that needs the reference loops. */
#ifndef PVI_CPU_REDUCE_SCALES_H
#define PVI_CPU_REDUCE_SCALES_H

#include "cpu/run/workers.h"

void pvi_run_scales(pvi_bound_pass *bound);

#endif
