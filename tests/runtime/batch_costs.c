/* The launches and the memory of plans and batches, which only the emulator can count. The process
 * has the default staging. With a pageable side the launches may grow with the bytes, so such a
 * batch here holds less than a mebibyte. */
#include "emulator/emulator.h"
#include "runtime/batch.h"
#include "runtime/groups.h"

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};
static const pvi_place managed = {PV_MANAGED, 0};

enum {
    FEW_LAUNCHES = 32 /* for a thousand jobs of which no two are alike */
};

static int64_t launches_of(batch *test) {
    assert_ok(batch_prepare(test));
    const int64_t before = pve_count().kernels;
    assert_ok(batch_run(test, NULL));
    const int64_t launches = pve_count().kernels - before;
    finish_gpus();
    assert_batch_is_right(test);
    batch_destroy_plans(test);
    batch_restore(test);
    return launches;
}

/* It ends both batches. */
static void assert_no_more_launches(batch *longer, batch *shorter) {
    const way first = longer->way;
    for (way how = first; how <= (first == PAIRS ? PAIRS : PREPARED); how++) {
        longer->way = shorter->way = how;
        const int64_t launches[] = {launches_of(longer), launches_of(shorter)};
        if (launches[0] > launches[1]) {
            pvt_fail("%s: %lld launches, but %lld for %d jobs", batch_describe(longer),
                     (long long)launches[0], (long long)launches[1], shorter->count);
        }
    }
    batch_end(longer);
    batch_end(shorter);
}

static void launches_do_not_grow_with_a_batch(void **state) {
    (void)state;
    const pvi_place places[][2] = {{device, device}, {managed, managed}, {device, pinned},
                                   {pinned, device}, {device, host},     {host, device}};
    for (int i = 0; i < PVT_COUNT(places); i++) {
        const pvi_place dst = places[i][0];
        const pvi_place src = places[i][1];
        batch *tests[] = {batch_new(BATCH), batch_new(BATCH)};
        for (int copy = 0; copy < 6; copy++) {
            if (dst.space != PV_HOST && src.space != PV_HOST) {
                batch_add_recipes(tests[copy >= 4], IN_ONE_BUFFER, dst, src);
            }
            batch_add_varied(tests[copy >= 4], 0, 50, COMPUTES_SCALES, dst, src);
        }
        assert_no_more_launches(tests[0], tests[1]);
        assert_no_more_launches(batch_of(PAIRS, "a sliding window", 32, dst, src),
                                batch_of(PAIRS, "a sliding window", 8, dst, src));
        assert_no_more_launches(batch_of(PAIRS, "transposed", 16, dst, src),
                                batch_of(PAIRS, "transposed", 8, dst, src));
    }
}

static void a_thousand_unlike_jobs_take_a_few_launches(void **state) {
    (void)state;
    batch *test = batch_new(BATCH);
    batch_add_varied(test, 0, 1000, COMPUTES_SCALES, device, device);
    for (test->way = BATCH; test->way <= PREPARED; test->way++) {
        const int64_t launches = launches_of(test);
        print_message("%s: %lld launches\n", batch_describe(test), (long long)launches);
        assert_in_range(launches, 1, FEW_LAUNCHES);
    }
    batch_end(test);
}

static void only_a_job_that_overlaps_itself_runs_alone(void **state) {
    (void)state;
    batch *tests[] = {batch_of(BATCH, "transposed onto itself", 1, device, device),
                      batch_of(BATCH, "transposed onto itself", 1, device, device)};
    for (int copy = 0; copy < 6; copy++) {
        batch_add_varied(tests[copy >= 4], 0, 30, 0, device, device);
    }
    assert_no_more_launches(tests[0], tests[1]);
}

static void assert_launches_are_explained(batch *test) {
    pv_explanation out;
    assert_ok(batch_prepare(test));
    assert_ok(pv_plan_explain(&out, test->plan[0]));
    batch_destroy_plans(test);
    const int64_t launches = launches_of(test);
    if (out.launches != launches) {
        pvt_fail("%s: %lld launches, but the plan says %lld", batch_describe(test),
                 (long long)launches, (long long)out.launches);
    }
}

