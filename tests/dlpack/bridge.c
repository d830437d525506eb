#include "bridge.h"

#include <pitchview/dlpack.h>

static void count_release(void *releases) {
    ++*(int32_t *)releases;
}

#ifdef DLPACK_MAJOR_VERSION

bool pvt_is_versioned(void) {
    return true;
}

pv_status pvt_import(pv_view *out, const void *tensor) {
    return pv_view_from_dlpack(out, tensor);
}

pv_status pvt_export(void **tensor, const pv_view *view, int32_t *releases) {
    DLManagedTensorVersioned *managed = NULL;
    const pv_status status = pv_view_to_dlpack(&managed, view, count_release, releases);
    *tensor = managed;
    return status;
}

#else

bool pvt_is_versioned(void) {
    return false;
}

pv_status pvt_import(pv_view *out, const void *tensor) {
    return pv_view_from_dltensor(out, &((const DLManagedTensor *)tensor)->dl_tensor);
}

pv_status pvt_export(void **tensor, const pv_view *view, int32_t *releases) {
    DLManagedTensor *managed = NULL;
    const pv_status status = pv_view_to_dlpack_legacy(&managed, view, count_release, releases);
    *tensor = managed;
    return status;
}

#endif
