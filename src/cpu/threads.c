#include "cpu/threads.h"

#ifdef _OPENMP

#include "base/fpenv.h"
#include "base/integers.h"
#include "base/large.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define PVI_HAS_ONE_THREAD __libc_single_threaded
#else
#define PVI_HAS_ONE_THREAD false
#endif

enum {
    /* Waking a thread takes about as long as moving a few hundred kilobytes. */
    BYTES_FOR_ASKED_THREAD = 128 * 1024,
    BYTES_FOR_CHOSEN_THREAD = 1024 * 1024
};

/* After a fork, GCC's OpenMP waits for ever for the threads that only the parent has. Those may be
 * the program's own, so the watch starts when the library is loaded. A parent that has only ever
 * had one thread leaves none to wait for. */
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

int pvi_thread_count(int asked, int64_t bytes) {
    const int64_t useful = bytes / (asked > 0 ? BYTES_FOR_ASKED_THREAD : BYTES_FOR_CHOSEN_THREAD);
    const bool forced = asked > 0 && pvi_is_always_large();
    if (asked == 1 || (useful < 2 && !forced) || !may_use_threads || omp_in_parallel()) {
        return 1;
    }
    if (forced) {
        return asked;
    }
    return (int)pvi_min(useful,
                        asked > 0 ? pvi_min(asked, omp_get_num_procs()) : omp_get_max_threads());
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

int pvi_thread_count(int asked, int64_t bytes) {
    (void)asked;
    (void)bytes;
    return 1;
}

void pvi_run_tasks(int threads, pvi_task *task, void *context, int64_t first, int64_t stride,
                   int64_t end) {
    (void)threads;
    for (int64_t number = first; number < end; number += stride) {
        task(context, number);
    }
}

#endif