static void explanations_count_the_launches(void **state) {
    (void)state;
    for (int i = 0; i < recipe_count; i++) {
        batch *test = batch_of(PREPARED, recipes[i].name, 1, device, device);
        assert_launches_are_explained(test);
        job_structs structs;
        const pv_job job = transfer_job(&test->job[0], &structs);
        if (job.op != PV_OP_QUANTIZE_AUTO) {
            pv_explanation out;
            const int64_t calls_before = pve_count().calls;
            assert_ok(pv_explain(&out, job.op, job.dst, job.src, job.opt));
            assert_int_equal(pve_count().calls, calls_before);
            test->way = PLAIN;
            assert_int_equal(out.launches, launches_of(test));
        }
        batch_end(test);
    }
    for (unsigned excluded = 0; excluded <= IN_ONE_BUFFER; excluded += IN_ONE_BUFFER) {
        batch *test = batch_new(PREPARED);
        batch_add_recipes(test, excluded, device, device);
        assert_launches_are_explained(test);
        batch_end(test);
    }
}

static void running_a_plan_on_device_views_only_launches(void **state) {
    (void)state;
    for (int prepared = 0; prepared < 2; prepared++) {
        batch *test = batch_new(prepared ? PREPARED : PLANS);
        batch_add_varied(test, 0, 40, 0, device, device);
        assert_ok(batch_prepare(test));
        const pve_counts before = pve_count();
        assert_ok(batch_run(test, NULL));
        const pve_counts after = pve_count();
        assert_int_equal(after.allocations, before.allocations);
        assert_int_equal(after.waits, before.waits);
        assert_int_equal(after.copied_bytes, before.copied_bytes);
        assert_true(after.kernels > before.kernels);
        batch_end(test);
    }
}

static int64_t bytes_in_use(void) {
    finish_gpus();
    return pve_count().allocated_bytes;
}

static void capture_and_destroy(batch *test) {
    pv_stream stream = begin_capture();
    const pv_status status = batch_run(test, stream);
    cudaGraphExec_t exec = end_capture(stream);
    assert_ok(status);
    replay(exec);
    assert_cuda(cudaGraphExecDestroy(exec));
}

static void the_memory_of_a_graph_is_released_after_it(void **state) {
    (void)state;
    for (way how = PAIRS; how <= BATCH; how++) {
        batch *test = batch_of(how, "a sliding window", 200, device, device);
        batch *sweeper = batch_of(PREPARED, "frames", 2, device, device);
        assert_ok(batch_prepare(test));
        assert_batch_runs(sweeper);
        const int64_t before = bytes_in_use();
        capture_and_destroy(test);
        const int64_t after_one = bytes_in_use();
        for (int round = 0; round < 3; round++) {
            capture_and_destroy(test);
            assert_int_equal(bytes_in_use(), after_one);
        }
        assert_batch_runs(sweeper);
        assert_int_equal(bytes_in_use(), before);
        batch_end(test);
        batch_end(sweeper);
    }
    assert_int_equal(bytes_in_use(), 0);
}

static void a_gpu_without_pools_runs_batches(void **state) {
    (void)state;
    pve_set_poolless(true);
    for (way how = PLANS; how < WAY_COUNT; how++) {
        batch *test = batch_of(how, "frames", 3, device, how == BATCH ? host : device);
        batch_add_varied(test, 0, how == PAIRS ? 0 : 150, COMPUTES_SCALES, device, device);
        assert_batch_runs(test);
        batch_end(test);
    }
    pve_set_poolless(false);
}

int test_batch_costs(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_memory_of_a_graph_is_released_after_it),
        cmocka_unit_test(launches_do_not_grow_with_a_batch),
        cmocka_unit_test(a_thousand_unlike_jobs_take_a_few_launches),
        cmocka_unit_test(only_a_job_that_overlaps_itself_runs_alone),
        cmocka_unit_test(explanations_count_the_launches),
        cmocka_unit_test(running_a_plan_on_device_views_only_launches),
        cmocka_unit_test(a_gpu_without_pools_runs_batches),
    };
    return pvt_run_group("costs of batches", tests, PVT_COUNT(tests));
}
