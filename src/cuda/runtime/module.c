/* Wraps the loading of kernels that were compiled at run time. A CUDA library belongs to no
 * context, so one serves every GPU of its architecture, and outlives cudaDeviceReset(). See
 * runtime.h. */
#include "cuda/runtime/capture_mode.h"
#include "cuda/runtime/runtime.h"

#if PVI_CUDART_VERSION >= 12080 && !defined(PVI_PORTABLE_INTRINSICS)

int32_t pvi_cuda_module_major(void) {
    return PVI_CUDART_VERSION / 1000;
}

static cudaError_t load(pvi_module *module, const void *cubin, const char *name) {
    cudaLibrary_t library = NULL;
    cudaKernel_t kernel = NULL;
    struct cudaFuncAttributes attributes;
    cudaError_t error = cudaLibraryLoadData(&library, cubin, NULL, NULL, 0, NULL, NULL, 0);
    if (error != cudaSuccess) {
        return error;
    }
    module->library = library;
    error = cudaLibraryGetKernel(&kernel, library, name);
    module->function = kernel;
    /* CUDA loads lazily. Asking about the kernel makes it do so now, not at the first launch. */
    return error == cudaSuccess ? cudaFuncGetAttributes(&attributes, kernel) : error;
}

bool pvi_cuda_load_module(pvi_module *module, const void *cubin, const char *name) {
    const pvi_capture_mode mode = pvi_relax();
    if (pvi_unrelax(mode, load(module, cubin, name)) == cudaSuccess) {
        return true;
    }
    (void)cudaGetLastError();
    pvi_cuda_unload_module(module);
    return false;
}

void pvi_cuda_unload_module(pvi_module *module) {
    if (module->library) {
        const pvi_capture_mode mode = pvi_relax();
        if (pvi_unrelax(mode, cudaLibraryUnload(module->library)) != cudaSuccess) {
            (void)cudaGetLastError();
        }
    }
    *module = (pvi_module){0};
}

#else

int32_t pvi_cuda_module_major(void) {
    return 0;
}

bool pvi_cuda_load_module(pvi_module *module, const void *cubin, const char *name) {
    (void)module, (void)cubin, (void)name;
    return false;
}

void pvi_cuda_unload_module(pvi_module *module) {
    (void)module;
}

#endif
