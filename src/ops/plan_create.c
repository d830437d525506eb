/* Creating, explaining and destroying plans. */
#include "base/fpenv.h"
#include "ops/prepared_plan.h"

#include <stdlib.h>

/* Checks a request without keeping anything, so that it is safe to copy. */
static pv_status check_request(const pv_job *request) {
    pvi_job job;
    return pvi_make_job(&job, request, 0);
}

/* `names_jobs` says whether a message starts with the job's index. */
static pv_status copy_requests(pv_plan **plan, const pv_job *requests, int64_t count,
                               bool names_jobs) {
    const pvi_call_list list = pvi_request_list(requests, count);
    size_t size = sizeof(pv_plan);
    for (int64_t index = 0; index < count; index++) {
        const pv_status status = check_request(&requests[index]);
        PVI_TRY(names_jobs ? pvi_blame_call(&list, index, status) : status);
        size += sizeof(pv_job) + pvi_request_size(&requests[index]);
    }
    pv_plan *made = *plan = malloc(size);
    if (!made) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a plan of %zu bytes", size);
    }
    memset(made, 0, sizeof *made);
    made->count = count;
    uint8_t *storage = (uint8_t *)&made->requests[count];
    for (int64_t index = 0; index < count; index++) {
        pvi_request_copy(&made->requests[index], storage, &requests[index]);
        storage += pvi_request_size(&requests[index]);
    }
    return PV_OK;
}

/* ---- A plan of one job ---- */

/* The bytes that a view spans, counted from its `data`. */
typedef struct byte_span {
    int64_t first;
    int64_t end;
} byte_span;

static byte_span span_of(const pv_view *view) {
    pvi_measure measure = {0};
    (void)pvi_view_measure(view, "view", &measure);
    return (byte_span){measure.first_bit >> 3, (measure.end_bit + 7) >> 3};
}

/* `job` is the part that converts, which has all of the call's views. */
static void find_conflicts(pv_plan *plan, const pvi_job *job) {
    plan->written = job->written | 1U << PVI_CLIPPED_VIEW;
    for (int b = 0; b < PVI_VIEW_COUNT; b++) {
        const pv_view *second = pvi_request_view(plan->requests, b);
        for (int a = 0; second && a < b; a++) {
            const pv_view *first = pvi_request_view(plan->requests, a);
            if (!first || !((plan->written >> a | plan->written >> b) & 1)) {
                continue;
            }
            const byte_span in_a = span_of(first);
            const byte_span in_b = span_of(second);
            plan->conflicts[plan->conflict_count++] = (pvi_conflict){
                .a = (uint8_t)a,
                .b = (uint8_t)b,
                .is_harmless = !job->overlaps,
                .distance = (uintptr_t)first->data - (uintptr_t)second->data,
                .shift = (uintptr_t)(in_a.end - in_b.first - 1),
                .width = (uintptr_t)(in_a.end - in_a.first + in_b.end - in_b.first - 1),
            };
        }
    }
}

/* A call without elements still has its views checked, and keeps no prepared job. */
__attribute__((noinline)) static pv_status check_empty_call(const pv_job *request) {
    pvi_job job;
    job.parts = 1;
    for (int part = 0; part < job.parts; part++) {
        PVI_TRY(pvi_make_job(&job, request, part));
        PVI_TRY(pvi_job_is_empty(&job) ? PV_OK : pvi_job_check(&job, NULL));
    }
    return PV_OK;
}

/* Finds the number of a call's parts, or 0 if it converts no element. */
__attribute__((noinline)) static pv_status count_parts(const pv_job *request, int *parts) {
    pvi_job job;
    PVI_TRY(pvi_make_job(&job, request, 0));
    *parts = pvi_job_is_empty(&job) || job.only_fills ? 0 : job.parts;
    return PV_OK;
}

