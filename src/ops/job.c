/* Makes the job of a checked call: chooses where it runs, finds what overlaps, and builds its
 * plan. */
#include "ops/call.h"
#include "plan/records.h"
#include "view/overlap.h"

static bool is_on_gpu(const pv_view *view) {
    return view && view->space >= PV_DEVICE;
}

pv_status pvi_call_choose_device(const pvi_call *call, pvi_job *job) {
    const pv_view *dst = call->dst;
    const pv_view *src = call->src;
    if (!is_on_gpu(dst) && !is_on_gpu(src)) {
        job->device = PVI_ON_CPU;
        return PV_OK;
    }
    /* Managed memory serves any GPU, so an operand in device memory decides. */
    const bool src_decides =
        !is_on_gpu(dst) || (dst->space == PV_MANAGED && src && src->space == PV_DEVICE);
    job->device = src_decides ? src->device : dst->device;
    if (src && src->space == PV_DEVICE && src->device != job->device && call->op != PV_OP_COPY) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "dst is on GPU %d and src on GPU %d; only pv_copy spans two GPUs",
                        job->device, src->device);
    }
    return PV_OK;
}

pv_status pvi_check_addressable(const pv_view *view, const char *name, int32_t device) {
    if (device == PVI_ON_CPU && view->space == PV_DEVICE) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s is in device memory, but this call runs on the CPU; put it in host or "
                        "pinned memory",
                        name);
    }
    if (device != PVI_ON_CPU &&
        (view->space == PV_HOST || (view->space == PV_DEVICE && view->device != device))) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s is in %s, but this call runs on GPU %d; put it in that GPU's memory, "
                        "or in pinned or managed memory",
                        name, view->space == PV_HOST ? "pageable host memory" : "another GPU",
                        device);
    }
    return PV_OK;
}

static pv_status add_operands(const pvi_call *call, pvi_job *job) {
    pvi_plan *plan = &job->plan;
    const bool encodes = call->record && call->record_role == PVI_DST;
    const pv_view *shape = call->dst && !encodes ? call->dst : call->src;
    pvi_plan_begin(plan, shape);
    if (pvi_has_index(call->opt)) {
        plan->index_axis = (uint8_t)(plan->rank - 1 - call->opt->index_axis);
        plan->extent[plan->index_axis] = call->steps;
    }
    memset((void *)job->view, 0, sizeof job->view);
    job->view[PVI_DST] = call->dst;
    job->view[PVI_SRC] = call->src;
    job->view[PVI_LOW] = call->dst ? call->opt->low_bits : NULL;
    for (int role = PVI_DST; role <= PVI_LOW; role++) {
        if (job->view[role]) {
            pvi_plan_add_array(plan, role, job->view[role]);
        }
    }
    if (call->record) {
        pvi_plan_set_records(plan, call->record_role, job->view[call->record_role], call->record);
    }
    if (job->view[PVI_LOW] && call->low_is_dst) {
        plan->low_is_dst = true;
        plan->dst_shift = plan->operand[PVI_LOW].format.bits;
    }
    pvi_plan_add_ordinal(plan);
    for (int which = 0; call->given >> which != 0; which++) {
        const pv_param *param = pvi_call_param(call, which);
        if (plan->conv.has[which] && param->kind == PV_PARAM_VIEW) {
            PVI_TRY(pvi_check_addressable(param->view, pvi_param_name(which), job->device));
            job->view[PVI_FIRST_PARAM + which] = param->view;
            pvi_plan_add_param(plan, which, param, shape);
        }
    }
    return PV_OK;
}

/* It is not inlined, since most small calls skip it. */
__attribute__((noinline)) static pv_status add_lists(const pvi_call *call, pvi_job *job) {
    for (int kind = 0; kind < PVI_LIST_COUNT; kind++) {
        const pv_view *view = pvi_list_view(call->opt, kind);
        if (view) {
            PVI_TRY(
                pvi_check_addressable(view, pvi_array_names[PVI_FIRST_LIST + kind], job->device));
            job->view[PVI_FIRST_LIST + kind] = view;
            pvi_plan_add_list(&job->plan, kind, view);
        }
    }
    return pvi_has_index(call->opt) ? pvi_call_add_indices(call, job) : PV_OK;
}

static bool is_written(const pvi_job *job, int number) {
    return (job->written >> number & 1) != 0;
}

