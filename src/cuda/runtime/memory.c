/* Wraps the CUDA runtime's allocators, pinning, pointer queries and copies. See runtime.h. */
#include "base/error.h"
#include "cuda/runtime/capture_mode.h"
#include "cuda/runtime/runtime.h"

#include <inttypes.h>
#include <stdio.h>

static pv_status check_sized(cudaError_t error, const char *call, int64_t bytes) {
    if (error == cudaSuccess) {
        return PV_OK;
    }
    char what[80];
    (void)snprintf(what, sizeof what, "%s of %" PRId64 " bytes", call, bytes);
    return pvi_cuda_check(error, what);
}

pv_status pvi_cuda_alloc(void **memory, pv_space space, int64_t bytes) {
    const size_t size = (size_t)bytes;
    const pvi_capture_mode mode = pvi_relax();
    if (space == PV_PINNED) {
        const unsigned flags = cudaHostAllocPortable | cudaHostAllocMapped;
        return check_sized(pvi_unrelax(mode, cudaHostAlloc(memory, size, flags)), "cudaHostAlloc",
                           bytes);
    }
    if (space == PV_MANAGED) {
        return check_sized(pvi_unrelax(mode, cudaMallocManaged(memory, size, cudaMemAttachGlobal)),
                           "cudaMallocManaged", bytes);
    }
    return check_sized(pvi_unrelax(mode, cudaMalloc(memory, size)), "cudaMalloc", bytes);
}

pv_status pvi_cuda_free(void *memory, pv_space space) {
    const pvi_capture_mode mode = pvi_relax();
    if (space == PV_PINNED) {
        return pvi_cuda_check(pvi_unrelax(mode, cudaFreeHost(memory)), "cudaFreeHost");
    }
    return pvi_cuda_check(pvi_unrelax(mode, cudaFree(memory)), "cudaFree");
}

bool pvi_cuda_has_pools(int32_t device) {
    int has = 0;
    /* After a failure, the allocation that follows reports it. */
    return cudaDeviceGetAttribute(&has, cudaDevAttrMemoryPoolsSupported, device) != cudaSuccess ||
           has;
}

static cudaError_t create_pool(pvi_cuda_pool *pool, int32_t device, uint64_t kept_bytes) {
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = device},
    };
    cudaMemPool_t made = NULL;
    cudaError_t error = cudaMemPoolCreate(&made, &properties);
    if (error != cudaSuccess) {
        return error;
    }
    error = cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    if (error == cudaSuccess) {
        *pool = (pvi_cuda_pool)made;
    } else {
        (void)cudaMemPoolDestroy(made);
    }
    return error;
}

pv_status pvi_cuda_pool_create(pvi_cuda_pool *pool, int32_t device, int64_t kept_bytes) {
    const pvi_capture_mode mode = pvi_relax();
    return pvi_cuda_check(pvi_unrelax(mode, create_pool(pool, device, (uint64_t)kept_bytes)),
                          "cudaMemPoolCreate");
}

pv_status pvi_cuda_pool_bytes(int64_t *bytes, pvi_cuda_pool pool) {
    const pvi_capture_mode mode = pvi_relax();
    const cudaError_t error =
        cudaMemPoolGetAttribute((cudaMemPool_t)pool, cudaMemPoolAttrReservedMemCurrent, bytes);
    return pvi_cuda_check(pvi_unrelax(mode, error), "cudaMemPoolGetAttribute");
}

pv_status pvi_cuda_current_pool(pvi_cuda_pool *pool, int32_t device) {
    cudaMemPool_t current = NULL;
    const pvi_capture_mode mode = pvi_relax();
    const cudaError_t error = pvi_unrelax(mode, cudaDeviceGetMemPool(&current, device));
    *pool = (pvi_cuda_pool)current;
    return pvi_cuda_check(error, "cudaDeviceGetMemPool");
}

pv_status pvi_cuda_alloc_async(void **memory, int64_t bytes, pvi_cuda_pool pool, pv_stream stream) {
    const pvi_capture_mode mode = pvi_relax();
    const cudaError_t error =
        cudaMallocFromPoolAsync(memory, (size_t)bytes, (cudaMemPool_t)pool, stream);
    return check_sized(pvi_unrelax(mode, error), "cudaMallocFromPoolAsync", bytes);
}

