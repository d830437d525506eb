/* Counts threads by the job's size, the caller's processors, and the program's OpenMP settings. */
#define _GNU_SOURCE /* NOLINT: for sched_getaffinity */
#include "cpu/threads.h"

#include "base/integers.h"
#include "base/large.h"
#include "cpu/pool.h"
#include "cpu/tuning.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* These are null unless the program has an OpenMP runtime of its own. */
__attribute__((weak, visibility("default"))) int omp_get_max_threads(void);
__attribute__((weak, visibility("default"))) int omp_in_parallel(void);

static int64_t processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
}

static int64_t default_limit(void) {
    if (omp_get_max_threads) {
        return omp_get_max_threads();
    }
    const char *text = getenv("OMP_NUM_THREADS"); // NOLINT(concurrency-mt-unsafe): only read
    const int64_t limit = text ? strtol(text, NULL, 10) : 0;
    return limit > 0 ? limit : INT32_MAX;
}

int pvi_thread_limit(int asked, int64_t bytes) {
    if (!PVI_HAVE_THREADS) {
        return 1;
    }
    if (asked > 0 && pvi_is_always_large()) {
        return asked;
    }
    const int64_t useful =
        bytes / (asked > 0 ? PVI_TUNE_ASKED_THREAD_BYTES : PVI_TUNE_CHOSEN_THREAD_BYTES);
    if (asked == 1 || useful < 2) {
        return 1;
    }
    return (int)pvi_min(pvi_min(useful, processor_count()), asked > 0 ? asked : default_limit());
}

int pvi_thread_count(int asked, int64_t bytes) {
    const int limit = pvi_thread_limit(asked, bytes);
    return limit > 1 && (pvi_is_in_task() || (omp_in_parallel && omp_in_parallel())) ? 1 : limit;
}
