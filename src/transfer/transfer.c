/* Chooses the path by which a transfer's data gets to and from the GPU, and predicts that choice
 * for pv_explain(). */
#include "transfer/transfer.h"

#include "cuda/gpu.h"
#include "memory/staging_limit.h"
#include "transfer/copy_engine.h"
#include "transfer/side.h"

pv_status pvi_run_transfer(const pvi_transfer *transfer) {
    if (pvi_plan_is_indexed(transfer->plan)) {
        return pvi_run_indexed_transfer(transfer);
    }
    const int pageable = pvi_transfer_side_in(transfer, PV_HOST);
    if (pageable >= 0) {
        return transfer->scales ? pvi_run_pageable_scales(transfer, pageable)
                                : pvi_run_pageable(transfer, pageable);
    }
    if (pvi_transfer_is_from_peer(transfer)) {
        return pvi_run_peer(transfer);
    }
    const int pinned = pvi_transfer_side_in(transfer, PV_PINNED);
    return pinned >= 0 ? pvi_run_pinned(transfer, pinned) : pvi_run_direct(transfer);
}

pv_status pvi_explain_transfer(pvi_kernel_choice *choice, const pvi_transfer *transfer) {
    static const pvi_kernel_choice copy_engine = {"gpu.copy_engine", "", 0, false};
    const bool from_peer = pvi_transfer_is_from_peer(transfer);
    const int packed = from_peer ? PVI_SRC : pvi_transfer_side_in(transfer, PV_HOST);
    const int side = packed >= 0 ? packed : pvi_transfer_side_in(transfer, PV_PINNED);
    pvi_plan plan = *transfer->plan;
    pvi_pitched_copy copy;
    if (side < 0 || pvi_plan_is_indexed(&plan)) {
        *choice = pvi_gpu_explain(&plan, transfer->scales, side >= 0 && packed < 0, false);
        return PV_OK;
    }
    if (from_peer && pvi_copies_between_peers(&plan, &copy)) {
        *choice = copy_engine;
        return PV_OK;
    }
    if (packed >= 0) {
        pvi_side_assume_packed(&plan, side, NULL);
    }
    if (!transfer->scales && pvi_plan_as_pitched_copy(&plan, side, &copy)) {
        *choice = copy_engine;
        return PV_OK;
    }
    pvi_staging_limit limit;
    pvi_span span;
    PVI_TRY(pvi_staging_limit_get(&limit));
    const bool is_staged = !from_peer && pvi_pinned_side_is_staged(&plan, side, limit.slot_bytes);
    if (is_staged && !(side == PVI_SRC &&
                       pvi_uploads_as_span(&plan, pvi_interleaved_pieces(&plan, side), &span))) {
        pvi_side_assume_packed(&plan, side, NULL);
    }
    *choice = pvi_gpu_explain(&plan, transfer->scales, !is_staged, false);
    return PV_OK;
}

pv_status pvi_transfer_bytes(void *dst, const void *src, int64_t bytes, int host_side,
                             int32_t device, pv_stream stream) {
    static const pvi_levels no_levels;
    if (bytes == 0) {
        return PV_OK;
    }
    const pvi_format format = pvi_format_of(PV_U8);
    const pvi_plan plan = {
        .rank = 1,
        .roles = 1U << PVI_DST | 1U << PVI_SRC,
        .threads = 1,
        .extent = {bytes},
        .conv = {.from = format, .to = format, .action = PVI_KEEP_BITS},
        .operand =
            {[PVI_DST] = {.data = dst, .format = format, .step = {8}, .block = {1}},
             [PVI_SRC] = {.data = (uint8_t *)src, .format = format, .step = {8}, .block = {1}}},
        .levels = &no_levels,
    };
    pvi_transfer transfer = {.plan = &plan,
                             .place = {{PV_DEVICE, device}, {PV_DEVICE, device}},
                             .device = device,
                             .stream = stream};
    transfer.place[host_side].space = PV_HOST;
    return pvi_run_pageable(&transfer, host_side);
}
