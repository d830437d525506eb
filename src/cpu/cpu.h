/* The CPU back end. Callers have entered the default floating-point environment, plans are
 * simplified, and every operand is addressable. `config` is NULL unless the plan computes scales
 * (see plan/scales.h). A call that fails has run out of memory or met an index that is too large,
 * and has written nothing. */
#ifndef PVI_CPU_CPU_H
#define PVI_CPU_CPU_H

#include "plan/binding.h"
#include "plan/scales.h"

/* Schedules a plan, binds it to the addresses that it holds, and runs it. */
pv_status pvi_cpu_run(const pvi_plan *plan, const pvi_scale_config *config);

/* Allocates the calling thread's workspace. After that, running cannot fail on this thread. */
pv_status pvi_cpu_reserve(void);

/* Refuses the indices that pvi_cpu_run() would, if the plan has any. */
pv_status pvi_cpu_check_indices(const pvi_plan *plan);

/* Whether a plan could have this `padding`. */
bool pvi_cpu_can_pad(const pvi_plan *plan, int64_t padding);

/* The size of a buffer that stays in the caches of the threads that a plan would get. */
int64_t pvi_cpu_buffer_bytes(const pvi_plan *plan);

/* Names the code that pvi_cpu_run() would take. It touches no data. */
pvi_kernel_choice pvi_cpu_explain(const pvi_plan *plan, const pvi_scale_config *config);

/* The choices for a plan, made once. A schedule holds no operand's address and never changes, so
 * many threads may run it at once. It copies the plan, its levels, its record and `config`. */
typedef struct pvi_cpu_schedule pvi_cpu_schedule;

pv_status pvi_cpu_schedule_create(pvi_cpu_schedule **schedule, const pvi_plan *plan,
                                  const pvi_scale_config *config);

/* The operands may have any alignment. They overlap only as a plan's may: see pvi_plan. */
pv_status pvi_cpu_schedule_run(const pvi_cpu_schedule *schedule, const pvi_binding *binding);

/* NULL is allowed. */
void pvi_cpu_schedule_destroy(pvi_cpu_schedule *schedule);

#endif
