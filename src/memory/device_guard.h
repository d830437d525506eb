/* Making a GPU current for the length of a call, and remembering which ones have been. */
#ifndef PVI_MEMORY_DEVICE_GUARD_H
#define PVI_MEMORY_DEVICE_GUARD_H

#include "base/error.h"
#include "cuda/runtime/runtime.h"

typedef struct pvi_device_guard {
    int32_t device;
    int32_t previous;
} pvi_device_guard;

/* For a clean-up path, which runs every step: the first failure is the one to return. */
static inline pv_status pvi_first_failure(pv_status first, pv_status second) {
    return first != PV_OK ? first : second;
}

/* Refuses an ordinal that names no GPU. */
pv_status pvi_check_device(int32_t device);

/* On success, pvi_device_guard_leave() must follow. */
pv_status pvi_device_guard_enter(pvi_device_guard *guard, int32_t device);

/* Restores the thread's device, and passes on the status of the work in between. */
pv_status pvi_device_guard_leave(const pvi_device_guard *guard, pv_status status);

/* Whether this thread has entered a GPU, so that a question to CUDA starts nothing. */
bool pvi_thread_uses_gpu(void);

/* Waits for a stream. NULL stands for the default stream of the current GPU and of each one that
 * the library has used, since a call on another GPU's memory runs in that GPU's. */
pv_status pvi_wait_for_stream(pv_stream stream);

/* Waits for all the work of those same GPUs. */
pv_status pvi_wait_for_gpus(void);

/* Records that work in a stream of `visitor` reads the memory of `device`. */
void pvi_note_visitor(int32_t device, int32_t visitor);

/* Waits for all the work of a GPU, and of each that has visited its memory. */
pv_status pvi_wait_for_users_of(int32_t device);

#endif
