/* What single jobs and batches share: scheduling a plan, and launching a kernel. */
#ifndef PVI_CUDA_SCHEDULING_H
#define PVI_CUDA_SCHEDULING_H

#include "cuda/addresses.h"
#include "cuda/runtime/runtime.h"
#include "plan/scales.h"

/* Hands a plan's launches to the scheduler. If they are to be bound later, its addresses and
 * `scratch` are symbolic. */
pv_status pvi_schedule_plan(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                            pvi_scheduler *scheduler);

/* The shared memory that a thread block may take on the current GPU, if four are to fit. */
pv_status pvi_shared_bytes_limit(uint32_t *bytes);

/* Whether a plan is large enough for tiles that take all of that. */
bool pvi_wants_large_tiles(const pvi_plan *plan);

/* Describes the current GPU as the target of a single job, with the built-in kernels. */
pv_status pvi_find_target(pvi_gpu_target *target, const pvi_plan *plan, bool over_pcie);

/* Counts a launch in an explanation. The first gives it its kernel. */
void pvi_add_to_choice(pvi_kernel_choice *choice, const pvi_scheduler *scheduler,
                       const pvi_launch *launch);

/* Queues a kernel, by one of the functions of its pvi_entry. */
pv_status pvi_launch_function(const pvi_kernel_call *call, pv_stream stream);

/* Queues a launch whose arguments are bound, and lie in `args`. */
pv_status pvi_launch_bound(const pvi_launch *launch, const void *args, pv_stream stream);

/* Binds a launch's arguments and queues it. */
pv_status pvi_bind_and_launch(const pvi_launch *launch, const pvi_bases *bases, pv_stream stream);

#endif
