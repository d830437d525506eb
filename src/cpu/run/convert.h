/* Runs a pass that converts, and computes no scales. */
#ifndef PVI_CPU_RUN_CONVERT_H
#define PVI_CPU_RUN_CONVERT_H

#include "cpu/run/workers.h"

void pvi_run_conversion(pvi_bound_pass *bound);

#endif
