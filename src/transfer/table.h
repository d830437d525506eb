/* The tables that describe a batch's jobs to its kernels. A table is a few arrays of host bytes,
 * copied end to end into the current GPU's memory. The caller may reuse the host's bytes as soon as
 * these calls return. */
#ifndef PVI_TRANSFER_TABLE_H
#define PVI_TRANSFER_TABLE_H

#include <pitchview/device.h>

#include <stddef.h>

enum {
    PVI_TABLE_PARTS = 3
};

typedef struct pvi_table_source {
    const void *data[PVI_TABLE_PARTS];
    size_t size[PVI_TABLE_PARTS]; /* 0 for parts that are not used. */
} pvi_table_source;

/* A table for the work that one call queues. It is freed in stream order, or, if the stream is
 * capturing, belongs to the graph. */
typedef struct pvi_call_table {
    uint8_t *memory;
    uint8_t *scratch; /* The same memory, or NULL if a graph owns it. */
} pvi_call_table;

/* Uploads a table in `stream`. On success, pvi_call_table_end() must follow. */
pv_status pvi_call_table_begin(pvi_call_table *table, const pvi_table_source *source,
                               int32_t device, pv_stream stream);

/* Frees the table after the work now in `stream`. `status` is that of the work since
 * pvi_call_table_begin(), and the first failure is returned. */
pv_status pvi_call_table_end(const pvi_call_table *table, int32_t device, pv_stream stream,
                             pv_status status);

/* A table that lasts until it is released, and that any stream may read at once. */
typedef struct pvi_kept_table {
    uint8_t *memory;
    struct pvi_kept_table *next_retired;
} pvi_kept_table;

/* Uploads a table, and waits for that copy on a stream of its own. */
pv_status pvi_kept_table_create(pvi_kept_table **table, const pvi_table_source *source,
                                int32_t device);

/* Frees a table, or does nothing for NULL. The work that reads it must be done. */
void pvi_kept_table_release(pvi_kept_table *table);

#endif
