/* Wraps the CUDA runtime's kernel launches and their limits on shared memory. See runtime.h. */
#include "base/error.h"
#include "cuda/runtime/runtime.h"

#include <cuda_runtime_api.h>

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

pv_status pvi_cuda_launch(const void *function, uint32_t blocks, uint32_t threads,
                          uint32_t shared_bytes, void *args, pv_stream stream) {
    void *parameters[] = {args};
    return pvi_cuda_check(cudaLaunchKernel(function, (dim3){blocks, 1, 1}, (dim3){threads, 1, 1},
                                           parameters, shared_bytes, stream),
                          "launching a kernel");
}
