/* Runs one job: on the CPU or a GPU, and through a temporary if its views overlap. */
#include "exec/job.h"

#include "cpu/cpu.h"
#include "exec/cpu_overlap.h"
#include "exec/validate.h"
#include "memory/scratch.h"
#include "transfer/side.h"

static pvi_place place_of(const pvi_job *job, int side) {
    const pv_view *view = job->view[side];
    return view ? (pvi_place){view->space, view->device} : (pvi_place){PV_DEVICE, job->device};
}

pvi_transfer pvi_job_transfer(const pvi_job *job, pv_stream stream) {
    return (pvi_transfer){
        .plan = &job->plan,
        .scales = job->scales,
        .place = {[PVI_DST] = place_of(job, PVI_DST), [PVI_SRC] = place_of(job, PVI_SRC)},
        .device = job->device,
        .stream = stream,
    };
}

/* Runs the copy from a temporary to dst the other way. */
static pv_status fetch_kept_bits(const pvi_transfer *transfer, pvi_plan *copy) {
    pvi_transfer step = pvi_transfer_moved(transfer, copy, PVI_DST, PV_DEVICE);
    step.place[PVI_SRC] = transfer->place[PVI_DST];
    pvi_plan_reverse_copy(copy);
    const pv_status status = pvi_run_transfer(&step);
    pvi_plan_reverse_copy(copy);
    return status;
}

__attribute__((noinline)) static pv_status overlap_on_gpu(pvi_job *job, pv_stream stream) {
    const pvi_transfer transfer = pvi_job_transfer(job, stream);
    pvi_plan *plan = &job->plan;
    uint8_t *temporary;
    pvi_side_copies copies;
    PVI_TRY(pvi_scratch_alloc(&temporary, pvi_side_bytes(plan, PVI_DST), job->device, stream));
    pvi_side_redirect(plan, PVI_DST, temporary, &copies);
    pv_status status =
        pvi_keeps_bits(plan, PVI_DST) ? fetch_kept_bits(&transfer, &copies.plan[0]) : PV_OK;
    pvi_transfer step = pvi_transfer_moved(&transfer, plan, PVI_DST, PV_DEVICE);
    if (status == PV_OK) {
        status = pvi_run_transfer(&step);
    }
    for (int piece = 0; piece < copies.count && status == PV_OK; piece++) {
        step = pvi_transfer_moved(&transfer, &copies.plan[piece], PVI_SRC, PV_DEVICE);
        step.scales = NULL;
        status = pvi_run_transfer(&step);
    }
    return pvi_scratch_free(temporary, job->device, stream, status);
}

static pv_status execute_on_cpu(pvi_job *job) {
    return job->overlaps ? pvi_run_overlap_on_cpu(&job->plan, job->scales)
                         : pvi_cpu_run(&job->plan, job->scales);
}

pv_status pvi_job_execute(pvi_job *job, pv_stream stream) {
    if (job->device == PVI_ON_CPU) {
        return execute_on_cpu(job);
    }
    if (job->overlaps) {
        return overlap_on_gpu(job, stream);
    }
    const pvi_transfer transfer = pvi_job_transfer(job, stream);
    return pvi_run_transfer(&transfer);
}

static pv_status run_on_cpu(pvi_job *job, pv_stream stream) {
    pvi_spaces shared_spaces;
    PVI_TRY(pvi_validate_on_cpu(job, &shared_spaces));
    PVI_TRY(pvi_wait_before_cpu_work(job->name, shared_spaces, stream));
    return execute_on_cpu(job);
}

__attribute__((noinline)) static pv_status run_on_gpu(pvi_job *job, pv_stream stream) {
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, job->device));
    const pv_status status = pvi_validate_on_gpu(job, stream);
    return pvi_device_guard_leave(&guard, status == PV_OK ? pvi_job_execute(job, stream) : status);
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
        pvi_spaces shared_spaces;
        PVI_TRY(pvi_validate_on_cpu(job, &shared_spaces));
        return shared_spaces ? pvi_refuse_capture_of_cpu_work(job->name, stream) : PV_OK;
    }
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, job->device));
    return pvi_device_guard_leave(&guard, pvi_validate_on_gpu(job, stream));
}

pv_status pvi_run_call(const pvi_call_list *calls, int64_t index, pv_stream stream) {
    pvi_job job;
    PVI_TRY(calls->make(&job, calls->context, index, 0));
    const int parts = job.parts;
    for (int part = 1; part < parts; part++) {
        PVI_TRY(calls->make(&job, calls->context, index, part));
        PVI_TRY(pvi_job_is_empty(&job) ? PV_OK : pvi_job_check(&job, stream));
    }
    for (int part = 0; part < parts; part++) {
        PVI_TRY(parts == 1 ? PV_OK : calls->make(&job, calls->context, index, part));
        PVI_TRY(pvi_job_is_empty(&job) ? PV_OK : pvi_job_run(&job, stream));
    }
    return PV_OK;
}
