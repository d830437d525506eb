#include "exec/validate.h"

#include "memory/device_guard.h"
#include "memory/labels.h"

/* A job's views are numbered by role, and the counter comes last. */
enum {
    COUNTER = PVI_ROLE_COUNT
};

static const char *const names[COUNTER + 1] = {
    [PVI_DST] = "dst",
    [PVI_SRC] = "src",
    [PVI_LOW] = "low_bits",
    [PVI_FIRST_PARAM + PVI_SCALE] = "scale",
    [PVI_FIRST_PARAM + PVI_ZERO_POINT] = "zero_point",
    [PVI_FIRST_PARAM + PVI_OFFSET] = "offset",
    [PVI_FIRST_PARAM + PVI_GLOBAL_SCALE] = "global_scale",
    [COUNTER] = "clipped",
};

static const pv_view *view_at(const pvi_job *job, int number) {
    return number == COUNTER ? job->clipped : job->view[number];
}

static pv_status refuse_capture(const pvi_job *job, pv_stream stream, const char *reason) {
    bool capturing;
    PVI_TRY(pvi_cuda_is_capturing(stream, &capturing));
    if (capturing) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED,
                        "the stream is capturing a graph, which cannot hold this %s: %s", job->name,
                        reason);
    }
    return PV_OK;
}

/* Whether there are only dst and src, in pageable memory. */
static bool is_host_pair(const pvi_job *job) {
    return job->plan.roles == (1U << PVI_DST | 1U << PVI_SRC) && !job->clipped &&
           job->view[PVI_DST]->space == PV_HOST && job->view[PVI_SRC]->space == PV_HOST;
}

/* Not inlined, since most small calls skip it. */
__attribute__((noinline)) static pv_status validate_each(const pvi_job *job, pv_stream stream,
                                                         bool *waits) {
    const bool may_ask = pvi_thread_uses_gpu();
    for (int number = 0; number <= COUNTER; number++) {
        const pv_view *view = view_at(job, number);
        pvi_place found = {PV_DEVICE, 0};
        if (view && may_ask && pvi_cuda_is_device_memory(view->data, &found.device)) {
            return pvi_refuse_label(view, names[number], found);
        }
        *waits |= view && view->space != PV_HOST;
    }
    *waits = *waits && (stream || pvi_cuda_device_count() > 0);
    return *waits ? refuse_capture(job, stream,
                                   "it runs on the CPU, as neither dst nor src is on a GPU")
                  : PV_OK;
}

pv_status pvi_validate_on_cpu(const pvi_job *job, pv_stream stream, bool *waits) {
    *waits = false;
    return is_host_pair(job) && !pvi_thread_uses_gpu() ? PV_OK : validate_each(job, stream, waits);
}

pv_status pvi_validate_on_gpu(const pvi_job *job, pv_stream stream) {
    bool pageable = false;
    for (int number = 0; number <= COUNTER; number++) {
        const pv_view *view = view_at(job, number);
        if (view) {
            PVI_TRY(pvi_check_label(view, names[number], stream));
            pageable |= view->space == PV_HOST;
        }
    }
    if (job->overlaps) {
        return refuse_capture(job, stream, "its views overlap, which takes a temporary");
    }
    if (pageable) {
        return refuse_capture(job, stream, "pageable memory is staged by the CPU; see pv_pin()");
    }
    return pvi_job_spans_gpus(job) ? refuse_capture(job, stream, "it spans two GPUs") : PV_OK;
}
