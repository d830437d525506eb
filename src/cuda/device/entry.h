/* How host code finds a compiled kernel. Each kernel's .cu file defines one of these functions. */
#ifndef PVI_CUDA_DEVICE_ENTRY_H
#define PVI_CUDA_DEVICE_ENTRY_H

#include "cuda/device/launch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The functions are as cudaLaunchKernel() takes them. */
typedef struct pvi_entry {
    const void *direct;
    const void *batched; /* NULL if batches do not use this kernel. */
    const void *paired;  /* Like `direct`, on pairs (see cuda/pairs.h); only for row kernels. */
    uint32_t args_bytes;
} pvi_entry;

/* What those pointers point to where the kernels are compiled for the host, as the tests do. */
typedef struct pvi_host_kernel {
    void (*run_block)(const void *constants, const void *args, uint32_t block, uint8_t *shared);
    size_t args_bytes;
    const void *constants; /* Arguments with marks (see live.h), or NULL for the launch's own. */
} pvi_host_kernel;

pvi_entry pvi_rows_from_16_or_fewer_entry(pvi_kernel kernel);
pvi_entry pvi_rows_from_32_or_64_entry(pvi_kernel kernel);
pvi_entry pvi_lookup_entry(pvi_kernel kernel);
pvi_entry pvi_any_rows_entry(void);
pvi_entry pvi_extended_rows_entry(void);
pvi_entry pvi_permute_from_8_or_fewer_entry(pvi_kernel kernel);
pvi_entry pvi_permute_from_16_or_more_entry(pvi_kernel kernel);
pvi_entry pvi_tile_f32_entry(void);
pvi_entry pvi_tile_f64_entry(void);
pvi_entry pvi_general_entry(void);
pvi_entry pvi_step_copy_entry(void);
pvi_entry pvi_index_entry(void);
pvi_entry pvi_plain_records_entry(pvi_kernel kernel);
pvi_entry pvi_scaled_records_entry(pvi_kernel kernel);
pvi_entry pvi_fused_entry(pvi_kernel kernel);
pvi_entry pvi_reduce_runs_entry(pvi_kernel kernel);
pvi_entry pvi_reduce_columns_entry(pvi_kernel kernel);
pvi_entry pvi_reduce_general_entry(void);
pvi_entry pvi_reduce_join_entry(void);

/* Calls whichever of those has the kernel. */
pvi_entry pvi_entry_of(pvi_kernel kernel);

#ifdef __cplusplus
}
#endif

#endif
