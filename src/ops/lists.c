/* Checks a call's indices and its table, and adds them to its plan. */
#include "ops/call.h"
#include "plan/indices.h"
#include "plan/ownership.h"

#include <inttypes.h>

enum {
    /* An operand that has one position gets a step that is a multiple of this. */
    LONE_STEP_BITS = 1024
};

static const char *list_name(int kind) {
    return pvi_array_names[PVI_FIRST_LIST + kind];
}

static pv_status check_list(pvi_call *call, int kind) {
    const pv_view *view = pvi_list_view(call->opt, kind);
    PVI_TRY(pvi_view_measure(view, list_name(kind), &call->measure[PVI_FIRST_LIST + kind]));
    if (view->rank != 1) {
        return PVI_FAIL(PV_ERR_SHAPE, "%s has rank %d; it must have rank 1", list_name(kind),
                        view->rank);
    }
    if (pv_dtype_is_complex(view->dtype) ||
        (kind != PVI_TABLE && !pv_dtype_is_integer(view->dtype))) {
        char type[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE, "%s is %s; it must be real%s", list_name(kind),
                        pv_dtype_name(view->dtype, type),
                        kind == PVI_TABLE ? "" : ", and an integer");
    }
    return PV_OK;
}

pv_status pvi_call_check_table(pvi_call *call) {
    return check_list(call, PVI_TABLE);
}

/* ---- Indices ---- */

/* The side whose index the parameters follow. */
static int side_of_params(const pvi_call *call) {
    const bool packs = call->op == PV_OP_QUANTIZE || call->op == PV_OP_PACK;
    return packs && pv_dtype_bits(call->target) != pv_dtype_bits(call->src->dtype) ? PVI_DST
                                                                                   : PVI_SRC;
}

/* Finds the number of steps, on which both sides must agree. */
static pv_status count_steps(pvi_call *call, const pv_view *const sides[2]) {
    const int axis = call->opt->index_axis;
    int64_t steps[2];
    for (int side = PVI_DST; side <= PVI_SRC; side++) {
        const pv_view *index = pvi_list_view(call->opt, side);
        PVI_TRY(index ? check_list(call, side) : PV_OK);
        steps[side] = index ? index->extent[0] : sides[side] ? sides[side]->extent[axis] : -1;
    }
    if (steps[PVI_DST] >= 0 && steps[PVI_DST] != steps[PVI_SRC]) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "%s has %" PRId64 " and %s has %" PRId64
                        " steps along axis %d; they must be equal",
                        call->opt->dst_index ? "dst_index" : "dst", steps[PVI_DST],
                        call->opt->src_index ? "src_index" : "src", steps[PVI_SRC], axis);
    }
    call->steps = steps[PVI_SRC];
    return PV_OK;
}

static pv_status count_elements(pvi_call *call, const pv_view *values) {
    const int axis = call->opt->index_axis;
    int64_t count = call->steps;
    bool fits = true;
    for (int other = 0; other < values->rank; other++) {
        const int64_t extent = other == axis ? 1 : values->extent[other];
        call->count = extent == 0 ? 0 : call->count;
        fits = fits && pvi_mul_fits(count, extent, &count);
    }
    if (call->count != 0 && (!fits || count >= PVI_MAX_SPAN_BITS)) {
        return PVI_FAIL(PV_ERR_RANGE, "the %" PRId64 " steps have 2^60 elements or more",
                        call->steps);
    }
    call->count = call->count == 0 ? 0 : count;
    return PV_OK;
}

pv_status pvi_call_check_indices(pvi_call *call, const pv_view *dst, const pv_view *src) {
    const pv_view *const sides[2] = {dst, src};
    const int axis = call->opt->index_axis;
    if (axis < 0 || axis >= src->rank) {
        return PVI_FAIL(PV_ERR_RANGE, "index_axis is %d, but src has rank %d; axes count from 0",
                        axis, src->rank);
    }
    if (!dst && call->opt->dst_index) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s has no dst for dst_index to place; use pv_quantize_auto", call->name);
    }
    PVI_TRY(count_steps(call, sides));
    call->positions[PVI_DST] = dst ? dst->extent[axis] : call->steps;
    call->positions[PVI_SRC] = src->extent[axis];
    return PV_OK;
}

