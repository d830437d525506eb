/* Uploads the tables of batches, and frees each when its call, plan or graph is done with it. */
#include "transfer/table.h"

#include "memory/scratch.h"
#include "transfer/transfer.h"

#include <stdatomic.h>
#include <stdlib.h>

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

/* Allocates a table and queues its copy. Even after a failure, the caller must free `*memory`
 * unless it is NULL. */
static pv_status upload(uint8_t **memory, const pvi_table_source *source, int32_t device,
                        pv_stream stream) {
    size_t total = 0;
    for (int part = 0; part < PVI_TABLE_PARTS; part++) {
        total += source->size[part];
    }
    *memory = NULL;
    PVI_TRY(pvi_scratch_alloc(memory, (int64_t)total, device, stream));
    size_t done = 0;
    for (int part = 0; done < total; done += source->size[part++]) {
        PVI_TRY(pvi_transfer_bytes(*memory + done, source->data[part], (int64_t)source->size[part],
                                   PVI_SRC, device, stream));
    }
    return PV_OK;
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
    const pv_status status = upload(&table->scratch, source, device, stream);
    table->memory = table->scratch;
    return status == PV_OK ? PV_OK : pvi_call_table_end(table, device, stream, status);
}

pv_status pvi_call_table_end(const pvi_call_table *table, int32_t device, pv_stream stream,
                             pv_status status) {
    return pvi_scratch_free(table->scratch, device, stream, status);
}
