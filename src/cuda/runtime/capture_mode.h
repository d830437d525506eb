/* Keeps the library's CUDA calls from breaking another thread's graph capture. While any thread
 * captures in the default mode, CUDA fails the allocations and waits of every other thread, and the
 * capture with them. The library's never concern the stream being captured, so it makes them in the
 * relaxed mode. */
#ifndef PVI_CUDA_RUNTIME_CAPTURE_MODE_H
#define PVI_CUDA_RUNTIME_CAPTURE_MODE_H

#include "cuda/runtime/vendor.h"

typedef enum cudaStreamCaptureMode pvi_capture_mode;

/* Switches the thread to the relaxed mode, and returns its old mode. If this fails, so does the
 * call after it, which reports why. */
static inline pvi_capture_mode pvi_relax(void) {
    pvi_capture_mode mode = cudaStreamCaptureModeRelaxed;
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

/* Restores the thread's mode, and passes on the result of the call in between. */
static inline cudaError_t pvi_unrelax(pvi_capture_mode mode, cudaError_t result) {
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return result;
}

#endif