pv_status pvi_call_place_params(pvi_call *call) {
    call->param_side = side_of_params(call);
    call->count = 1;
    return count_elements(call, call->src);
}

/* The set of operands that a side's index places. */
static uint32_t placed_roles(const pvi_call *call, int side) {
    const uint32_t params = ((1U << PVI_GLOBAL_SCALE) - 1) << PVI_FIRST_PARAM;
    return 1U << side | (call->low_is_dst == (side == PVI_DST) ? 1U << PVI_LOW : 0) |
           (call->param_side == side ? params : 0);
}

/* Different threads write different steps, and cannot know which of those are neighbours. */
static pv_status check_steps_own_bytes(const pvi_call *call, const pv_view *view, int role,
                                       int side) {
    int64_t step[PV_MAX_RANK];
    pvi_grid steps;
    pvi_grid_begin(&steps, view->rank, view->extent);
    for (int axis = 0; axis < view->rank; axis++) {
        step[axis] = pv_view_step_bits(view, axis);
        if (axis != call->opt->index_axis) {
            pvi_grid_set_size(&steps, axis, view->extent[axis]);
        }
    }
    const pvi_strided_bits array = {view->bit_offset, pv_dtype_bits(view->dtype), step};
    if (view->rank > 0 && view->extent[call->opt->index_axis] > 1 &&
        !pvi_boxes_own_bytes(&steps, array)) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "%s places steps of %s that share a byte; start each step on a byte",
                        list_name(side), pvi_array_names[role]);
    }
    return PV_OK;
}

/* An array with one position may have any step, but the passes need it to nest with the others. */
static void set_lone_step(pvi_operand *operand, int axis, const pvi_measure *measure) {
    operand->step[axis] = pvi_round_up(measure->end_bit - measure->first_bit + 1, LONE_STEP_BITS);
}

pv_status pvi_call_add_indices(const pvi_call *call, pvi_job *job) {
    pvi_plan *plan = &job->plan;
    const int axis = plan->index_axis;
    for (int role = PVI_DST; role <= PVI_LOW; role++) {
        if (job->view[role] && job->view[role]->extent[call->opt->index_axis] <= 1) {
            set_lone_step(&plan->operand[role], axis, &call->measure[role]);
        }
    }
    /* A parameter with no positions is not one that all steps share. */
    for (int role = PVI_FIRST_PARAM; role < PVI_ROLE_COUNT; role++) {
        const pv_view *view = job->view[role];
        if (view && view->rank > 0 && view->extent[call->opt->index_axis] == 0) {
            plan->operand[role].step[axis] = LONE_STEP_BITS;
        }
    }
    for (int side = PVI_DST; side <= PVI_SRC; side++) {
        if (!pvi_list_view(call->opt, side)) {
            continue;
        }
        pvi_list *index = &plan->list[side];
        index->limit = call->positions[side];
        index->roles = placed_roles(call, side) & plan->roles;
        for (int role = 0; role < PVI_ROLE_COUNT; role++) {
            if (((index->roles & job->written) >> role & 1) && call->measure[role].count != 0) {
                PVI_TRY(check_steps_own_bytes(call, job->view[role], role, side));
            }
        }
    }
    plan->has_joined_results =
        pv_dtype_is_complex(call->target) || call->record || plan->low_is_dst || call->written != 0;
    plan->counts_only_steps = !call->counts_values;
    /* An index may choose among no positions. Nothing of such a view is touched. */
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        job->view[role] =
            job->view[role] && call->measure[role].count != 0 ? job->view[role] : NULL;
    }
    return PV_OK;
}
