/* Running a task on its operands where they lie: by a kernel, or by the copy engine. */
#include "cuda/gpu.h"
#include "memory/engine.h"
#include "memory/scratch.h"

static pv_status run_scales(const pvi_task *task, bool over_bus) {
    const int64_t bytes = pvi_gpu_scales_scratch_bytes(task->plan);
    if (bytes == 0) {
        return pvi_gpu_scales(task->plan, task->scales, NULL, over_bus, task->stream);
    }
    uint8_t *scratch;
    PVI_TRY(pvi_scratch_alloc(&scratch, bytes, task));
    return pvi_scratch_free(
        scratch, task, pvi_gpu_scales(task->plan, task->scales, scratch, over_bus, task->stream));
}

pv_status pvi_run_direct(const pvi_task *task) {
    const int pinned = pvi_task_side_in(task, PV_PINNED);
    const bool over_bus = pinned >= 0;
    if (task->scales) {
        return run_scales(task, over_bus);
    }
    pvi_rows rows;
    if (over_bus && pvi_plan_as_rows(task->plan, pinned, &rows)) {
        return pvi_cuda_copy(&rows, task->stream);
    }
    return pvi_gpu_run(task->plan, over_bus, task->stream);
}
