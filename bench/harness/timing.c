/* Takes timed samples, with the GPU's events or with the host's clock. */
#include "harness/timing.h"

#include "harness/machine.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum {
    MAX_TASKS = 3,
    MAX_LAUNCHES = 16,
    FEWEST_REPEATS = 3,
    SHORT_TASK_REPEATS = 21
};

/* A GPU sample lasts about this long, so that the events around it cost nothing. */
static const double sample_seconds = 1e-3;

/* An item that takes longer than this for each sample asked of it gets fewer samples. */
static const double slow_gpu_sample_seconds = 0.02;
static const double slow_cpu_sample_seconds = 0.5;

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

double median_of(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double read_clock(clockid_t clock) {
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

settings with_more_repeats(const settings *options) {
    settings more = *options;
    more.repeats = (int)max_i64(options->repeats, options->size < 1 ? 1 : SHORT_TASK_REPEATS);
    return more;
}

double wall_seconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static bool call_repeatedly(const task *work, int calls) {
    bool ok = true;
    for (int call = 0; ok && call < calls; call++) {
        ok = work->call(work->context);
    }
    return ok;
}

static bool sample_with_events(task *work, int repeats, int launches) {
    pv_event events[MAX_REPEATS + 1] = {0};
    double samples[MAX_REPEATS] = {0};
    bool ok = true;
    for (int i = 0; ok && i <= repeats; i++) {
        ok = succeeded(pv_event_create(&events[i], 0));
    }
    for (int i = 0; ok && i <= repeats; i++) {
        ok = call_repeatedly(work, i == 0 ? 0 : launches) &&
             succeeded(pv_event_record(events[i], machine_stream()));
    }
    for (int i = 0; ok && i < repeats; i++) {
        ok = succeeded(pv_event_elapsed(&samples[i], events[i], events[i + 1]));
    }
    for (int i = 0; i <= repeats; i++) {
        (void)pv_event_destroy(events[i]);
    }
    work->seconds = median_of(samples, repeats) / launches;
    return ok;
}

bool time_with_events(task *work, const settings *options) {
    if (options->once) {
        return sample_with_events(work, 1, 1);
    }
    /* The first call loads the kernel, and the second tells how long one takes. */
    if (!call_repeatedly(work, 1) || !sample_with_events(work, 1, 1)) {
        return false;
    }
    const int launches = (int)fmin(ceil(sample_seconds / fmax(work->seconds, 1e-9)), MAX_LAUNCHES);
    const bool slow = work->seconds > slow_gpu_sample_seconds;
    const int repeats = slow ? (int)min_i64(options->repeats, FEWEST_REPEATS) : options->repeats;
    return sample_with_events(work, repeats, launches);
}

/* One CPU thread is timed by the process's CPU time, which leaves out the turns of other programs
 * and would still count any second thread. */
static bool sample_on_host(const task *work, int batch, bool with_wait, const settings *options,
                           double *seconds) {
    const bool alone = !options->on_gpu && options->threads == 1;
    const clockid_t clock = alone ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
    const double start = read_clock(clock);
    const bool ok = call_repeatedly(work, batch) && (!with_wait || machine_sync());
    *seconds = (read_clock(clock) - start) / batch;
    return ok && machine_sync();
}

bool time_in_turns(task *tasks, int count, int batch, bool with_wait, const settings *options) {
    double samples[MAX_TASKS][MAX_REPEATS] = {{0}};
    if (count > MAX_TASKS) {
        return failure("%d tasks cannot take turns; the limit is %d", count, MAX_TASKS);
    }
    bool ok = true;
    /* A GPU's first call loads kernels and allocates staging. */
    for (int i = 0; ok && options->on_gpu && !options->once && i < count; i++) {
        ok = call_repeatedly(&tasks[i], 1) && machine_sync();
    }
    const double slow_seconds = options->on_gpu ? slow_gpu_sample_seconds : slow_cpu_sample_seconds;
    int repeats = options->once ? 1 : options->repeats;
    for (int turn = 0; ok && turn < repeats; turn++) {
        for (int i = 0; ok && i < count; i++) {
            ok = sample_on_host(&tasks[i], options->once ? 1 : batch, with_wait, options,
                                &samples[i][turn]);
            if (turn == 0 && samples[i][0] * batch > slow_seconds) {
                repeats = (int)min_i64(repeats, FEWEST_REPEATS);
            }
        }
    }
    for (int i = 0; i < count; i++) {
        tasks[i].seconds = median_of(samples[i], repeats);
    }
    return ok;
}
