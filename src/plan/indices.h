/* Plans with indices. Along `index_axis` such a plan counts *steps*. At step k, an operand that an
 * index places lies at the position that entry k gives, and any other operand at position k. A step
 * is skipped if an entry of either index is negative or too large.
 *
 * No pass drops that axis, or merges it with another. Cropping it moves the indices, and not the
 * operands that they place. If an index places dst, that may run backwards along the axis. No
 * operand has blocks on it. */
#ifndef PVI_PLAN_INDICES_H
#define PVI_PLAN_INDICES_H

#include "codec/bits.h"
#include "plan/plan.h"

enum {
    PVI_INDEX_COUNT = 2, /* The first lists of a plan are its indices. */
    PVI_INDEX_LISTS = (1 << PVI_INDEX_COUNT) - 1,
    PVI_NO_INDEX = -1,

    /* A step has a position by each index, and its own number for operands that have no index. */
    PVI_OWN_NUMBER = PVI_INDEX_COUNT,
    PVI_POSITION_KINDS
};

PVI_INLINE bool pvi_plan_is_indexed(const pvi_plan *plan) {
    return (plan->lists & PVI_INDEX_LISTS) != 0;
}

PVI_INLINE bool pvi_is_index_axis(const pvi_plan *plan, int axis) {
    return pvi_plan_is_indexed(plan) && axis == plan->index_axis;
}

/* The number of the list that places an operand, or PVI_NO_INDEX. */
PVI_INLINE int pvi_index_of(const pvi_plan *plan, int role) {
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        if (pvi_plan_has_list(plan, which) && (plan->list[which].roles >> role & 1)) {
            return which;
        }
    }
    return PVI_NO_INDEX;
}

/* Frees an operand from its index, so that it has a position for each step. */
PVI_INLINE void pvi_plan_unplace(pvi_plan *plan, int role) {
    for (int which = 0; which < PVI_INDEX_COUNT && pvi_plan_is_indexed(plan); which++) {
        plan->list[which].roles &= ~(1U << role);
    }
}

/* The positions that an operand has on an axis. */
PVI_INLINE int64_t pvi_positions_of(const pvi_plan *plan, int role, int axis) {
    const int which = pvi_is_index_axis(plan, axis) ? pvi_index_of(plan, role) : PVI_NO_INDEX;
    return which == PVI_NO_INDEX ? plan->extent[axis] : plan->list[which].limit;
}

PVI_INLINE uint64_t pvi_list_code(const pvi_list *list, int64_t entry) {
    return pvi_load_code(list->data, list->start + entry * list->step, list->format);
}

/* An index's entry for a step. Any negative one gives -1, and none gives more than INT64_MAX. */
PVI_INLINE int64_t pvi_index_at(const pvi_list *index, int64_t step) {
    const pvi_integer entry = pvi_integer_decode(index->format, pvi_list_code(index, step));
    return entry.negative ? -1 : entry.magnitude >> 63 ? INT64_MAX : (int64_t)entry.magnitude;
}

PVI_INLINE bool pvi_step_is_skipped(const pvi_plan *plan, int64_t step) {
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        const pvi_list *index = &plan->list[which];
        if (pvi_plan_has_list(plan, which) &&
            (uint64_t)pvi_index_at(index, step) >= (uint64_t)index->limit) {
            return true;
        }
    }
    return false;
}

#endif
