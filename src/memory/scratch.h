/* Scratch memory on a GPU for the length of one call, allocated and freed in stream order. On a GPU
 * that has no stream-ordered allocator, freeing it waits for the stream. */
#ifndef PVI_MEMORY_SCRATCH_H
#define PVI_MEMORY_SCRATCH_H

#include "memory/device_guard.h"

/* Allocates scratch memory. On success, pvi_scratch_free() must follow. 0 bytes give NULL, and cost
 * nothing. */
pv_status pvi_scratch_alloc(uint8_t **scratch, int64_t bytes, int32_t device, pv_stream stream);

/* Frees it after the work now in `stream`. `status` is that of the work in between, and the first
 * failure is returned. */
pv_status pvi_scratch_free(uint8_t *scratch, int32_t device, pv_stream stream, pv_status status);

/* Whether the GPU has stream-ordered memory, and the library has taken less than `bytes` of it. */
pv_status pvi_scratch_is_below(bool *is_below, int64_t bytes, int32_t device);

#endif
