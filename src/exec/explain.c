/* Describes how a job would run, for pv_explain() and pv_plan_explain(). */
#include "cpu/cpu.h"
#include "cuda/gpu.h"
#include "exec/job.h"
#include "transfer/side.h"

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
    found.temporary = job->overlaps;
    found.row_length = plan->extent[0];
    if (job->overlaps) {
        pvi_side_assume_packed(plan, PVI_DST);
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
    found.launches = choice.launches;
    *out = found;
    return PV_OK;
}
