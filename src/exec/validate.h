/* What only the machine can refuse: a view whose memory is not where it says, and work that a graph
 * cannot capture. */
#ifndef PVI_EXEC_VALIDATE_H
#define PVI_EXEC_VALIDATE_H

#include "exec/job.h"

/* Sets `*waits` if a GPU may still be working on an operand. Without one that it could be, this
 * starts no CUDA. */
pv_status pvi_validate_on_cpu(const pvi_job *job, pv_stream stream, bool *waits);

/* The job's GPU is current. */
pv_status pvi_validate_on_gpu(const pvi_job *job, pv_stream stream);

static inline bool pvi_job_spans_gpus(const pvi_job *job) {
    const pv_view *src = job->view[PVI_SRC];
    return src && src->space == PV_DEVICE && src->device != job->device;
}

#endif
