/* Plans that compute scales. A block is the components that share a scale.
 *
 * Such a plan is the simplified plan of the quantization, with or without its dst. Its scale
 * operand, and its zero point operand if it has one, are written: they have the same blocks, and
 * one entry for each block. Its global scale is only read. */
#ifndef PVI_PLAN_SCALES_H
#define PVI_PLAN_SCALES_H

#include "codec/scale_config.h"
#include "plan/element.h"
#include "plan/grid.h"

enum {
    PVI_SCALE_ROLE = PVI_FIRST_PARAM + PVI_SCALE,
    PVI_ZERO_POINT_ROLE = PVI_FIRST_PARAM + PVI_ZERO_POINT
};

/* The number of blocks along an axis. */
PVI_INLINE int64_t pvi_block_count(const pvi_plan *plan, int axis) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    return scale->step[axis] == 0
               ? 1
               : pvi_ceil_div(scale->phase[axis] + plan->extent[axis], scale->block[axis]);
}

/* The indices that a full block has on an axis. It is 1 on axes beyond the plan's rank. */
PVI_INLINE int64_t pvi_block_extent(const pvi_plan *plan, int axis) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    if (axis >= plan->rank) {
        return 1;
    }
    return scale->step[axis] == 0 ? plan->extent[axis]
                                  : pvi_min(scale->block[axis], plan->extent[axis]);
}

/* The first index of block `number` on an axis; for the number after the last, the extent. */
PVI_INLINE int64_t pvi_block_start(const pvi_plan *plan, int axis, int64_t number) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    if (number == 0 || scale->step[axis] == 0) {
        return number == 0 ? 0 : plan->extent[axis];
    }
    return pvi_min(number * scale->block[axis] - scale->phase[axis], plan->extent[axis]);
}

/* The value of a source component, as it counts towards its block's minimum and maximum. */
PVI_INLINE double pvi_range_value_at(const pvi_plan *plan, const int64_t *index) {
    const double value = pvi_decode(plan->conv.from, pvi_source_at(plan, index), plan->conv.in_f64);
    return plan->conv.conjugate && (pvi_ordinal_at(plan, index) & 1) ? -value : value;
}

/* Computes the scale and zero point of the block that holds `index`, from that block's range. */
PVI_INLINE pvi_scale_codes pvi_scales_at(const pvi_plan *plan, const pvi_scale_config *config,
                                         const int64_t *index, pvi_range range) {
    const double global_scale =
        plan->conv.has[PVI_GLOBAL_SCALE] ? pvi_param_at(plan, PVI_GLOBAL_SCALE, index) : 1;
    return pvi_scale_for(config, range, global_scale);
}

/* Computes the same, and stores them in the plan's operands. */
PVI_INLINE void pvi_store_scales_at(const pvi_plan *plan, const pvi_scale_config *config,
                                    const int64_t *index, pvi_range range) {
    const pvi_scale_codes codes = pvi_scales_at(plan, config, index, range);
    pvi_operand_store(plan, PVI_SCALE_ROLE, index, codes.scale);
    if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        pvi_operand_store(plan, PVI_ZERO_POINT_ROLE, index, codes.zero_point);
    }
}

/* Sets a box, counted in blocks, that holds all the blocks of the plan. */
void pvi_all_blocks(pvi_box *blocks, const pvi_plan *plan);

/* Starts a grid that counts blocks and not components, so that no box of it cuts a block. */
void pvi_grid_of_blocks(pvi_grid *grid, const pvi_plan *plan);

/* Finds the components of a box that is counted in blocks. */
void pvi_region_of_blocks(pvi_box *region, const pvi_plan *plan, const pvi_box *blocks);

/* Makes the simplified plan that only computes the scales. It follows the source's order in memory,
 * and may have fewer axes. */
void pvi_plan_without_dst(pvi_plan *reading, const pvi_plan *plan);

#endif
