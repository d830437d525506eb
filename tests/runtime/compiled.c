/* Kernels that are compiled for the job, on a real GPU or the emulated one. This group starts its
 * process. */
#include "runtime/groups.h"
#include "runtime/ramp.h"
#include "runtime/transfer.h"

#include <pthread.h>

#ifdef PVT_EMULATED
#include "emulator/emulator.h"
#endif

enum {
    THREADS = 8
};

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};

static void need_nvrtc(void) {
    int32_t major, minor;
    if (pv_nvrtc_version(&major, &minor, 0) != PV_OK) {
        print_message("SKIPPED: %s\n", pv_last_error());
        skip();
    }
}

static void assert_plan_is_compiled(const ramp *test) {
    pv_explanation explained;
    pv_plan *plan = ramp_plan(test, &explained);
    assert_true(explained.compiled);
    assert_ok(pv_plan_run(plan, NULL, NULL, NULL));
    assert_ramp_is_right(test);
    pv_plan_destroy(plan);
}

/* NVRTC is opened, and the kernel compiled and loaded, while the stream is capturing. */
static void the_first_compilation_is_under_capture(void **state) {
    (void)state;
    ramp test = ramp_begin(40, 3);
    pv_stream stream = begin_capture();
    const pv_status status = ramp_call(&test, stream);
    cudaGraphExec_t exec = end_capture(stream);
    assert_ok(status);
    for (int round = 0; round < 2; round++) {
        replay(exec);
        assert_ramp_is_right(&test);
    }
    assert_cuda(cudaGraphExecDestroy(exec));
    need_nvrtc();
    assert_plan_is_compiled(&test);
    ramp_end(&test);
}

static void assert_specialized(const char *name, pvi_place dst, pvi_place src) {
    recipe how = *recipe_named(name);
    how.traits |= SPECIALIZES;
    assert_transfer(&how, dst, src);
}

static void every_op_and_space_takes_the_flag(void **state) {
    (void)state;
    need_nvrtc();
    for (int i = 0; i < recipe_count; i++) {
        assert_specialized(recipes[i].name, device, device);
    }
    assert_specialized("frames", device, host);
    assert_specialized("frames", host, device);
    assert_specialized("frames", device, pinned);
    assert_specialized("one scale", device, host);
    assert_specialized("transposed", host, host);
}

typedef struct racer {
    ramp test;
    pthread_barrier_t *start;
    bool plans;
    pv_status status;
} racer;

static void *race(void *data) {
    racer *self = data;
    const ramp *test = &self->test;
    (void)pthread_barrier_wait(self->start);
    if (!self->plans) {
        self->status = ramp_call(test, NULL);
        return NULL;
    }
    pv_plan *plan = NULL;
    self->status = pv_plan_create(&plan, PV_OP_PROMOTE, &test->dst, &test->src, &test->opt);
    self->status = self->status ? self->status : pv_plan_run(plan, NULL, NULL, NULL);
    self->status = self->status ? self->status : pv_stream_sync(NULL);
    pv_plan_destroy(plan);
    return NULL;
}

static void many_threads_meet_two_new_shapes_at_once(void **state) {
    (void)state;
    need_nvrtc();
    racer racers[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (int i = 0; i < THREADS; i++) {
        racers[i] = (racer){ramp_begin(40, 5 + i % 2), &start, i >= THREADS / 2, PV_OK};
    }
#ifdef PVT_EMULATED
    const pve_counts before = pve_count();
#endif
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, race, &racers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        assert_ok(racers[i].status);
        assert_ramp_is_right(&racers[i].test);
        ramp_end(&racers[i].test);
    }
    assert_int_equal(pthread_barrier_destroy(&start), 0);
#ifdef PVT_EMULATED
    assert_int_equal(pve_count().modules - before.modules, 2);
    assert_int_equal(pve_count().compiled_kernels - before.compiled_kernels, THREADS);
#endif
}

static void compiled_kernels_outlive_a_device_reset(void **state) {
    (void)state;
    need_nvrtc();
    for (int round = 0; round < 3; round++) {
        ramp test = ramp_begin(40, 7);
        assert_ok(ramp_call(&test, NULL));
        assert_ramp_is_right(&test);
        assert_plan_is_compiled(&test);
        ramp_end(&test);
        assert_cuda(cudaDeviceReset());
    }
}

int test_compiled(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_compilation_is_under_capture),
        cmocka_unit_test(every_op_and_space_takes_the_flag),
        cmocka_unit_test(many_threads_meet_two_new_shapes_at_once),
        cmocka_unit_test(compiled_kernels_outlive_a_device_reset),
    };
    return pvt_run_group("compiled kernels", tests, PVT_COUNT(tests));
}
