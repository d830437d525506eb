/* Transfers with indices. The host cannot know which positions those name, so a side that the GPU
 * cannot access is brought to it whole, and is not cut into chunks. */
#include "memory/scratch.h"
#include "transfer/side.h"
#include "transfer/transfer.h"

#include <stdlib.h>

/* These plans are too large for the stack that staging leaves. */
typedef struct staged_side {
    pvi_plan plan;
    pvi_side_copies copies;
} staged_side;

/* Runs the copies of a side's pieces, to the GPU or from it. */
static pv_status copy_pieces(const pvi_transfer *transfer, pvi_side_copies *copies, int side,
                             bool uploads) {
    for (int piece = 0; piece < copies->count; piece++) {
        pvi_transfer copy = pvi_transfer_moved(transfer, &copies->plan[piece],
                                               uploads ? PVI_DST : PVI_SRC, PV_DEVICE);
        copy.place[uploads ? PVI_SRC : PVI_DST] = transfer->place[side];
        copy.scales = NULL;
        if (side == PVI_DST) {
            pvi_plan_reverse_copy(&copies->plan[piece]);
        }
        PVI_TRY(pvi_run_transfer(&copy));
    }
    return PV_OK;
}

/* The positions of dst that no step writes keep their contents, so it goes both ways. */
static pv_status run_staged(const pvi_transfer *transfer, staged_side *staged, int side,
                            uint8_t *buffer) {
    staged->plan = *transfer->plan;
    pvi_side_redirect_whole(&staged->plan, side, buffer, &staged->copies);
    const pvi_transfer on_gpu = pvi_transfer_moved(transfer, &staged->plan, side, PV_DEVICE);
    PVI_TRY(copy_pieces(transfer, &staged->copies, side, true));
    PVI_TRY(pvi_run_direct(&on_gpu));
    return side == PVI_DST ? copy_pieces(transfer, &staged->copies, side, false) : PV_OK;
}

pv_status pvi_run_indexed_transfer(const pvi_transfer *transfer) {
    const int side =
        pvi_transfer_is_from_peer(transfer) ? PVI_SRC : pvi_transfer_side_in(transfer, PV_HOST);
    if (side < 0) {
        return pvi_run_direct(transfer);
    }
    uint8_t *buffer;
    PVI_TRY(pvi_scratch_alloc(&buffer, pvi_side_whole_bytes(transfer->plan, side), transfer->device,
                              transfer->stream));
    staged_side *staged = malloc(sizeof *staged);
    const pv_status status =
        staged ? run_staged(transfer, staged, side, buffer)
               : PVI_FAIL(PV_ERR_MEMORY, "out of host memory for staging by index");
    free(staged);
    return pvi_scratch_free(buffer, transfer->device, transfer->stream, status);
}
