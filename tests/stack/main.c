/* Every call works on a thread with a stack of 64 KiB, and too small a stack faults without
 * corrupting memory. PV_STACK_KIB sets another size, to measure a peak that is over the limit. */
#include "base/integers.h"
#include "base/large.h"
#include "differential/instance.h"
#include "stack/scenarios.h"
#include "stack/small_stack.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RANDOM_CALLS = 400,
    CALLS_PER_COMPILATION = 11
};

static const pvi_place host = {PV_HOST, 0};

/* What the small stack is running, for the report of an overflow. */
static char running[160];

static void report_overflow(int number) {
    static const char words[] = "SIGSEGV on the small stack, in ";
    const bool said = write(STDERR_FILENO, words, sizeof words - 1) > 0 &&
                      write(STDERR_FILENO, running, strlen(running)) > 0 &&
                      write(STDERR_FILENO, "\n", 1) > 0;
    _exit(said ? 1 : 128 + number);
}

typedef struct task {
    void *(*function)(void *);
    void *data;
} task;

/* A handler needs a stack of its own to report that the thread's has run out. */
static void *run_with_signal_stack(void *data) {
    static uint8_t memory[64 << 10];
    const task *what = data;
    (void)sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    return what->function(what->data);
}

/* Returns the peak, in bytes. */
static int64_t run_on_small_stack(void *(*function)(void *), void *data) {
    const small_stack stack = small_stack_new(pvt_env_number("PV_STACK_KIB", 64) << 10);
    const struct sigaction report = {.sa_handler = report_overflow, .sa_flags = SA_ONSTACK};
    struct sigaction previous;
    (void)fflush(NULL);
    assert_int_equal(sigaction(SIGSEGV, &report, &previous), 0);
    const int64_t peak = small_stack_run(&stack, run_with_signal_stack, &(task){function, data});
    assert_int_equal(sigaction(SIGSEGV, &previous, NULL), 0);
    if (!small_stack_neighbour_is_intact(&stack)) {
        pvt_fail("%s wrote beyond the guard of its stack", running);
    }
    small_stack_free(&stack);
    return peak;
}

/* The small stack goes first, so that it pays for whatever is set up on first use. */
static int64_t peak_of(const scenario *which, pvi_place dst, pvi_place src) {
    static scene small, usual;
    small = usual = (scene){.scenario = which, .dst = dst, .src = src};
    (void)snprintf(running, sizeof running, "%s, from space %d to %d, on %s", which->name,
                   src.space, dst.space, pvt_current_backend()->name);
    const int64_t peak = run_on_small_stack(play_scene, &small);
    (void)play_scene(&usual);
    if (small.error[0] != '\0' || usual.error[0] != '\0' || small.digest != usual.digest) {
        pvt_fail("%s went wrong. %s %s", running, small.error, usual.error);
    }
    return peak;
}

static int64_t peak_on_gpu(const scenario *which) {
    static const pv_space spaces[][2] = {{PV_DEVICE, PV_DEVICE}, {PV_DEVICE, PV_HOST},
                                         {PV_HOST, PV_DEVICE},   {PV_DEVICE, PV_PINNED},
                                         {PV_PINNED, PV_DEVICE}, {PV_MANAGED, PV_MANAGED},
                                         {PV_PINNED, PV_PINNED}};
    int64_t peak = 0;
    for (int i = 0; i < (which->is_large ? 2 : PVT_COUNT(spaces)); i++) {
        peak = pvi_max(peak,
                       peak_of(which, (pvi_place){spaces[i][0], 0}, (pvi_place){spaces[i][1], 0}));
    }
    return peak;
}

static void print_peak(const char *name, int64_t peak_bytes) {
    print_message("  %-28s %5.1f KiB\n", name, (double)peak_bytes / 1024);
}

static void each_scenario_fits_the_stack(void **state) {
    (void)state;
    for (int i = 0; i < scenario_count; i++) {
        const scenario *which = &scenarios[i];
        int64_t peak = 0;
        for (int as_large = 0; as_large <= !which->is_large; as_large++) {
            pvi_treat_as_large(as_large);
            peak = pvi_max(peak, pvt_space() == PV_HOST ? peak_of(which, host, host)
                                                        : peak_on_gpu(which));
        }
        pvi_treat_as_large(false);
        print_peak(which->name, peak);
    }
}

static void copies_between_two_gpus_fit_the_stack(void **state) {
    (void)state;
    if (pv_device_count() < 2) {
        skip();
    }
    for (int i = 0; i < scenario_count; i++) {
        if (scenarios[i].only_copies) {
            print_peak(scenarios[i].name, peak_of(&scenarios[i], (pvi_place){PV_DEVICE, 0},
                                                  (pvi_place){PV_DEVICE, 1}));
        }
    }
}

typedef struct random_call {
    pvt_call call;
    pv_status status;
} random_call;

static void *make_call(void *data) {
    random_call *self = data;
    self->status = pvt_call_run(&self->call);
    return NULL;
}

