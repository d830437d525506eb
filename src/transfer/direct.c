/* Runs a transfer with no staging: a kernel, or the copy engine, accesses the operands where they
 * lie. Every other path ends here. */
#include "cuda/gpu.h"
#include "memory/scratch.h"
#include "transfer/copy_engine.h"
#include "transfer/ranges.h"
#include "transfer/transfer.h"

pv_status pvi_run_direct(const pvi_transfer *transfer) {
    const pvi_plan *plan = transfer->plan;
    const int pinned = pvi_transfer_side_in(transfer, PV_PINNED);
    const bool over_pcie = pinned >= 0;
    pvi_pitched_copy copy;
    if (over_pcie && !transfer->scales && pvi_plan_as_pitched_copy(plan, pinned, &copy)) {
        return pvi_copy_rows(&copy, transfer->stream);
    }
    uint8_t *scratch;
    PVI_TRY(pvi_scratch_alloc(&scratch, pvi_gpu_scratch_bytes(plan, transfer->scales),
                              transfer->device, transfer->stream));
    return pvi_scratch_free(
        scratch, transfer->device, transfer->stream,
        pvi_gpu_run(plan, transfer->scales, scratch, over_pcie, transfer->stream));
}
