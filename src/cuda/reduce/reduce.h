/* Scheduling the kernels that compute scales: the entry points, and what the files of this folder
 * share. Plans here are those of plan/scales.h. */
#ifndef PVI_CUDA_REDUCE_REDUCE_H
#define PVI_CUDA_REDUCE_REDUCE_H

#include "cuda/convert/convert.h"
#include "cuda/reduce/args.h"
#include "plan/ownership.h"

/* Emits the launches that write a plan's scales and then, if it has a dst, quantize. `scratch` is
 * the symbolic address of as many bytes of device memory as the next function asks for. */
pv_status pvi_schedule_reduction(const pvi_plan *plan, const pvi_scale_config *config,
                                 void *scratch, pvi_scheduler *scheduler);

/* The scratch memory that a plan needs: at most a few megabytes if there are too few blocks to fill
 * the GPU, and a byte for each zero point if those share bytes; otherwise 0. */
int64_t pvi_scales_scratch_bytes(const pvi_plan *plan);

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

/* Whether the plan has this role, the scale or the zero point, and one of its bytes may hold bits
 * of two blocks. Symbolic addresses do not tell whether scales and zero points interleave, so this
 * assumes that they do. */
static inline bool pvi_shares_bytes(const pvi_plan *plan, int role) {
    const int other = role == PVI_SCALE_ROLE ? PVI_ZERO_POINT_ROLE : PVI_SCALE_ROLE;
    if (!pvi_plan_has(plan, role) || pvi_fills_whole_bytes(plan, role)) {
        return false;
    }
    pvi_grid entries;
    pvi_grid_of_blocks(&entries, plan);
    return !pvi_grid_owns_bytes(&entries, &plan->operand[role]) ||
           (pvi_plan_has(plan, other) && !pvi_fills_whole_bytes(plan, other));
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
bool pvi_fused_finds_scales(const pvi_plan *plan);

/* Whether they take a plan with indices, once those are plain words. */
bool pvi_fused_takes_steps(const pvi_plan *plan, const pvi_scale_config *config);

/* Emits a launch that stores the scales, and quantizes if there is a dst. If it declines the plan,
 * it emits nothing. */
pv_status pvi_schedule_fused(const pvi_plan *plan, const pvi_scale_config *config,
                             pvi_scheduler *scheduler, bool *taken);

/* ---- minmax_dense_schedule.c ---- */

/* Fills in all but the scale config and `partial`, which needs room for `*partials` ranges: none if
 * the kernel stores the scales itself. Returns false if the kernel cannot take the plan. */
bool pvi_make_minmax_dense_args(pvi_minmax_dense_args *args, const pvi_plan *plan,
                                int64_t *partials);

pv_status pvi_emit_minmax_dense(const pvi_minmax_dense_args *args, const pvi_plan *plan,
                                pvi_scheduler *scheduler);

/* ---- minmax_general_schedule.c, which takes any plan ---- */

/* How many ranges pvi_schedule_minmax_general() keeps in its scratch memory. */
int64_t pvi_minmax_general_partials(const pvi_plan *plan);
pv_status pvi_schedule_minmax_general(const pvi_plan *plan, const pvi_scale_config *config,
                                      void *scratch, pvi_scheduler *scheduler);

/* Emits a launch that computes scales from the ranges of each block's parts. The scales must share
 * no bytes. `partial` is indexed by the plan's axes, fastest first, and then by part. */
pv_status pvi_schedule_minmax_join(const pvi_plan *plan, const pvi_scale_config *config,
                                   pvi_range *partial, int64_t parts, pvi_scheduler *scheduler);

#endif