static void draw_trial(pvt_trial *trial, pvt_rng *rng, int number) {
    static const unsigned array_options[] = {PVT_PADDED, PVT_INDEXED, PVT_INDEXED | PVT_IN_FORMAT,
                                             PVT_INDEXED | PVT_WITH_TABLE | PVT_WITH_MISSING,
                                             PVT_PADDED | PVT_WHOLE_OFFSETS};
    if (number % 4 == 3) {
        pvt_draw_arrays_trial(trial, rng, array_options[number % PVT_COUNT(array_options)]);
        return;
    }
    const pvt_style style = (pvt_style)(number / 4 % (PVT_BOX + 1));
    pvt_draw_call(trial, rng, style);
    pvt_draw_layout(trial, rng, style);
}

static void random_calls_fit_the_stack(void **state) {
    (void)state;
    int64_t peak = 0;
    for (int number = 0; number < RANDOM_CALLS; number++) {
        pvt_rng rng = pvt_rng_for(1, (uint64_t)number);
        pvt_instance instance = {.trial = {.data_rng = {pvt_bits(&rng)}, .typical = 1},
                                 .part = "on a small stack"};
        draw_trial(&instance.trial, &rng, number);
        instance.trial.call.opt.flags |= number % CALLS_PER_COMPILATION == 0 ? PV_SPECIALIZE : 0;
        (void)snprintf(instance.trial.label, sizeof instance.trial.label, "random call %d", number);
        (void)snprintf(running, sizeof running, "%s, on %s", instance.trial.label,
                       pvt_current_backend()->name);
        pvt_instance_draw(&instance);
        const pvt_call model = pvt_instance_call(&instance, PVT_WANTED);
        instance.doubtful_clips = pvt_oracle_run(&model);
        pvt_instance_make_buffers(&instance, pvt_space() != PV_HOST);
        pvt_instance_reset(&instance);

        random_call made = {.call = pvt_instance_call(&instance, PVT_MEMORY)};
        pvt_push();
        pvi_treat_as_large(instance.trial.as_large);
        peak = pvi_max(peak, run_on_small_stack(make_call, &made));
        pvi_treat_as_large(false);
        pvt_pull();
        assert_int_equal(made.status, PV_OK);
        assert_true(pvt_instance_check(&instance, false));
        pvt_instance_free(&instance);
        pvt_release_buffers();
    }
    print_peak("random calls", peak);
}

/* Returns whether the child died of SIGSEGV. Its only other right end is success. */
static bool faults_in_a_child(const scenario *which, int64_t stack_bytes) {
    const small_stack stack = small_stack_new(stack_bytes);
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        static scene small;
        small = (scene){.scenario = which, .dst = host, .src = host};
        (void)setenv("CMOCKA_TEST_ABORT", "1", 1);
        (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        (void)signal(SIGSEGV, SIG_DFL);
        (void)small_stack_run(&stack, play_scene, &small);
        _exit(small.error[0] != '\0');
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    const bool faulted = WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
    const bool intact = small_stack_neighbour_is_intact(&stack);
    small_stack_free(&stack);
    if (!intact || (!faulted && status != 0)) {
        pvt_fail("%s, with a stack of %" PRId64 " bytes, %s (wait status %d)", which->name,
                 stack_bytes, intact ? "failed" : "wrote beyond the guard", status);
    }
    return faulted;
}

/* Several sizes put the guard under different frames. The least is too small for some call. */
static void too_small_a_stack_faults_and_corrupts_nothing(void **state) {
    (void)state;
    static const int64_t sizes_kib[] = {8, 16, 24};
    int faults = 0;
    for (int size = 0; size < PVT_COUNT(sizes_kib); size++) {
        for (int i = 0; i < scenario_count; i++) {
            faults += faults_in_a_child(&scenarios[i], sizes_kib[size] << 10);
        }
    }
    print_message("%d of %d runs faulted\n", faults, PVT_COUNT(sizes_kib) * scenario_count);
    assert_true(faults > 0);
}

static bool is_sanitized(void) {
#ifdef PVT_SANITIZED
    return true;
#else
    return false;
#endif
}

int main(int argc, char **argv) {
    const struct CMUnitTest on_the_cpu[] = {
        cmocka_unit_test(too_small_a_stack_faults_and_corrupts_nothing)};
    const struct CMUnitTest everywhere[] = {cmocka_unit_test(each_scenario_fits_the_stack),
                                            cmocka_unit_test(random_calls_fit_the_stack)};
    const struct CMUnitTest on_gpus[] = {cmocka_unit_test(copies_between_two_gpus_fit_the_stack)};
    if (is_sanitized()) {
        print_message("SKIPPED: a sanitizer makes every frame larger\n");
        return PVT_EXIT_SKIPPED;
    }
    /* With so little staging, the arrays cross the bus in several chunks. */
    (void)setenv("PITCHVIEW_STAGING_BYTES", "128K", 1);
    pvt_read_arguments(argc, argv);
    if (!make_scene_folder()) {
        perror("cannot make a temporary folder");
        return 1;
    }
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int count = pvt_list_backends(backends);
    int failures = 0;
    if (backends[0].space == PV_HOST) {
        failures += pvt_run_group("too small a stack", on_the_cpu, PVT_COUNT(on_the_cpu));
    }
    failures +=
        pvt_run_group_on_backends("peak use of the stack", everywhere, PVT_COUNT(everywhere));
    if (backends[count - 1].space != PV_HOST) {
        failures += pvt_run_group("two GPUs", on_gpus, PVT_COUNT(on_gpus));
    }
    remove_scene_folder();
    return failures != 0;
}
