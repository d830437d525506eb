/* The groups of tests of the CPU back end. Each returns its failures. */
#ifndef PVT_CPU_GROUPS_H
#define PVT_CPU_GROUPS_H

int run_level_tests(void); /* first, while the level is still the one that the process began with */
int run_thread_tests(void);
int run_large_tests(void);
int run_swizzle_tests(void);
int run_layout_tests(void);
int run_overlap_tests(void);
int run_code_tests(void);
int run_direct_tests(void);
int run_schedule_tests(void);
int run_environment_tests(void);
int run_workspace_tests(void);

#endif
