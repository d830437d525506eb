/* The pinned memory that pageable data is staged through: a bounded pool of buffers, called slots,
 * for each context. A slot is allocated when first needed, and kept for the life of the process. */
#ifndef PVI_MEMORY_STAGING_POOL_H
#define PVI_MEMORY_STAGING_POOL_H

#include "memory/device_guard.h"

/* The most slots that one call leases: one each for the CPU, PCIe and the GPU to work on, and one
 * to spare. */
enum {
    PVI_RING_SLOTS = 4
};

typedef struct pvi_slot {
    uint8_t *host;
    uint8_t *mapped;      /* The same bytes, as kernels address them. */
    pv_event event;       /* Recorded after the last work on a GPU that uses the slot. */
    bool busy;            /* That work may not be done yet. */
    bool leased;          /* A call holds the slot in its ring. */
    uint64_t returned_at; /* Orders the slots by when they were given back. */
} pvi_slot;

/* The slots that one call has to itself. Chunk k uses slot k % count. */
typedef struct pvi_ring {
    int count;
    pvi_slot *slot[PVI_RING_SLOTS];
} pvi_ring;

/* Takes at least one idle slot of the current context, and no more than `chunk_count`. It waits
 * only if the pool has none to give. On success, pvi_ring_return() must follow. */
pv_status pvi_ring_lease(pvi_ring *ring, int64_t chunk_count);

/* Gives the slots back, busy or not, and passes on `status`. If that is a failure, their events may
 * have missed some of the work in `stream`, so it first waits for the stream. */
pv_status pvi_ring_return(pvi_ring *ring, pv_stream stream, pv_status status);

static inline pvi_slot *pvi_ring_slot(const pvi_ring *ring, int64_t chunk_number) {
    return ring->slot[chunk_number % ring->count];
}

/* Makes a slot busy until the work now in `stream` is done. */
pv_status pvi_slot_mark(pvi_slot *slot, pv_stream stream);

/* Waits until a slot is no longer busy. */
pv_status pvi_slot_wait(pvi_slot *slot);

#endif
