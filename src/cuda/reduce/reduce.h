/* What the files that compute scales share. Plans here are those of plan/scales.h. */
#ifndef PVI_CUDA_REDUCE_REDUCE_H
#define PVI_CUDA_REDUCE_REDUCE_H

#include "cuda/convert/convert.h"
#include "cuda/reduce/args.h"
#include "plan/ownership.h"

/* Emits the launches that write a plan's scales and then, if it has a dst, quantize. `scratch` is
 * the symbolic address of as many bytes of device memory as the next function asks for. */
pv_status pvi_schedule_reduction(const pvi_plan *plan, const pvi_scale_config *config,
                                 void *scratch, pvi_scheduler *scheduler);

/* At most a few megabytes if there are too few blocks to fill the GPU, and a byte for each zero
 * point if those share bytes; otherwise 0. */
int64_t pvi_scales_scratch_bytes(const pvi_plan *plan);

/* This takes any of PVI_ROW_AXES axes, whether or not the plan has so many. */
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
 * of two blocks. Symbolic addresses do not tell whether the two interleave, so they are taken to.
 */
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

/* ---- scale_operands.c: each returns false for what the kernels of scales.h cannot take ---- */

/* `first_step_bits` stands in for the operand's step on axis 0. */
bool pvi_make_pitched_array(pvi_pitched_array *array, const pvi_plan *plan, int role,
                            int64_t first_step_bits);

/* Neighbours on the grid's axis 0 are `items` components apart. Blocks must start with the axes. */
bool pvi_make_float_rows(pvi_float_rows *rows, const pvi_plan *plan, int64_t items);

/* Fills in where the results go, and then pvi_set_scale_config() the rest. */
bool pvi_make_scale_store(pvi_scale_store *scale_store, const pvi_plan *plan);
void pvi_set_scale_config(pvi_scale_store *scale_store, const pvi_plan *plan,
                          const pvi_scale_config *config);

/* ---- shortcut.c ---- */

/* For a plan whose target has 4 or 8 bits. */
void pvi_choose_fast_path(pvi_fast_path *fast_path, const pvi_plan *plan);

/* ---- fused.c ---- */

/* Whether the kernel takes a plan that has no dst. */
bool pvi_fused_finds_scales(const pvi_plan *plan);

/* Writes the scales, and quantizes if there is a dst; or declines, and then has done nothing. */
pv_status pvi_schedule_fused(const pvi_plan *plan, const pvi_scale_config *config,
                             pvi_scheduler *scheduler, bool *taken);

/* ---- boxes.c ---- */

/* Fills in all but the writer's rule and `partial`, which needs room for `*partials`: none if
 * the kernel writes the scales itself. False if it cannot take the plan. */
bool pvi_make_minmax_dense_args(pvi_minmax_dense_args *args, const pvi_plan *plan,
                                int64_t *partials);

pv_status pvi_emit_minmax_dense(const pvi_minmax_dense_args *args, const pvi_plan *plan,
                                pvi_scheduler *scheduler);

/* ---- ranges.c, which takes any plan ---- */

/* How many ranges pvi_schedule_minmax_general() keeps in its scratch memory. */
int64_t pvi_minmax_general_partials(const pvi_plan *plan);
pv_status pvi_schedule_minmax_general(const pvi_plan *plan, const pvi_scale_config *config,
                                      void *scratch, pvi_scheduler *scheduler);

/* Writes scales that share no bytes, from the ranges of each block's parts. Those are in the order
 * of the plan's axes, and then of the parts. */
pv_status pvi_schedule_minmax_join(const pvi_plan *plan, const pvi_scale_config *config,
                                   pvi_range *partial, int64_t parts, pvi_scheduler *scheduler);

#endif
