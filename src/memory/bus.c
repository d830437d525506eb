/* A side in pinned memory. A kernel can reach it where it lies, but a large, mostly dense one goes
 * faster in chunks: the copy engine moves each between the host and a slot of device memory, in a
 * stream of its own, while the task's stream converts another. */
#include "memory/chunks.h"
#include "memory/limit.h"
#include "memory/scratch.h"

#include <stdlib.h>

enum {
    DEVICE_SLOTS = 3,
    PAGE_BITS = 8 * 4096
};

typedef struct pipeline {
    const pvi_task *task;
    const pvi_chunks *chunks;
    int slot_count;
    int64_t slot_bytes;
    uint8_t *slots;
    pv_stream copier;
    pv_event filled;
    pv_event drained[DEVICE_SLOTS];
} pipeline;

/* Whether a source's whole span is worth copying: half of it or more is elements, and each of its
 * pages holds one. */
static bool is_mostly_dense(const pvi_plan *plan) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    int order[PVI_MAX_AXES];
    pvi_axes_by_step(plan, PVI_SRC, order);
    int64_t span_bits = src->format.bits;
    for (int place = 0; place < plan->rank; place++) {
        const int64_t step = pvi_abs(src->step[order[place]]);
        if (step - span_bits >= PAGE_BITS) {
            return false;
        }
        span_bits += step * (plan->extent[order[place]] - 1);
    }
    return span_bits / 16 <= pvi_plan_packed_bytes(plan, PVI_SRC);
}

/* Whether the copy engine can move a side to or from a packed buffer. */
static bool packs_as_rows(const pvi_plan *plan, int side) {
    pvi_plan packed = *plan;
    pvi_plan copy;
    pvi_rows rows;
    pvi_plan_redirect(&packed, side, plan->operand[side].data, &copy);
    return pvi_plan_as_rows(&copy, &rows);
}

static bool suits_pipeline(const pvi_plan *plan, int side, int64_t slot_bytes) {
    /* A kernel would fetch a repeated element each time, so repeats count. */
    const bool is_large = pvi_plan_count(plan) >= 8 * slot_bytes / plan->operand[side].format.bits;
    pvi_rows rows;
    const char *forced = getenv("PITCHVIEW_BUS");
    if (forced && strcmp(forced, "direct") == 0) {
        return false;
    }
    if (!is_large || pvi_side_has_low(plan, side) || pvi_plan_as_rows(plan, &rows)) {
        return false;
    }
    return (side == PVI_SRC && is_mostly_dense(plan)) || packs_as_rows(plan, side);
}

/* Points a chunk's source at a copy of its span in the slot, if that fits. */
static bool redirect_span(pvi_plan *chunk, uint8_t *slot, int64_t slot_bytes, pvi_rows *rows) {
    pvi_operand *src = &chunk->operand[PVI_SRC];
    int64_t first_bit, end_bit;
    pvi_plan_span(chunk, PVI_SRC, &first_bit, &end_bit);
    const int64_t first_byte = first_bit >> 3;
    const int64_t span_bytes = ((end_bit + 7) >> 3) - first_byte;
    if (span_bytes > slot_bytes || !is_mostly_dense(chunk)) {
        return false;
    }
    *rows = (pvi_rows){slot, src->data + first_byte, span_bytes, .count = 1};
    src->data = slot;
    src->start -= 8 * first_byte;
    return true;
}

/* Has `stream` wait for the work now in `other`. */
static pv_status follow(pv_stream stream, pv_stream other, pv_event event) {
    PVI_TRY(pvi_cuda_event_record(event, other));
    return pvi_cuda_stream_wait(stream, event);
}

static pv_status convert(const pipeline *pipe, const pvi_plan *chunk) {
    const pvi_task task = pvi_task_moved(pipe->task, chunk, pipe->chunks->side, PV_DEVICE);
    return pvi_run_direct(&task);
}

static pv_status move(const pipeline *pipe, const pvi_plan *copy) {
    pvi_task task = *pipe->task;
    task.plan = copy;
    task.scales = NULL;
    task.stream = pipe->copier;
    return pvi_run_direct(&task);
}

