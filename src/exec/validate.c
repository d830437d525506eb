#include "exec/validate.h"

#include "memory/device_guard.h"

const char *const pvi_array_names[PVI_VIEW_COUNT] = {
    [PVI_DST] = "dst",
    [PVI_SRC] = "src",
    [PVI_LOW] = "low_bits",
    [PVI_FIRST_PARAM + PVI_SCALE] = "scale",
    [PVI_FIRST_PARAM + PVI_ZERO_POINT] = "zero_point",
    [PVI_FIRST_PARAM + PVI_OFFSET] = "offset",
    [PVI_FIRST_PARAM + PVI_GLOBAL_SCALE] = "global_scale",
    [PVI_FIRST_LIST + PVI_DST_INDEX] = "dst_index",
    [PVI_FIRST_LIST + PVI_SRC_INDEX] = "src_index",
    [PVI_FIRST_LIST + PVI_TABLE] = "table",
    [PVI_CLIPPED_VIEW] = "clipped",
};

static const char *name_at(const pvi_job *job, int number) {
    const int output = number - PVI_FIRST_PARAM;
    return job->scales && job->scales->measures && output >= 0 && output < PVI_MAX_OUTPUTS
               ? pvi_statistic_name(job->scales->statistic[output])
               : pvi_array_names[number];
}

static const pv_view *view_at(const pvi_job *job, int number) {
    return number == PVI_CLIPPED_VIEW ? job->clipped : job->view[number];
}

pv_status pvi_refuse_capture(const char *name, const char *obstacle, pv_stream stream) {
    bool capturing = false;
    PVI_TRY(obstacle ? pvi_cuda_is_capturing(stream, &capturing) : PV_OK);
    if (capturing) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED,
                        "the stream is capturing a graph, which cannot hold this %s: %s", name,
                        obstacle);
    }
    return PV_OK;
}

/* ---- On the CPU ---- */

/* Whether there are only dst and src, in pageable memory. */
static bool is_host_pair(const pvi_job *job) {
    return job->plan.roles == (1U << PVI_DST | 1U << PVI_SRC) && !job->clipped &&
           !job->plan.lists && job->view[PVI_DST]->space == PV_HOST &&
           job->view[PVI_SRC]->space == PV_HOST;
}

/* It is not inlined, since most small calls skip it. */
__attribute__((noinline)) static pv_status validate_each(const pvi_job *job,
                                                         pvi_spaces *shared_spaces) {
    const bool may_ask = pvi_thread_uses_gpu() && !job->trusts_labels;
    for (int number = 0; number < PVI_VIEW_COUNT; number++) {
        const pv_view *view = view_at(job, number);
        pvi_place found = {PV_DEVICE, 0};
        if (view && may_ask && pvi_cuda_is_device_memory(view->data, &found.device)) {
            return pvi_refuse_label(view, name_at(job, number), found);
        }
        *shared_spaces |= view && view->space != PV_HOST ? 1U << view->space : 0;
    }
    return PV_OK;
}

pv_status pvi_validate_on_cpu(const pvi_job *job, pvi_spaces *shared_spaces) {
    *shared_spaces = 0;
    return is_host_pair(job) && !pvi_thread_uses_gpu() ? PV_OK : validate_each(job, shared_spaces);
}

pv_status pvi_refuse_capture_of_cpu_work(const char *name, pv_stream stream) {
    return stream || pvi_cuda_device_count() > 0
               ? pvi_refuse_capture(name, "it runs on the CPU, as neither dst nor src is on a GPU",
                                    stream)
               : PV_OK;
}

pv_status pvi_wait_for_spaces(const char *name, pvi_spaces shared_spaces, pv_stream stream) {
    PVI_TRY(pvi_refuse_capture_of_cpu_work(name, stream));
    PVI_TRY(pvi_wait_for_stream(stream));
    return shared_spaces & 1U << PV_MANAGED ? pvi_wait_for_managed_memory() : PV_OK;
}

/* ---- On a GPU ---- */

pv_status pvi_check_labels_on_gpu(const pvi_job *job, pvi_met_allocations *met, pv_stream stream) {
    for (int number = 0; number < PVI_VIEW_COUNT && !job->trusts_labels; number++) {
        const pv_view *view = view_at(job, number);
        if (view && !(met && pvi_is_labelled_device_memory(view, met))) {
            PVI_TRY(pvi_check_label(view, name_at(job, number), stream));
        }
    }
    return PV_OK;
}

const char *pvi_capture_obstacle(const pvi_job *job) {
    const pvi_transfer transfer = pvi_job_transfer(job, NULL);
    if (job->overlaps) {
        return "its views overlap, which takes a temporary";
    }
    if (pvi_transfer_side_in(&transfer, PV_HOST) >= 0) {
        return "pageable memory is staged by the CPU; see pv_pin()";
    }
    return pvi_transfer_is_from_peer(&transfer) ? "it spans two GPUs" : NULL;
}

pv_status pvi_validate_on_gpu(const pvi_job *job, pv_stream stream) {
    PVI_TRY(pvi_check_labels_on_gpu(job, NULL, stream));
    return pvi_refuse_capture(job->name, pvi_capture_obstacle(job), stream);
}
