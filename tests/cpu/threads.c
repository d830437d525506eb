/* When threads are used, and that they are safe after a fork and inside the caller's own. */
#include "cpu/threads.h"
#include "base/large.h"
#include "groups.h"
#include "support/support.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef _OPENMP

#include <omp.h>

enum {
    COUNT = 1 << 20,
    DEADLINE_SECONDS = 60
};

static const int64_t gibibyte = (int64_t)1 << 30;

/* Returns whether a conversion that asks for four threads is right. Any thread may call it. */
static bool converts(uint8_t *bytes, uint16_t *words) {
    const int64_t count = COUNT;
    const pv_options opt = {.threads = 4};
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

static void threads_follow_the_size(void **state) {
    (void)state;
    assert_int_equal(pvi_thread_count(0, 65536), 1);
    assert_int_equal(pvi_thread_count(16, 65536), 1);
    assert_int_equal(pvi_thread_count(1, gibibyte), 1);
    assert_int_equal(pvi_thread_count(0, gibibyte), omp_get_max_threads());
    assert_int_equal(pvi_thread_count(INT32_MAX, gibibyte), omp_get_num_procs());
}

static void a_forked_child_finishes(void **state) {
    (void)state;
    uint8_t *bytes = new_bytes(COUNT);
    uint16_t *words = new_bytes(2 * (int64_t)COUNT);
    pvi_treat_as_large(true);
    assert_int_equal(pvi_thread_count(4, COUNT), 4);
    assert_true(converts(bytes, words));
    const pid_t child = fork();
    if (child == 0) {
        alarm(DEADLINE_SECONDS);
        _exit(converts(bytes, words) ? 0 : 1);
    }
    pvi_treat_as_large(false);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_parallel_region_gets_no_nested_threads(void **state) {
    (void)state;
    uint8_t *bytes = new_bytes(3 * (int64_t)COUNT);
    uint16_t *words = new_bytes(6 * (int64_t)COUNT);
    bool right[3] = {false};
#pragma omp parallel for num_threads(3)
    for (int64_t i = 0; i < 3; i++) {
        right[i] = converts(bytes + i * COUNT, words + i * COUNT) &&
                   (omp_get_num_threads() == 1 || pvi_thread_count(4, gibibyte) == 1);
    }
    assert_true(right[0] && right[1] && right[2]);
}

int run_thread_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_follow_the_size),

        cmocka_unit_test(a_forked_child_finishes),
        cmocka_unit_test(a_parallel_region_gets_no_nested_threads),
    };
    return pvt_run_group("threads", tests, PVT_COUNT(tests));
}

#else

static void without_openmp_there_is_one_thread(void **state) {
    (void)state;
    assert_int_equal(pvi_thread_count(4, INT64_MAX), 1);
}

int run_thread_tests(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(without_openmp_there_is_one_thread)};
    return pvt_run_group("threads", tests, PVT_COUNT(tests));
}

#endif
