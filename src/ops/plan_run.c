/* Running plans and batches.
 *
 * A plan's schedule holds for any addresses at which its operands stay out of each other's way. At
 * any others the request is moved there and checked afresh, as a plain call would be. */
#include "base/fpenv.h"
#include "ops/prepared_plan.h"

#include <inttypes.h>

static bool spans_meet(const pvi_conflict *conflict, uintptr_t distance) {
    return distance + conflict->shift < conflict->width;
}

static bool is_clear(const pvi_conflict *conflict, const void *a, const void *b) {
    const uintptr_t distance = (uintptr_t)a - (uintptr_t)b;
    return !spans_meet(conflict, distance) ||
           (conflict->is_harmless && distance == conflict->distance);
}

/* ---- A request that is checked afresh ---- */

/* Requests that differ from a plan's in some addresses. */
typedef struct moved_calls {
    const pv_plan *plan;
    const pv_bindings *bindings; /* For the seed and the first index, or NULL. */
    const void *data[PVI_VIEW_COUNT];
    const pvi_pairs *pairs; /* If not NULL, these replace dst and src. */
} moved_calls;

/* A job points to its views, so its moved copies are swapped for the plan's own. Those lie
 * elsewhere but have the same labels, which is all that a job that trusts them reads. */
static void point_to_plan(pvi_job *job, const pvi_moved_request *moved, const pv_job *request) {
    for (int number = 0; number < PVI_VIEW_COUNT; number++) {
        const pv_view *original = pvi_request_view(request, number);
        for (int role = 0; original && role < PVI_ARRAY_COUNT; role++) {
            job->view[role] = job->view[role] == &moved->view[number] ? original : job->view[role];
        }
    }
    job->clipped = job->clipped ? pvi_request_view(request, PVI_CLIPPED_VIEW) : NULL;
    job->trusts_labels = true;
}

static pv_status make_moved_job(pvi_job *job, const void *context, int64_t index, int part) {
    const moved_calls *calls = context;
    const void *data[PVI_VIEW_COUNT];
    memcpy((void *)data, (const void *)calls->data, sizeof data);
    if (calls->pairs) {
        data[PVI_DST] = calls->pairs->dst[index];
        data[PVI_SRC] = calls->pairs->src[index];
    }
    pvi_moved_request moved;
    pvi_request_move(&moved, calls->plan->requests, data);
    if (calls->bindings && calls->bindings->seed) {
        moved.opt.seed = *calls->bindings->seed;
    }
    if (calls->bindings && calls->bindings->first_index) {
        moved.opt.first_index = *calls->bindings->first_index;
    }
    PVI_TRY(pvi_make_job(job, &moved.request, part));
    if (!pvi_job_is_empty(job)) {
        point_to_plan(job, &moved, calls->plan->requests);
    }
    return PV_OK;
}

/* ---- One run ---- */

/* Gives each of a part's operands the address of the view that it was made from. */
static pvi_binding bind_part(const pv_plan *plan, const pvi_prepared *part, const void *const *data,
                             const pv_bindings *bindings) {
    pvi_binding binding = part->binding;
    for (int number = 0; number < PVI_ARRAY_COUNT; number++) {
        binding.data[number] = (uint8_t *)data[number];
    }
    /* A part that computes a global scale writes it as its scale, and a part that pads the low
     * piece writes that as its dst. */
    if (part->job.scales && !pvi_plan_has(&part->job.plan, PVI_DST)) {
        binding.data[PVI_SCALE_ROLE] = binding.data[PVI_FIRST_PARAM + PVI_GLOBAL_SCALE];
    }
    if (part->job.only_fills && part->job.view[PVI_DST] != plan->requests->dst) {
        binding.data[PVI_DST] = binding.data[PVI_LOW];
    }
    binding.clipped = (uint64_t *)data[PVI_CLIPPED_VIEW];
    binding.key = bindings->seed ? pvi_mix(*bindings->seed) : binding.key;
    binding.first_index = bindings->first_index ? *bindings->first_index : binding.first_index;
    return binding;
}

static bool keeps_schedule(const pv_plan *plan, const void *const *data) {
    bool keeps = plan->part_count > 0 && (uintptr_t)data[PVI_CLIPPED_VIEW] % sizeof(uint64_t) == 0;
    for (int i = 0; keeps && i < plan->conflict_count; i++) {
        const pvi_conflict *conflict = &plan->conflicts[i];
        keeps = is_clear(conflict, data[conflict->a], data[conflict->b]);
    }
    return keeps;
}