pv_status pvi_cuda_free_async(void *memory, pv_stream stream) {
    const pvi_capture_mode mode = pvi_relax();
    return pvi_cuda_check(pvi_unrelax(mode, cudaFreeAsync(memory, stream)), "cudaFreeAsync");
}

pv_status pvi_cuda_pin(void *memory, int64_t bytes, bool read_only) {
    const unsigned flags = cudaHostRegisterPortable | cudaHostRegisterMapped;
    const pvi_capture_mode mode = pvi_relax();
    cudaError_t error = cudaHostRegister(memory, (size_t)bytes, flags);
    /* Pages that cannot be written need this flag, but not every GPU takes it. */
    if (read_only && (error == cudaErrorInvalidValue || error == cudaErrorOperatingSystem)) {
        (void)cudaGetLastError();
        error = cudaHostRegister(memory, (size_t)bytes, flags | cudaHostRegisterReadOnly);
    }
    return check_sized(pvi_unrelax(mode, error), "cudaHostRegister", bytes);
}

pv_status pvi_cuda_unpin(void *memory) {
    const pvi_capture_mode mode = pvi_relax();
    return pvi_cuda_check(pvi_unrelax(mode, cudaHostUnregister(memory)), "cudaHostUnregister");
}

pv_status pvi_cuda_mapped_address(void **mapped, void *memory) {
    const cudaError_t error = cudaHostGetDevicePointer(mapped, memory, 0);
    if (error == cudaErrorInvalidValue) {
        (void)cudaGetLastError();
        *mapped = NULL;
        return PV_OK;
    }
    return pvi_cuda_check(error, "cudaHostGetDevicePointer");
}

static cudaError_t locate(const void *pointer, pvi_place *place) {
    struct cudaPointerAttributes found;
    const cudaError_t error = cudaPointerGetAttributes(&found, pointer);
    *place = (pvi_place){PV_HOST, 0};
#ifdef PVI_HIP
    /* Before version 6, HIP calls pageable memory an error. */
    if (error == cudaErrorInvalidValue) {
        (void)cudaGetLastError();
        return cudaSuccess;
    }
#endif
    if (error != cudaSuccess) {
        return error;
    }
    if (PVI_IS_MANAGED(found)) {
        *place = (pvi_place){PV_MANAGED, found.device};
    } else if (PVI_MEMORY_TYPE(found) == cudaMemoryTypeDevice) {
        *place = (pvi_place){PV_DEVICE, found.device};
    } else if (PVI_MEMORY_TYPE(found) == cudaMemoryTypeHost &&
               (!found.devicePointer || found.devicePointer == pointer)) {
        /* Some systems map pinned memory at another address, where our kernels would miss it. */
        place->space = PV_PINNED;
    }
    return cudaSuccess;
}

pv_status pvi_cuda_locate(const void *pointer, pvi_place *place) {
    return pvi_cuda_check(locate(pointer, place), "cudaPointerGetAttributes");
}

bool pvi_cuda_is_device_memory(const void *pointer, int32_t *device) {
    pvi_place place;
    if (locate(pointer, &place) != cudaSuccess) {
        (void)cudaGetLastError();
    }
    *device = place.device;
    return place.space == PV_DEVICE;
}

pv_status pvi_cuda_copy(const pvi_pitched_copy *rows, pv_stream stream) {
    const size_t width = (size_t)rows->row_bytes;
    if (rows->count == 1) {
        return check_sized(cudaMemcpyAsync(rows->dst, rows->src, width, cudaMemcpyDefault, stream),
                           "cudaMemcpyAsync", rows->row_bytes);
    }
    return check_sized(cudaMemcpy2DAsync(rows->dst, (size_t)rows->dst_pitch, rows->src,
                                         (size_t)rows->src_pitch, width, (size_t)rows->count,
                                         cudaMemcpyDefault, stream),
                       "cudaMemcpy2DAsync", rows->row_bytes * rows->count);
}

pv_status pvi_cuda_copy_peer(const pvi_pitched_copy *rows, int32_t dst_device, int32_t src_device,
                             pv_stream stream) {
    return check_sized(cudaMemcpyPeerAsync(rows->dst, dst_device, rows->src, src_device,
                                           (size_t)rows->row_bytes, stream),
                       "cudaMemcpyPeerAsync", rows->row_bytes);
}
