#include "memory/job.h"

#include "cpu/cpu.h"
#include "memory/guard.h"

#include <inttypes.h>
#include <stdlib.h>

static void run_on_cpu(const pvi_job *job) {
    if (job->scales) {
        pvi_cpu_scales(&job->plan, job->scales);
    } else {
        pvi_cpu_run(&job->plan);
    }
}

static pv_status run_through_temporary(pvi_job *job) {
    pvi_plan *plan = &job->plan;
    const int64_t dst_bytes = pvi_round_up(pvi_plan_packed_bytes(plan, PVI_DST), 64);
    const int64_t bytes = dst_bytes + (plan->low_is_dst ? pvi_plan_packed_bytes(plan, PVI_LOW) : 0);
    uint8_t *temporary = malloc((size_t)bytes);
    if (!temporary) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for %" PRId64 " bytes", bytes);
    }
    pvi_plan copy[2];
    pvi_plan_redirect(plan, PVI_DST, temporary, &copy[0]);
    if (plan->low_is_dst) {
        pvi_plan_redirect(plan, PVI_LOW, temporary + dst_bytes, &copy[1]);
    }
    pvi_plan_simplify(plan);
    run_on_cpu(job);
    for (int piece = 0; piece <= plan->low_is_dst; piece++) {
        pvi_cpu_run(&copy[piece]);
    }
    free(temporary);
    return PV_OK;
}

pv_status pvi_job_run(pvi_job *job, pv_stream stream) {
    (void)stream;
    if (job->device != PVI_ON_CPU) {
        PVI_TRY(pvi_check_device(job->device));
        return PVI_FAIL(PV_ERR_UNSUPPORTED, "%s runs only on host views", job->name);
    }
    if (job->overlaps) {
        return run_through_temporary(job);
    }
    run_on_cpu(job);
    return PV_OK;
}
