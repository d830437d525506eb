/* Edits that derive a plan for part of a job: cropping it, splitting an axis, taking one piece of a
 * split code, or taking off its padding. */
#include "plan/indices.h"

void pvi_plan_crop(pvi_plan *plan, int axis, int64_t first, int64_t count) {
    uint32_t moved = plan->roles;
    for (int which = 0; pvi_is_index_axis(plan, axis) && which < PVI_INDEX_COUNT; which++) {
        if (pvi_plan_has_list(plan, which)) {
            plan->list[which].start += first * plan->list[which].step;
            moved &= ~plan->list[which].roles;
        }
    }
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        if (moved >> role & 1) {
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
    plan->index_axis = pvi_plan_is_indexed(plan) ? plan->index_axis + 1 : 0;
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
        plan->rank >= max_rank || plan->padding != 0) {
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
        piece->dst_shift = 0; /* The two pieces follow the same index. */
        piece->clipped = NULL;
    }
    pvi_plan_simplify(piece);
}

bool pvi_plan_pad_rows(pvi_plan *plan, int64_t length, int64_t padding) {
    pvi_operand *dst = &plan->operand[PVI_DST];
    if (length == 1 && plan->extent[0] > 1) {
        /* Simplifying has dropped the axis. */
        for (int role = 0; role < PVI_ROLE_COUNT; role++) {
            if (pvi_plan_has(plan, role)) {
                pvi_operand *operand = &plan->operand[role];
                open_first_axis(operand->step, plan->rank,
                                role <= PVI_LOW ? operand->format.bits : 0, operand->step[0]);
                open_first_axis(operand->block, plan->rank, 1, operand->block[0]);
                open_first_axis(operand->phase, plan->rank, 0, operand->phase[0]);
            }
        }
        open_first_axis(plan->extent, plan->rank++, 1, plan->extent[0]);
    }
    plan->padding = plan->extent[0] == length && dst->step[0] == dst->format.bits ? padding : 0;
    return plan->padding != 0;
}

void pvi_plan_split_padding(pvi_plan *plan, pvi_plan *fill) {
    const int64_t padding = plan->padding;
    plan->padding = 0;
    *fill = *plan;
    fill->roles = 1U << PVI_DST;
    fill->lists = 0;
    fill->clipped = NULL;
    fill->conv = (pvi_conversion){.from = plan->conv.to,
                                  .to = plan->conv.to,
                                  .action = PVI_FILL,
                                  .fill = {plan->conv.fill[0], plan->conv.fill[1]}};
    pvi_plan_crop(fill, 0, plan->extent[0], padding);
    pvi_plan_add_ordinal(fill);
    pvi_plan_simplify(fill);
    pvi_plan_simplify(plan);
}
