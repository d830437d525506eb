/* What is compiled, how often, and what happens where nothing can be. NVRTC is the stand-in of
 * emulator/nvrtc.c, and each group starts its process. */
#include "cuda/tuning.h"
#include "emulator/emulator.h"
#include "runtime/failing_host.h"
#include "runtime/groups.h"
#include "runtime/ramp.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void use_nvrtc_stand_in(void) {
    (void)setenv("PITCHVIEW_NVRTC", PVT_NVRTC_STAND_IN, 1);
}

static int compilations(void) {
    void *library = dlopen(PVT_NVRTC_STAND_IN, RTLD_NOW);
    void *found = library ? dlsym(library, "pve_compilations") : NULL;
    int (*count)(void) = NULL;
    memcpy((void *)&count, (void *)&found, sizeof found);
    if (!count) {
        pvt_fail("the stand-in for NVRTC cannot be opened");
    }
    return count();
}

/* Returns whether the call's kernel was a compiled one. */
static bool call_and_check(const ramp *test) {
    const int64_t before = pve_count().compiled_kernels;
    assert_ok(ramp_call(test, NULL));
    assert_ramp_is_right(test);
    return pve_count().compiled_kernels > before;
}

static void assert_falls_back(int64_t vectors, const char *words) {
    ramp test = ramp_begin(2, vectors);
    pv_explanation explained;
    pv_plan *plan = ramp_plan(&test, &explained);
    assert_false(explained.compiled);
    if (!strstr(explained.reason, words)) {
        pvt_fail("the reason is '%s', without '%s'", explained.reason, words);
    }
    assert_ok(pv_plan_run(plan, NULL, NULL, NULL));
    assert_ramp_is_right(&test);
    pv_plan_destroy(plan);
    assert_false(call_and_check(&test));
    ramp_end(&test);
}

/* ---- The cache ---- */

static void plain_calls_and_batches_compile_nothing(void **state) {
    (void)state;
    const int before = compilations();
    ramp tests[] = {ramp_begin(40, 3), ramp_begin(40, 4)};
    pv_job jobs[2];
    for (int i = 0; i < 2; i++) {
        jobs[i] = (pv_job){
            .op = PV_OP_PROMOTE, .dst = &tests[i].dst, .src = &tests[i].src, .opt = &tests[i].opt};
    }
    pv_plan *plan = NULL;
    assert_ok(pv_plan_create_many(&plan, jobs, 2));
    assert_ok(pv_plan_run(plan, NULL, NULL, NULL));
    assert_ok(pv_run_many(jobs, 2, NULL));
    for (int i = 0; i < 2; i++) {
        assert_ramp_is_right(&tests[i]);
        tests[i].opt.flags = 0;
        assert_false(call_and_check(&tests[i]));
        ramp_end(&tests[i]);
    }
    pv_plan_destroy(plan);
    assert_int_equal(compilations(), before);
}

static void other_addresses_scales_and_row_counts_share_a_kernel(void **state) {
    (void)state;
    const int before = compilations();
    ramp tests[4];
    for (int i = 0; i < PVT_COUNT(tests); i++) {
        tests[i] = ramp_begin(500 + 37 * i, 5);
        tests[i].opt.scale.value = 3 + 2 * i;
        assert_true(call_and_check(&tests[i]));
    }
    for (int i = 0; i < PVT_COUNT(tests); i++) {
        assert_true(call_and_check(&tests[i]));
        ramp_end(&tests[i]);
    }
    assert_int_equal(compilations() - before, 1);
}

/* Each turn has a new shape, so that it compiles. A failure may be reported, or only cost speed. */
static void fail_each_step(int64_t vectors, void (*arm)(int64_t), bool (*is_pending)(void)) {
    int64_t turn = 0;
    for (bool failed = true; failed; turn++) {
        ramp test = ramp_begin(2, vectors + turn);
        const int64_t modules = pve_count().modules;
        arm(turn);
        const pv_status status = ramp_call(&test, NULL);
        failed = !is_pending();
        arm(-1);
        assert_cuda(cudaGetLastError());
        assert_true(status == PV_OK || failed);
        if (status == PV_OK) {
            assert_ramp_is_right(&test);
        }
        const bool is_compiled = call_and_check(&test);
        assert_true(is_compiled || failed);
        assert_in_range(pve_count().modules - modules, is_compiled, 1);
        ramp_end(&test);
    }
    assert_true(turn > 3);
}

