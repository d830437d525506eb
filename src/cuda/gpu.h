/* The GPU back end. Each call queues kernels on the current device and returns; none allocates or
 * waits. Every operand is addressable there: device, managed or pinned memory. */
#ifndef PVI_CUDA_GPU_H
#define PVI_CUDA_GPU_H

#include "plan/scales.h"

/* Runs a simplified plan. `over_pcie` says that src or dst is pinned host memory, which is then
 * read or written in wide pieces. */
pv_status pvi_gpu_run(const pvi_plan *plan, bool over_pcie, pv_stream stream);

/* The device memory that pvi_gpu_scales() needs: at most a few megabytes if there are too few
 * blocks to fill the GPU, and a byte for each zero point if those share bytes; otherwise 0. */
int64_t pvi_gpu_scales_scratch_bytes(const pvi_plan *plan);

/* Writes the scales of a plan (see plan/scales.h), and then, if it has a dst, quantizes. */
pv_status pvi_gpu_scales(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                         bool over_pcie, pv_stream stream);

#endif
