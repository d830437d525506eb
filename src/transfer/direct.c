/* Running a task on its operands where they lie: by a kernel, or by the copy engine. */
#include "cuda/gpu.h"
#include "memory/scratch.h"
#include "transfer/copy_engine.h"
#include "transfer/transfer.h"

static pv_status run_scales(const pvi_transfer *transfer, bool over_pcie) {
    const int64_t bytes = pvi_gpu_scales_scratch_bytes(transfer->plan);
    if (bytes == 0) {
        return pvi_gpu_scales(transfer->plan, transfer->scales, NULL, over_pcie, transfer->stream);
    }
    uint8_t *scratch;
    PVI_TRY(pvi_scratch_alloc(&scratch, bytes, transfer->device, transfer->stream));
    return pvi_scratch_free(
        scratch, transfer->device, transfer->stream,
        pvi_gpu_scales(transfer->plan, transfer->scales, scratch, over_pcie, transfer->stream));
}

pv_status pvi_run_direct(const pvi_transfer *transfer) {
    const int pinned = pvi_transfer_side_in(transfer, PV_PINNED);
    const bool over_pcie = pinned >= 0;
    if (transfer->scales) {
        return run_scales(transfer, over_pcie);
    }
    pvi_pitched_copy rows;
    if (over_pcie && pvi_plan_as_pitched_copy(transfer->plan, pinned, &rows)) {
        return pvi_cuda_copy(&rows, transfer->stream);
    }
    return pvi_gpu_run(transfer->plan, over_pcie, transfer->stream);
}
