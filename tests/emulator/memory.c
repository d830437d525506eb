/* The emulated calls that allocate, pin and find memory. None of them waits for a stream. */
#include "emulator/state.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGN_BYTES = 256,
    FRESH_BYTE = 0xCD
};

static const size_t capacity_bytes = (size_t)16 << 30;

typedef enum origin {
    ALLOCATED,
    REGISTERED,
    STREAM_ORDERED
} origin;

typedef struct region {
    struct region *next;
    void *start;
    size_t size;
    enum cudaMemoryType type;
    int device;
    origin origin;
    /* A graph's allocation: no pointer query finds it, and it lasts for all replays. */
    bool in_graph;
    CUcontext context;
} region;

struct CUmemPoolHandle_st {
    int device;
};

static region *regions;
static _Atomic bool poolless;
static _Atomic bool windows_like;

/* ---- The list of regions ---- */

static int64_t *count_of(const region *found) {
    return found->origin == REGISTERED ? &pve_counted.registered_bytes
                                       : &pve_counted.allocated_bytes;
}

static void add(void *start, size_t size, enum cudaMemoryType type, origin from) {
    region *added = pve_new(sizeof *added);
    *added = (region){regions, start, size, type, pve_device, from, false, pve_context()};
    regions = added;
    *count_of(added) += (int64_t)size;
}

/* The link to the first region that shares a byte with the range, or to the list's end. */
static region **find(const void *start, size_t size) {
    region **link = &regions;
    while (*link && ((uintptr_t)start >= (uintptr_t)(*link)->start + (*link)->size ||
                     (uintptr_t)start + size <= (uintptr_t)(*link)->start)) {
        link = &(*link)->next;
    }
    return link;
}

static void drop(region **link) {
    region *found = *link;
    *link = found->next;
    *count_of(found) -= (int64_t)found->size;
    if (found->origin != REGISTERED) {
        free(found->start);
    }
    free(found);
}

bool pve_can_access(int device, const void *start, size_t size) {
    const region *found = *find(start, 1);
    return found && (uintptr_t)start + size <= (uintptr_t)found->start + found->size &&
           (found->type != cudaMemoryTypeDevice || device < 0 || device == found->device);
}

bool pve_kernel_can_access(int device, const void *start, size_t size) {
    const uint8_t *at = start;
    const uint8_t *end = at + size;
    for (const region *found = *find(at, 1);
         found && found->origin == REGISTERED && (uint8_t *)found->start + found->size < end;
         found = *find(at, 1)) {
        at = (uint8_t *)found->start + found->size;
    }
    return pve_can_access(device, at, (size_t)(end - at));
}

void pve_release_memory(CUcontext context) {
    for (region **link = &regions; *link;) {
        if ((*link)->context == context && (*link)->origin != STREAM_ORDERED) {
            drop(link);
        } else {
            link = &(*link)->next;
        }
    }
}

/* ---- Allocating and freeing ---- */

static cudaError_t allocate(void **memory, size_t size, enum cudaMemoryType type, origin from) {
    if (size > capacity_bytes || posix_memalign(memory, ALIGN_BYTES, size) != 0) {
        return cudaErrorMemoryAllocation;
    }
    memset(*memory, FRESH_BYTE, size);
    add(*memory, size, type, from);
    return cudaSuccess;
}

static cudaError_t allocate_now(void **memory, size_t size, enum cudaMemoryType type) {
    return pve_leave(pve_enter(PVE_ALLOCATES) ? allocate(memory, size, type, ALLOCATED)
                                              : cudaSuccess);
}

cudaError_t cudaMalloc(void **memory, size_t size) {
    return allocate_now(memory, size, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocManaged(void **memory, size_t size, unsigned flags) {
    (void)flags;
    return allocate_now(memory, size, cudaMemoryTypeManaged);
}

cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags) {
    (void)flags;
    return allocate_now(memory, size, cudaMemoryTypeHost);
}

static cudaError_t release(void *memory, bool on_host, bool registered) {
    region **link = find(memory, 1);
    if (!*link || (*link)->start != memory || ((*link)->type == cudaMemoryTypeHost) != on_host ||
        ((*link)->origin == REGISTERED) != registered) {
        return registered ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue;
    }
    drop(link);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    return pve_leave(pve_enter(PVE_WAITS) ? release(memory, false, false) : cudaSuccess);
}

cudaError_t cudaFreeHost(void *memory) {
    return pve_leave(pve_enter(PVE_WAITS) ? release(memory, true, false) : cudaSuccess);
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    if (pve_enter(0)) {
        *total_bytes = capacity_bytes;
        *free_bytes = capacity_bytes - (size_t)pve_counted.allocated_bytes;
    }
    return pve_leave(cudaSuccess);
}

/* ---- In stream order ---- */

void pve_set_poolless(bool set) {
    poolless = set;
}

void pve_set_windows_like(bool set) {
    windows_like = set;
}

/* The GPUs are H100s. */
static int attribute_value(int attribute) {
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
        return 9;
    case cudaDevAttrComputeCapabilityMinor:
        return 0;
    case cudaDevAttrConcurrentManagedAccess:
        return !windows_like;
    case cudaDevAttrMemoryPoolsSupported:
        return !poolless;
    default:
        return 228 * 1024;
    }
}

