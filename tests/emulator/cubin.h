/* What the stand-in for NVRTC (nvrtc.c) gives as a compiled kernel, and modules.c loads. */
#ifndef PVE_CUBIN_H
#define PVE_CUBIN_H

#include "cuda/device/entry.h"

typedef struct pve_cubin {
    const pvi_host_kernel *compiled; /* If NULL, a built-in instance runs on the constants. */
    char instance[96];               /* Such as "RowsKernel<8,32>". */
    _Alignas(16) uint32_t words[PVI_MAX_ARGS_BYTES / 4];
} pve_cubin;

#endif
