/* Copies whose source is on another GPU. A dense one goes straight from GPU to GPU. Any other is
 * relayed: the source's GPU packs it into pinned slots, which both GPUs can access whether or not
 * they are peers. */
#include "memory/staging_limit.h"
#include "memory/staging_pool.h"
#include "transfer/chunks.h"
#include "transfer/copy_engine.h"
#include "transfer/transfer.h"

typedef struct relay {
    const pvi_transfer *transfer;
    pvi_chunks chunks;
    pvi_ring ring;
    pv_stream packer; /* This stream and the event belong to the source's GPU. */
    pv_event packed;
} relay;

static pv_status pack(const relay *path, const pvi_plan *copy, const pvi_slot *slot) {
    const pvi_place source = path->transfer->place[PVI_SRC];
    const pvi_transfer packing = {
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
    const pvi_transfer *transfer = path->transfer;
    pvi_slot *slot = pvi_ring_slot(&path->ring, number);
    pvi_plan chunk;
    pvi_side_copies copies;
    pvi_chunk_at(&path->chunks, number, &chunk);
    pvi_side_redirect(&chunk, PVI_SRC, slot->mapped, &copies);

    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, transfer->place[PVI_SRC].device));
    PVI_TRY(pvi_device_guard_leave(&guard, pack(path, &copies.plan[0], slot)));

    const pvi_transfer unpacking = pvi_transfer_moved(transfer, &chunk, PVI_SRC, PV_PINNED);
    PVI_TRY(pvi_cuda_stream_wait(transfer->stream, path->packed));
    PVI_TRY(pvi_run_direct(&unpacking));
    return pvi_slot_mark(slot, transfer->stream);
}

static pv_status relay_all(relay *path) {
    const int32_t source = path->transfer->place[PVI_SRC].device;
    PVI_TRY(pv_stream_create(&path->packer, source));
    PVI_TRY(pv_event_create(&path->packed, source));
    /* The packer waits for this slot first, and so for the work already in the stream. */
    PVI_TRY(pvi_slot_mark(pvi_ring_slot(&path->ring, 0), path->transfer->stream));
    for (int64_t number = 0; number < path->chunks.count; number++) {
        PVI_TRY(relay_chunk(path, number));
    }
    return PV_OK;
}

bool pvi_copies_between_peers(const pvi_plan *plan, pvi_pitched_copy *copy) {
    return pvi_plan_as_pitched_copy(plan, PVI_SRC, copy) && copy->count == 1;
}

pv_status pvi_run_peer(const pvi_transfer *transfer) {
    pvi_pitched_copy rows;
    if (pvi_copies_between_peers(transfer->plan, &rows)) {
        const int32_t source = transfer->place[PVI_SRC].device;
        PVI_TRY(pvi_check_device(source));
        pvi_note_peer_reader(source, transfer->device);
        return pvi_cuda_copy_peer(&rows, transfer->device, source, transfer->stream);
    }
    pvi_staging_limit limit;
    relay path = {.transfer = transfer};
    PVI_TRY(pvi_staging_limit_get(&limit));
    (void)pvi_chunks_cut(&path.chunks, transfer->plan, PVI_SRC, false, limit.slot_bytes);
    PVI_TRY(pvi_ring_lease(&path.ring, path.chunks.count));
    pv_status status = relay_all(&path);
    if (status != PV_OK && path.packer) {
        (void)pvi_cuda_stream_sync(path.packer);
    }
    status = pvi_first_failure(status, pv_event_destroy(path.packed));
    status = pvi_first_failure(status, pv_stream_destroy(path.packer));
    return pvi_ring_return(&path.ring, transfer->stream, status);
}
