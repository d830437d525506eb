/* The entry and exit that every emulated CUDA call passes through, where the lock is taken and
 * failures are injected; and the emulated calls on errors and devices. */
#include "emulator/state.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

pve_counts pve_counted;
_Thread_local int pve_device;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static cudaError_t driver_error;
static bool sticky;
static int64_t calls_before_failure = -1;
static cudaError_t entry_error; /* What pve_enter() found for the call that holds the lock. */

static _Thread_local bool holds_lock;
static _Thread_local cudaError_t last_error;
static _Thread_local enum cudaStreamCaptureMode capture_mode;
static _Thread_local const char *last_range = "";
static _Thread_local int open_ranges;

/* ---- Entering and leaving ---- */

static void take_lock(void) {
    /* cmocka catches a crash and goes on to the next test, which would wait here for ever. */
    if (holds_lock) {
        (void)fprintf(stderr, "the emulator cannot go on: work in one of its streams crashed\n");
        _Exit(1);
    }
    (void)pthread_mutex_lock(&lock);
    holds_lock = true;
}

static void drop_lock(void) {
    holds_lock = false;
    (void)pthread_mutex_unlock(&lock);
}

static void unload(void) {
    take_lock();
    driver_error = cudaErrorCudartUnloading;
    drop_lock();
}

/* As in CUDA, the first call registers the exit handler, and an empty list hides the GPUs. */
static void start(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    started = true;
    driver_error = visible && !*visible ? cudaErrorNoDevice : cudaSuccess;
    (void)atexit(unload);
}

static cudaError_t refusal(unsigned traits) {
    if (driver_error != cudaSuccess || (traits & PVE_QUERY)) {
        return driver_error;
    }
    if (sticky) {
        return cudaErrorIllegalAddress;
    }
    if (calls_before_failure >= 0 && calls_before_failure-- == 0) {
        return traits & PVE_ALLOCATES ? cudaErrorMemoryAllocation : cudaErrorUnknown;
    }
    if ((traits & (PVE_ALLOCATES | PVE_WAITS)) && capture_mode != cudaStreamCaptureModeRelaxed &&
        pve_break_captures()) {
        return cudaErrorStreamCaptureUnsupported;
    }
    return cudaSuccess;
}

bool pve_enter(unsigned traits) {
    take_lock();
    if (!started) {
        start();
    }
    pve_counted.calls++;
    pve_counted.allocations += (traits & PVE_ALLOCATES) != 0;
    entry_error = refusal(traits);
    return entry_error == cudaSuccess || ((traits & PVE_DESTROYS) && driver_error == cudaSuccess);
}

cudaError_t pve_leave(cudaError_t error) {
    error = entry_error != cudaSuccess ? entry_error : error;
    drop_lock();
    if (error != cudaSuccess && error != cudaErrorNotReady) {
        last_error = error;
    }
    return error;
}

void *pve_new(size_t size) {
    /* Not malloc, which the tests make fail. */
    void *memory = calloc(1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

/* ---- Controls ---- */

void pve_fail_after(int64_t calls) {
    take_lock();
    calls_before_failure = calls;
    drop_lock();
}

bool pve_failure_is_pending(void) {
    take_lock();
    const bool pending = calls_before_failure >= 0;
    drop_lock();
    return pending;
}

void pve_set_sticky_error(bool set) {
    take_lock();
    sticky = set;
    drop_lock();
}

pve_counts pve_count(void) {
    take_lock();
    const pve_counts counts = pve_counted;
    drop_lock();
    return counts;
}

const char *pve_last_range(int *open_count) {
    *open_count = open_ranges;
    return last_range;
}

int nvtxRangePushA(const char *name) {
    last_range = name;
    return open_ranges++;
}

int nvtxRangePop(void) {
    return --open_ranges;
}

/* ---- Errors ---- */

cudaError_t cudaGetLastError(void) {
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error) {
    static const char *const names[cudaErrorUnknown + 1] = {
        [cudaSuccess] = "cudaSuccess",
        [cudaErrorInvalidValue] = "cudaErrorInvalidValue",
        [cudaErrorMemoryAllocation] = "cudaErrorMemoryAllocation",
        [cudaErrorCudartUnloading] = "cudaErrorCudartUnloading",
        [cudaErrorInvalidPitchValue] = "cudaErrorInvalidPitchValue",
        [cudaErrorNoDevice] = "cudaErrorNoDevice",
        [cudaErrorInvalidDevice] = "cudaErrorInvalidDevice",
        [cudaErrorInvalidResourceHandle] = "cudaErrorInvalidResourceHandle",
        [cudaErrorIllegalAddress] = "cudaErrorIllegalAddress",
        [cudaErrorHostMemoryAlreadyRegistered] = "cudaErrorHostMemoryAlreadyRegistered",
        [cudaErrorHostMemoryNotRegistered] = "cudaErrorHostMemoryNotRegistered",
        [cudaErrorNotSupported] = "cudaErrorNotSupported",
        [cudaErrorStreamCaptureUnsupported] = "cudaErrorStreamCaptureUnsupported",
        [cudaErrorStreamCaptureInvalidated] = "cudaErrorStreamCaptureInvalidated",
        [cudaErrorStreamCaptureImplicit] = "cudaErrorStreamCaptureImplicit",
    };
    return names[error] ? names[error] : "cudaErrorUnknown";
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaSuccess ? "no error" : "an error of the emulated runtime";
}

/* ---- Devices ---- */

cudaError_t cudaGetDeviceCount(int *count) {
    *count = pve_enter(PVE_QUERY) ? PVE_DEVICE_COUNT : 0;
    return pve_leave(cudaSuccess);
}

cudaError_t cudaGetDevice(int *device) {
    if (pve_enter(0)) {
        *device = pve_device;
    }
    return pve_leave(cudaSuccess);
}

static cudaError_t check_ordinal(int device) {
    return device >= 0 && device < PVE_DEVICE_COUNT ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaSetDevice(int device) {
    if (pve_enter(0) && check_ordinal(device) == cudaSuccess) {
        pve_use_primary_context(device);
    }
    return pve_leave(check_ordinal(device));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    if (pve_enter(0)) {
        *properties = (struct cudaDeviceProp){.totalGlobalMem = (size_t)16 << 30, .major = 9};
        (void)snprintf(properties->name, sizeof properties->name, "Emulated GPU %d", device);
    }
    return pve_leave(check_ordinal(device));
}

static cudaError_t synchronize_device(void) {
    if (pve_break_captures()) {
        return cudaErrorStreamCaptureUnsupported;
    }
    pve_counted.waits++;
    pve_finish_device(pve_device);
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
    return pve_leave(pve_enter(PVE_WAITS) ? synchronize_device() : cudaSuccess);
}

cudaError_t cudaDeviceReset(void) {
    if (pve_enter(PVE_WAITS)) {
        pve_end_context(pve_context());
    }
    return pve_leave(cudaSuccess);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    if (pve_enter(PVE_QUERY)) {
        const enum cudaStreamCaptureMode old = capture_mode;
        capture_mode = *mode;
        *mode = old;
    }
    return pve_leave(cudaSuccess);
}
