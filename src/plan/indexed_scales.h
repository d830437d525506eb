/* Computes the scales of a plan with indices by a few plans that the reductions can take. The steps
 * of the source are gathered into scratch memory if need be, their scales are computed there, and a
 * copy puts those in their places. The plan itself then quantizes, as if its scales were given. */
#ifndef PVI_PLAN_INDEXED_SCALES_H
#define PVI_PLAN_INDEXED_SCALES_H

#include "plan/plan.h"

/* The stages, in their order. The last ones copy a parameter each. */
enum {
    PVI_BLANK_STAGE,
    PVI_GATHER_STAGE,
    PVI_REDUCE_STAGE, /* This one computes scales, and has no indices. */
    PVI_FIRST_SCATTER_STAGE,
    PVI_INDEXED_SCALES_STAGES = PVI_FIRST_SCATTER_STAGE + PVI_GLOBAL_SCALE
};

/* The scratch memory that the stages share. It is a multiple of 256 bytes. */
int64_t pvi_indexed_scales_bytes(const pvi_plan *plan);

/* Makes the simplified plan of a stage, or returns false if this job has no need of it. */
bool pvi_indexed_scales_stage(pvi_plan *stage, const pvi_plan *plan, uint8_t *scratch, int number);

#endif
