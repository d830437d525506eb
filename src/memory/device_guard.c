/* Switches the thread's current GPU, records which GPUs the library has used, and waits for
 * them. */
#include "memory/device_guard.h"

#include <pthread.h>
#include <stdatomic.h>

/* Sets of GPUs, with a bit for each: those that the library has made current, and for each GPU,
 * the others that have read its memory. */
static _Atomic uint64_t used_devices;
static _Atomic uint64_t peer_readers[PVI_MAX_DEVICES];
static _Thread_local bool thread_uses_gpu;

pv_status pvi_check_device(int32_t device) {
    if (device < 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "device is %d; ordinals count from 0", device);
    }
    const int32_t count = pvi_cuda_device_count();
    if (count == 0) {
        /* This call fails, and records a message that gives the reason. */
        int32_t current;
        (void)pvi_cuda_get_device(&current);
        return PV_ERR_NO_DEVICE;
    }
    if (device >= count) {
        return PVI_FAIL(PV_ERR_NO_DEVICE, "device is %d, but the GPUs here are 0 to %d", device,
                        count - 1);
    }
    return PV_OK;
}

/* CUDA does not survive fork(), and one of its locks may be held, so a child must not ask it. */
static void forget_gpus(void) {
    thread_uses_gpu = false;
    atomic_store(&used_devices, 0);
}

static void note_use(int32_t device) {
    const uint64_t bit = (uint64_t)1 << device;
    thread_uses_gpu = true;
    if (!(atomic_load(&used_devices) & bit) && atomic_fetch_or(&used_devices, bit) == 0) {
        (void)pthread_atfork(NULL, NULL, forget_gpus);
    }
}

pv_status pvi_device_guard_enter(pvi_device_guard *guard, int32_t device) {
    guard->device = device;
    const pv_status status = pvi_cuda_get_device(&guard->previous);
    if (status != PV_OK) {
        return pvi_cuda_device_count() == 0 ? PV_ERR_NO_DEVICE : status;
    }
    if (device != guard->previous || device >= PVI_MAX_DEVICES) {
        PVI_TRY(pvi_check_device(device));
        guard->previous_context = pvi_cuda_get_context();
        PVI_TRY(pvi_cuda_set_device(device));
    }
    note_use(device);
    return PV_OK;
}

pv_status pvi_device_guard_leave(const pvi_device_guard *guard, pv_status status) {
    if (guard->device == guard->previous) {
        return status;
    }
    status = pvi_first_failure(status, pvi_cuda_set_device(guard->previous));
    return guard->previous_context
               ? pvi_first_failure(status, pvi_cuda_set_context(guard->previous_context))
               : status;
}

bool pvi_thread_uses_gpu(void) {
    return thread_uses_gpu;
}

void pvi_note_peer_reader(int32_t device, int32_t reader) {
    (void)atomic_fetch_or(&peer_readers[device], (uint64_t)1 << reader);
}

static pv_status on_each_of(uint64_t devices, pv_status (*wait)(void)) {
    for (; devices != 0; devices &= devices - 1) {
        pvi_device_guard guard;
        PVI_TRY(pvi_device_guard_enter(&guard, __builtin_ctzll(devices)));
        PVI_TRY(pvi_device_guard_leave(&guard, wait()));
    }
    return PV_OK;
}

static pv_status on_each_gpu(pv_status (*wait)(void)) {
    int32_t current;
    PVI_TRY(pvi_cuda_get_device(&current));
    PVI_TRY(wait());
    const uint64_t done = current < PVI_MAX_DEVICES ? (uint64_t)1 << current : 0;
    return on_each_of(atomic_load(&used_devices) & ~done, wait);
}

/* Waits for a stream, but refuses one that is capturing. CUDA would refuse it too, but would also
 * invalidate the capture. */
static pv_status wait_unless_capturing(pv_stream stream) {
    bool capturing;
    PVI_TRY(pvi_cuda_is_capturing(stream, &capturing));
    return capturing ? PVI_FAIL(PV_ERR_UNSUPPORTED,
                                "the stream is capturing a graph, so it cannot be waited for")
                     : pvi_cuda_stream_sync(stream);
}

static pv_status wait_for_default_stream(void) {
    return wait_unless_capturing(NULL);
}

pv_status pvi_wait_for_stream(pv_stream stream) {
    if (stream) {
        return wait_unless_capturing(stream);
    }
    return pvi_cuda_device_count() == 0 ? PV_OK : on_each_gpu(wait_for_default_stream);
}

pv_status pvi_wait_for_gpus(void) {
    return on_each_gpu(pvi_cuda_device_sync);
}

pv_status pvi_wait_for_managed_memory(void) {
    return pvi_cuda_shares_managed_memory() ? PV_OK : pvi_wait_for_gpus();
}

pv_status pvi_wait_for_users_of(int32_t device) {
    return on_each_of((uint64_t)1 << device | atomic_load(&peer_readers[device]),
                      pvi_cuda_device_sync);
}
