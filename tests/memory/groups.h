/* The groups of memory tests that need no GPU. Each returns its number of failures. */
#ifndef PVT_MEMORY_GROUPS_H
#define PVT_MEMORY_GROUPS_H

int test_host_buffers(void);
int test_no_driver(void);
int test_chunks(void);
int test_host_threads(void);
int test_shared_plans(void);

#endif
