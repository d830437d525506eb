#include "memory/scratch.h"

#include "memory/limit.h"

#include <pthread.h>

/* CUDA's default pool returns its memory at every synchronization, and its settings are the
 * program's, so each GPU gets a pool of our own. */
static pv_status find_pool(pvi_cuda_pool *pool, int32_t device) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pvi_cuda_pool pools[PVI_MAX_DEVICES];
    pvi_limit limit;
    PVI_TRY(pvi_limit_get(&limit));
    (void)pthread_mutex_lock(&lock);
    const pv_status status =
        pools[device]
            ? PV_OK
            : pvi_cuda_pool_create(&pools[device], device, limit.slot_bytes * limit.slot_count);
    *pool = pools[device];
    (void)pthread_mutex_unlock(&lock);
    return status;
}

/* Freeing such memory waits for the stream, which would break a capture. */
static pv_status alloc_without_pool(void **memory, int64_t bytes, const pvi_task *task) {
    bool capturing;
    PVI_TRY(pvi_cuda_is_capturing(task->stream, &capturing));
    if (capturing) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED,
                        "the stream is capturing a graph, which cannot hold this call: it needs "
                        "scratch memory, and GPU %d has no memory pools",
                        task->device);
    }
    return pvi_cuda_alloc(memory, PV_DEVICE, bytes);
}

pv_status pvi_scratch_alloc(uint8_t **scratch, int64_t bytes, const pvi_task *task) {
    void *memory = NULL;
    if (pvi_cuda_has_pools(task->device)) {
        pvi_cuda_pool pool;
        PVI_TRY(find_pool(&pool, task->device));
        PVI_TRY(pvi_cuda_alloc_async(&memory, bytes, pool, task->stream));
    } else {
        PVI_TRY(alloc_without_pool(&memory, bytes, task));
    }
    *scratch = memory;
    return PV_OK;
}

pv_status pvi_scratch_free(uint8_t *scratch, const pvi_task *task, pv_status status) {
    if (pvi_cuda_has_pools(task->device)) {
        const pv_status queued = pvi_cuda_free_async(scratch, task->stream);
        if (queued == PV_OK) {
            return status;
        }
        status = pvi_first_failure(status, queued);
    }
    status = pvi_first_failure(status, pvi_cuda_stream_sync(task->stream));
    return pvi_first_failure(status, pvi_cuda_free(scratch, PV_DEVICE));
}
