/* Transfers with a side in pinned memory. A kernel can access that in place, over PCIe. Unless it
 * is small or scattered, it is faster to stage it through slots of device memory, which the copy
 * engine fills or empties. With more than one chunk the copies get a stream of their own, so that
 * one chunk is copied while the caller's stream converts another. */
#include "memory/scratch.h"
#include "memory/staging_limit.h"
#include "transfer/chunks.h"
#include "transfer/copy_engine.h"
#include "transfer/ranges.h"
#include "transfer/transfer.h"

enum {
    DEVICE_SLOTS = 3,
    /* A side smaller than a slot divided by this is not staged: a second operation in the stream
     * would cost more than it saves. */
    SMALL_SHARE = 32
};

/* The slots, stream and events of one staged transfer. An upload's copies fill the slots and its
 * kernels drain them; in a download it is the other way round. */
typedef struct pipeline {
    const pvi_transfer *transfer;
    int side;
    int slot_count;
    int64_t slot_bytes;
    uint8_t *slots;
    pv_stream copier;
    pv_event filled; /* Recorded when a slot is full. NULL if `copier` is the caller's stream. */
    pv_event drained[DEVICE_SLOTS]; /* Recorded when each slot may be filled again. */
} pipeline;

static uint32_t pieces_of(const pvi_plan *plan, int side) {
    return 1U << side | (pvi_side_has_low(plan, side) ? 1U << PVI_LOW : 0);
}

static bool suits_copy_engine(const pvi_plan *plan, int side) {
    for (uint32_t left = pieces_of(plan, side); left != 0; left &= left - 1) {
        const int role = __builtin_ctz(left);
        pvi_span span;
        if (!(side == PVI_SRC &&
              pvi_uploads_as_span(plan, pvi_interleaved_pieces(plan, role), &span)) &&
            !pvi_packs_by_copy_engine(plan, side, role)) {
            return false;
        }
    }
    return true;
}

/* ---- One chunk ---- */

/* Makes `stream` wait for the work now in `other`. */
static pv_status wait_for_stream(const pipeline *pipe, pv_stream stream, pv_stream other) {
    if (!pipe->filled) {
        return PV_OK;
    }
    PVI_TRY(pvi_cuda_event_record(pipe->filled, other));
    return pvi_cuda_stream_wait(stream, pipe->filled);
}

static pv_status convert(const pipeline *pipe, const pvi_plan *chunk) {
    const pvi_transfer transfer = pvi_transfer_moved(pipe->transfer, chunk, pipe->side, PV_DEVICE);
    return pvi_run_direct(&transfer);
}

static pv_status move(const pipeline *pipe, const pvi_plan *copy) {
    pvi_transfer transfer = *pipe->transfer;
    transfer.plan = copy;
    transfer.scales = NULL;
    transfer.stream = pipe->copier;
    return pvi_run_direct(&transfer);
}

/* Uploads some pieces with their padding, and points the chunk at the copy. The copy keeps the
 * span's alignment, which the copy engine is sensitive to. */
static pv_status upload_span(const pipeline *pipe, pvi_plan *chunk, uint32_t pieces, pvi_span span,
                             uint8_t **next_free) {
    const int64_t misalignment = (int64_t)((uintptr_t)span.first % PVI_PIECE_ALIGN_BYTES);
    const pvi_pitched_copy rows = {*next_free + misalignment, span.first, span.bytes, .count = 1};
    for (; pieces != 0; pieces &= pieces - 1) {
        pvi_operand *piece = &chunk->operand[__builtin_ctz(pieces)];
        piece->start += 8 * (piece->data - span.first);
        piece->data = rows.dst;
    }
    *next_free += pvi_round_up(misalignment + span.bytes, PVI_PIECE_ALIGN_BYTES);
    return pvi_copy_rows(&rows, pipe->copier);
}

static pv_status upload_packed(const pipeline *pipe, pvi_plan *chunk, int role,
                               uint8_t **next_free) {
    pvi_plan copy;
    pvi_plan_redirect(chunk, role, *next_free, &copy);
    *next_free += pvi_round_up(pvi_plan_packed_bytes(chunk, role), PVI_PIECE_ALIGN_BYTES);
    return move(pipe, &copy);
}

static pv_status upload(const pipeline *pipe, pvi_plan *chunk, uint8_t *slot) {
    for (uint32_t left = pieces_of(chunk, PVI_SRC); left != 0;) {
        const int role = __builtin_ctz(left);
        const uint32_t pieces = pvi_interleaved_pieces(chunk, role);
        pvi_span span;
        if (pvi_uploads_as_span(chunk, pieces, &span)) {
            PVI_TRY(upload_span(pipe, chunk, pieces, span, &slot));
            left &= ~pieces;
        } else {
            PVI_TRY(upload_packed(pipe, chunk, role, &slot));
            left &= left - 1;
        }
    }
    pvi_plan_simplify(chunk);
    PVI_TRY(wait_for_stream(pipe, pipe->transfer->stream, pipe->copier));
    return convert(pipe, chunk);
}

static pv_status download(const pipeline *pipe, pvi_plan *chunk, uint8_t *slot) {
    pvi_side_copies copies;
    pvi_side_redirect(chunk, PVI_DST, slot, &copies);
    PVI_TRY(convert(pipe, chunk));
    PVI_TRY(wait_for_stream(pipe, pipe->copier, pipe->transfer->stream));
    for (int piece = 0; piece < copies.count; piece++) {
        PVI_TRY(move(pipe, &copies.plan[piece]));
    }
    return PV_OK;
}

