/* Builds a plan from the views of a call. A view's last axis becomes the plan's axis 0, or its axis
 * 1 in a complex array, where axis 0 holds the real and the imaginary part. */
#include "plan/plan.h"

static void set_axis(pvi_operand *operand, int64_t axis, int64_t step, int64_t block) {
    operand->step[axis] = step;
    operand->block[axis] = step == 0 ? 1 : block;
    operand->phase[axis] = 0;
}

static pvi_operand *add_operand(pvi_plan *plan, int role, const pv_view *view) {
    pvi_operand *operand = &plan->operand[role];
    plan->roles |= 1U << role;
    operand->data = view->data;
    operand->start = view->bit_offset;
    operand->format = pvi_format_of(view->dtype);
    return operand;
}

void pvi_plan_begin(pvi_plan *plan, const pv_view *shape) {
    plan->rank = 0;
    plan->roles = 0;
    plan->low_is_dst = false;
    plan->dst_shift = 0;
    plan->specializes = false;
    plan->threads = 0;
    plan->clipped = NULL;
    plan->record = NULL;
    plan->lists = 0;
    plan->padding = 0;
    if (pv_dtype_is_complex(shape->dtype)) {
        plan->extent[plan->rank++] = 2;
    }
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        plan->extent[plan->rank++] = shape->extent[axis];
    }
}

void pvi_plan_add_array(pvi_plan *plan, int role, const pv_view *view) {
    pvi_operand *operand = add_operand(plan, role, view);
    if (pv_dtype_is_complex(view->dtype)) {
        set_axis(operand, 0, operand->format.bits, 1);
    }
#pragma GCC unroll 1
    for (int64_t axis = view->rank - 1, place = plan->rank - view->rank; axis >= 0; axis--) {
        set_axis(operand, place++, pv_view_step_bits(view, (int32_t)axis), 1);
    }
}

void pvi_plan_add_param(pvi_plan *plan, int param, const pv_param *given, const pv_view *shape) {
    const pv_view *view = given->view;
    pvi_operand *operand = add_operand(plan, PVI_FIRST_PARAM + param, view);
    if (pv_dtype_is_complex(shape->dtype)) {
        set_axis(operand, 0, 0, 1);
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        const bool varies = view->rank > 0 && view->extent[axis] > 1;
        set_axis(operand, plan->rank - 1 - axis, varies ? pv_view_step_bits(view, axis) : 0,
                 pvi_max(given->block[axis], 1));
    }
}

pvi_list *pvi_plan_add_list(pvi_plan *plan, int kind, const pv_view *view) {
    plan->lists |= (uint8_t)(1U << kind);
    plan->list[kind] = (pvi_list){.data = view->data,
                                  .start = view->bit_offset,
                                  .step = view->extent[0] > 1 ? pv_view_step_bits(view, 0) : 0,
                                  .format = pvi_format_of(view->dtype)};
    return &plan->list[kind];
}

void pvi_plan_add_ordinal(pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const bool needs_all_bits = conv->rounding == PV_ROUND_STOCHASTIC;
    if (!needs_all_bits && !conv->conjugate &&
        (conv->action != PVI_FILL || conv->fill[0] == conv->fill[1])) {
        return;
    }
    pvi_operand *ordinal = &plan->operand[PVI_ORDINAL];
    plan->roles |= 1U << PVI_ORDINAL;
    ordinal->data = NULL;
    ordinal->start = 0;
    ordinal->format = (pvi_format){0};
    int64_t step = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        set_axis(ordinal, axis, needs_all_bits ? step : step & 1, 1);
        step *= plan->extent[axis];
    }
}
