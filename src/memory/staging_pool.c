/* Leases pinned slots to calls, and allocates and pins each slot when it is first needed. */
#include "memory/staging_pool.h"

#include "base/integers.h"
#include "memory/staging_limit.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>

/* The lock guards `leased`, and all of a slot that is not leased. Nobody waits for a GPU under it.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t slot_returned = PTHREAD_COND_INITIALIZER;
static pvi_slot pools[PVI_MAX_DEVICES][PVI_MAX_SLOTS];
static uint64_t return_count;

/* cudaDeviceReset() unpins a slot and destroys its event. The pages are ours and not CUDA's, so
 * nothing else can have taken their place, and it is safe to ask about them. */
static pv_status notice_reset(pvi_slot *slot) {
    void *mapped = NULL;
    if (slot->mapped) {
        PVI_TRY(pvi_cuda_mapped_address(&mapped, slot->host));
    }
    if (!mapped) {
        slot->mapped = NULL;
        slot->event = NULL;
        slot->busy = false;
    }
    return PV_OK;
}

/* Brings a slot's `busy` up to date, without waiting. */
static pv_status refresh(pvi_slot *slot) {
    PVI_TRY(notice_reset(slot));
    if (slot->busy) {
        bool done;
        PVI_TRY(pvi_cuda_event_query(slot->event, &done));
        slot->busy = !done;
    }
    return PV_OK;
}

static void add(pvi_ring *ring, pvi_slot *slot) {
    slot->leased = true;
    ring->slot[ring->count++] = slot;
}

/* Leases up to `wanted` idle slots, lowest first, so that the pool grows only when it must. A busy
 * slot may be held up by someone else's stream, so one is taken only if none is idle. */
static pv_status pick(pvi_ring *ring, pvi_slot *pool, int32_t slot_count, int64_t wanted) {
    pvi_slot *oldest_busy = NULL;
    for (pvi_slot *slot = pool; slot < pool + slot_count && ring->count < wanted; slot++) {
        if (slot->leased) {
            continue;
        }
        PVI_TRY(refresh(slot));
        if (!slot->busy) {
            add(ring, slot);
        } else if (!oldest_busy || slot->returned_at < oldest_busy->returned_at) {
            oldest_busy = slot;
        }
    }
    if (ring->count == 0 && oldest_busy) {
        add(ring, oldest_busy);
    }
    return PV_OK;
}

static pv_status map_pages(pvi_slot *slot, int64_t bytes) {
    void *pages =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for %" PRId64 " bytes of staging",
                        bytes);
    }
    /* After a fork, copy-on-write could leave the GPU with the child's pages. */
    (void)madvise(pages, (size_t)bytes, MADV_DONTFORK);
    (void)madvise(pages, (size_t)bytes, MADV_HUGEPAGE);
    slot->host = pages;
    return PV_OK;
}

static pv_status pin_pages(pvi_slot *slot, int64_t bytes) {
    void *mapped = NULL;
    PVI_TRY(pvi_cuda_pin(slot->host, bytes, false));
    const pv_status status = pvi_cuda_mapped_address(&mapped, slot->host);
    if (status != PV_OK) {
        (void)pvi_cuda_unpin(slot->host);
        return status;
    }
    slot->mapped = mapped;
    return PV_OK;
}

/* Gives a slot its pages, pinning and event if it lacks them, and waits until it is idle. After a
 * failure the slot keeps what it got, and the next lease goes on from there. */
static pv_status prepare(pvi_slot *slot, int64_t bytes) {
    if (!slot->host) {
        PVI_TRY(map_pages(slot, bytes));
    }
    if (!slot->mapped) {
        PVI_TRY(pin_pages(slot, bytes));
    }
    if (!slot->event) {
        PVI_TRY(pvi_cuda_event_create(&slot->event, false));
    }
    return pvi_slot_wait(slot);
}

static void give_back(pvi_ring *ring) {
    (void)pthread_mutex_lock(&lock);
    for (int i = 0; i < ring->count; i++) {
        ring->slot[i]->leased = false;
        ring->slot[i]->returned_at = return_count++;
    }
    (void)pthread_cond_broadcast(&slot_returned);
    (void)pthread_mutex_unlock(&lock);
    ring->count = 0;
}

pv_status pvi_ring_lease(pvi_ring *ring, int32_t device, int64_t chunk_count) {
    pvi_staging_limit limit;
    PVI_TRY(pvi_staging_limit_get(&limit));
    const int64_t wanted = pvi_min(chunk_count, PVI_RING_SLOTS);
    ring->count = 0;

    /* A thread that waits here holds no slot, so the threads that do can always finish. */
    (void)pthread_mutex_lock(&lock);
    pv_status status = pick(ring, pools[device], limit.slot_count, wanted);
    while (status == PV_OK && ring->count == 0) {
        (void)pthread_cond_wait(&slot_returned, &lock);
        status = pick(ring, pools[device], limit.slot_count, wanted);
    }
    (void)pthread_mutex_unlock(&lock);

    for (int i = 0; i < ring->count && status == PV_OK; i++) {
        status = prepare(ring->slot[i], limit.slot_bytes);
    }
    if (status != PV_OK) {
        give_back(ring);
    }
    return status;
}

pv_status pvi_ring_return(pvi_ring *ring, pv_stream stream, pv_status status) {
    if (status != PV_OK) {
        (void)pvi_cuda_stream_sync(stream);
    }
    give_back(ring);
    return status;
}

pv_status pvi_slot_mark(pvi_slot *slot, pv_stream stream) {
    slot->busy = true;
    return pvi_cuda_event_record(slot->event, stream);
}

pv_status pvi_slot_wait(pvi_slot *slot) {
    if (slot->busy) {
        PVI_TRY(pvi_cuda_event_sync(slot->event));
        slot->busy = false;
    }
    return PV_OK;
}
