/* The jobs of a batch that have a pageable side. The CPU packs many of those sides into one buffer,
 * which crosses to or from the GPU as a whole, and the jobs in it run as one batch. So the launches
 * grow with the bytes, and not with the number of jobs. The GPU is current throughout. */
#ifndef PVI_EXEC_STAGED_BATCH_H
#define PVI_EXEC_STAGED_BATCH_H

#include "cuda/batch.h"
#include "exec/job.h"

typedef struct pvi_staged_batch {
    int32_t device;
    pv_stream stream;

    /* Both buffers have `capacity` bytes for destinations, and then as many for sources. */
    int64_t capacity;
    uint8_t *host;
    uint8_t *scratch;
    int64_t used[2]; /* By side. */

    pvi_gpu_batch kernels;
    pvi_bytes downloads; /* The plans that copy results from `host` to their places. */
} pvi_staged_batch;

/* Whatever this returns, pvi_staged_batch_end() follows. */
pv_status pvi_staged_batch_begin(pvi_staged_batch *batch, int32_t device, pv_stream stream);

/* Takes any validated job, and may change its plan. One that does not suit the buffer runs alone.
 * With `follows`, any job runs after the one that was added last. */
pv_status pvi_staged_batch_add(pvi_staged_batch *batch, pvi_job *job, bool follows);

/* Unless `status` is a failure, runs the jobs that are still waiting. Then releases everything. */
pv_status pvi_staged_batch_end(pvi_staged_batch *batch, pv_status status);

/* Queues a finished batch of kernels. `table` is its table on the GPU, or NULL to copy that now. */
pv_status pvi_run_kernels(const pvi_gpu_batch *kernels, const uint8_t *table, int32_t device,
                          pv_stream stream);

#endif
