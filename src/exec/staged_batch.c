#include "exec/staged_batch.h"

#include "cpu/cpu.h"
#include "memory/scratch.h"
#include "memory/staging_limit.h"
#include "transfer/side.h"
#include "transfer/table.h"

#include <stdlib.h>

enum {
    /* The buffer is copied again, into a pinned slot, and should be in the cache then. */
    MOST_BUFFER_BYTES = 1 << 20
};

pv_status pvi_run_kernels(const pvi_gpu_batch *kernels, const uint8_t *table, int32_t device,
                          pv_stream stream) {
    if (pvi_gpu_batch_launches(kernels) == 0) {
        return PV_OK;
    }
    pvi_call_table copied = {0};
    if (!table) {
        const pvi_table_source source = {{kernels->table.data}, {kernels->table.size}};
        PVI_TRY(pvi_call_table_begin(&copied, &source, device, stream));
        table = copied.memory;
    }
    uint8_t *scratch;
    pv_status status = pvi_scratch_alloc(&scratch, kernels->scratch_bytes, device, stream);
    if (status == PV_OK) {
        status = pvi_scratch_free(scratch, device, stream,
                                  pvi_gpu_batch_run(kernels, table, scratch, stream));
    }
    return pvi_call_table_end(&copied, device, stream, status);
}

pv_status pvi_staged_batch_begin(pvi_staged_batch *batch, int32_t device, pv_stream stream) {
    pvi_staging_limit limit;
    *batch = (pvi_staged_batch){.device = device, .stream = stream};
    PVI_TRY(pvi_staging_limit_get(&limit));
    PVI_TRY(pvi_cpu_reserve());
    batch->capacity = pvi_min(limit.slot_bytes, MOST_BUFFER_BYTES);
    batch->host = malloc(2 * (size_t)batch->capacity);
    if (!batch->host) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for staging a batch");
    }
    PVI_TRY(pvi_scratch_alloc(&batch->scratch, 2 * batch->capacity, device, stream));
    return pvi_gpu_batch_begin(&batch->kernels);
}

/* Runs the jobs that are waiting, and empties the buffer. */
static pv_status flush(pvi_staged_batch *batch) {
    if (batch->used[PVI_DST] + batch->used[PVI_SRC] == 0) {
        return PV_OK;
    }
    const int64_t sources = PVI_SRC * batch->capacity;
    PVI_TRY(pvi_gpu_batch_finish(&batch->kernels));
    PVI_TRY(pvi_transfer_bytes(batch->scratch + sources, batch->host + sources,
                               batch->used[PVI_SRC], PVI_SRC, batch->device, batch->stream));
    PVI_TRY(pvi_run_kernels(&batch->kernels, NULL, batch->device, batch->stream));
    PVI_TRY(pvi_transfer_bytes(batch->host, batch->scratch, batch->used[PVI_DST], PVI_DST,
                               batch->device, batch->stream));
    const pvi_plan *downloads = (const void *)batch->downloads.data;
    for (size_t i = 0; i < batch->downloads.size / sizeof *downloads; i++) {
        PVI_TRY(pvi_cpu_run(&downloads[i], NULL));
    }
    batch->downloads.size = 0;
    batch->used[PVI_DST] = batch->used[PVI_SRC] = 0;
    pvi_gpu_batch_free(&batch->kernels);
    return pvi_gpu_batch_begin(&batch->kernels);
}

/* It is not inlined, so that its frame is not on the stack while a large job is staged. */
__attribute__((noinline)) static pv_status add_to_buffer(pvi_staged_batch *batch, pvi_job *job,
                                                         int side, int64_t bytes, bool follows) {
    static const pvi_levels no_levels;
    const int64_t offset = side * batch->capacity + batch->used[side];
    pvi_side_copies copies;
    pvi_side_redirect(&job->plan, side, batch->host + offset, &copies);
    pvi_side_rebase(&job->plan, side, batch->host + offset, batch->scratch + offset);
    batch->used[side] += bytes;
    for (int piece = 0; piece < copies.count; piece++) {
        copies.plan[piece].levels = &no_levels; /* The job's own are gone when this plan runs. */
    }
    PVI_TRY(side == PVI_SRC ? pvi_side_copy_on_cpu(&copies)
                            : pvi_bytes_append(&batch->downloads, copies.plan,
                                               (size_t)copies.count * sizeof copies.plan[0]));
    return pvi_gpu_batch_add(&batch->kernels, &job->plan, job->scales, false, follows);
}

pv_status pvi_staged_batch_add(pvi_staged_batch *batch, pvi_job *job, bool follows) {
    const pvi_transfer transfer = pvi_job_transfer(job, batch->stream);
    const int side = job->overlaps || pvi_plan_is_indexed(&job->plan)
                         ? -1
                         : pvi_transfer_side_in(&transfer, PV_HOST);
    const int64_t bytes =
        side < 0 ? 0 : pvi_round_up(pvi_side_bytes(&job->plan, side), PVI_PIECE_ALIGN_BYTES);
    if (side < 0 || bytes > batch->capacity || pvi_keeps_bits(&job->plan, side)) {
        PVI_TRY(follows ? flush(batch) : PV_OK);
        return pvi_job_execute(job, batch->stream);
    }
    if (batch->used[side] + bytes > batch->capacity) {
        PVI_TRY(flush(batch));
    }
    return add_to_buffer(batch, job, side, bytes, follows);
}

pv_status pvi_staged_batch_end(pvi_staged_batch *batch, pv_status status) {
    status = status == PV_OK ? flush(batch) : status;
    pvi_gpu_batch_free(&batch->kernels);
    pvi_bytes_free(&batch->downloads);
    free(batch->host);
    return pvi_scratch_free(batch->scratch, batch->device, batch->stream, status);
}
