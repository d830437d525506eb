/* The emulated calls on contexts, and the lookup of the driver's functions. A GPU's contexts share
 * its default stream here. */
#include "emulator/state.h"

#include <stdlib.h>
#include <string.h>

struct CUctx_st {
    int device;
    unsigned long long id;
};

static struct CUctx_st primary[PVE_DEVICE_COUNT] = {{0, 1}, {1, 2}};
static unsigned long long last_id = PVE_DEVICE_COUNT;

/* As in CUDA, a thread has none until it chooses a device or makes something. */
static _Thread_local CUcontext current;

CUcontext pve_context(void) {
    current = current ? current : &primary[pve_device];
    return current;
}

void pve_use_primary_context(int device) {
    pve_device = device;
    current = &primary[device];
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = pve_enter(PVE_QUERY) ? current : NULL;
    return (CUresult)pve_leave(cudaSuccess);
}

CUresult cuCtxSetCurrent(CUcontext context) {
    if (pve_enter(PVE_QUERY)) {
        current = context;
        pve_device = context ? context->device : pve_device;
    }
    return (CUresult)pve_leave(cudaSuccess);
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
    context = context ? context : current;
    if (pve_enter(PVE_QUERY) && context) {
        *id = context->id;
    }
    const cudaError_t error = pve_leave(cudaSuccess);
    return (CUresult)(context ? error : cudaErrorInvalidValue);
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, int device) {
    (void)flags;
    if (pve_enter(0)) {
        *context = current = pve_new(sizeof **context);
        *current = (struct CUctx_st){device, ++last_id};
        pve_device = device;
    }
    return (CUresult)pve_leave(cudaSuccess);
}

void pve_end_context(CUcontext context) {
    pve_finish_device(context->device);
    pve_destroy_events(context);
    pve_release_memory(context);
}

CUresult cuCtxDestroy_v2(CUcontext context) {
    if (pve_enter(PVE_WAITS)) {
        pve_end_context(context);
        current = current == context ? NULL : current;
        free(context);
    }
    return (CUresult)pve_leave(cudaSuccess);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags, void *result) {
    typedef void (*any_function)(void);
    static const struct {
        const char *name;
        any_function function;
    } known[] = {{"cuPointerGetAttributes", (any_function)cuPointerGetAttributes},
                 {"cuCtxGetCurrent", (any_function)cuCtxGetCurrent},
                 {"cuCtxSetCurrent", (any_function)cuCtxSetCurrent},
                 {"cuCtxGetId", (any_function)cuCtxGetId}};
    (void)version, (void)flags, (void)result;
    *function = NULL;
    const bool has_driver = pve_enter(PVE_QUERY);
    for (size_t i = 0; has_driver && i < sizeof known / sizeof known[0]; i++) {
        if (strcmp(name, known[i].name) == 0) {
            memcpy((void *)function, (const void *)&known[i].function, sizeof *function);
        }
    }
    return pve_leave(cudaSuccess);
}
