/* The library's host allocations, counted and made to fail through the linker's --wrap. */
#ifndef PVT_RUNTIME_FAILING_HOST_H
#define PVT_RUNTIME_FAILING_HOST_H

#include <stdbool.h>
#include <stdint.h>

/* Fails this thread's malloc, calloc, aligned_alloc, realloc or mmap after `count` more have
 * succeeded, and watches its allocations from now on. -1 cancels both. */
void host_fail_after(int64_t count);
bool host_failure_is_pending(void);

/* From now on, fails every allocation of every other thread. */
void host_fail_other_threads(void);
bool host_other_thread_was_failed(void);

/* The blocks that any thread took from the heap while it was watched, and that are not yet freed.
 */
int host_blocks_held(void);

#endif