static pv_status run_chunk(const pipeline *pipe, pvi_plan *chunk, uint8_t *slot) {
    return pipe->side == PVI_SRC ? upload(pipe, chunk, slot) : download(pipe, chunk, slot);
}

/* The size of a device slot. It holds a span for each of two pieces, each up to twice its packed
 * size, and the padding that aligns them. */
static int64_t slot_bytes_for(int64_t side_bytes) {
    return pvi_round_up(2 * side_bytes, PVI_PIECE_ALIGN_BYTES) + 4L * PVI_PIECE_ALIGN_BYTES;
}

static pv_status run_as_one_chunk(const pvi_transfer *transfer, int side) {
    const pipeline pipe = {.transfer = transfer, .side = side, .copier = transfer->stream};
    pvi_plan chunk = *transfer->plan;
    uint8_t *slot;
    PVI_TRY(pvi_scratch_alloc(&slot, slot_bytes_for(pvi_side_bytes(&chunk, side)), transfer->device,
                              transfer->stream));
    return pvi_scratch_free(slot, transfer->device, transfer->stream,
                            run_chunk(&pipe, &chunk, slot));
}

/* ---- Several chunks ---- */

static pv_status run_chunks(const pipeline *pipe, const pvi_chunks *chunks) {
    pv_stream filler = pipe->side == PVI_SRC ? pipe->copier : pipe->transfer->stream;
    pv_stream drainer = pipe->side == PVI_SRC ? pipe->transfer->stream : pipe->copier;
    PVI_TRY(wait_for_stream(pipe, pipe->copier, pipe->transfer->stream));
    for (int64_t number = 0; number < chunks->count; number++) {
        const int64_t slot_index = number % pipe->slot_count;
        pvi_plan chunk;
        pvi_chunk_at(chunks, number, &chunk);
        PVI_TRY(pvi_cuda_stream_wait(filler, pipe->drained[slot_index]));
        PVI_TRY(run_chunk(pipe, &chunk, pipe->slots + slot_index * pipe->slot_bytes));
        PVI_TRY(pvi_cuda_event_record(pipe->drained[slot_index], drainer));
    }
    return pipe->side == PVI_SRC ? PV_OK
                                 : wait_for_stream(pipe, pipe->transfer->stream, pipe->copier);
}

/* The stream and events are the call's own, so that a stalled caller holds up no other. */
static pv_status open_pipeline(pipeline *pipe) {
    PVI_TRY(pvi_cuda_stream_create(&pipe->copier));
    PVI_TRY(pvi_cuda_event_create(&pipe->filled, false));
    for (int slot_index = 0; slot_index < pipe->slot_count; slot_index++) {
        PVI_TRY(pvi_cuda_event_create(&pipe->drained[slot_index], false));
    }
    return pvi_scratch_alloc(&pipe->slots, pipe->slot_count * pipe->slot_bytes,
                             pipe->transfer->device, pipe->transfer->stream);
}

/* CUDA keeps a destroyed stream or event until its work is done. */
static pv_status close_pipeline(const pipeline *pipe, pv_status status) {
    if (pipe->slots) {
        if (status != PV_OK) {
            (void)pvi_cuda_stream_sync(pipe->copier);
        }
        status =
            pvi_scratch_free(pipe->slots, pipe->transfer->device, pipe->transfer->stream, status);
    }
    for (int slot_index = 0; slot_index < pipe->slot_count; slot_index++) {
        status = pvi_first_failure(status, pv_event_destroy(pipe->drained[slot_index]));
    }
    status = pvi_first_failure(status, pv_event_destroy(pipe->filled));
    return pvi_first_failure(status, pv_stream_destroy(pipe->copier));
}

static pv_status run_in_chunks(const pvi_transfer *transfer, const pvi_chunks *chunks) {
    pipeline pipe = {
        .transfer = transfer,
        .side = chunks->side,
        .slot_count = (int)pvi_min(chunks->count, DEVICE_SLOTS),
        .slot_bytes = slot_bytes_for(chunks->most_bytes),
    };
    const pv_status status = open_pipeline(&pipe);
    return close_pipeline(&pipe, status == PV_OK ? run_chunks(&pipe, chunks) : status);
}

bool pvi_pinned_side_is_staged(const pvi_plan *plan, int side, int64_t slot_bytes) {
    pvi_pitched_copy copy;
    /* A kernel would fetch a repeated element each time, so repeats count. */
    const bool is_small =
        pvi_plan_count(plan) < 8 * slot_bytes / SMALL_SHARE / plan->operand[side].format.bits;
    return !is_small && !pvi_keeps_bits(plan, side) &&
           !pvi_plan_as_pitched_copy(plan, side, &copy) && suits_copy_engine(plan, side);
}

pv_status pvi_run_pinned(const pvi_transfer *transfer, int side) {
    const pvi_plan *plan = transfer->plan;
    pvi_staging_limit limit;
    PVI_TRY(pvi_staging_limit_get(&limit));
    if (!pvi_pinned_side_is_staged(plan, side, limit.slot_bytes) ||
        !pvi_cuda_has_pools(transfer->device)) {
        return pvi_run_direct(transfer);
    }
    /* A graph that allocates can be neither cloned nor instantiated twice. */
    bool capturing;
    PVI_TRY(pvi_cuda_is_capturing(transfer->stream, &capturing));
    if (capturing) {
        return pvi_run_direct(transfer);
    }
    if (pvi_side_bytes(plan, side) <= limit.slot_bytes) {
        return run_as_one_chunk(transfer, side);
    }
    pvi_chunks chunks;
    return pvi_chunks_cut(&chunks, plan, side, transfer->scales != NULL, limit.slot_bytes)
               ? run_in_chunks(transfer, &chunks)
               : pvi_run_direct(transfer);
}
