/* What driver.c does, for HIP, in which a GPU has one context. See runtime.h. */
#include "cuda/runtime/runtime.h"
#include "cuda/runtime/vendor.h"

static bool find_range(const void *pointer, pvi_allocation *found) {
    hipDeviceptr_t first = NULL;
    if (hipMemGetAddressRange(&first, &found->size, (void *)pointer) != hipSuccess) {
        (void)hipGetLastError();
        return false;
    }
    found->first = (uintptr_t)first;
    return (uintptr_t)pointer - found->first < found->size;
}

bool pvi_cuda_find_allocation(const void *pointer, pvi_allocation *found) {
    return pvi_cuda_is_device_memory(pointer, &found->device) && find_range(pointer, found);
}

int64_t pvi_cuda_bytes_to_end(const void *pointer) {
    pvi_allocation found;
    return find_range(pointer, &found) ? (int64_t)(found.first + found.size - (uintptr_t)pointer)
                                       : INT64_MAX;
}

pv_status pvi_cuda_context_number(uint64_t *number) {
    int32_t device = 0;
    const pv_status status = pvi_cuda_get_device(&device);
    *number = (uint64_t)device;
    return status;
}

void *pvi_cuda_get_context(void) {
    return NULL;
}

pv_status pvi_cuda_set_context(void *context) {
    (void)context;
    return PV_OK;
}
