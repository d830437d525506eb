/* A switch for tests. Both back ends have paths that only pay on large jobs: tables, streaming
 * stores, threads, several tiles to a block. With it on, a job of any size takes them. */
#ifndef PVI_BASE_LARGE_H
#define PVI_BASE_LARGE_H

#include <stdbool.h>

/* It acts on every thread. */
void pvi_treat_as_large(bool always);

bool pvi_is_always_large(void);

#endif