static pv_status prepare_one_job(pv_plan *plan) {
    const pv_job *request = plan->requests;
    for (int number = 0; number < PVI_VIEW_COUNT; number++) {
        const pv_view *view = pvi_request_view(request, number);
        plan->data[number] = view ? view->data : NULL;
    }
    int parts = 0;
    PVI_TRY(count_parts(request, &parts));
    if (parts == 0) {
        return check_empty_call(request);
    }
    const size_t size = (size_t)parts * sizeof *plan->parts;
    plan->parts = malloc(size);
    if (!plan->parts) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a plan of %zu bytes", size);
    }
    memset(plan->parts, 0, size);
    while (plan->part_count < parts) {
        pvi_prepared *part = &plan->parts[plan->part_count];
        PVI_TRY(pvi_make_job(&part->job, request, plan->part_count++));
        if (pvi_plan_has(&part->job.plan, PVI_DST) && !part->job.only_fills) {
            find_conflicts(plan, &part->job);
        }
        PVI_TRY(pvi_prepare(part));
    }
    plan->is_pair_on_cpu =
        parts == 1 && plan->parts->cpu && !plan->parts->shared_spaces && plan->conflict_count == 1;
    return PV_OK;
}

/* ---- The public calls ---- */

__attribute__((noinline)) static pv_status fill_plan(pv_plan **plan, const pv_job *requests,
                                                     int64_t count, bool names_jobs) {
    PVI_TRY(pvi_check_request_list(requests, count));
    PVI_TRY(copy_requests(plan, requests, count, names_jobs));
    const pvi_call_list list = pvi_request_list((*plan)->requests, count);
    if (count != 1) {
        return pvi_batch_create(&(*plan)->batch, &list);
    }
    const pv_status status = prepare_one_job(*plan);
    return names_jobs ? pvi_blame_call(&list, 0, status) : status;
}

static pv_status create(pv_plan **plan, const pv_job *requests, int64_t count, bool names_jobs) {
    PVI_TRY(pvi_require(plan, "plan"));
    pv_plan *made = NULL;
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = fill_plan(&made, requests, count, names_jobs);
    pvi_fpenv_leave(saved);
    if (status != PV_OK) {
        pv_plan_destroy(made);
        made = NULL;
    }
    *plan = made;
    return status;
}

pv_status pv_plan_create(pv_plan **plan, pv_op op, const pv_view *dst, const pv_view *src,
                         const pv_options *opt) {
    if (plan && pvi_check_plain_op(op) != PV_OK) {
        *plan = NULL;
        return PV_ERR_ARGUMENT;
    }
    return create(plan, &(pv_job){.op = op, .dst = dst, .src = src, .opt = opt}, 1, false);
}

pv_status pv_plan_create_many(pv_plan **plan, const pv_job *jobs, int64_t count) {
    return create(plan, jobs, count, true);
}

__attribute__((noinline)) static pv_status explain_one_job(pv_explanation *out,
                                                           const pv_plan *plan) {
    pv_explanation all = {0};
    pvi_job job;
    job.parts = 1;
    for (int part = 0; part < job.parts; part++) {
        pv_explanation found;
        PVI_TRY(pvi_make_job(&job, plan->requests, part));
        /* Scales that are filled in for an empty array are no work to speak of. */
        if (plan->part_count == 0 && !pvi_pads(plan->requests->opt)) {
            job.plan.roles = 0;
        }
        PVI_TRY(pvi_job_explain(&found, &job, false));
        if (plan->part_count != 0 && plan->parts[part].gpu && !found.temporary) {
            const pvi_kernel_choice held = pvi_gpu_schedule_explain(plan->parts[part].gpu);
            found.kernel = held.kernel;
            found.reason = held.reason;
            found.launches = held.launches;
            found.compiled = held.is_compiled;
        }
        pvi_explain_part(&all, &found, !pvi_job_is_empty(&job) && job.only_fills);
    }
    *out = all;
    return PV_OK;
}

pv_status pv_plan_explain(pv_explanation *out, const pv_plan *plan) {
    PVI_TRY(pvi_require(out, "out"));
    PVI_TRY(pvi_require(plan, "plan"));
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status =
        plan->batch ? pvi_batch_explain(out, plan->batch) : explain_one_job(out, plan);
    pvi_fpenv_leave(saved);
    return status;
}

void pv_plan_destroy(pv_plan *plan) {
    if (!plan) {
        return;
    }
    for (int part = 0; part < plan->part_count; part++) {
        pvi_prepared_free(&plan->parts[part]);
    }
    free(plan->parts);
    pvi_batch_destroy(plan->batch);
    free(plan);
}
