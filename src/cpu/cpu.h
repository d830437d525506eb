/* The CPU back end. Callers have entered the default floating-point environment, and every
 * operand is addressable. These calls cannot fail. */
#ifndef PVI_CPU_CPU_H
#define PVI_CPU_CPU_H

#include "plan/scales.h"

/* Runs a simplified plan. */
void pvi_cpu_run(const pvi_plan *plan);

/* Writes the scales of a plan (see plan/scales.h), and then, if it has a dst, quantizes. */
void pvi_cpu_scales(const pvi_plan *plan, const pvi_scale_config *config);

#endif
