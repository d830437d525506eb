/* Allocates scratch memory from the library's own stream-ordered pool on each GPU. */
#include "memory/scratch.h"

#include "memory/staging_limit.h"

#include <pthread.h>

/* CUDA's default pool returns its memory at every synchronization, and its settings are the
 * program's, so each GPU gets a pool of our own. */
static pv_status find_pool(pvi_cuda_pool *pool, int32_t device) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pvi_cuda_pool pools[PVI_MAX_DEVICES];
    pvi_staging_limit limit;
    PVI_TRY(pvi_staging_limit_get(&limit));
    (void)pthread_mutex_lock(&lock);
    const pv_status status =
        pools[device]
            ? PV_OK
            : pvi_cuda_pool_create(&pools[device], device, limit.slot_bytes * limit.slot_count);
    *pool = pools[device];
    (void)pthread_mutex_unlock(&lock);
    return status;
}

/* Allocates on a GPU that has no pools. Freeing such memory waits for the stream, which would break
 * a capture, so a stream that is capturing is refused. */
static pv_status alloc_without_pool(void **memory, int64_t bytes, int32_t device,
                                    pv_stream stream) {
    bool capturing;
    PVI_TRY(pvi_cuda_is_capturing(stream, &capturing));
    if (capturing) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED,
                        "the stream is capturing a graph, which cannot hold this call: it needs "
                        "scratch memory, and GPU %d has no memory pools",
                        device);
    }
    return pvi_cuda_alloc(memory, PV_DEVICE, bytes);
}

pv_status pvi_scratch_alloc(uint8_t **scratch, int64_t bytes, int32_t device, pv_stream stream) {
    void *memory = NULL;
    if (bytes == 0) {
        *scratch = NULL;
        return PV_OK;
    }
    if (pvi_cuda_has_pools(device)) {
        pvi_cuda_pool pool;
        PVI_TRY(find_pool(&pool, device));
        PVI_TRY(pvi_cuda_alloc_async(&memory, bytes, pool, stream));
    } else {
        PVI_TRY(alloc_without_pool(&memory, bytes, device, stream));
    }
    *scratch = memory;
    return PV_OK;
}

pv_status pvi_scratch_free(uint8_t *scratch, int32_t device, pv_stream stream, pv_status status) {
    if (!scratch) {
        return status;
    }
    if (pvi_cuda_has_pools(device)) {
        const pv_status queued = pvi_cuda_free_async(scratch, stream);
        if (queued == PV_OK) {
            return status;
        }
        status = pvi_first_failure(status, queued);
    }
    status = pvi_first_failure(status, pvi_cuda_stream_sync(stream));
    return pvi_first_failure(status, pvi_cuda_free(scratch, PV_DEVICE));
}

pv_status pvi_scratch_is_below(bool *is_below, int64_t bytes, int32_t device) {
    *is_below = false;
    if (!pvi_cuda_has_pools(device)) {
        return PV_OK;
    }
    pvi_cuda_pool pool;
    int64_t taken;
    PVI_TRY(find_pool(&pool, device));
    PVI_TRY(pvi_cuda_pool_bytes(&taken, pool));
    *is_below = taken < bytes;
    return PV_OK;
}
