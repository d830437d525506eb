/* Edits that derive a plan for part of a job: cropping it, splitting an axis, taking one piece of a
 * split code, or moving an operand into a temporary buffer. */
#include "plan/records.h"

void pvi_plan_crop(pvi_plan *plan, int axis, int64_t first, int64_t count) {
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        if (pvi_plan_has(plan, role)) {
            pvi_operand *operand = &plan->operand[role];
            operand->start += pvi_operand_offset(operand, axis, first);
            operand->phase[axis] = (operand->phase[axis] + first) % operand->block[axis];
        }
    }
    plan->extent[axis] = count;
}

/* Replaces the first of `rank` values with two, and moves the others up. */
static void open_first_axis(int64_t *values, int rank, int64_t inner, int64_t outer) {
    memmove(values + 1, values, (size_t)rank * sizeof *values);
    values[0] = inner;
    values[1] = outer;
}

void pvi_plan_split_first_axis(pvi_plan *plan, int64_t length) {
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        if (pvi_plan_has(plan, role)) {
            pvi_operand *operand = &plan->operand[role];
            open_first_axis(operand->step, plan->rank,
                            operand->block[0] == 1 ? operand->step[0] : 0,
                            pvi_operand_offset(operand, 0, length));
            open_first_axis(operand->block, plan->rank, 1, 1);
            open_first_axis(operand->phase, plan->rank, 0, 0);
        }
    }
    open_first_axis(plan->extent, plan->rank, length, plan->extent[0] / length);
    plan->rank++;
}

bool pvi_plan_split_odd_blocks(pvi_plan *split, const pvi_plan *plan, int64_t multiple,
                               int max_rank) {
    int64_t length = 0;
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        const pvi_operand *param = &plan->operand[role];
        if (!pvi_plan_has(plan, role) || param->block[0] == 1) {
            continue;
        }
        if (param->phase[0] != 0 || (length != 0 && length != param->block[0])) {
            return false;
        }
        length = param->block[0];
    }
    if (length <= 2 || length % multiple == 0 || plan->extent[0] % length != 0 ||
        plan->rank >= max_rank) {
        return false;
    }
    *split = *plan;
    pvi_plan_split_first_axis(split, length);
    return true;
}

void pvi_plan_regroup_copy(pvi_plan *regrouped, const pvi_plan *plan, int unit_bits) {
    pvi_format format = pvi_format_of(pv_uint(unit_bits));
    format.big_endian = plan->operand[PVI_DST].format.big_endian;
    *regrouped = *plan;
    regrouped->extent[0] = plan->extent[0] * plan->conv.to.bits / unit_bits;
    regrouped->conv.from = regrouped->conv.to = format;
    for (int role = PVI_DST; role <= PVI_SRC; role++) {
        regrouped->operand[role].format = format;
        regrouped->operand[role].step[0] = unit_bits;
    }
    pvi_plan_simplify(regrouped);
}

void pvi_plan_piece(pvi_plan *piece, const pvi_plan *plan, int role) {
    *piece = *plan;
    piece->roles &= ~(1U << PVI_LOW);
    piece->low_is_dst = false;
    if (role == PVI_LOW) {
        piece->operand[PVI_DST] = plan->operand[PVI_LOW];
        piece->dst_shift = 0;
        piece->clipped = NULL;
    }
    pvi_plan_simplify(piece);
}

int64_t pvi_plan_packed_bytes(const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    const bool has_records = pvi_holds_records(plan, role);
    int64_t bits = has_records ? 8 * pvi_row_bytes(plan, plan->extent) : operand->format.bits;
    for (int axis = has_records ? plan->row_axis + 1 : 0; axis < plan->rank; axis++) {
        /* A source that overlaps itself can have more bits than its span, and even overflow. This
         * size makes the allocation fail. */
        if (operand->step[axis] != 0 && !pvi_mul_fits(bits, plan->extent[axis], &bits)) {
            return INT64_MAX / 8;
        }
    }
    return pvi_ceil_div(bits, 8);
}

/* Gives an operand dense steps, in the same axis order and directions as its old ones. The first
 * `fixed_axes` are the innermost in any case. */
static void pack_operand(pvi_operand *packed, const pvi_operand *old, const pvi_plan *plan,
                         int fixed_axes) {
    packed->start = 0;
    for (int axis = fixed_axes; axis < plan->rank; axis++) {
        const int64_t old_step = pvi_abs(old->step[axis]);
        int64_t step = old_step == 0 ? 0 : old->format.bits;
        for (int other = 0; other < plan->rank; other++) {
            const int64_t other_step = pvi_abs(old->step[other]);
            const bool inside = other < fixed_axes || other_step < old_step ||
                                (other_step == old_step && other < axis);
            step *= inside && other_step != 0 ? plan->extent[other] : 1;
        }
        packed->step[axis] = old->step[axis] < 0 ? -step : step;
        packed->start += old->step[axis] < 0 ? (plan->extent[axis] - 1) * step : 0;
    }
}

void pvi_plan_redirect(pvi_plan *plan, int role, void *buffer, pvi_plan *copy) {
    const bool written = role == PVI_DST || (role == PVI_LOW && plan->low_is_dst);
    const int fixed_axes = pvi_holds_records(plan, role) ? plan->row_axis + 1 : 0;
    *copy = (pvi_plan){
        .rank = plan->rank,
        .roles = 1U << PVI_DST | 1U << PVI_SRC,
        .specializes = plan->specializes,
        .threads = plan->threads,
        .levels = plan->levels,
    };
    pvi_operand *operand = &plan->operand[role];
    pvi_operand *old = &copy->operand[written ? PVI_DST : PVI_SRC];
    pvi_operand *packed = &copy->operand[written ? PVI_SRC : PVI_DST];
    if (fixed_axes > 0) {
        pvi_records_as_bytes(old, copy->extent, plan);
    } else {
        *old = *operand;
        memcpy(copy->extent, plan->extent, (size_t)plan->rank * sizeof plan->extent[0]);
    }
    *packed = *old;
    pack_operand(packed, old, copy, fixed_axes);
    operand->data = packed->data = buffer;
    operand->start = packed->start;
    for (int axis = fixed_axes; axis < plan->rank; axis++) {
        operand->step[axis] = packed->step[axis];
        copy->extent[axis] = old->step[axis] == 0 ? 1 : plan->extent[axis];
    }
    copy->conv = (pvi_conversion){.from = old->format, .to = old->format, .action = PVI_KEEP_BITS};
    pvi_plan_simplify(copy);
}

void pvi_plan_reverse_copy(pvi_plan *copy) {
    const pvi_operand dst = copy->operand[PVI_DST];
    copy->operand[PVI_DST] = copy->operand[PVI_SRC];
    copy->operand[PVI_SRC] = dst;
    pvi_plan_simplify(copy);
}
