/* The groups of runtime tests. Each returns its number of failures. */
#ifndef PVT_RUNTIME_GROUPS_H
#define PVT_RUNTIME_GROUPS_H

int test_buffers(void);
int test_spaces(void);
int test_streams(void);
int test_graphs(void);
int test_threads(void);
int test_batch_spaces(void);
int test_batch_order(void);
int test_batch_graphs(void);
int test_large(void);
int test_reset(void);
int test_foreign_memory(void);

/* Each of these must start its process. */
int test_compiled(void);
int test_contexts(void);
int test_first_captured_plan(void);
int test_first_captured_pairs(void);
int test_first_captured_batch(void);
int test_first_captured_prepared_batch(void);

/* prepare_exit() must come before CUDA starts. */
void prepare_exit(void);
int test_exit(void);

/* These need the emulator. */
int test_costs(void);
int test_batch_costs(void);
int test_faults(void);

/* These need the emulator too, and use_nvrtc_stand_in() at the start of a process of their own. */
void use_nvrtc_stand_in(void);
int test_compiled_cache(void);
int test_full_cache(void);
int test_missing_nvrtc(void);
int test_wrong_nvrtc(void);
int test_old_nvrtc(void);
int test_failing_nvrtc(void);

#endif
