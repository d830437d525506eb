/* Uploads the tables of batches, and frees each when its call, plan or graph is done with it. */
#include "transfer/table.h"

#include "base/integers.h"
#include "memory/scratch.h"
#include "memory/staging_limit.h"
#include "memory/staging_pool.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A table that is uploaded ahead holds its memory until the caller's stream gets to it. Once
     * the library has this much device memory, tables wait for their turn in staging slots. */
    MOST_AHEAD_BYTES = 256 << 20
};

/* The tables that are waiting to be freed, as a lock-free stack. A graph releases its tables on a
 * thread that must not call CUDA, so they stay here until a later call frees them. */
static _Atomic(pvi_kept_table *) retired;

static void retire(void *object) {
    pvi_kept_table *table = object;
    table->next_retired = atomic_load(&retired);
    while (!atomic_compare_exchange_weak(&retired, &table->next_retired, table)) {
    }
}

/* Frees the retired tables. One that CUDA fails to free goes back into the list. */
static void free_retired(void) {
    pvi_kept_table *next = NULL;
    for (pvi_kept_table *table = atomic_exchange(&retired, NULL); table; table = next) {
        next = table->next_retired;
        if (!table->memory || pvi_cuda_has_exited() ||
            pvi_cuda_free(table->memory, PV_DEVICE) == PV_OK) {
            free(table);
        } else {
            retire(table);
        }
    }
}

static int64_t size_of(const pvi_table_source *source) {
    size_t total = 0;
    for (int part = 0; part < PVI_TABLE_PARTS; part++) {
        total += source->size[part];
    }
    return (int64_t)total;
}

/* Copies `bytes` of the table, from its byte `first` on, into a staging slot. */
static void gather(uint8_t *slot, const pvi_table_source *source, int64_t first, int64_t bytes) {
    int64_t start = 0;
    for (int part = 0; part < PVI_TABLE_PARTS; start += (int64_t)source->size[part++]) {
        const int64_t from = pvi_max(first, start);
        const int64_t to = pvi_min(first + bytes, start + (int64_t)source->size[part]);
        if (from < to) {
            memcpy(slot + (from - first), (const uint8_t *)source->data[part] + (from - start),
                   (size_t)(to - from));
        }
    }
}

/* Allocates the table in `stream` and queues its copy there. Even after a failure, the caller must
 * free `*memory` unless it is NULL. */
static pv_status upload(uint8_t **memory, const pvi_table_source *source, int32_t device,
                        pv_stream stream) {
    const int64_t total = size_of(source);
    pvi_staging_limit limit;
    *memory = NULL;
    PVI_TRY(pvi_staging_limit_get(&limit));
    PVI_TRY(pvi_scratch_alloc(memory, total, device, stream));
    for (int64_t first = 0; first < total; first += limit.slot_bytes) {
        pvi_ring ring;
        PVI_TRY(pvi_ring_lease(&ring, 1));
        const pvi_pitched_copy copy = {*memory + first, ring.slot[0]->host,
                                       pvi_min(limit.slot_bytes, total - first), .count = 1};
        gather(ring.slot[0]->host, source, first, copy.row_bytes);
        const pv_status status = pvi_cuda_copy(&copy, stream);
        PVI_TRY(pvi_ring_return(&ring, stream,
                                status == PV_OK ? pvi_slot_mark(ring.slot[0], stream) : status));
    }
    return PV_OK;
}

static pv_status follow(pv_stream stream, pv_stream other) {
    pv_event event;
    PVI_TRY(pvi_cuda_event_create(&event, false));
    pv_status status = pvi_cuda_event_record(event, other);
    status = status == PV_OK ? pvi_cuda_stream_wait(stream, event) : status;
    return pvi_first_failure(status, pvi_cuda_event_destroy(event));
}

/* Uploads through a stream of its own, so that the copy overlaps the work already in `stream`, and
 * its staging slot is soon free again. */
static pv_status upload_ahead(uint8_t **memory, const pvi_table_source *source, int32_t device,
                              pv_stream stream) {
    pv_stream copier;
    *memory = NULL;
    PVI_TRY(pvi_cuda_stream_create(&copier));
    pv_status status = upload(memory, source, device, copier);
    status = status == PV_OK ? follow(stream, copier) : status;
    if (status != PV_OK) {
        (void)pvi_cuda_stream_sync(copier);
    }
    return pvi_first_failure(status, pvi_cuda_stream_destroy(copier));
}

/* Uploads a table on a stream of its own, so that the copy neither waits for the caller's stream
 * nor is captured with it. */
static pv_status upload_and_wait(uint8_t **memory, const pvi_table_source *source, int32_t device) {
    pv_stream stream;
    PVI_TRY(pvi_cuda_stream_create(&stream));
    pv_status status = upload(memory, source, device, stream);
    status = pvi_first_failure(status, pvi_cuda_stream_sync(stream));
    if (status != PV_OK) {
        status = pvi_scratch_free(*memory, device, stream, status);
        *memory = NULL;
    }
    return pvi_first_failure(status, pvi_cuda_stream_destroy(stream));
}

pv_status pvi_kept_table_create(pvi_kept_table **table, const pvi_table_source *source,
                                int32_t device) {
    free_retired();
    pvi_kept_table *made = malloc(sizeof *made);
    if (!made) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a batch's table");
    }
    made->memory = NULL;
    const pv_status status = upload_and_wait(&made->memory, source, device);
    if (status != PV_OK) {
        pvi_kept_table_release(made);
        return status;
    }
    *table = made;
    return PV_OK;
}

void pvi_kept_table_release(pvi_kept_table *table) {
    if (table) {
        retire(table);
        free_retired();
    }
}

static pv_status give_to_graph(pvi_call_table *table, const pvi_table_source *source,
                               int32_t device, pv_stream stream) {
    /* Only pool memory outlasts cudaDeviceReset(), as a table that is freed later must. */
    if (!pvi_cuda_has_pools(device)) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED,
                        "the stream is capturing a graph, which cannot hold this batch: it needs a "
                        "table, and GPU %d has no memory pools; see pv_plan_create_many()",
                        device);
    }
    pvi_kept_table *kept;
    PVI_TRY(pvi_kept_table_create(&kept, source, device));
    *table = (pvi_call_table){kept->memory, NULL};
    const pv_status status = pvi_cuda_graph_keeps(stream, kept, retire);
    if (status != PV_OK) {
        free_retired();
    }
    return status;
}

pv_status pvi_call_table_begin(pvi_call_table *table, const pvi_table_source *source,
                               int32_t device, pv_stream stream) {
    bool capturing;
    PVI_TRY(pvi_cuda_is_capturing(stream, &capturing));
    if (capturing) {
        return give_to_graph(table, source, device, stream);
    }
    bool goes_ahead;
    PVI_TRY(pvi_scratch_is_below(&goes_ahead, MOST_AHEAD_BYTES - size_of(source), device));
    const pv_status status =
        (goes_ahead ? upload_ahead : upload)(&table->scratch, source, device, stream);
    table->memory = table->scratch;
    return status == PV_OK ? PV_OK : pvi_call_table_end(table, device, stream, status);
}

pv_status pvi_call_table_end(const pvi_call_table *table, int32_t device, pv_stream stream,
                             pv_status status) {
    return pvi_scratch_free(table->scratch, device, stream, status);
}
