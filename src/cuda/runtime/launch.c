/* Wraps the CUDA runtime's kernel launches and their limits on shared memory. See runtime.h. */
#include "base/error.h"
#include "cuda/runtime/capture_mode.h"
#include "cuda/runtime/runtime.h"
#include "cuda/runtime/vendor.h"

#include <stdatomic.h>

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
#ifdef PVI_HIP
    /* An AMD kernel may have all 64 KiB without asking. */
    (void)function, (void)bytes;
    return PV_OK;
#else
    return pvi_cuda_check(
        cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "raising a kernel's shared memory");
#endif
}

/* Programmatic dependent launch needs Hopper, and CUDA 12.3 to be captured in a graph. Its
 * wait is one of NVIDIA's instructions. */
#if PVI_CUDART_VERSION >= 12030 && !defined(PVI_PORTABLE_INTRINSICS)

/* Code that was compiled for an older chip lacks the wait, even where it runs on Hopper. All the
 * built-in kernels are compiled for the same chips, so one answers for a GPU. */
static pv_status find_if_kernels_wait(const void *function, bool *waits) {
    static atomic_int last = -1; /* Twice the last device that was asked about, plus the answer. */
    int32_t device = 0;
    PVI_TRY(pvi_cuda_get_device(&device));
    int known = atomic_load(&last);
    if (known < 0 || known / 2 != device) {
        struct cudaFuncAttributes code;
        const pvi_capture_mode mode = pvi_relax();
        PVI_TRY(pvi_cuda_check(pvi_unrelax(mode, cudaFuncGetAttributes(&code, function)),
                               "describing a kernel"));
        known = 2 * device + (code.ptxVersion >= 90);
        atomic_store(&last, known);
    }
    *waits = known % 2 != 0;
    return PV_OK;
}

static pv_status launch_overlapping(const pvi_kernel_call *call, uint32_t threads,
                                    pv_stream stream) {
    bool waits = false;
    PVI_TRY(find_if_kernels_wait(call->function, &waits));
    cudaLaunchAttribute overlap = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                   .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t config = {.gridDim = {call->blocks, 1, 1},
                                       .blockDim = {threads, 1, 1},
                                       .dynamicSmemBytes = call->shared_bytes,
                                       .stream = stream,
                                       .attrs = &overlap,
                                       .numAttrs = waits};
    void *parameters[] = {(void *)call->args};
    return pvi_cuda_check(cudaLaunchKernelExC(&config, call->function, parameters),
                          "launching a kernel");
}

#endif

pv_status pvi_cuda_launch(const pvi_kernel_call *call, uint32_t threads, pv_stream stream) {
#if PVI_CUDART_VERSION >= 12030 && !defined(PVI_PORTABLE_INTRINSICS)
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
