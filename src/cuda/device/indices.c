#include "cuda/device/indices.h"

#include "cuda/device/args.h"

bool pvi_index_is_plain(const pvi_list *index) {
    const int bits = index->format.bits;
    const uint64_t stray =
        (8 * (uintptr_t)index->data + (uint64_t)index->start) | (uint64_t)index->step;
    return (bits == 32 || bits == 64) && !index->format.big_endian && stray % (uint64_t)bits == 0;
}

bool pvi_kernels_take_positions(const pvi_plan *plan) {
    bool takes = true;
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        takes &= !pvi_plan_has_list(plan, which) || plan->list[which].limit < PVI_LAUNCH_COMPONENTS;
    }
    return takes;
}

bool pvi_kernels_take_indices(const pvi_plan *plan) {
    bool takes = pvi_kernels_take_positions(plan);
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        takes &= !pvi_plan_has_list(plan, which) || pvi_index_is_plain(&plan->list[which]);
    }
    return takes;
}

/* The position that any of a set of operands takes. */
static uint32_t position_of(const pvi_plan *plan, uint32_t roles) {
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        if (pvi_plan_has_list(plan, which) &&
            (plan->list[which].roles & roles & plan->roles) != 0) {
            return (uint32_t)which;
        }
    }
    return PVI_OWN_NUMBER;
}

pvi_kernel_indices pvi_kernel_indices_of(const pvi_plan *plan) {
    pvi_kernel_indices indices = {.are_given = pvi_plan_is_indexed(plan)};
    if (!indices.are_given) {
        return indices;
    }
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        const pvi_list *index = &plan->list[which];
        if (pvi_plan_has_list(plan, which)) {
            indices.index[which] =
                (pvi_kernel_index){index->data + index->start / 8, index->step / 8,
                                   (uint32_t)index->limit, index->format.bits == 64};
        }
    }
    indices.axis = plan->index_axis;
    indices.of_dst = position_of(plan, 1U << PVI_DST);
    indices.of_src = position_of(plan, 1U << PVI_SRC);
    indices.of_params = position_of(plan, ~0U << PVI_FIRST_PARAM);
    return indices;
}
