/* Runs tasks on threads, through OpenMP where the build has it. */
#ifndef PVI_CPU_THREADS_H
#define PVI_CPU_THREADS_H

#include <stdint.h>

/* Returns how many threads a job that moves so many bytes should use. `asked` is as in
 * pv_options. */
int pvi_thread_count(int asked, int64_t bytes);

/* The same, wherever the caller is. pvi_thread_count() gives 1 instead inside a parallel region,
 * and in a forked child that cannot use threads. */
int pvi_thread_limit(int asked, int64_t bytes);

typedef void pvi_task(void *context, int64_t number);

/* Runs tasks `first`, `first + stride` and so on below `end`, in any order, and waits for them.
 * Each runs in the default floating-point environment. */
void pvi_run_tasks(int threads, pvi_task *task, void *context, int64_t first, int64_t stride,
                   int64_t end);

#endif
