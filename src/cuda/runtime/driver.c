/* Wraps what only CUDA's driver API offers. The runtime finds those functions, so the library still
 * links to no driver. See runtime.h. */
#include "base/error.h"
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

/* Declares `variable` as a pointer to the driver's function `name`, or NULL. */
#define DRIVER_FUNCTION(variable, name)                                                            \
    static _Atomic(void *) kept;                                                                   \
    const void *address = find_function(&kept, #name);                                             \
    __typeof__(name) *(variable);                                                                  \
    memcpy((void *)&(variable), (const void *)&address, sizeof address)

/* ---- Pointers ---- */

/* Leaves `*found` alone for a pointer that CUDA does not know. */
static bool find_range(const void *pointer, pvi_allocation *found, bool *is_device_memory) {
    DRIVER_FUNCTION(get_attributes, cuPointerGetAttributes);
    unsigned type = 0;
    unsigned is_managed = 0;
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&type, &is_managed, &found->device, &found->first, &found->size};
    const bool answered =
        get_attributes && get_attributes(sizeof wanted / sizeof wanted[0], wanted, answers,
                                         (uintptr_t)pointer) == CUDA_SUCCESS;
    *is_device_memory = type == CU_MEMORYTYPE_DEVICE && !is_managed;
    return answered && type != 0;
}

bool pvi_cuda_find_allocation(const void *pointer, pvi_allocation *found) {
    bool is_device_memory;
    return find_range(pointer, found, &is_device_memory) && is_device_memory;
}

int64_t pvi_cuda_bytes_to_end(const void *pointer) {
    pvi_allocation found = {0};
    bool is_device_memory;
    const bool is_known = find_range(pointer, &found, &is_device_memory);
    const uint64_t before = (uintptr_t)pointer - found.first;
    return is_known && before < found.size ? (int64_t)(found.size - before) : INT64_MAX;
}

/* ---- Contexts ---- */

static bool find_context_number(uint64_t *number) {
    DRIVER_FUNCTION(get_id, cuCtxGetId);
    unsigned long long id = 0;
    const bool found = get_id && get_id(NULL, &id) == CUDA_SUCCESS;
    *number = id;
    return found;
}

pv_status pvi_cuda_context_number(uint64_t *number) {
    if (find_context_number(number)) {
        return PV_OK;
    }
    /* The runtime makes the primary context current only when it first needs one. */
    int32_t device;
    PVI_TRY(pvi_cuda_get_device(&device));
    PVI_TRY(pvi_cuda_set_device(device));
    return find_context_number(number)
               ? PV_OK
               : PVI_FAIL(PV_ERR_CUDA, "cuCtxGetId: the thread has no usable context");
}

void *pvi_cuda_get_context(void) {
    DRIVER_FUNCTION(get_current, cuCtxGetCurrent);
    CUcontext context = NULL;
    return get_current && get_current(&context) == CUDA_SUCCESS ? context : NULL;
}

pv_status pvi_cuda_set_context(void *context) {
    DRIVER_FUNCTION(set_current, cuCtxSetCurrent);
    return set_current && set_current(context) == CUDA_SUCCESS
               ? PV_OK
               : PVI_FAIL(PV_ERR_CUDA, "cuCtxSetCurrent: the thread's context was not restored");
}