static pv_status run_one_job(const pv_plan *plan, moved_calls *moved, pv_stream stream) {
    for (int number = 0; number < PVI_VIEW_COUNT; number++) {
        if (moved->data[number] && !pvi_request_view(plan->requests, number)) {
            return PVI_FAIL(PV_ERR_ARGUMENT, "the bindings set %s, but the plan has no such view",
                            pvi_array_names[number]);
        }
        moved->data[number] = moved->data[number] ? moved->data[number] : plan->data[number];
    }
    if (!keeps_schedule(plan, moved->data)) {
        const pvi_call_list one = {.count = 1, .make = make_moved_job, .context = moved};
        return pvi_run_call(&one, 0, stream);
    }
    for (int part = 1; part < plan->part_count; part++) {
        PVI_TRY(pvi_job_check(&plan->parts[part].job, stream));
    }
    for (int part = 0; part < plan->part_count; part++) {
        const pvi_binding binding =
            bind_part(plan, &plan->parts[part], moved->data, moved->bindings);
        PVI_TRY(pvi_prepared_run(&plan->parts[part], &binding, stream));
    }
    return PV_OK;
}

static pv_status refuse_batch(const pv_plan *plan, const char *what) {
    return PVI_FAIL(PV_ERR_ARGUMENT,
                    "the plan has %" PRId64 " jobs, and only a plan of one job can take %s",
                    plan->count, what);
}

/* This is not inlined: see base/fpenv.h. */
__attribute__((noinline)) static pv_status run_with(const pv_plan *plan,
                                                    const pv_bindings *bindings, pv_stream stream) {
    static const pv_bindings none;
    PVI_TRY(pvi_require(plan, "plan"));
    const pv_bindings *b = bindings ? bindings : &none;
    if (memcmp(b->reserved, none.reserved, sizeof none.reserved) != 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "the bindings have a reserved word that is not zero; "
                                         "start from `pv_bindings bindings = {0}`");
    }
    if (plan->batch) {
        return memcmp(b, &none, sizeof none) == 0
                   ? pvi_batch_run("pv_plan_run", plan->batch, stream)
                   : refuse_batch(plan, "new pointers or a new seed; pass NULL");
    }
    moved_calls moved = {
        .plan = plan,
        .bindings = b,
        .data = {b->dst, b->src, b->low_bits, NULL, b->scale, b->zero_point, b->offset,
                 b->global_scale, NULL, b->dst_index, b->src_index, b->table, b->clipped},
    };
    return run_one_job(plan, &moved, stream);
}

pv_status pv_plan_run_with(const pv_plan *plan, const pv_bindings *bindings, pv_stream stream) {
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = run_with(plan, bindings, stream);
    pvi_fpenv_leave(saved);
    return status;
}

/* This is not inlined, so that a packet on the CPU does not pay for its frame. */
__attribute__((noinline)) static pv_status run_any(const pv_plan *plan, void *dst, const void *src,
                                                   pv_stream stream) {
    return pv_plan_run_with(plan, &(pv_bindings){.dst = dst, .src = src}, stream);
}

pv_status pv_plan_run(const pv_plan *plan, void *dst, const void *src, pv_stream stream) {
    if (!plan || !plan->is_pair_on_cpu) {
        return run_any(plan, dst, src, stream);
    }
    pvi_binding binding = plan->parts->binding;
    binding.data[PVI_DST] = dst ? dst : binding.data[PVI_DST];
    binding.data[PVI_SRC] = src ? (uint8_t *)src : binding.data[PVI_SRC];
    if (!is_clear(plan->conflicts, binding.data[PVI_DST], binding.data[PVI_SRC])) {
        return run_any(plan, dst, src, stream);
    }
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = pvi_cpu_schedule_run(plan->parts->cpu, &binding);
    pvi_fpenv_leave(saved);
    return status;
}

/* ---- Many pairs ---- */

/* The loops over all pairs gather their findings in the top bit of a word, with no comparison, so
 * that the compiler vectorizes them for any processor. Addresses and spans are far below 2^63. */
static bool has_top_bit(uintptr_t word) {
    return (intptr_t)word < 0;
}

static uintptr_t top_bit_if_spans_meet(const pvi_conflict *conflict, uintptr_t distance) {
    const uintptr_t shifted = distance + conflict->shift;
    return ~shifted & (shifted - conflict->width);
}

/* Whether a view that moves with each pair ever meets one that stays. */
static bool meets_fixed_view(const pv_plan *plan, const pvi_conflict *conflict,
                             const pvi_pairs *pairs) {
    const void *const *moving =
        conflict->a == PVI_DST ? (const void *const *)pairs->dst : pairs->src;
    const uintptr_t fixed = (uintptr_t)plan->data[conflict->b];
    uintptr_t meets = 0;
    for (int64_t i = 0; i < pairs->count; i++) {
        meets |= top_bit_if_spans_meet(conflict, (uintptr_t)moving[i] - fixed);
    }
    return has_top_bit(meets);
}

