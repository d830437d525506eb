/* Running a task on its operands where they lie: by a kernel, or by the copy engine. */
#include "cuda/gpu.h"
#include "memory/scratch.h"

/* The copy engine pays for each row, so narrower ones go faster through a kernel. */
enum {
    WIDE_ROW_BYTES = 512
};

static bool has_byte_rows(const pvi_plan *plan, int role, int64_t *pitch) {
    const pvi_operand *operand = &plan->operand[role];
    const int64_t row_bits = plan->extent[0] * operand->format.bits;
    if (operand->step[0] != operand->format.bits || ((operand->start | row_bits) & 7) != 0) {
        return false;
    }
    *pitch = plan->rank == 1 ? 0 : operand->step[1] / 8;
    return plan->rank == 1 || (operand->step[1] % 8 == 0 && operand->step[1] >= row_bits &&
                               *pitch <= INT32_MAX && row_bits / 8 >= WIDE_ROW_BYTES);
}

bool pvi_plan_as_rows(const pvi_plan *plan, pvi_rows *rows) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const bool is_plain = plan->rule.action == PVI_KEEP_BITS && !plan->clipped &&
                          plan->roles == (1U << PVI_DST | 1U << PVI_SRC) &&
                          dst->format.bits == src->format.bits &&
                          dst->format.big_endian == src->format.big_endian;
    if (!is_plain || plan->rank > 2 || !has_byte_rows(plan, PVI_DST, &rows->dst_pitch) ||
        !has_byte_rows(plan, PVI_SRC, &rows->src_pitch)) {
        return false;
    }
    rows->dst = dst->data + dst->start / 8;
    rows->src = src->data + src->start / 8;
    rows->row_bytes = plan->extent[0] * dst->format.bits / 8;
    rows->count = plan->rank == 1 ? 1 : plan->extent[1];
    return true;
}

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
    const bool over_bus = pvi_task_side_in(task, PV_PINNED) >= 0;
    if (task->scales) {
        return run_scales(task, over_bus);
    }
    pvi_rows rows;
    if (over_bus && pvi_plan_as_rows(task->plan, &rows)) {
        return pvi_cuda_copy(&rows, task->stream);
    }
    return pvi_gpu_run(task->plan, over_bus, task->stream);
}
