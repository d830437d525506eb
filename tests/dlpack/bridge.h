/* The inline functions of pitchview/dlpack.h as symbols, for exchange.py. Each takes a
 * DLManagedTensorVersioned if the DLPack header is of version 1, and else a DLManagedTensor. */
#ifndef PVT_DLPACK_BRIDGE_H
#define PVT_DLPACK_BRIDGE_H

#include <pitchview/view.h>

PV_API bool pvt_is_versioned(void);
PV_API pv_status pvt_import(pv_view *out, const void *tensor);

/* The tensor's deleter adds 1 to *releases. */
PV_API pv_status pvt_export(void **tensor, const pv_view *view, int32_t *releases);

#endif
