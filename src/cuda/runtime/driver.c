/* Wraps what only CUDA's driver API offers. The runtime finds those functions, so the library still
 * links to no driver. See runtime.h. */
#include "cuda/runtime/runtime.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <string.h>

enum {
    DRIVER_API_VERSION = 12000
};

/* Returns NULL if the driver has no such function. `*kept` saves asking again. */
static void *find_function(_Atomic(void *) *kept, const char *name) {
    void *function = atomic_load_explicit(kept, memory_order_relaxed);
    if (function) {
        return function;
    }
#if CUDART_VERSION >= 12050
    const cudaError_t error = cudaGetDriverEntryPointByVersion(name, &function, DRIVER_API_VERSION,
                                                               cudaEnableDefault, NULL);
#else
    const cudaError_t error = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, NULL);
#endif
    if (error != cudaSuccess) {
        (void)cudaGetLastError();
        return NULL;
    }
    atomic_store_explicit(kept, function, memory_order_relaxed);
    return function;
}

bool pvi_cuda_find_allocation(const void *pointer, pvi_allocation *found) {
    static _Atomic(void *) kept;
    const void *function = find_function(&kept, "cuPointerGetAttributes");
    __typeof__(cuPointerGetAttributes) *get_attributes;
    memcpy((void *)&get_attributes, (const void *)&function, sizeof function);

    unsigned type = 0;
    unsigned is_managed = 0;
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&type, &is_managed, &found->device, &found->first, &found->size};
    return get_attributes &&
           get_attributes(sizeof wanted / sizeof wanted[0], wanted, answers, (uintptr_t)pointer) ==
               CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_DEVICE && !is_managed;
}
