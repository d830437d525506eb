/* Many jobs in a few launches.
 *
 * A batch schedules each job as if it ran alone, but keeps the launches. A job's first launch is in
 * phase 0, its second in phase 1, and so on. All launches of one phase and one kernel then run as a
 * single one, which finds its work in a table (see device/batch_table.h). The caller copies that
 * table to the GPU. Jobs of a shape that was met shortly before are not scheduled again. */
#ifndef PVI_CUDA_BATCH_H
#define PVI_CUDA_BATCH_H

#include "base/bytes.h"
#include "cuda/addresses.h"
#include "cuda/device/batch_table.h"

enum {
    PVI_BATCH_CACHE_SIZE = 256,
    PVI_BATCH_EXPECTED_JOBS = 4096 /* The most for which room is made in advance. */
};

typedef struct pvi_gpu_batch {
    pvi_scheduler scheduler;
    pvi_bytes table;       /* What the kernels read, complete once the batch is finished. */
    int64_t scratch_bytes; /* The device memory that a run needs beside it. */
    pvi_bytes groups;      /* The launches that a run makes, in order. */

    /* The rest is used while jobs are added. */
    pvi_bytes members;                  /* Each launch of each job. */
    pvi_bytes shapes;                   /* Keys, each with the launches of its schedule. */
    int32_t next_phase;                 /* The one after the last job's. */
    size_t cache[PVI_BATCH_CACHE_SIZE]; /* By hash: 1 more than an offset in `shapes`, or 0. */
} pvi_gpu_batch;

/* Starts an empty batch for the current GPU. Whatever this returns, pvi_gpu_batch_free() follows.
 */
pv_status pvi_gpu_batch_begin(pvi_gpu_batch *batch);

/* Makes room for about so many jobs at once, which saves copying as the batch grows. */
pv_status pvi_gpu_batch_expect(pvi_gpu_batch *batch, int64_t jobs);

/* Adds a job, as gpu.h describes one. With `follows`, it runs after the job that was added last. */
pv_status pvi_gpu_batch_add(pvi_gpu_batch *batch, const pvi_plan *plan,
                            const pvi_scale_config *config, bool over_pcie, bool follows);

/* Completes the table. No job can be added after this. */
pv_status pvi_gpu_batch_finish(pvi_gpu_batch *batch);

int64_t pvi_gpu_batch_launches(const pvi_gpu_batch *batch);

/* Queues a finished batch, given a copy of its table and its scratch memory on the current GPU. */
pv_status pvi_gpu_batch_run(const pvi_gpu_batch *batch, const uint8_t *table, uint8_t *scratch,
                            pv_stream stream);

void pvi_gpu_batch_free(pvi_gpu_batch *batch);

/* ---- For pairs.h ---- */

/* Adds a job whose dst and src will come from arrays. */
pv_status pvi_gpu_batch_add_pair(pvi_gpu_batch *batch, const pvi_plan *plan);

/* The thread blocks' worth of work in the largest launch. */
int64_t pvi_gpu_batch_most_blocks(const pvi_gpu_batch *batch);

/* Queues a batch of such a job for each of `count` pairs. */
pv_status pvi_gpu_batch_run_pairs(const pvi_gpu_batch *batch, const uint8_t *table,
                                  pvi_pair_arrays pairs, int64_t count, pv_stream stream);

#endif
