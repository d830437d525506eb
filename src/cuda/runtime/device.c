/* Wraps the CUDA runtime's errors and devices, and NVTX's ranges for profilers. See runtime.h. */
#include "base/error.h"
#include "cuda/runtime/runtime.h"
#include "cuda/runtime/vendor.h"

#include <stdio.h>

/* Some packagings of the toolkit leave NVTX out. */
#if !defined(PVI_HIP) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) (name)
#define nvtxRangePop() 0
#endif

const char *pvi_cuda_platform(void) {
    return PVI_PLATFORM;
}

static pv_status status_of(cudaError_t error) {
    switch (error) {
    case cudaErrorMemoryAllocation:
        return PV_ERR_MEMORY;
    case cudaErrorNoDevice:
    case cudaErrorInvalidDevice:
    case cudaErrorInsufficientDriver:
#ifndef PVI_HIP
    case cudaErrorStubLibrary:
    case cudaErrorSystemDriverMismatch:
    case cudaErrorDevicesUnavailable:
#endif
        return PV_ERR_NO_DEVICE;
    case cudaErrorNotSupported:
    case cudaErrorStreamCaptureUnsupported:
    case cudaErrorStreamCaptureImplicit:
        return PV_ERR_UNSUPPORTED;
    default:
        return PV_ERR_CUDA;
    }
}

pv_status pvi_cuda_check(int cuda_error, const char *what) {
    const cudaError_t error = (cudaError_t)cuda_error;
    if (error == cudaSuccess) {
        return PV_OK;
    }
    /* A program that links us statically shares our runtime, and must not meet the error again. */
    (void)cudaGetLastError();
    const pv_status status = status_of(error);
    return PVI_FAIL(status, "%s%s: %s (%s)", status == PV_ERR_NO_DEVICE ? "no usable GPU; " : "",
                    what, cudaGetErrorString(error), cudaGetErrorName(error));
}

int32_t pvi_cuda_device_count(void) {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess) {
        (void)cudaGetLastError();
        return 0;
    }
    return count < PVI_MAX_DEVICES ? count : PVI_MAX_DEVICES;
}

bool pvi_cuda_has_exited(void) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    /* A call that reaches the driver, but neither waits nor disturbs a capture. */
    const cudaError_t error = cudaThreadExchangeStreamCaptureMode(&mode);
    if (error == cudaSuccess) {
        (void)cudaThreadExchangeStreamCaptureMode(&mode);
    }
    return error == cudaErrorCudartUnloading;
}

pv_status pvi_cuda_get_device(int32_t *device) {
    return pvi_cuda_check(cudaGetDevice(device), "cudaGetDevice");
}

pv_status pvi_cuda_set_device(int32_t device) {
    return pvi_cuda_check(cudaSetDevice(device), "cudaSetDevice");
}

pv_status pvi_cuda_describe(pv_device_info *info, int32_t device) {
    struct cudaDeviceProp properties;
    PVI_TRY(
        pvi_cuda_check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties"));
    *info = (pv_device_info){
        .memory_bytes = (int64_t)properties.totalGlobalMem,
        .compute_major = properties.major,
        .compute_minor = properties.minor,
    };
    (void)snprintf(info->name, sizeof info->name, "%s", properties.name);
    return PV_OK;
}

pv_status pvi_cuda_device_sync(void) {
    return pvi_cuda_check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

bool pvi_cuda_shares_managed_memory(void) {
    for (int32_t device = pvi_cuda_device_count() - 1; device >= 0; device--) {
        int shares = 0;
        if (cudaDeviceGetAttribute(&shares, cudaDevAttrConcurrentManagedAccess, device) !=
                cudaSuccess ||
            !shares) {
            return false;
        }
    }
    return true;
}

void pvi_trace_begin(const char *name) {
    (void)nvtxRangePushA(name);
}

void pvi_trace_end(void) {
    (void)nvtxRangePop();
}
