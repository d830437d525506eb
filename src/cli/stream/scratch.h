/* Memory that is reused from tile to tile, on the host or on a GPU. */
#ifndef CLI_STREAM_SCRATCH_H
#define CLI_STREAM_SCRATCH_H

#include "cli/args/request.h"

/* Makes the buffer at least `size_bytes` long, with unspecified contents. `device` may be ON_CPU.
 */
outcome scratch_reserve(pv_buffer *scratch, int32_t device, int64_t size_bytes);

/* Makes a dense array in the buffer, with unspecified contents. */
outcome scratch_array(pv_view *view, pv_buffer *scratch, int32_t device, pv_dtype dtype, int rank,
                      const int64_t *extent);

/* Replaces a host view by a copy on the GPU. For ON_CPU it does nothing. */
outcome scratch_upload(pv_view *view, pv_buffer *scratch, int32_t device);

#endif
