/* Transfers with a side in pageable memory, which a GPU cannot access. That side crosses PCIe in
 * packed chunks, through a ring of pinned slots: while the CPU copies one chunk, the GPU converts
 * another. */
#include "memory/staging_limit.h"
#include "memory/staging_pool.h"
#include "transfer/chunks.h"
#include "transfer/transfer.h"

/* Makes the plan of chunk `number` with its host side moved into `slot`, and the plans of the CPU's
 * copies to or from the slot. */
static void stage(const pvi_chunks *chunks, int64_t number, const pvi_slot *slot, pvi_plan *chunk,
                  pvi_side_copies *copies) {
    pvi_chunk_at(chunks, number, chunk);
    pvi_side_redirect(chunk, chunks->side, slot->host, copies);
    pvi_side_rebase(chunk, chunks->side, slot->host, slot->mapped);
}

static pv_status launch(const pvi_transfer *transfer, int side, const pvi_plan *chunk,
                        pvi_slot *slot) {
    const pvi_transfer pinned = pvi_transfer_moved(transfer, chunk, side, PV_PINNED);
    PVI_TRY(pvi_run_pinned(&pinned, side));
    return pvi_slot_mark(slot, transfer->stream);
}

/* Stages a pageable source. The last chunks are still in their slots on return, so the caller need
 * not wait for them. */
static pv_status upload(const pvi_transfer *transfer, const pvi_chunks *chunks,
                        const pvi_ring *ring) {
    pvi_plan chunk;
    pvi_side_copies copies;
    for (int64_t number = 0; number < chunks->count; number++) {
        pvi_slot *slot = pvi_ring_slot(ring, number);
        stage(chunks, number, slot, &chunk, &copies);
        PVI_TRY(pvi_slot_wait(slot));
        PVI_TRY(pvi_side_copy_on_cpu(&copies));
        PVI_TRY(launch(transfer, PVI_SRC, &chunk, slot));
    }
    return PV_OK;
}

/* Stages a pageable destination. The GPU runs ahead of the CPU by as many chunks as the ring has
 * slots. */
static pv_status download(const pvi_transfer *transfer, const pvi_chunks *chunks,
                          const pvi_ring *ring) {
    pvi_plan chunk;
    pvi_side_copies copies;
    for (int64_t number = 0; number < chunks->count + ring->count; number++) {
        pvi_slot *slot = pvi_ring_slot(ring, number);
        if (number >= ring->count) {
            stage(chunks, number - ring->count, slot, &chunk, &copies);
            PVI_TRY(pvi_slot_wait(slot));
            PVI_TRY(pvi_side_copy_on_cpu(&copies));
        }
        if (number < chunks->count) {
            stage(chunks, number, slot, &chunk, &copies);
            PVI_TRY(pvi_keeps_bits(&chunk, PVI_DST) ? pvi_slot_wait(slot) : PV_OK);
            PVI_TRY(pvi_side_fetch_kept_bits(&chunk, &copies));
            PVI_TRY(launch(transfer, PVI_DST, &chunk, slot));
        }
    }
    return PV_OK;
}

pv_status pvi_run_pageable(const pvi_transfer *transfer, int side) {
    pvi_staging_limit limit;
    pvi_chunks chunks;
    pvi_ring ring;
    PVI_TRY(pvi_staging_limit_get(&limit));
    (void)pvi_chunks_cut(&chunks, transfer->plan, side, transfer->scales != NULL, limit.slot_bytes);
    PVI_TRY(pvi_ring_lease(&ring, chunks.count));
    return pvi_ring_return(&ring, transfer->stream,
                           side == PVI_SRC ? upload(transfer, &chunks, &ring)
                                           : download(transfer, &chunks, &ring));
}
