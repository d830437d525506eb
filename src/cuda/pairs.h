/* One job, run on many pairs of addresses that lie in two arrays in device memory.
 *
 * The row kernels take the pairs as one more axis of a single launch, so that a thread block may
 * serve several small ones. Any other job becomes a batch of one, whose launches are repeated for
 * each pair. */
#ifndef PVI_CUDA_PAIRS_H
#define PVI_CUDA_PAIRS_H

#include "cuda/batch.h"

typedef struct pvi_gpu_pairs {
    pvi_scheduler scheduler;
    pvi_bases bases;
    pvi_launch rows;     /* The row kernel's launch for one pair, if `row_args` is not empty. */
    pvi_bytes row_args;  /* They are bound, but dst and src are offsets from a pair's addresses. */
    pvi_gpu_batch batch; /* Otherwise this is finished. The caller copies its table to the GPU. */
} pvi_gpu_pairs;

/* Schedules a plan whose dst and src are apart, for the current GPU. The pairs' addresses equal the
 * plan's own modulo `period` bytes, a power of two. Sets `*fits` to false if that is too little for
 * the kernels that the job needs. Whatever this returns, pvi_gpu_pairs_free() follows. */
pv_status pvi_gpu_pairs_schedule(pvi_gpu_pairs *pairs, const pvi_plan *plan, bool over_pcie,
                                 uint64_t period, bool *fits);

pv_status pvi_gpu_pairs_run(const pvi_gpu_pairs *pairs, const uint8_t *table,
                            pvi_pair_arrays arrays, int64_t count, pv_stream stream);

void pvi_gpu_pairs_free(pvi_gpu_pairs *pairs);

#endif
