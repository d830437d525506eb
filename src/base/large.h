/* A switch for tests. Both back ends have paths that only pay on large jobs: tables, non-temporal
 * stores, threads, several tiles to a thread block. While the switch is on, a job of any size is
 * scheduled to take them. */
#ifndef PVI_BASE_LARGE_H
#define PVI_BASE_LARGE_H

#include <stdbool.h>

/* Sets the switch, for every thread. */
void pvi_treat_as_large(bool always);

bool pvi_is_always_large(void);

#endif
