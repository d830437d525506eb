/* A view may lie across several allocations or pinned ranges that adjoin. A kernel does not mind,
 * but the copy engine takes only what lies in one. */
#ifndef PVI_TRANSFER_RANGES_H
#define PVI_TRANSFER_RANGES_H

#include "cuda/runtime/runtime.h"

/* Queues a copy, in as many parts as that takes. */
pv_status pvi_copy_rows(const pvi_pitched_copy *rows, pv_stream stream);

#endif