static pv_status upload(const pipeline *pipe, pvi_plan *chunk, uint8_t *slot) {
    pvi_rows span;
    if (!packs_as_rows(chunk, PVI_SRC) && redirect_span(chunk, slot, pipe->slot_bytes, &span)) {
        PVI_TRY(pvi_cuda_copy(&span, pipe->copier));
    } else {
        pvi_plan copy;
        pvi_plan_redirect(chunk, PVI_SRC, slot, &copy);
        pvi_plan_simplify(chunk);
        PVI_TRY(move(pipe, &copy));
    }
    PVI_TRY(follow(pipe->task->stream, pipe->copier, pipe->filled));
    return convert(pipe, chunk);
}

static pv_status download(const pipeline *pipe, pvi_plan *chunk, uint8_t *slot) {
    pvi_plan copy;
    pvi_plan_redirect(chunk, PVI_DST, slot, &copy);
    pvi_plan_simplify(chunk);
    PVI_TRY(convert(pipe, chunk));
    PVI_TRY(follow(pipe->copier, pipe->task->stream, pipe->filled));
    return move(pipe, &copy);
}

static pv_status run_chunks(const pipeline *pipe) {
    const bool up = pipe->chunks->side == PVI_SRC;
    pv_stream filler = up ? pipe->copier : pipe->task->stream;
    pv_stream drainer = up ? pipe->task->stream : pipe->copier;
    PVI_TRY(follow(pipe->copier, pipe->task->stream, pipe->filled));
    for (int64_t number = 0; number < pipe->chunks->count; number++) {
        const int64_t turn = number % pipe->slot_count;
        uint8_t *slot = pipe->slots + turn * pipe->slot_bytes;
        pvi_plan chunk;
        pvi_chunk_at(pipe->chunks, number, &chunk);
        PVI_TRY(pvi_cuda_stream_wait(filler, pipe->drained[turn]));
        PVI_TRY(up ? upload(pipe, &chunk, slot) : download(pipe, &chunk, slot));
        PVI_TRY(pvi_cuda_event_record(pipe->drained[turn], drainer));
    }
    return follow(pipe->task->stream, pipe->copier, pipe->filled);
}

/* The stream and events are the call's own, so that a stalled caller holds up no other. */
static pv_status open_pipeline(pipeline *pipe) {
    PVI_TRY(pvi_cuda_stream_create(&pipe->copier));
    PVI_TRY(pvi_cuda_event_create(&pipe->filled, false));
    for (int turn = 0; turn < pipe->slot_count; turn++) {
        PVI_TRY(pvi_cuda_event_create(&pipe->drained[turn], false));
    }
    return pvi_scratch_alloc(&pipe->slots, pipe->slot_count * pipe->slot_bytes, pipe->task);
}

/* CUDA keeps a destroyed stream or event until its work is done. */
static pv_status close_pipeline(const pipeline *pipe, pv_status status) {
    if (pipe->slots) {
        if (status != PV_OK) {
            (void)pvi_cuda_stream_sync(pipe->copier);
        }
        status = pvi_scratch_free(pipe->slots, pipe->task, status);
    }
    for (int turn = 0; turn < pipe->slot_count; turn++) {
        status = pvi_first_failure(status, pv_event_destroy(pipe->drained[turn]));
    }
    status = pvi_first_failure(status, pv_event_destroy(pipe->filled));
    return pvi_first_failure(status, pv_stream_destroy(pipe->copier));
}

pv_status pvi_run_pinned(const pvi_task *task, int side) {
    pvi_limit limit;
    pvi_chunks chunks;
    bool capturing;
    PVI_TRY(pvi_limit_get(&limit));
    if (!suits_pipeline(task->plan, side, limit.slot_bytes) ||
        !pvi_chunks_cut(&chunks, task->plan, side, task->scales != NULL, limit.slot_bytes)) {
        return pvi_run_direct(task);
    }
    /* A graph that allocates can be neither cloned nor instantiated twice. */
    PVI_TRY(pvi_cuda_is_capturing(task->stream, &capturing));
    if (capturing) {
        return pvi_run_direct(task);
    }
    pipeline pipe = {
        .task = task,
        .chunks = &chunks,
        .slot_count = (int)pvi_min(chunks.count, DEVICE_SLOTS),
        /* A span is up to twice its elements. */
        .slot_bytes = pvi_round_up(2 * chunks.most_bytes, PVI_PIECE_ALIGN_BYTES),
    };
    const pv_status status = open_pipeline(&pipe);
    return close_pipeline(&pipe, status == PV_OK ? run_chunks(&pipe) : status);
}
