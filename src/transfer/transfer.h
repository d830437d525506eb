/* A transfer is a plan that is to run on a GPU, with the memory spaces of its two sides (see
 * side.h). The functions here are layers: each stages one side into memory that is closer to the
 * GPU, and hands each chunk to a layer below. Pageable memory goes through pinned memory, and
 * pinned memory through device memory. The transfer's GPU is current throughout. */
#ifndef PVI_TRANSFER_TRANSFER_H
#define PVI_TRANSFER_TRANSFER_H

#include "memory/device_guard.h"
#include "plan/binding.h"
#include "plan/scales.h"

typedef struct pvi_transfer {
    const pvi_plan *plan;
    const pvi_scale_config *scales; /* NULL unless the plan computes scales. */

    /* Where PVI_DST and PVI_SRC are, each with its low piece. At most one is off the transfer's
     * GPU, and one that is absent counts as on it. */
    pvi_place place[2];
    int32_t device;
    pv_stream stream;
} pvi_transfer;

/* The same transfer with another plan, whose `side` (PVI_DST or PVI_SRC) is now in `space`. */
static inline pvi_transfer pvi_transfer_moved(const pvi_transfer *transfer, const pvi_plan *plan,
                                              int side, pv_space space) {
    pvi_transfer moved = *transfer;
    moved.plan = plan;
    moved.place[side] = (pvi_place){space, transfer->device};
    return moved;
}

/* The side that is in `space`, or -1 if neither is. */
static inline int pvi_transfer_side_in(const pvi_transfer *transfer, pv_space space) {
    if (transfer->place[PVI_DST].space == space) {
        return PVI_DST;
    }
    return transfer->place[PVI_SRC].space == space ? PVI_SRC : -1;
}

static inline bool pvi_transfer_is_from_peer(const pvi_transfer *transfer) {
    const pvi_place source = transfer->place[PVI_SRC];
    return source.space == PV_DEVICE && source.device != transfer->device;
}

/* ---- transfer.c ---- */

/* Runs any transfer, by whichever of the functions below it needs. */
pv_status pvi_run_transfer(const pvi_transfer *transfer);

/* Names the kernel that would convert the data once it has been staged, or the copy engine. It
 * touches no GPU. */
pv_status pvi_explain_transfer(pvi_kernel_choice *choice, const pvi_transfer *transfer);

/* Copies plain bytes between the current GPU and pageable memory. `host_side` says which of dst and
 * src is pageable; this call has finished with that memory when it returns. */
pv_status pvi_transfer_bytes(void *dst, const void *src, int64_t bytes, int host_side,
                             int32_t device, pv_stream stream);

/* ---- indexed.c: the plan has indices ---- */

pv_status pvi_run_indexed_transfer(const pvi_transfer *transfer);

/* ---- peer.c: a copy whose source is on another GPU ---- */

pv_status pvi_run_peer(const pvi_transfer *transfer);

/* Whether such a copy goes from GPU to GPU as one row, which is then `*copy`. */
bool pvi_copies_between_peers(const pvi_plan *plan, pvi_pitched_copy *copy);

/* ---- pageable_scales.c: computed scales, with one side pageable ---- */

pv_status pvi_run_pageable_scales(const pvi_transfer *transfer, int side);

/* ---- pageable.c: one side is pageable, and the call has finished with it on return ---- */

/* If the transfer computes scales, each of its blocks must fit a slot. */
pv_status pvi_run_pageable(const pvi_transfer *transfer, int side);

/* ---- pinned.c: one side is pinned ---- */

pv_status pvi_run_pinned(const pvi_transfer *transfer, int side);

/* Whether a pinned side is faster staged through device memory than accessed in place. */
bool pvi_pinned_side_is_staged(const pvi_plan *plan, int side, int64_t slot_bytes);

/* ---- direct.c: the operands are used where they lie ---- */

pv_status pvi_run_direct(const pvi_transfer *transfer);

#endif