/* Sets the pairs' period, and returns whether none is NULL and no spans meet within any. */
static bool survey_pairs(const pv_plan *plan, pvi_pairs *pairs) {
    const uintptr_t first_dst = (uintptr_t)pairs->dst[0];
    const uintptr_t first_src = (uintptr_t)pairs->src[0];
    uintptr_t differing = (uintptr_t)1 << 30;
    uintptr_t trouble = 0;
    for (int64_t i = 0; i < pairs->count; i++) {
        const uintptr_t dst = (uintptr_t)pairs->dst[i];
        const uintptr_t src = (uintptr_t)pairs->src[i];
        differing |= (dst ^ first_dst) | (src ^ first_src);
        trouble |= (dst - 1) | (src - 1) | top_bit_if_spans_meet(plan->conflicts, dst - src);
    }
    pairs->period = differing & -differing;
    bool is_plain = !has_top_bit(trouble);
    for (int i = 1; is_plain && i < plan->conflict_count; i++) {
        is_plain =
            plan->conflicts[i].a > PVI_SRC || !meets_fixed_view(plan, &plan->conflicts[i], pairs);
    }
    return is_plain;
}

static pv_status refuse_null_pairs(const pvi_pairs *pairs) {
    for (int64_t i = 0; i < pairs->count; i++) {
        if (!pairs->dst[i] || !pairs->src[i]) {
            return PVI_FAIL(PV_ERR_ARGUMENT, "pair %" PRId64 ": %s is NULL", i,
                            pairs->dst[i] ? "src" : "dst");
        }
    }
    return PV_OK;
}

static pv_status check_pairs_call(const pv_plan *plan, const pvi_pairs *pairs) {
    PVI_TRY(pvi_require(plan, "plan"));
    if (plan->batch) {
        return refuse_batch(plan, "pairs of pointers");
    }
    if (pairs->count <= 0) {
        return pvi_check_request_list(NULL, pairs->count);
    }
    PVI_TRY(pvi_require((const void *)pairs->dst, "dst"));
    PVI_TRY(pvi_require((const void *)pairs->src, "src"));
    const bool writes_scales = plan->requests->op == PV_OP_QUANTIZE_AUTO;
    if (pairs->count > 1 && (writes_scales || (plan->written >> PVI_LOW & 1))) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "the plan writes %s, which all %" PRId64
                        " pairs would share; use pv_run_many() or pv_plan_run_with()",
                        writes_scales ? "scales" : "low_bits", pairs->count);
    }
    return PV_OK;
}

__attribute__((noinline)) static pv_status run_pairs(const pv_plan *plan, pvi_pairs *pairs,
                                                     pv_stream stream) {
    PVI_TRY(check_pairs_call(plan, pairs));
    if (pairs->count > 1 && plan->part_count == 1 && !pvi_plan_is_indexed(&plan->parts->job.plan) &&
        survey_pairs(plan, pairs)) {
        bool taken = false;
        PVI_TRY(pvi_prepared_run_pairs(plan->parts, pairs, stream, &taken));
        if (taken) {
            return PV_OK;
        }
    }
    PVI_TRY(refuse_null_pairs(pairs));
    const moved_calls moved = {.plan = plan, .pairs = pairs};
    const pvi_call_list list = {pairs->count, "pair", make_moved_job, &moved};
    return pairs->count == 1
               ? pvi_blame_call(&list, 0, pv_plan_run(plan, pairs->dst[0], pairs->src[0], stream))
               : pvi_run_calls("pv_plan_run_many", &list, stream);
}

pv_status pv_plan_run_many(const pv_plan *plan, void *const *dst, const void *const *src,
                           int64_t count, pv_stream stream) {
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = run_pairs(plan, &(pvi_pairs){dst, src, count, 0}, stream);
    pvi_fpenv_leave(saved);
    return status;
}

/* ---- A batch that runs once ---- */

pv_status pv_run_many(const pv_job *jobs, int64_t count, pv_stream stream) {
    PVI_TRY(pvi_check_request_list(jobs, count));
    const pvi_call_list list = pvi_request_list(jobs, count);
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = count == 1 ? pvi_blame_call(&list, 0, pvi_run_call(&list, 0, stream))
                                        : pvi_run_calls("pv_run_many", &list, stream);
    pvi_fpenv_leave(saved);
    return status;
}
