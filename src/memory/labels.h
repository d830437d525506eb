/* A view's label is its `space` and `device`. These functions compare it with where CUDA says that
 * the view's data is. `name` is what a message calls the view. */
#ifndef PVI_MEMORY_LABELS_H
#define PVI_MEMORY_LABELS_H

#include "cuda/runtime/runtime.h"

/* Refuses a view of a call on the current GPU if its label is wrong. */
pv_status pvi_check_label(const pv_view *view, const char *name, pv_stream stream);

/* The arrays of a batch often lie in a few large allocations. One call may remember those that it
 * has met, since none can be freed meanwhile. This starts as zeros. */
typedef struct pvi_met_allocations {
    pvi_allocation last[4];
    unsigned next;
} pvi_met_allocations;

/* Whether a view lies in device memory, as its label says. If not, ask pvi_check_label(). */
bool pvi_is_labelled_device_memory(const pv_view *view, pvi_met_allocations *met);

/* Records the message for a view whose data was found in another place than its label says. */
pv_status pvi_refuse_label(const pv_view *view, const char *name, pvi_place found);

#endif
