/* The library on a CUDA runtime, real or emulated. What is tested here depends on the state of a
 * process, so each set of groups has one of its own, forked before CUDA starts. */
#include "runtime/groups.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef PVT_EMULATED
#include "emulator/emulator.h"
#endif

typedef struct process {
    const char *name;
    const char *staging_bytes; /* the least there can be, or "" for the default */
    void (*prepare)(void);
    int (*run)(void);
} process;

static int test_in_small_chunks(void) {
    int failures = test_buffers();
    failures += test_spaces();
    failures += test_streams();
    failures += test_threads();
    return failures + test_reset();
}

static int test_with_default_staging(void) {
    int failures = test_first_captured_batch();
    failures += test_batch_graphs();
    return failures + test_batch_order();
}

static int test_batches_in_small_chunks(void) {
    const int failures = test_first_captured_pairs();
    return failures + test_batch_spaces();
}

#ifdef PVT_EMULATED
static int test_other_schedule(void) {
    pve_set_interleaving(PVE_OTHERS_FIRST);
    int failures = test_spaces();
    failures += test_streams();
    failures += test_batch_spaces();
    return failures + test_batch_order();
}
#endif

static const process processes[] = {
    {"small chunks", "16K", NULL, test_in_small_chunks},
    {"graphs", "16K", NULL, test_graphs},
    {"batches", "", NULL, test_with_default_staging},
    {"batches in small chunks", "16K", NULL, test_batches_in_small_chunks},
    {"a captured plan", "", NULL, test_first_captured_plan},
    {"a captured prepared batch", "", NULL, test_first_captured_prepared_batch},
    {"contexts", "16K", NULL, test_contexts},
    {"foreign memory", "", NULL, test_foreign_memory},
    {"exit", "", prepare_exit, test_exit},
#ifdef PVT_EMULATED
    {"other schedule", "16K", NULL, test_other_schedule},
    {"faults", "16K", NULL, test_faults},
    {"costs", "16K", NULL, test_costs},
    {"costs of batches", "", NULL, test_batch_costs},
    {"compiled kernels", "16K", use_nvrtc_stand_in, test_compiled},
    {"the cache of kernels", "", use_nvrtc_stand_in, test_compiled_cache},
    {"a full cache", "", use_nvrtc_stand_in, test_full_cache},
    {"a missing NVRTC", "", use_nvrtc_stand_in, test_missing_nvrtc},
    {"another library", "", use_nvrtc_stand_in, test_wrong_nvrtc},
    {"an old NVRTC", "", use_nvrtc_stand_in, test_old_nvrtc},
    {"a failing NVRTC", "", use_nvrtc_stand_in, test_failing_nvrtc},
#else
    {"compiled kernels", "16K", NULL, test_compiled},
    {"large arrays", "", NULL, test_large},
#endif
};

/* The exit status, or -1. */
static int run_process(const process *which, int argc, char **argv) {
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        (void)setenv("PITCHVIEW_STAGING_BYTES", which->staging_bytes, 1);
        if (which->prepare) {
            which->prepare();
        }
        pvt_read_arguments(argc, argv);
        pvt_use_backend(&(pvt_backend){PVT_RUNTIME_NAME, PV_DEVICE, pvt_current_backend()->level});
        exit(pv_device_count() == 0 ? PVT_EXIT_SKIPPED : which->run() != 0);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
               ? WEXITSTATUS(status)
               : -1;
}

int main(int argc, char **argv) {
    int failed = 0;
    for (int i = 0; i < PVT_COUNT(processes); i++) {
        const int status = run_process(&processes[i], argc, argv);
        if (i == 0 && status == PVT_EXIT_SKIPPED) {
            return status;
        }
        if (status != 0) {
            (void)printf("FAILED: the process '%s' ended with %d\n", processes[i].name, status);
            failed = 1;
        }
    }
    return failed;
}
