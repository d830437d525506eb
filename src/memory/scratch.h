/* Device memory for the length of one call, in stream order. On a GPU that lacks such memory,
 * freeing it waits for the stream. */
#ifndef PVI_MEMORY_SCRATCH_H
#define PVI_MEMORY_SCRATCH_H

#include "memory/device_guard.h"

/* On success, pvi_scratch_free() must follow. 0 bytes give NULL, and cost nothing. */
pv_status pvi_scratch_alloc(uint8_t **scratch, int64_t bytes, int32_t device, pv_stream stream);

/* Passes on the status of the work in between. */
pv_status pvi_scratch_free(uint8_t *scratch, int32_t device, pv_stream stream, pv_status status);

#endif
