/* When threads are used, and that they survive a fork, a refusal and the caller's own threads. */
#include "cpu/threads.h"
#include "base/large.h"
#include "cpu/pool.h"
#include "groups.h"
#include "support/support.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

enum {
    COUNT = 1 << 20,
    TEAM = 4,
    DEADLINE_SECONDS = 60
};

static const int64_t gibibyte = (int64_t)1 << 30;

/* How many more threads may be created. The linker's --wrap sends the requests here. */
static atomic_int creations_left = INT32_MAX;

typedef void *thread_body(void *);
int real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
                        void *context) __asm__("__real_pthread_create");
int wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
                        void *context) __asm__("__wrap_pthread_create");

int wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
                        void *context) {
    return creations_left-- > 0 ? real_pthread_create(thread, attributes, body, context) : EAGAIN;
}

/* Returns whether a conversion that asks for threads is right. Any thread may call it. */
static bool converts(uint8_t *bytes, uint16_t *words) {
    const int64_t count = COUNT;
    const pv_options opt = {.threads = TEAM};
    pv_view src;
    pv_view dst;
    for (int i = 0; i < COUNT; i++) {
        bytes[i] = (uint8_t)(i % 251);
        words[i] = UINT16_MAX;
    }
    bool right = pv_view_dense(&src, bytes, PV_U8, PV_HOST, 1, &count) == PV_OK &&
                 pv_view_dense(&dst, words, PV_U16, PV_HOST, 1, &count) == PV_OK &&
                 pv_unpack(&dst, &src, &opt, NULL) == PV_OK;
    for (int i = 0; right && i < COUNT; i++) {
        right = words[i] == i % 251;
    }
    return right;
}

static void *new_bytes(int64_t size_bytes) {
    return pvt_buffer_new(PV_HOST, size_bytes, PVT_GUARD_END)->host;
}

static void need_threads(void) {
    if (!PVI_HAVE_THREADS) {
        skip();
    }
}

/* Tasks that can end only if they all run at once. */
typedef struct meeting {
    pthread_barrier_t barrier;
    pthread_t caller;
    atomic_int faults;
} meeting;

static void meet(void *context, int64_t number) {
    (void)number;
    meeting *all = context;
    sigset_t blocked;
    (void)pthread_barrier_wait(&all->barrier);
    (void)pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    const bool is_worker = !pthread_equal(pthread_self(), all->caller);
    all->faults += sigismember(&blocked, SIGINT) != is_worker || sigismember(&blocked, SIGBUS) ||
                   pvi_thread_count(TEAM, gibibyte) != 1;
}

static bool a_team_meets(void) {
    meeting all = {.caller = pthread_self()};
    (void)pthread_barrier_init(&all.barrier, NULL, TEAM);
    pvi_run_tasks(TEAM, meet, &all, TEAM);
    (void)pthread_barrier_destroy(&all.barrier);
    return all.faults == 0;
}

static void assert_in_child(bool (*holds)(void)) {
    pvi_treat_as_large(true);
    const pid_t child = fork();
    if (child == 0) {
        alarm(DEADLINE_SECONDS);
        _exit(holds() ? 0 : 1);
    }
    pvi_treat_as_large(false);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void threads_follow_the_size(void **state) {
    (void)state;
    assert_int_equal(pvi_thread_count(0, 65536), 1);
    assert_int_equal(pvi_thread_count(16, 65536), 1);
    assert_int_equal(pvi_thread_count(1, gibibyte), 1);
    const bool has_several = PVI_HAVE_THREADS && sysconf(_SC_NPROCESSORS_ONLN) > 1;
    assert_in_range(pvi_thread_count(2, gibibyte), 1, has_several ? 2 : 1);
    assert_in_range(pvi_thread_count(INT32_MAX, gibibyte), 1, sysconf(_SC_NPROCESSORS_ONLN));
}

static void workers_take_no_signals_and_start_no_threads(void **state) {
    (void)state;
    need_threads();
    assert_true(a_team_meets());
}

static void a_forked_child_starts_its_own(void **state) {
    (void)state;
    need_threads();
#if defined(__SANITIZE_ADDRESS__) || defined(PVT_CROSS_COMPILED)
    skip(); /* Neither that sanitizer nor QEMU can start a thread in such a child. */
#endif
    assert_true(a_team_meets());
    assert_in_child(a_team_meets);
}

static bool converts_with_no_new_thread(void) {
    creations_left = 0;
    return converts(new_bytes(COUNT), new_bytes(2 * (int64_t)COUNT)) && creations_left < 0;
}

static void a_refused_thread_leaves_its_share(void **state) {
    (void)state;
    need_threads();
    assert_in_child(converts_with_no_new_thread);
}

static void the_programs_openmp_settings_hold(void **state) {
    (void)state;
#ifdef _OPENMP
    const int before = omp_get_max_threads();
    omp_set_num_threads(1);
    const int limited = pvi_thread_count(0, gibibyte);
    omp_set_num_threads(before);
    assert_int_equal(limited, 1);
    assert_int_equal(pvi_thread_count(0, gibibyte), PVI_HAVE_THREADS ? before : 1);

    uint8_t *bytes = new_bytes(3 * (int64_t)COUNT);
    uint16_t *words = new_bytes(6 * (int64_t)COUNT);
    bool right[3] = {false};
#pragma omp parallel for num_threads(3)
    for (int64_t i = 0; i < 3; i++) {
        right[i] = converts(bytes + i * COUNT, words + i * COUNT) &&
                   (omp_get_num_threads() == 1 || pvi_thread_count(4, gibibyte) == 1);
    }
    assert_true(right[0] && right[1] && right[2]);
#else
    skip();
#endif
}

int run_thread_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_follow_the_size),
        cmocka_unit_test(workers_take_no_signals_and_start_no_threads),
        cmocka_unit_test(a_forked_child_starts_its_own),
        cmocka_unit_test(a_refused_thread_leaves_its_share),
        cmocka_unit_test(the_programs_openmp_settings_hold),
    };
    return pvt_run_group("threads", tests, PVT_COUNT(tests));
}
