/* The default threads against one thread, on an idle machine and beside busy processes. */
#include "harness/check.h"
#include "harness/report.h"
#include "harness/timing.h"
#include "suites/suites.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum {
    MOST_BUSY = 64,
    SAMPLE_BYTES = 600 * 1000 * 1000
};

typedef enum load {
    IDLE,
    ONE_BUSY,
    ALL_BUSY,
    LOADS
} load;

static const int megabytes[] = {3, 5, 10, 20, 80, 320};

static job_spec make(int item, const settings *options) {
    static const char *const names[] = {"idle", "one_busy", "all_busy"};
    const int size = megabytes[item % COUNT_OF(megabytes)];
    job_spec spec = {.op = PV_OP_PROMOTE,
                     .extent = {1000, 4096},
                     .src = {PV_U8},
                     .dst = {PV_F32},
                     .param = {[SCALE] = {0.5}},
                     .target = 0.9};
    if (!options->on_gpu) {
        snprintf(spec.name, sizeof spec.name, "%s_%dMB", names[item / COUNT_OF(megabytes)], size);
    }
    spec_resize(&spec, 1e6 * size * options->size);
    return spec;
}

static pid_t start_busy_process(void) {
    const pid_t child = fork();
    if (child == 0) {
        (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (volatile unsigned spins = 0;; spins++) {
        }
    }
    return child;
}

static bool call_with(job *work, int32_t threads) {
    work->options.threads = threads;
    return job_call(work);
}

static bool call_with_one(void *context) {
    return call_with(context, 1);
}

static bool call_with_default(void *context) {
    return call_with(context, 0);
}

/* A sample is many calls, so that it spans several of the scheduler's time slices. */
static bool time_both(task *both, const result *out, const settings *options) {
    const load kind = (load)(out->number / COUNT_OF(megabytes));
    const int64_t busy_count =
        kind == ALL_BUSY ? min_i64(sysconf(_SC_NPROCESSORS_ONLN), MOST_BUSY) : kind;
    const int batch = (int)max_i64((int64_t)(SAMPLE_BYTES * options->size) / out->bytes, 1);
    pid_t busy[MOST_BUSY];
    for (int i = 0; i < busy_count; i++) {
        busy[i] = start_busy_process();
    }
    settings by_the_wall = *options; /* One thread alone would be timed by its CPU time. */
    by_the_wall.threads = 0;
    bool ok = time_in_turns(both, 2, batch, true, &by_the_wall);
    for (int i = 0; i < busy_count; i++) {
        if (busy[i] < 0 || kill(busy[i], SIGKILL) != 0 || waitpid(busy[i], NULL, 0) < 0) {
            ok = failure("a busy process could not be run");
        }
    }
    return ok;
}

/* The library follows the benchmark's own OpenMP, which is otherwise held to --threads. */
static bool allow_threads(int count) {
#ifdef _OPENMP
    omp_set_num_threads(count);
    return true;
#else
    (void)count;
    return false;
#endif
}

static bool measure(result *out, const settings *options) {
    if (!allow_threads((int)sysconf(_SC_NPROCESSORS_ONLN))) {
        out->state = SKIPPED;
        snprintf(out->note, sizeof out->note, "the benchmark was built without OpenMP");
        return true;
    }
    job work;
    task both[] = {{call_with_one, &work, 0}, {call_with_default, &work, 0}};
    out->bytes = spec_moved_bytes(&out->spec);
    const bool ok = job_prepare(&work, &out->spec, options) && time_both(both, out, options);
    out->baseline_seconds = both[0].seconds;
    out->seconds = both[1].seconds;
    return allow_threads(options->threads) && ok && check_job(&work);
}

const suite threads_suite = {.name = "threads",
                             .baseline = "the same call on one thread",
                             .count = LOADS * COUNT_OF(megabytes),
                             .make = make,
                             .measure = measure};
