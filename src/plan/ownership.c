/* Finds out whether different boxes, or different operands, have bits in the same byte.
 *
 * Two boxes share a byte only if two elements that follow each other in memory do. So for each
 * axis, this finds how far into a byte an element can start when the one before it is in another
 * box. If the gap between the two is shorter than that, the earlier element ends in the same
 * byte. */
#include "plan/ownership.h"

#include "base/order.h"

/* The highest bit position, 0 to 7, that `start` can have in its byte after any multiples of some
 * steps are added. `steps` is the bitwise OR of those. */
static int64_t max_bit_in_byte(int64_t start, int64_t steps) {
    const int64_t alignment = pvi_alignment_of(steps, 8);
    return (start & (alignment - 1)) + 8 - alignment;
}

bool pvi_boxes_own_bytes(const pvi_grid *grid, pvi_strided_bits array) {
    int64_t lowest = array.start;
    int64_t sub_byte_bits = array.start | array.width;
    for (int axis = 0; axis < grid->rank; axis++) {
        lowest += pvi_min((grid->extent[axis] - 1) * array.step[axis], 0);
        sub_byte_bits |= array.step[axis];
    }
    if (sub_byte_bits % 8 == 0) {
        return true;
    }
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, array.step, grid->rank);
    int64_t inner_span = array.width;
    bool inner_is_cut = false;
    for (int place = 0; place < grid->rank; place++) {
        const int axis = order[place];
        const int64_t step = pvi_abs(array.step[axis]);
        const bool is_cut = !(grid->whole >> axis & 1);
        if (step == 0 || grid->extent[axis] == 1) {
            continue;
        }
        int64_t steps = inner_is_cut ? step : step * (grid->size[axis] % 8);
        for (int outer = place + 1; outer < grid->rank; outer++) {
            steps |= grid->extent[order[outer]] > 1 ? array.step[order[outer]] : 0;
        }
        /* On a flipped axis, the boxes are counted from the highest address. */
        const int64_t start = lowest + (array.step[axis] < 0 ? grid->extent[axis] * step : 0);
        if ((is_cut || inner_is_cut) && max_bit_in_byte(start, steps) > step - inner_span) {
            return false;
        }
        inner_is_cut |= is_cut;
        inner_span += (grid->extent[axis] - 1) * step;
    }
    return true;
}

bool pvi_fills_whole_bytes(const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    int64_t sub_byte_bits = operand->start | operand->format.bits;
    for (int axis = 0; axis < plan->rank; axis++) {
        sub_byte_bits |= operand->step[axis];
    }
    return sub_byte_bits % 8 == 0;
}

bool pvi_operands_may_share_bytes(const pvi_plan *plan, uint32_t roles) {
    uintptr_t first[PVI_ROLE_COUNT];
    uintptr_t last[PVI_ROLE_COUNT];
    int count = 0;
    for (roles &= plan->roles; roles != 0; roles &= roles - 1) {
        const int role = __builtin_ctz(roles);
        if (pvi_fills_whole_bytes(plan, role)) {
            continue;
        }
        int64_t first_bit, end_bit;
        pvi_plan_span(plan, role, &first_bit, &end_bit);
        first[count] = (uintptr_t)plan->operand[role].data + (uintptr_t)(first_bit >> 3);
        last[count] = (uintptr_t)plan->operand[role].data + (uintptr_t)((end_bit - 1) >> 3);
        for (int other = 0; other < count; other++) {
            if (first[other] <= last[count] && first[count] <= last[other]) {
                return true;
            }
        }
        count++;
    }
    return false;
}
