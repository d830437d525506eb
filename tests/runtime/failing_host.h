/* The library's host allocations, counted and made to fail through the linker's --wrap. */
#ifndef PVT_RUNTIME_FAILING_HOST_H
#define PVT_RUNTIME_FAILING_HOST_H

#include <stdbool.h>
#include <stdint.h>

/* Fails this thread's malloc, realloc or mmap after `count` more have succeeded. -1 cancels that.
 */
void host_fail_after(int64_t count);
bool host_failure_is_pending(void);

/* The blocks that malloc gave while a failure was pending, and that have not been freed. */
int host_blocks_held(void);

#endif
