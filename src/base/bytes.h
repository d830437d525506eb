/* A byte array on the heap that grows as it is appended to. A zeroed pvi_bytes is empty. */
#ifndef PVI_BASE_BYTES_H
#define PVI_BASE_BYTES_H

#include <pitchview/status.h>

#include <stddef.h>

typedef struct pvi_bytes {
    uint8_t *data; /* Growing may move it, so keep offsets and not pointers. */
    size_t size;
    size_t capacity;
} pvi_bytes;

/* Makes room for `more` bytes after the present ones. A failure leaves the array as it was. */
pv_status pvi_bytes_reserve(pvi_bytes *bytes, size_t more);

/* Appends a copy of `size` bytes. */
pv_status pvi_bytes_append(pvi_bytes *bytes, const void *data, size_t size);

void pvi_bytes_free(pvi_bytes *bytes);

#endif
