/* Visits each component, or each block, and applies the scalar functions of codec/. */
#include "cpu/reference.h"

void pvi_reference_run(const pvi_plan *plan) {
    int64_t index[PVI_MAX_AXES] = {0};
    uint64_t clipped = 0;
    do {
        clipped += pvi_convert_at(plan, plan->levels, index);
    } while (pvi_next_index(index, plan->extent, 0, plan->rank));
    if (plan->clipped) {
        __atomic_fetch_add(plan->clipped, clipped, __ATOMIC_RELAXED);
    }
}

static pvi_range range_of_box(const pvi_plan *plan, const int64_t *first, const int64_t *extent) {
    pvi_range range = {0, 0};
    int64_t within[PVI_MAX_AXES] = {0};
    do {
        int64_t index[PVI_MAX_AXES] = {0};
        for (int axis = 0; axis < plan->rank; axis++) {
            index[axis] = first[axis] + within[axis];
        }
        range = pvi_range_add(range, pvi_range_value_at(plan, index));
    } while (pvi_next_index(within, extent, 0, plan->rank));
    return range;
}

void pvi_reference_scales(const pvi_plan *plan, const pvi_scale_config *config) {
    int64_t counts[PVI_MAX_AXES] = {0};
    for (int axis = 0; axis < plan->rank; axis++) {
        counts[axis] = pvi_block_count(plan, axis);
    }
    int64_t block[PVI_MAX_AXES] = {0};
    do {
        int64_t first[PVI_MAX_AXES] = {0};
        int64_t extent[PVI_MAX_AXES] = {0};
        for (int axis = 0; axis < plan->rank; axis++) {
            first[axis] = pvi_block_start(plan, axis, block[axis]);
            extent[axis] = pvi_block_start(plan, axis, block[axis] + 1) - first[axis];
        }
        pvi_store_scales_at(plan, config, first, range_of_box(plan, first, extent));
    } while (pvi_next_index(block, counts, 0, plan->rank));
}
