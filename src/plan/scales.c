/* Boxes and grids that count a plan's blocks, and the plan that only computes their scales. */
#include "plan/scales.h"

const char *pvi_statistic_name(int statistic) {
    static const char *const names[PVI_STATISTICS] = {"min", "max", "mean", "std", "count"};
    return names[statistic];
}

void pvi_values_of_codes(float *values, const pvi_plan *plan, const pvi_scale_config *config) {
    for (uint64_t code = 0; code <= pvi_mask(plan->conv.from.bits); code++) {
        const pvi_summary one =
            pvi_summary_of_code(&plan->conv, config, plan->levels->value, code, false);
        values[code] = one.count != 0 ? (float)one.centre : NAN;
    }
}

void pvi_all_blocks(pvi_box *blocks, const pvi_plan *plan) {
    for (int axis = 0; axis < plan->rank; axis++) {
        blocks->first[axis] = 0;
        blocks->extent[axis] = pvi_block_count(plan, axis);
    }
}

void pvi_grid_of_blocks(pvi_grid *grid, const pvi_plan *plan) {
    pvi_box blocks;
    pvi_all_blocks(&blocks, plan);
    pvi_grid_begin(grid, plan->rank, blocks.extent);
}

void pvi_region_of_blocks(pvi_box *region, const pvi_plan *plan, const pvi_box *blocks) {
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t end = blocks->first[axis] + blocks->extent[axis];
        region->first[axis] = pvi_block_start(plan, axis, blocks->first[axis]);
        region->extent[axis] = pvi_block_start(plan, axis, end) - region->first[axis];
    }
}

void pvi_plan_without_dst(pvi_plan *reading, const pvi_plan *plan) {
    *reading = *plan;
    reading->roles &= ~(1U << PVI_DST | (plan->low_is_dst ? 1U << PVI_LOW : 0));
    reading->roles &= plan->conv.conjugate ? ~0U : ~(1U << PVI_ORDINAL);
    reading->low_is_dst = false;
    reading->clipped = NULL;
    pvi_plan_simplify(reading);
}
