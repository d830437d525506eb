/* Visits each component, or each block, and applies the scalar functions of codec/. */
#include "cpu/reference.h"

enum {
    RUN_COUNT = 256 /* The values that are summed from one centre. */
};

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

static pvi_summary summary_of_box(const pvi_plan *plan, const pvi_scale_config *config,
                                  const int64_t *first, const int64_t *extent) {
    pvi_summary whole = {0};
    int64_t within[PVI_MAX_AXES] = {0};
    for (bool more = true; more;) {
        pvi_summary run = {0};
        for (int taken = 0; more && taken < RUN_COUNT; taken++) {
            int64_t index[PVI_MAX_AXES] = {0};
            for (int axis = 0; axis < plan->rank; axis++) {
                index[axis] = first[axis] + within[axis];
            }
            run = pvi_summary_extend(run, pvi_summary_at(plan, config, plan->levels->value, index));
            more = pvi_next_index(within, extent, 0, plan->rank);
        }
        whole = pvi_summary_join(whole, run, config->is_whole);
    }
    return whole;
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
        const pvi_summary summary = summary_of_box(plan, config, first, extent);
        for (int output = 0; output < PVI_MAX_OUTPUTS; output++) {
            if (pvi_writes_output(config, output)) {
                pvi_store_output_at(plan, config, output, first, summary);
            }
        }
    } while (pvi_next_index(block, counts, 0, plan->rank));
}
