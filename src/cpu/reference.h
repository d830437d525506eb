/* The loops that define the results: one component at a time, on one thread. */
#ifndef PVI_CPU_REFERENCE_H
#define PVI_CPU_REFERENCE_H

#include "plan/scales.h"

void pvi_reference_run(const pvi_plan *plan);

/* Writes the outputs of a reduction, and does not quantize. */
void pvi_reference_scales(const pvi_plan *plan, const pvi_scale_config *config);

#endif
