/* A side in pageable memory. It crosses in chunks, packed, through a ring of pinned slots: while
 * the CPU copies one chunk, the GPU converts another. */
#include "memory/chunks.h"
#include "memory/limit.h"
#include "memory/slots.h"
#include "memory/task.h"

/* Chunk `number` with its host side in its slot, and the CPU's copies to or from there. */
static void stage(const pvi_chunks *chunks, int64_t number, const pvi_slot *slot, pvi_plan *chunk,
                  pvi_side_copies *copies) {
    pvi_chunk_at(chunks, number, chunk);
    pvi_side_redirect(chunk, chunks->side, slot->host, copies);
    pvi_side_rebase(chunk, chunks->side, slot->host, slot->mapped);
}

static pv_status launch(const pvi_task *task, int side, const pvi_plan *chunk, pvi_slot *slot) {
    const pvi_task pinned = pvi_task_moved(task, chunk, side, PV_PINNED);
    PVI_TRY(pvi_run_pinned(&pinned, side));
    return pvi_slot_mark(slot, task->stream);
}

/* The last chunks are still in their slots on return, so the caller need not wait for them. */
static pv_status upload(const pvi_task *task, const pvi_chunks *chunks, const pvi_ring *ring) {
    pvi_plan chunk;
    pvi_side_copies copies;
    for (int64_t number = 0; number < chunks->count; number++) {
        pvi_slot *slot = pvi_ring_slot(ring, number);
        stage(chunks, number, slot, &chunk, &copies);
        PVI_TRY(pvi_slot_wait(slot));
        pvi_side_copy_on_cpu(&copies);
        PVI_TRY(launch(task, PVI_SRC, &chunk, slot));
    }
    return PV_OK;
}

/* The GPU runs one turn of the ring ahead of the CPU. */
static pv_status download(const pvi_task *task, const pvi_chunks *chunks, const pvi_ring *ring) {
    pvi_plan chunk;
    pvi_side_copies copies;
    for (int64_t number = 0; number < chunks->count + ring->count; number++) {
        pvi_slot *slot = pvi_ring_slot(ring, number);
        if (number >= ring->count) {
            stage(chunks, number - ring->count, slot, &chunk, &copies);
            PVI_TRY(pvi_slot_wait(slot));
            pvi_side_copy_on_cpu(&copies);
        }
        if (number < chunks->count) {
            stage(chunks, number, slot, &chunk, &copies);
            PVI_TRY(launch(task, PVI_DST, &chunk, slot));
        }
    }
    return PV_OK;
}

pv_status pvi_run_staged(const pvi_task *task, int side) {
    pvi_limit limit;
    pvi_chunks chunks;
    pvi_ring ring;
    PVI_TRY(pvi_limit_get(&limit));
    (void)pvi_chunks_cut(&chunks, task->plan, side, task->scales != NULL, limit.slot_bytes);
    PVI_TRY(pvi_ring_lease(&ring, task->device, chunks.count));
    return pvi_ring_return(&ring, task->stream,
                           side == PVI_SRC ? upload(task, &chunks, &ring)
                                           : download(task, &chunks, &ring));
}
