/* A plan on its way to a GPU. The functions here are layers: each takes away one difficulty, and
 * hands what is left to those below it. The task's GPU is current throughout. */
#ifndef PVI_TRANSFER_TRANSFER_H
#define PVI_TRANSFER_TRANSFER_H

#include "memory/device_guard.h"
#include "plan/scales.h"

typedef struct pvi_transfer {
    const pvi_plan *plan;
    const pvi_scale_config *scales; /* NULL unless the plan computes scales */

    /* Where PVI_DST and PVI_SRC are, each with its low piece. At most one is off the task's GPU,
     * and one that is absent counts as on it. */
    pvi_place place[2];
    int32_t device;
    pv_stream stream;
} pvi_transfer;

/* The same task with another plan, whose `side` (PVI_DST or PVI_SRC) is now in `space`. */
static inline pvi_transfer pvi_transfer_moved(const pvi_transfer *transfer, const pvi_plan *plan,
                                              int side, pv_space space) {
    pvi_transfer moved = *transfer;
    moved.plan = plan;
    moved.place[side] = (pvi_place){space, transfer->device};
    return moved;
}

/* The side that is in `space`; -1 if neither is. */
static inline int pvi_transfer_side_in(const pvi_transfer *transfer, pv_space space) {
    if (transfer->place[PVI_DST].space == space) {
        return PVI_DST;
    }
    return transfer->place[PVI_SRC].space == space ? PVI_SRC : -1;
}

/* peer.c: a copy whose source is on another GPU. */
pv_status pvi_run_peer(const pvi_transfer *transfer);

/* staging_scales.c: computed scales, with one side pageable. */
pv_status pvi_run_pageable_scales(const pvi_transfer *transfer, int side);

/* staging.c: one side is pageable, and is done with on return. If the task computes scales, each
 * of its blocks fits a slot. */
pv_status pvi_run_pageable(const pvi_transfer *transfer, int side);

/* bus.c: one side is pinned. */
pv_status pvi_run_pinned(const pvi_transfer *transfer, int side);

/* direct.c: one operation in the task's stream, on the operands where they lie. */
pv_status pvi_run_direct(const pvi_transfer *transfer);

#endif
