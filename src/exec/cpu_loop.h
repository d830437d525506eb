/* Runs many small jobs on the CPU. Where none is large enough to use the threads, they share the
 * jobs among them. */
#ifndef PVI_EXEC_CPU_LOOP_H
#define PVI_EXEC_CPU_LOOP_H

#include "plan/plan.h"

/* What the choice of threads depends on. A zeroed one has no jobs. */
typedef struct pvi_cpu_load {
    int64_t total_bytes;
    int64_t largest_bytes;
    int32_t threads; /* The fewest that any job asks for, or 0 if none does. */
} pvi_cpu_load;

void pvi_cpu_load_add(pvi_cpu_load *load, const pvi_plan *plan, int64_t copies);

/* Runs one job. It may be called again for a job that failed. */
typedef pv_status pvi_cpu_body(const void *context, int64_t index);

/* Calls `body` for each index below `count`, in any order and on any thread. */
pv_status pvi_cpu_loop(const pvi_cpu_load *load, int64_t count, pvi_cpu_body *body,
                       const void *context);

#endif