static void every_step_of_a_compiling_call_may_fail(void **state) {
    (void)state;
    fail_each_step(100, pve_fail_after, pve_failure_is_pending);
    fail_each_step(200, host_fail_after, host_failure_is_pending);
}

int test_compiled_cache(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_calls_and_batches_compile_nothing),
        cmocka_unit_test(other_addresses_scales_and_row_counts_share_a_kernel),
        cmocka_unit_test(every_step_of_a_compiling_call_may_fail),
    };
    return pvt_run_group("the cache of kernels", tests, PVT_COUNT(tests));
}

/* A plan touches no data, so all of these may name the arrays of the longest. */
static pv_plan *plan_of_length(const ramp *longest, int64_t vectors) {
    ramp test = *longest;
    pv_explanation explained;
    test.src.extent[1] = test.dst.extent[1] = 16 * vectors;
    pv_plan *plan = ramp_plan(&test, &explained);
    assert_true(explained.compiled);
    return plan;
}

static void a_full_cache_drops_only_kernels_that_nothing_uses(void **state) {
    (void)state;
    static pv_plan *plans[PVI_CACHED_KERNELS];
    ramp called = ramp_begin(2, 2L * PVI_CACHED_KERNELS);
    assert_true(call_and_check(&called));
    for (int i = 1; i < PVI_CACHED_KERNELS; i++) {
        plans[i] = plan_of_length(&called, i);
    }
    assert_int_equal(pve_count().modules, PVI_CACHED_KERNELS);
    assert_falls_back(3L * PVI_CACHED_KERNELS, "is full");

    for (int i = 1; i < PVI_CACHED_KERNELS; i++) {
        pv_plan_destroy(plans[i]);
        plans[i] = plan_of_length(&called, PVI_CACHED_KERNELS + i);
    }
    assert_int_equal(pve_count().modules, PVI_CACHED_KERNELS);
    assert_int_equal(compilations(), 2 * PVI_CACHED_KERNELS - 1);
    assert_true(call_and_check(&called));
    for (int i = 1; i < PVI_CACHED_KERNELS; i++) {
        pv_plan_destroy(plans[i]);
    }
    ramp_end(&called);
}

int test_full_cache(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_cache_drops_only_kernels_that_nothing_uses)};
    return pvt_run_group("a full cache", tests, PVT_COUNT(tests));
}

/* ---- Without a working NVRTC ---- */

static void assert_no_nvrtc(const char *words) {
    int32_t major, minor;
    assert_falls_back(3, words);
    assert_refused(pv_nvrtc_version(&major, &minor, 0), PV_ERR_UNSUPPORTED, words);
}

static void a_missing_nvrtc_is_named(void **state) {
    (void)state;
    (void)setenv("PITCHVIEW_NVRTC", "/no/such/libnvrtc.so", 1);
    assert_no_nvrtc("PITCHVIEW_NVRTC is not the path");
}

static void another_library_is_named(void **state) {
    (void)state;
    (void)setenv("PITCHVIEW_NVRTC", "libm.so.6", 1);
    assert_no_nvrtc("lacks some of its functions");
}

static void an_nvrtc_older_than_the_gpu_is_named(void **state) {
    (void)state;
    int32_t major, minor;
    (void)setenv("PVE_NVRTC", "old", 1);
    assert_no_nvrtc("too old for this GPU");
    assert_ok(pv_nvrtc_version(&major, &minor, -1));
    assert_int_equal(100 * major + minor, 1208);
    assert_refused(pv_nvrtc_version(NULL, &minor, -1), PV_ERR_ARGUMENT, "major");
}

static void a_failing_nvrtc_is_named_and_asked_once(void **state) {
    (void)state;
    (void)setenv("PVE_NVRTC", "failing", 1);
    assert_falls_back(3, "NVRTC failed");
    assert_falls_back(3, "NVRTC failed");
    assert_int_equal(compilations(), 1);
    assert_int_equal(pve_count().modules, 0);
}

int test_missing_nvrtc(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_missing_nvrtc_is_named)};
    return pvt_run_group("a missing NVRTC", tests, PVT_COUNT(tests));
}

int test_wrong_nvrtc(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(another_library_is_named)};
    return pvt_run_group("another library", tests, PVT_COUNT(tests));
}

int test_old_nvrtc(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_nvrtc_older_than_the_gpu_is_named)};
    return pvt_run_group("an old NVRTC", tests, PVT_COUNT(tests));
}

int test_failing_nvrtc(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_failing_nvrtc_is_named_and_asked_once)};
    return pvt_run_group("a failing NVRTC", tests, PVT_COUNT(tests));
}
