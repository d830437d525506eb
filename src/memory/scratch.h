/* Device memory for the length of one call, in stream order. On a GPU that lacks such memory,
 * freeing it waits for the stream. */
#ifndef PVI_MEMORY_SCRATCH_H
#define PVI_MEMORY_SCRATCH_H

#include "memory/task.h"

/* On success, pvi_scratch_free() must follow. */
pv_status pvi_scratch_alloc(uint8_t **scratch, int64_t bytes, const pvi_task *task);

/* Passes on the status of the work in between. */
pv_status pvi_scratch_free(uint8_t *scratch, const pvi_task *task, pv_status status);

#endif
