/* A device guard makes a GPU current for the length of a call, and then restores the thread's own.
 * The GPUs that have been used are remembered, so that freeing memory can wait for them. */
#ifndef PVI_MEMORY_DEVICE_GUARD_H
#define PVI_MEMORY_DEVICE_GUARD_H

#include "base/error.h"
#include "cuda/runtime/runtime.h"

typedef struct pvi_device_guard {
    int32_t device;
    int32_t previous;
    void *previous_context; /* Only if the device changes. */
} pvi_device_guard;

/* Refuses a device number that names no GPU. */
pv_status pvi_check_device(int32_t device);

/* Makes `device` current. On success, pvi_device_guard_leave() must follow. */
pv_status pvi_device_guard_enter(pvi_device_guard *guard, int32_t device);

/* Restores the thread's device and context. `status` is that of the work in between, and the first
 * failure is returned. */
pv_status pvi_device_guard_leave(const pvi_device_guard *guard, pv_status status);

/* Whether this thread has entered a guard before. If so, calling CUDA will not initialise it. */
bool pvi_thread_uses_gpu(void);

/* Waits for a stream. NULL stands for the default stream of the current GPU and of each one that
 * the library has used, since a call on another GPU's memory runs in that GPU's. */
pv_status pvi_wait_for_stream(pv_stream stream);

/* Waits for all the work of those same GPUs. */
pv_status pvi_wait_for_gpus(void);

/* Does that if the CPU cannot otherwise touch managed memory. */
pv_status pvi_wait_for_managed_memory(void);

/* Records that work in a stream of GPU `reader` reads the memory of `device`. */
void pvi_note_peer_reader(int32_t device, int32_t reader);

/* Waits for all the work of a GPU, and of each other that has read its memory. */
pv_status pvi_wait_for_users_of(int32_t device);

#endif
