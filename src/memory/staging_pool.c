/* Leases pinned slots to calls, and allocates and pins each slot when it is first needed. */
#include "memory/staging_pool.h"

#include "base/integers.h"
#include "memory/staging_limit.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>

typedef struct slot_pool {
    struct slot_pool *next;
    uint64_t context; /* The one that has pinned its slots, and owns their events. */
    pvi_slot slots[PVI_MAX_SLOTS];
} slot_pool;

/* The lock guards the list, `leased`, and all of a slot that is not leased. Nobody waits for a GPU
 * under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t slot_returned = PTHREAD_COND_INITIALIZER;
static slot_pool *pools;
static uint64_t return_count;

/* A context that is reset or destroyed unpins its slots and destroys their events. The pages are
 * ours and not CUDA's, so nothing else can have taken their place, and it is safe to ask about
 * them. */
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

/* Zeroed pages, which are never given back. */
static pv_status map(void **pages, int64_t bytes) {
    *pages = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return *pages != MAP_FAILED
               ? PV_OK
               : PVI_FAIL(PV_ERR_MEMORY, "out of host memory for %" PRId64 " bytes of staging",
                          bytes);
}

static pv_status find_if_abandoned(slot_pool *pool, bool *is_abandoned) {
    *is_abandoned = true;
    for (pvi_slot *slot = pool->slots; slot < pool->slots + PVI_MAX_SLOTS && *is_abandoned;
         slot++) {
        PVI_TRY(slot->leased ? PV_OK : notice_reset(slot));
        *is_abandoned = !slot->leased && !slot->mapped;
    }
    return PV_OK;
}

/* A context that has no pool takes over the pages of one whose context has ended, if it can. */
static pv_status find_pool(slot_pool **found, uint64_t context) {
    for (*found = pools; *found; *found = (*found)->next) {
        if ((*found)->context == context) {
            return PV_OK;
        }
    }
    for (*found = pools; *found; *found = (*found)->next) {
        bool is_abandoned;
        PVI_TRY(find_if_abandoned(*found, &is_abandoned));
        if (is_abandoned) {
            (*found)->context = context;
            return PV_OK;
        }
    }
    void *pages;
    PVI_TRY(map(&pages, sizeof **found));
    *found = pages;
    (*found)->next = pools;
    (*found)->context = context;
    pools = *found;
    return PV_OK;
}

static pv_status pick_in(pvi_ring *ring, uint64_t context, int32_t slot_count, int64_t wanted) {
    slot_pool *pool;
    PVI_TRY(find_pool(&pool, context));
    return pick(ring, pool->slots, slot_count, wanted);
}

static pv_status map_pages(pvi_slot *slot, int64_t bytes) {
    void *pages;
    PVI_TRY(map(&pages, bytes));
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

pv_status pvi_ring_lease(pvi_ring *ring, int64_t chunk_count) {
    pvi_staging_limit limit;
    uint64_t context;
    PVI_TRY(pvi_staging_limit_get(&limit));
    PVI_TRY(pvi_cuda_context_number(&context));
    const int64_t wanted = pvi_min(chunk_count, PVI_RING_SLOTS);
    ring->count = 0;

    /* A thread that waits here holds no slot, so the threads that do can always finish. */
    (void)pthread_mutex_lock(&lock);
    pv_status status = pick_in(ring, context, limit.slot_count, wanted);
    while (status == PV_OK && ring->count == 0) {
        (void)pthread_cond_wait(&slot_returned, &lock);
        status = pick_in(ring, context, limit.slot_count, wanted);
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
