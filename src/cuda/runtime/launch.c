/* Wraps the CUDA runtime's kernel launches and their limits on shared memory. See runtime.h. */
#include "base/error.h"
#include "cuda/runtime/runtime.h"

#include <cuda_runtime_api.h>

pv_status pvi_cuda_architecture(int32_t *architecture) {
    int32_t device = 0;
    int major = 0;
    int minor = 0;
    PVI_TRY(pvi_cuda_get_device(&device));
    cudaError_t error = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    if (error == cudaSuccess) {
        error = cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    }
    *architecture = 10 * major + minor;
    return pvi_cuda_check(error, "reading the GPU's compute capability");
}

pv_status pvi_cuda_multiprocessor_shared_bytes(int32_t *bytes) {
    int32_t device = 0;
    PVI_TRY(pvi_cuda_get_device(&device));
    return pvi_cuda_check(
        cudaDeviceGetAttribute(bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device),
        "reading the GPU's shared memory");
}

pv_status pvi_cuda_allow_shared_bytes(const void *function, int32_t bytes) {
    return pvi_cuda_check(
        cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "raising a kernel's shared memory");
}

/* Programmatic dependent launch needs Hopper, and CUDA 12.3 to be captured in a graph. */
#if CUDART_VERSION >= 12030

static pv_status launch_overlapping(const pvi_kernel_call *call, uint32_t threads,
                                    pv_stream stream) {
    int32_t architecture = 0;
    PVI_TRY(pvi_cuda_architecture(&architecture));
    cudaLaunchAttribute overlap = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                   .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t config = {.gridDim = {call->blocks, 1, 1},
                                       .blockDim = {threads, 1, 1},
                                       .dynamicSmemBytes = call->shared_bytes,
                                       .stream = stream,
                                       .attrs = &overlap,
                                       .numAttrs = architecture >= 90};
    void *parameters[] = {(void *)call->args};
    return pvi_cuda_check(cudaLaunchKernelExC(&config, call->function, parameters),
                          "launching a kernel");
}

#endif

pv_status pvi_cuda_launch(const pvi_kernel_call *call, uint32_t threads, pv_stream stream) {
#if CUDART_VERSION >= 12030
    if (call->may_overlap) {
        return launch_overlapping(call, threads, stream);
    }
#endif
    void *parameters[] = {(void *)call->args};
    return pvi_cuda_check(cudaLaunchKernel(call->function, (dim3){call->blocks, 1, 1},
                                           (dim3){threads, 1, 1}, parameters, call->shared_bytes,
                                           stream),
                          "launching a kernel");
}
