/* A copy from another GPU. A dense one goes from GPU to GPU. Any other is packed by the source's
 * GPU into pinned slots, which both can reach whether or not they are peers. */
#include "memory/chunks.h"
#include "memory/engine.h"
#include "memory/limit.h"
#include "memory/slots.h"
#include "memory/task.h"

typedef struct relay {
    const pvi_task *task;
    pvi_chunks chunks;
    pvi_ring ring;
    pv_stream packer; /* these two belong to the source's GPU */
    pv_event packed;
} relay;

static pv_status pack(const relay *path, const pvi_plan *copy, const pvi_slot *slot) {
    const pvi_place source = path->task->place[PVI_SRC];
    const pvi_task packing = {
        .plan = copy,
        .place = {[PVI_DST] = {PV_PINNED, 0}, [PVI_SRC] = source},
        .device = source.device,
        .stream = path->packer,
    };
    PVI_TRY(pvi_cuda_stream_wait(path->packer, slot->event));
    PVI_TRY(pvi_run_direct(&packing));
    return pvi_cuda_event_record(path->packed, path->packer);
}

static pv_status relay_chunk(const relay *path, int64_t number) {
    const pvi_task *task = path->task;
    pvi_slot *slot = pvi_ring_slot(&path->ring, number);
    pvi_plan chunk;
    pvi_side_copies copies;
    pvi_chunk_at(&path->chunks, number, &chunk);
    pvi_side_redirect(&chunk, PVI_SRC, slot->mapped, &copies);

    pvi_guard guard;
    PVI_TRY(pvi_guard_enter(&guard, task->place[PVI_SRC].device));
    PVI_TRY(pvi_guard_leave(&guard, pack(path, &copies.plan[0], slot)));

    const pvi_task unpacking = pvi_task_moved(task, &chunk, PVI_SRC, PV_PINNED);
    PVI_TRY(pvi_cuda_stream_wait(task->stream, path->packed));
    PVI_TRY(pvi_run_direct(&unpacking));
    return pvi_slot_mark(slot, task->stream);
}

static pv_status relay_all(relay *path) {
    const int32_t source = path->task->place[PVI_SRC].device;
    PVI_TRY(pv_stream_create(&path->packer, source));
    PVI_TRY(pv_event_create(&path->packed, source));
    /* The packer waits for this slot first, and so for the work already in the stream. */
    PVI_TRY(pvi_slot_mark(pvi_ring_slot(&path->ring, 0), path->task->stream));
    for (int64_t number = 0; number < path->chunks.count; number++) {
        PVI_TRY(relay_chunk(path, number));
    }
    return PV_OK;
}

pv_status pvi_run_peer(const pvi_task *task) {
    pvi_rows rows;
    if (pvi_plan_as_rows(task->plan, PVI_SRC, &rows) && rows.count == 1) {
        const int32_t source = task->place[PVI_SRC].device;
        PVI_TRY(pvi_check_device(source));
        pvi_note_visitor(source, task->device);
        return pvi_cuda_copy_peer(&rows, task->device, source, task->stream);
    }
    pvi_limit limit;
    relay path = {.task = task};
    PVI_TRY(pvi_limit_get(&limit));
    (void)pvi_chunks_cut(&path.chunks, task->plan, PVI_SRC, false, limit.slot_bytes);
    PVI_TRY(pvi_ring_lease(&path.ring, task->device, path.chunks.count));
    pv_status status = relay_all(&path);
    if (status != PV_OK && path.packer) {
        (void)pvi_cuda_stream_sync(path.packer);
    }
    status = pvi_first_failure(status, pv_event_destroy(path.packed));
    status = pvi_first_failure(status, pv_stream_destroy(path.packer));
    return pvi_ring_return(&path.ring, task->stream, status);
}
