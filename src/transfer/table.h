/* Tables that a batch's kernels read: a few runs of host bytes, copied to the current GPU one after
 * the other. The host's bytes are done with when these calls return. */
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

/* On success, pvi_call_table_end() must follow. */
pv_status pvi_call_table_begin(pvi_call_table *table, const pvi_table_source *source,
                               int32_t device, pv_stream stream);

/* Passes on the status of the work in between. */
pv_status pvi_call_table_end(const pvi_call_table *table, int32_t device, pv_stream stream,
                             pv_status status);

/* A table that lasts until it is released, and that any stream may read at once. */
typedef struct pvi_kept_table {
    uint8_t *memory;
    struct pvi_kept_table *next_retired;
} pvi_kept_table;

/* Waits for the copy, and for nothing else. */
pv_status pvi_kept_table_create(pvi_kept_table **table, const pvi_table_source *source,
                                int32_t device);

/* The work that reads the table must be done. NULL is allowed. */
void pvi_kept_table_release(pvi_kept_table *table);

#endif
