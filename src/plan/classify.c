/* Questions about a plan's layout: its fastest axes, its alignment, its span and its pv_path. */
#include "plan/indices.h"
#include "plan/records.h"

/* If the fastest axis of both dst and src is this short, as a complex pair or a pixel is, it acts
 * as one large element. */
enum {
    SHORT_AXIS_BITS = 128
};

int pvi_plan_fastest_axis(const pvi_plan *plan, int role, int first_axis) {
    const int64_t *step = plan->operand[role].step;
    int fastest = -1;
    for (int axis = first_axis; axis < plan->rank; axis++) {
        if (step[axis] != 0 && (fastest < 0 || pvi_abs(step[axis]) < pvi_abs(step[fastest]))) {
            fastest = axis;
        }
    }
    return fastest;
}

bool pvi_plan_moves_bits(const pvi_plan *plan) {
    return plan->conv.action == PVI_KEEP_BITS && plan->roles == (1U << PVI_DST | 1U << PVI_SRC) &&
           !plan->record && !pvi_has_table(&plan->conv) &&
           plan->operand[PVI_SRC].format.big_endian == plan->operand[PVI_DST].format.big_endian;
}

static int path_of_records(const pvi_plan *plan) {
    const pvi_operand *values = &plan->operand[pvi_values_role(plan)];
    const int axis = pvi_plan_fastest_axis(plan, pvi_values_role(plan), 0);
    if (axis < 0 || pvi_abs(values->step[axis]) != values->format.bits) {
        return PV_PATH_GENERAL;
    }
    return axis == 0 ? PV_PATH_ROWS : PV_PATH_TILED;
}

int pvi_plan_path(const pvi_plan *plan) {
    if (plan->record) {
        return path_of_records(plan);
    }
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const bool dst_dense = dst->step[0] == dst->format.bits && !pvi_is_index_axis(plan, 0);
    if (!pvi_plan_has(plan, PVI_SRC)) {
        return dst_dense ? PV_PATH_ROWS : PV_PATH_GENERAL;
    }
    const int src_axis = pvi_plan_fastest_axis(plan, PVI_SRC, 0);
    if (!dst_dense || src_axis < 0 || pvi_abs(src->step[src_axis]) != src->format.bits) {
        return PV_PATH_GENERAL;
    }
    if (src_axis != 0) {
        return PV_PATH_TILED;
    }
    const bool is_short = plan->extent[0] <= SHORT_AXIS_BITS / src->format.bits;
    return is_short && pvi_plan_fastest_axis(plan, PVI_SRC, 1) > 1 ? PV_PATH_TILED : PV_PATH_ROWS;
}

int64_t pvi_operand_alignment(const pvi_plan *plan, int role, int first_axis, int64_t most) {
    const pvi_operand *operand = &plan->operand[role];
    uint64_t bits = (uint64_t)most | (8 * (uintptr_t)operand->data + (uint64_t)operand->start);
    for (int axis = first_axis; axis < plan->rank; axis++) {
        bits |= (uint64_t)operand->step[axis];
    }
    return (int64_t)(bits & (0 - bits));
}

void pvi_plan_span(const pvi_plan *plan, int role, int64_t *first_bit, int64_t *end_bit) {
    const pvi_operand *operand = &plan->operand[role];
    *first_bit = operand->start;
    if (pvi_plan_is_indexed(plan) && pvi_positions_of(plan, role, plan->index_axis) == 0) {
        *end_bit = operand->start;
        return;
    }
    const bool has_records = pvi_holds_records(plan, role);
    *end_bit = operand->start +
               (has_records ? 8 * pvi_row_bytes(plan, plan->extent) : operand->format.bits);
    for (int axis = has_records ? plan->row_axis + 1 : 0; axis < plan->rank; axis++) {
        const int64_t last_offset =
            pvi_operand_offset(operand, axis, pvi_positions_of(plan, role, axis) - 1);
        *(last_offset < 0 ? first_bit : end_bit) += last_offset;
    }
}