pv_status pvi_refuse_overlap(const char *a, const char *b) {
    return PVI_FAIL(PV_ERR_ARGUMENT,
                    "%s overlaps %s, or interleaves with it at no common pitch; the two must be "
                    "apart",
                    a, b);
}

/* Checks two operands for overlap; `first` is the lower role. An input that overlaps dst or its low
 * piece only marks the job as needing a temporary, unless it is an index, which places the copy
 * from there. Any other overlap with an output is refused. */
static inline pv_status check_pair(const pvi_call *call, pvi_job *job, int first, int second) {
    const pv_view *a = job->view[first];
    const pv_view *b = job->view[second];
    if ((!is_written(job, first) && !is_written(job, second)) ||
        pvi_views_disjoint(a, &call->measure[first], b, &call->measure[second])) {
        return PV_OK;
    }
    if (is_written(job, second) && (is_written(job, first) || second >= PVI_FIRST_PARAM)) {
        return pvi_refuse_overlap(pvi_array_names[second], pvi_array_names[first]);
    }
    if (is_written(job, first) && first >= PVI_FIRST_PARAM) {
        return pvi_refuse_overlap(pvi_array_names[first], pvi_array_names[second]);
    }
    if (second >= PVI_FIRST_LIST && second != PVI_FIRST_LIST + PVI_TABLE) {
        return pvi_refuse_overlap(pvi_array_names[second], pvi_array_names[first]);
    }
    /* Two pieces are written one after the other, and the second needs the source intact. */
    const bool in_place = second == PVI_SRC && !call->low_is_dst && !call->record &&
                          !pvi_has_index(call->opt) && pvi_views_coincide(a, b);
    job->overlaps |= !in_place;
    return PV_OK;
}

static pv_status check_overlap(const pvi_call *call, pvi_job *job) {
    job->overlaps = false;
    if (job->plan.roles == (1U << PVI_DST | 1U << PVI_SRC) && !job->plan.lists) {
        return check_pair(call, job, PVI_DST, PVI_SRC);
    }
    uint32_t arrays = 0;
    for (int number = 0; number < PVI_ARRAY_COUNT; number++) {
        arrays |= (uint32_t)(job->view[number] != NULL) << number;
    }
    for (uint32_t firsts = arrays; firsts != 0; firsts &= firsts - 1) {
        for (uint32_t seconds = firsts & (firsts - 1); seconds != 0; seconds &= seconds - 1) {
            PVI_TRY(check_pair(call, job, __builtin_ctz(firsts), __builtin_ctz(seconds)));
        }
    }
    return PV_OK;
}

static pv_status add_counter(const pvi_call *call, pvi_job *job) {
    const pv_view *clipped = call->opt->clipped;
    const pvi_measure measure = {.count = 1, .end_bit = 64};
    PVI_TRY(pvi_check_addressable(clipped, "clipped", job->device));
    for (int role = 0; role < PVI_ARRAY_COUNT; role++) {
        if (job->view[role] &&
            !pvi_views_disjoint(clipped, &measure, job->view[role], &call->measure[role])) {
            return pvi_refuse_overlap("clipped", pvi_array_names[role]);
        }
    }
    job->clipped = clipped;
    job->plan.clipped = clipped->data;
    return PV_OK;
}

pv_status pvi_call_make_job(const pvi_call *call, pvi_job *job) {
    job->name = call->name;
    job->parts = 1;
    job->trusts_labels = false;
    job->scales = NULL;
    job->clipped = NULL;
    job->only_fills = !call->src;
    job->written =
        1U << PVI_DST | (uint32_t)call->low_is_dst << PVI_LOW | call->written << PVI_FIRST_PARAM;
    PVI_TRY(pvi_call_choose_device(call, job));
    PVI_TRY(add_operands(call, job));
    PVI_TRY(call->opt->table || pvi_has_index(call->opt) ? add_lists(call, job) : PV_OK);
    PVI_TRY(check_overlap(call, job));
    if (pvi_call_counts(call) && (call->dst || pvi_has_index(call->opt))) {
        PVI_TRY(add_counter(call, job));
    }
    job->plan.threads = call->opt->threads;
    job->plan.specializes = (call->opt->flags & PV_SPECIALIZE) != 0;
    pvi_plan_simplify(&job->plan);
    return PV_OK;
}
