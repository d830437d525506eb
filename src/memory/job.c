/* Running a job: on the CPU or a GPU, and through a temporary if its views overlap. */
#include "memory/job.h"

#include "cpu/cpu.h"
#include "memory/admit.h"
#include "memory/scratch.h"
#include "memory/side.h"

#include <inttypes.h>
#include <stdlib.h>

static void compute_on_cpu(const pvi_job *job) {
    if (job->scales) {
        pvi_cpu_scales(&job->plan, job->scales);
    } else {
        pvi_cpu_run(&job->plan);
    }
}

__attribute__((noinline)) static pv_status overlap_on_cpu(pvi_job *job) {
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
    compute_on_cpu(job);
    pvi_side_copy_on_cpu(&copies);
    free(temporary);
    return PV_OK;
}

static pv_status run_on_cpu(pvi_job *job, pv_stream stream) {
    bool waits;
    PVI_TRY(pvi_admit_on_cpu(job, stream, &waits));
    if (waits) {
        PVI_TRY(pvi_wait_for_stream(stream));
    }
    if (job->overlaps) {
        return overlap_on_cpu(job);
    }
    compute_on_cpu(job);
    return PV_OK;
}

static pv_status run_task(const pvi_task *task) {
    const int pageable = pvi_task_side_in(task, PV_HOST);
    if (pageable >= 0) {
        return task->scales ? pvi_run_staged_scales(task, pageable)
                            : pvi_run_staged(task, pageable);
    }
    const pvi_place source = task->place[PVI_SRC];
    if (source.space == PV_DEVICE && source.device != task->device) {
        return pvi_run_peer(task);
    }
    const int pinned = pvi_task_side_in(task, PV_PINNED);
    return pinned >= 0 ? pvi_run_pinned(task, pinned) : pvi_run_direct(task);
}

static pv_status overlap_on_gpu(const pvi_task *task, pvi_plan *plan) {
    uint8_t *temporary;
    pvi_side_copies copies;
    PVI_TRY(pvi_scratch_alloc(&temporary, pvi_side_bytes(plan, PVI_DST), task));
    pvi_side_redirect(plan, PVI_DST, temporary, &copies);
    pvi_task step = pvi_task_moved(task, plan, PVI_DST, PV_DEVICE);
    pv_status status = run_task(&step);
    for (int piece = 0; piece < copies.count && status == PV_OK; piece++) {
        step = pvi_task_moved(task, &copies.plan[piece], PVI_SRC, PV_DEVICE);
        step.scales = NULL;
        status = run_task(&step);
    }
    return pvi_scratch_free(temporary, task, status);
}

static pvi_place place_of(const pvi_job *job, int side) {
    const pv_view *view = job->view[side];
    return view ? (pvi_place){view->space, view->device} : (pvi_place){PV_DEVICE, job->device};
}

static pv_status run_on_current_gpu(pvi_job *job, pv_stream stream) {
    const pvi_task task = {
        .plan = &job->plan,
        .scales = job->scales,
        .place = {[PVI_DST] = place_of(job, PVI_DST), [PVI_SRC] = place_of(job, PVI_SRC)},
        .device = job->device,
        .stream = stream,
    };
    PVI_TRY(pvi_admit_on_gpu(job, stream));
    return job->overlaps ? overlap_on_gpu(&task, &job->plan) : run_task(&task);
}

__attribute__((noinline)) static pv_status run_on_gpu(pvi_job *job, pv_stream stream) {
    pvi_guard guard;
    PVI_TRY(pvi_guard_enter(&guard, job->device));
    return pvi_guard_leave(&guard, run_on_current_gpu(job, stream));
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
        return pvi_admit_on_cpu(job, stream, &waits);
    }
    pvi_guard guard;
    PVI_TRY(pvi_guard_enter(&guard, job->device));
    return pvi_guard_leave(&guard, pvi_admit_on_gpu(job, stream));
}
