/* Counts and runs threads: with OpenMP, or without it on the caller's thread alone. */
#include "cpu/threads.h"

#ifdef _OPENMP

#include "base/fpenv.h"
#include "base/integers.h"
#include "base/large.h"
#include "cpu/tuning.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define PVI_HAS_ONE_THREAD __libc_single_threaded
#else
#define PVI_HAS_ONE_THREAD false
#endif

/* In a forked child, GCC's OpenMP waits for ever for the threads that only the parent has. The
 * program itself may have started those, so forks are watched from the moment that the library is
 * loaded. A parent that has only ever had one thread leaves none to wait for. */
static bool may_use_threads;
static atomic_bool parent_had_one_thread;

static void before_fork(void) {
    parent_had_one_thread = PVI_HAS_ONE_THREAD;
}

static void in_child(void) {
    may_use_threads = may_use_threads && parent_had_one_thread;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    may_use_threads = pthread_atfork(before_fork, NULL, in_child) == 0;
}

int pvi_thread_limit(int asked, int64_t bytes) {
    if (asked > 0 && pvi_is_always_large()) {
        return asked;
    }
    const int64_t useful =
        bytes / (asked > 0 ? PVI_TUNE_ASKED_THREAD_BYTES : PVI_TUNE_CHOSEN_THREAD_BYTES);
    if (asked == 1 || useful < 2) {
        return 1;
    }
    return (int)pvi_min(useful,
                        asked > 0 ? pvi_min(asked, omp_get_num_procs()) : omp_get_max_threads());
}

int pvi_thread_count(int asked, int64_t bytes) {
    const int limit = may_use_threads ? pvi_thread_limit(asked, bytes) : 1;
    return limit > 1 && omp_in_parallel() ? 1 : limit;
}

void pvi_run_tasks(int threads, pvi_task *task, void *context, int64_t first, int64_t stride,
                   int64_t end) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t number = first; number < end; number += stride) {
        const pvi_fpenv saved = pvi_fpenv_enter();
        task(context, number);
        pvi_fpenv_leave(saved);
    }
}

#else

int pvi_thread_limit(int asked, int64_t bytes) {
    (void)asked;
    (void)bytes;
    return 1;
}

int pvi_thread_count(int asked, int64_t bytes) {
    return pvi_thread_limit(asked, bytes);
}

void pvi_run_tasks(int threads, pvi_task *task, void *context, int64_t first, int64_t stride,
                   int64_t end) {
    (void)threads;
    for (int64_t number = first; number < end; number += stride) {
        task(context, number);
    }
}

#endif
