/* The emulated copy engine. The library never gives it pageable memory, so that is refused. */
#include "emulator/state.h"

#include <stdint.h>
#include <string.h>

typedef struct rows {
    uint8_t *dst;
    const uint8_t *src;
    size_t dst_pitch;
    size_t src_pitch;
    size_t width;
    size_t height;
} rows;

static void run_copy(const void *arguments) {
    const rows *copy = arguments;
    for (size_t row = 0; row < copy->height; row++) {
        memcpy(copy->dst + row * copy->dst_pitch, copy->src + row * copy->src_pitch, copy->width);
    }
}

static cudaError_t queue_copy(const rows *copy, int dst_device, int src_device,
                              cudaStream_t stream) {
    if (copy->height > 1 && (copy->dst_pitch < copy->width || copy->src_pitch < copy->width ||
                             copy->dst_pitch > INT32_MAX || copy->src_pitch > INT32_MAX)) {
        return cudaErrorInvalidPitchValue;
    }
    if (!pve_can_access(dst_device, copy->dst,
                        (copy->height - 1) * copy->dst_pitch + copy->width) ||
        !pve_can_access(src_device, copy->src,
                        (copy->height - 1) * copy->src_pitch + copy->width)) {
        return cudaErrorInvalidValue;
    }
    pve_counted.copied_bytes += (int64_t)(copy->width * copy->height);
    (void)pve_enqueue(stream, run_copy, copy, sizeof *copy);
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                              size_t width, size_t height, int kind, cudaStream_t stream) {
    (void)kind;
    const rows copy = {dst, src, dst_pitch, src_pitch, width, height};
    return pve_leave(pve_enter(0) ? queue_copy(&copy, -1, -1, pve_stream(stream)) : cudaSuccess);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t size, int kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(dst, size, src, size, size, 1, kind, stream);
}

/* Only the tests call this, so it takes any memory. */
cudaError_t cudaMemcpy(void *dst, const void *src, size_t size, int kind) {
    (void)kind;
    if (pve_enter(PVE_WAITS)) {
        pve_finish_stream(pve_stream(NULL));
        memcpy(dst, src, size);
    }
    return pve_leave(cudaSuccess);
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dst_device, const void *src, int src_device,
                                size_t size, cudaStream_t stream) {
    const rows copy = {dst, src, size, size, size, 1};
    return pve_leave(pve_enter(0) ? queue_copy(&copy, dst_device, src_device, pve_stream(stream))
                                  : cudaSuccess);
}
