/* Scheduling the kernels that compute scales and statistics: the entry points, and what the files
 * of this folder share. Plans here are those of plan/scales.h. */
#ifndef PVI_CUDA_REDUCE_REDUCE_H
#define PVI_CUDA_REDUCE_REDUCE_H

#include "cuda/convert/convert.h"
#include "cuda/reduce/args.h"

/* Emits the launches that write a plan's outputs and then, if it has a dst, quantize. `scratch` is
 * the symbolic address of as many bytes of device memory as the next function asks for. */
pv_status pvi_schedule_reduction(const pvi_plan *plan, const pvi_scale_config *config,
                                 void *scratch, pvi_scheduler *scheduler);

/* The scratch memory that a plan needs: the summaries of parts if there are too few blocks to fill
 * the GPU, and a lane for each entry of an output that shares bytes; otherwise 0. */
int64_t pvi_reduction_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config);

/* A plan's extent on an axis, or 1 on an axis that it lacks. */
static inline int64_t pvi_extent_on(const pvi_plan *plan, int axis) {
    return axis < plan->rank ? plan->extent[axis] : 1;
}

static inline int64_t pvi_total_blocks(const pvi_plan *plan) {
    int64_t blocks = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        blocks *= pvi_block_count(plan, axis);
    }
    return blocks;
}

/* ---- args.c: each test returns false for what the kernels of args.h cannot take ---- */

/* `first_step_bits` stands in for the operand's step on axis 0. */
bool pvi_make_pitched_array(pvi_pitched_array *array, const pvi_plan *plan, int role,
                            int64_t first_step_bits);

/* Describes the source, with `items` components between neighbours on axis 0. The first block must
 * start at index 0 on every axis. */
bool pvi_make_float_rows(pvi_float_rows *rows, const pvi_plan *plan, int64_t items);

/* The first fills in where scales and zero points are stored, and the second how they are
 * computed. */
bool pvi_make_scale_store(pvi_scale_store *scale_store, const pvi_plan *plan);
void pvi_set_scale_config(pvi_scale_store *scale_store, const pvi_plan *plan,
                          const pvi_scale_config *config);

/* ---- fused_fast_path.c ---- */

/* The plan's target must have 4 or 8 bits. */
void pvi_choose_fast_path(pvi_fast_path *fast_path, const pvi_plan *plan);

/* ---- fused_schedule.c ---- */

/* Whether the fused kernels take a plan that has no dst. */
bool pvi_fused_finds_scales(const pvi_plan *plan, const pvi_scale_config *config);

/* Whether they take a plan with indices, once those are plain words. */
bool pvi_fused_takes_steps(const pvi_plan *plan, const pvi_scale_config *config);

/* Emits a launch that stores the scales, and quantizes if there is a dst. If it declines the plan,
 * it emits nothing. */
pv_status pvi_schedule_fused(const pvi_plan *plan, const pvi_scale_config *config,
                             pvi_scheduler *scheduler, bool *taken);

#endif