cudaError_t cudaDeviceGetAttribute(int *value, int attribute, int device) {
    (void)device;
    *value = pve_enter(PVE_QUERY) ? attribute_value(attribute) : 0;
    return pve_leave(cudaSuccess);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties) {
    if (pve_enter(PVE_ALLOCATES)) {
        *pool = pve_new(sizeof **pool);
        (*pool)->device = properties->location.id;
    }
    return pve_leave(cudaSuccess);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, int attribute, void *value) {
    (void)pve_enter(0);
    const bool valid = pool && value && attribute == cudaMemPoolAttrReleaseThreshold;
    return pve_leave(valid ? cudaSuccess : cudaErrorInvalidValue);
}

/* An emulated pool keeps nothing, so it has what is allocated in stream order on its GPU. */
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, int attribute, void *value) {
    const bool valid = pool && value && attribute == cudaMemPoolAttrReservedMemCurrent;
    if (pve_enter(0) && valid) {
        uint64_t bytes = 0;
        for (const region *each = regions; each; each = each->next) {
            bytes +=
                each->origin == STREAM_ORDERED && each->device == pool->device ? each->size : 0;
        }
        memcpy(value, &bytes, sizeof bytes);
    }
    return pve_leave(valid ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
    if (pve_enter(PVE_DESTROYS)) {
        free(pool);
    }
    return pve_leave(cudaSuccess);
}

static cudaError_t allocate_in(cudaStream_t stream, void **memory, size_t size,
                               cudaMemPool_t pool) {
    const cudaError_t error = poolless
                                  ? cudaErrorNotSupported
                                  : allocate(memory, size, cudaMemoryTypeDevice, STREAM_ORDERED);
    if (error == cudaSuccess) {
        regions->device = pool->device;
        regions->in_graph = stream->capture != NULL;
    }
    return error;
}

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
    return pve_leave(pve_enter(PVE_ALLOCATES) ? allocate_in(pve_stream(stream), memory, size, pool)
                                              : cudaSuccess);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
    static struct CUmemPoolHandle_st defaults[PVE_DEVICE_COUNT] = {{0}, {1}};
    if (pve_enter(0)) {
        *pool = &defaults[device];
    }
    return pve_leave(poolless ? cudaErrorNotSupported : cudaSuccess);
}

static void run_free(const void *arguments) {
    if (release(*(void *const *)arguments, false, false) != cudaSuccess) {
        abort();
    }
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream) {
    if (pve_enter(PVE_WAITS) && !pve_stream(stream)->capture) {
        (void)pve_enqueue(pve_stream(stream), run_free, (const void *)&memory, sizeof memory);
    }
    return pve_leave(cudaSuccess);
}

/* ---- Pinning and finding ---- */

static cudaError_t pin(void *memory, size_t size) {
    if (*find(memory, size)) {
        return cudaErrorHostMemoryAlreadyRegistered;
    }
    add(memory, size, cudaMemoryTypeHost, REGISTERED);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *memory, size_t size, unsigned flags) {
    (void)flags;
    return pve_leave(pve_enter(PVE_ALLOCATES) ? pin(memory, size) : cudaSuccess);
}

cudaError_t cudaHostUnregister(void *memory) {
    return pve_leave(pve_enter(PVE_WAITS) ? release(memory, true, true) : cudaSuccess);
}

cudaError_t cudaHostGetDevicePointer(void **mapped, void *memory, unsigned flags) {
    (void)flags;
    const region *found = pve_enter(0) ? *find(memory, 1) : NULL;
    *mapped = found && found->type == cudaMemoryTypeHost ? memory : NULL;
    return pve_leave(*mapped ? cudaSuccess : cudaErrorInvalidValue);
}

static void answer(const region *holder, CUpointer_attribute attribute, void *value) {
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value =
            holder->type == cudaMemoryTypeHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = holder->type == cudaMemoryTypeManaged;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = holder->device;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(uint64_t *)value = (uintptr_t)holder->start;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = holder->size;
    }
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                                unsigned long long pointer) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers
    const region *holder = pve_enter(PVE_QUERY) ? *find((void *)(uintptr_t)pointer, 1) : NULL;
    for (unsigned i = 0; holder && !holder->in_graph && i < count; i++) {
        answer(holder, attributes[i], answers[i]);
    }
    return (CUresult)pve_leave(cudaSuccess);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *found, const void *pointer) {
    const region *holder = pve_enter(0) ? *find(pointer, 1) : NULL;
    *found = holder && !holder->in_graph
                 ? (struct cudaPointerAttributes){holder->type, holder->device, pointer}
                 : (struct cudaPointerAttributes){cudaMemoryTypeUnregistered, -2, NULL};
    if (holder && holder->origin == REGISTERED && windows_like) {
        found->devicePointer = holder;
    }
    return pve_leave(cudaSuccess);
}
