/* Running a job: on the CPU or a GPU, and through a temporary if its views overlap. */
#include "exec/job.h"

#include "cpu/cpu.h"
#include "exec/validate.h"
#include "memory/scratch.h"
#include "transfer/side.h"
#include "transfer/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

__attribute__((noinline)) static pv_status overlap_on_cpu(pvi_job *job) {
    PVI_TRY(pvi_cpu_reserve());
    const int64_t bytes = pvi_side_bytes(&job->plan, PVI_DST);
    uint8_t *temporary = malloc((size_t)bytes);
    if (!temporary) {
        return PVI_FAIL(PV_ERR_MEMORY,
                        "out of host memory for the temporary of %" PRId64
                        " bytes that overlapping views need",
                        bytes);
    }
    pvi_side_copies copies;
    pvi_side_redirect(&job->plan, PVI_DST, temporary, &copies);
    pv_status status = pvi_cpu_run(&job->plan, job->scales);
    if (status == PV_OK) {
        status = pvi_side_copy_on_cpu(&copies);
    }
    free(temporary);
    return status;
}

static pv_status run_on_cpu(pvi_job *job, pv_stream stream) {
    bool waits;
    PVI_TRY(pvi_validate_on_cpu(job, stream, &waits));
    if (waits) {
        PVI_TRY(pvi_wait_for_stream(stream));
    }
    if (job->overlaps) {
        return overlap_on_cpu(job);
    }
    return pvi_cpu_run(&job->plan, job->scales);
}

static pv_status run_transfer(const pvi_transfer *transfer) {
    const int pageable = pvi_transfer_side_in(transfer, PV_HOST);
    if (pageable >= 0) {
        return transfer->scales ? pvi_run_pageable_scales(transfer, pageable)
                                : pvi_run_pageable(transfer, pageable);
    }
    const pvi_place source = transfer->place[PVI_SRC];
    if (source.space == PV_DEVICE && source.device != transfer->device) {
        return pvi_run_peer(transfer);
    }
    const int pinned = pvi_transfer_side_in(transfer, PV_PINNED);
    return pinned >= 0 ? pvi_run_pinned(transfer, pinned) : pvi_run_direct(transfer);
}

static pv_status overlap_on_gpu(const pvi_transfer *transfer, pvi_plan *plan) {
    uint8_t *temporary;
    pvi_side_copies copies;
    PVI_TRY(pvi_scratch_alloc(&temporary, pvi_side_bytes(plan, PVI_DST), transfer->device,
                              transfer->stream));
    pvi_side_redirect(plan, PVI_DST, temporary, &copies);
    pvi_transfer step = pvi_transfer_moved(transfer, plan, PVI_DST, PV_DEVICE);
    pv_status status = run_transfer(&step);
    for (int piece = 0; piece < copies.count && status == PV_OK; piece++) {
        step = pvi_transfer_moved(transfer, &copies.plan[piece], PVI_SRC, PV_DEVICE);
        step.scales = NULL;
        status = run_transfer(&step);
    }
    return pvi_scratch_free(temporary, transfer->device, transfer->stream, status);
}

static pvi_place place_of(const pvi_job *job, int side) {
    const pv_view *view = job->view[side];
    return view ? (pvi_place){view->space, view->device} : (pvi_place){PV_DEVICE, job->device};
}

static pv_status run_on_current_gpu(pvi_job *job, pv_stream stream) {
    const pvi_transfer transfer = {
        .plan = &job->plan,
        .scales = job->scales,
        .place = {[PVI_DST] = place_of(job, PVI_DST), [PVI_SRC] = place_of(job, PVI_SRC)},
        .device = job->device,
        .stream = stream,
    };
    PVI_TRY(pvi_validate_on_gpu(job, stream));
    return job->overlaps ? overlap_on_gpu(&transfer, &job->plan) : run_transfer(&transfer);
}

__attribute__((noinline)) static pv_status run_on_gpu(pvi_job *job, pv_stream stream) {
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, job->device));
    return pvi_device_guard_leave(&guard, run_on_current_gpu(job, stream));
}

pv_status pvi_job_run(pvi_job *job, pv_stream stream) {
    pvi_trace_begin(job->name);
    const pv_status status =
        job->device == PVI_ON_CPU ? run_on_cpu(job, stream) : run_on_gpu(job, stream);
    pvi_trace_end();
    return status;
}

pv_status pvi_job_check(const pvi_job *job, pv_stream stream) {
    if (job->device == PVI_ON_CPU) {
        bool waits;
        return pvi_validate_on_cpu(job, stream, &waits);
    }
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, job->device));
    return pvi_device_guard_leave(&guard, pvi_validate_on_gpu(job, stream));
}
