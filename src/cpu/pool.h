/* The library's own worker threads. They sleep when there is no work, and a caller never waits for
 * one that has not begun a task. So a machine that is busy, or that refuses a new thread, only
 * leaves more of the tasks to the caller. */
#ifndef PVI_CPU_POOL_H
#define PVI_CPU_POOL_H

#include <stdbool.h>
#include <stdint.h>

typedef void pvi_task(void *context, int64_t number);

/* Runs the tasks from 0 to before `count` on the caller's thread and up to `threads - 1` workers,
 * and waits for them. They begin in order, each in the default floating-point environment. */
void pvi_run_tasks(int threads, pvi_task *task, void *context, int64_t count);

/* Whether this thread is running such a task. */
bool pvi_is_in_task(void);

#endif
