/* How many threads a job gets. */
#ifndef PVI_CPU_THREADS_H
#define PVI_CPU_THREADS_H

#include <stdint.h>

/* Returns how many threads a job that moves so many bytes should use. `asked` is as in
 * pv_options. */
int pvi_thread_count(int asked, int64_t bytes);

/* The same, wherever the caller is. pvi_thread_count() gives 1 instead inside a task of the pool,
 * or a parallel region of the program's OpenMP. */
int pvi_thread_limit(int asked, int64_t bytes);

#endif
