/* The GPU back end, for one job; batch.h has the calls for many. Plans are simplified, and `config`
 * is NULL unless a plan computes scales (see plan/scales.h). `over_pcie` says that src or dst is
 * pinned host memory. Running queues kernels on the current GPU, which can address every operand,
 * and takes no device memory and waits for no stream. */
#ifndef PVI_CUDA_GPU_H
#define PVI_CUDA_GPU_H

#include "plan/binding.h"
#include "plan/scales.h"

/* The device memory that a plan needs while it runs. Only computed scales ever need any,
 * records that take two steps, and some plans with indices. */
int64_t pvi_gpu_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config);

/* Schedules a plan, binds it to the addresses that it holds, and runs it. */
pv_status pvi_gpu_run(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                      bool over_pcie, pv_stream stream);

/* Names the kernel that pvi_gpu_run() would launch first, or that a batch would. It touches no GPU.
 */
pvi_kernel_choice pvi_gpu_explain(const pvi_plan *plan, const pvi_scale_config *config,
                                  bool over_pcie, bool is_batched);

/* The launches of a plan in the current GPU's own memory, kept for many runs. Their kernels are
 * compiled for it where that is possible. */
typedef struct pvi_gpu_schedule pvi_gpu_schedule;

pv_status pvi_gpu_schedule_create(pvi_gpu_schedule **schedule, const pvi_plan *plan,
                                  const pvi_scale_config *config);

pvi_kernel_choice pvi_gpu_schedule_explain(const pvi_gpu_schedule *schedule);

/* Whether a binding has the alignments, and the shared bases, that the schedule counts on. */
bool pvi_gpu_schedule_fits(const pvi_gpu_schedule *schedule, const pvi_binding *binding);

/* For a binding that fits. */
pv_status pvi_gpu_schedule_run(const pvi_gpu_schedule *schedule, const pvi_binding *binding,
                               void *scratch, pv_stream stream);

/* NULL is allowed. */
void pvi_gpu_schedule_destroy(pvi_gpu_schedule *schedule);

#endif
