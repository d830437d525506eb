/* Describes how a job would run, for pv_explain() and pv_plan_explain(). */
#include "cpu/cpu.h"
#include "cuda/gpu.h"
#include "exec/cpu_overlap.h"
#include "exec/job.h"
#include "transfer/side.h"

/* Points the job's dst at an imagined temporary, and counts the launches that copy it back. */
__attribute__((noinline)) static pv_status assume_temporary(pvi_job *job, int64_t *launches) {
    const pvi_transfer transfer = pvi_job_transfer(job, NULL);
    pvi_side_copies copies;
    pvi_side_assume_packed(&job->plan, PVI_DST, &copies);
    for (int piece = 0; job->device != PVI_ON_CPU && piece < copies.count; piece++) {
        pvi_transfer back = pvi_transfer_moved(&transfer, &copies.plan[piece], PVI_SRC, PV_DEVICE);
        pvi_kernel_choice choice;
        back.scales = NULL;
        PVI_TRY(pvi_explain_transfer(&choice, &back));
        *launches += choice.launches;
    }
    return PV_OK;
}

pv_status pvi_job_explain(pv_explanation *out, pvi_job *job, bool is_batched) {
    pv_explanation found = {
        .path = PV_PATH_EMPTY, .device = PVI_ON_CPU, .kernel = "", .reason = ""};
    if (pvi_job_is_empty(job)) {
        *out = found;
        return PV_OK;
    }
    pvi_plan *plan = &job->plan;
    pvi_transfer transfer = pvi_job_transfer(job, NULL);
    found.path = pvi_plan_has(plan, PVI_DST) ? pvi_plan_path(plan) : PV_PATH_GENERAL;
    found.device = job->device;
    found.rank = plan->rank;
    found.staged = job->device != PVI_ON_CPU && pvi_transfer_side_in(&transfer, PV_HOST) >= 0;
    found.temporary =
        job->overlaps && (job->device != PVI_ON_CPU || !pvi_cpu_takes_slabs(plan, job->scales));
    found.row_length = plan->extent[0];
    if (job->overlaps) {
        PVI_TRY(assume_temporary(job, &found.launches));
        transfer = pvi_transfer_moved(&transfer, plan, PVI_DST, PV_DEVICE);
    }
    pvi_kernel_choice choice;
    if (job->device == PVI_ON_CPU) {
        choice = pvi_cpu_explain(plan, job->scales);
    } else if (is_batched) {
        choice = pvi_gpu_explain(plan, job->scales, pvi_transfer_side_in(&transfer, PV_PINNED) >= 0,
                                 true);
    } else {
        PVI_TRY(pvi_explain_transfer(&choice, &transfer));
    }
    found.kernel = choice.kernel;
    found.reason = choice.reason;
    found.compiled = choice.is_compiled;
    found.launches += choice.launches;
    *out = found;
    return PV_OK;
}

void pvi_explain_part(pv_explanation *call, const pv_explanation *part, bool only_fills) {
    const int64_t launches = call->launches + part->launches;
    if (!only_fills || call->path == PV_PATH_EMPTY) {
        *call = *part;
    }
    call->launches = launches;
}
