#include "memory/job.h"

#include "base/error.h"
#include "cpu/cpu.h"

pv_status pvi_job_run(pvi_job *job, pv_stream stream) {
    (void)stream;
    if (job->device != PVI_ON_CPU || job->overlaps) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED, "%s runs only on disjoint host views", job->name);
    }
    if (job->scales) {
        pvi_cpu_scales(&job->plan, job->scales);
    } else {
        pvi_cpu_run(&job->plan);
    }
    return PV_OK;
}
