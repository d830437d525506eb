/* Plans and batches in CUDA graphs. */
#include "runtime/batch.h"
#include "runtime/groups.h"

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};
static const pvi_place managed = {PV_MANAGED, 0};

/* Runs and captures other batches, which would take over any memory that a graph had let go. */
static void run_other_batches(void) {
    batch *other = batch_new(BATCH);
    batch_add_varied(other, 1000, 12, COMPUTES_SCALES, device, device);
    assert_batch_runs(other);
    other->way = PREPARED;
    assert_batch_runs(other);
    other->way = BATCH;
    pv_stream stream = begin_capture();
    const pv_status status = batch_run(other, stream);
    assert_cuda(cudaGraphExecDestroy(end_capture(stream)));
    assert_ok(status);
    batch_end(other);
}

static bool computes_scales(const batch *test) {
    for (int i = 0; i < test->count; i++) {
        if (test->job[i].how->traits & COMPUTES_SCALES) {
            return true;
        }
    }
    return false;
}

/* Each instance of the graph must outlive the graph, and the last must outlive the first. */
static void assert_replays(batch *test, enum cudaStreamCaptureMode mode) {
    const int instances = computes_scales(test) ? 1 : 2;
    cudaGraph_t graph;
    cudaGraphExec_t exec[2];
    assert_ok(batch_prepare(test));
    pv_stream stream = begin_capture_in(mode);
    const pv_status status = batch_run(test, stream);
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
    if (status != PV_OK || ended != cudaSuccess) {
        pvt_fail("%s: the capture ended with %s. %s", batch_describe(test), cudaGetErrorName(ended),
                 status == PV_OK ? "" : pv_last_error());
    }
    for (int i = 0; i < instances; i++) {
        const cudaError_t error = cudaGraphInstantiateWithFlags(&exec[i], graph, 0);
        if (error != cudaSuccess) {
            pvt_fail("%s: instance %d gave %s", batch_describe(test), i, cudaGetErrorName(error));
        }
    }
    assert_cuda(cudaGraphDestroy(graph));
    assert_cuda(cudaStreamDestroy(stream));
    finish_gpus();
    assert_batch_is_unchanged(test);
    for (int i = 0; i < instances; i++) {
        for (int round = instances; round < 4; round++) {
            run_other_batches();
            replay(exec[i]);
            assert_batch_is_right(test);
            batch_restore(test);
        }
        assert_cuda(cudaGraphExecDestroy(exec[i]));
    }
    batch_destroy_plans(test);
}

static batch *batch_for(way how, unsigned traits, pvi_place dst, pvi_place src) {
    batch *test = batch_of(how, "stochastic", 3, dst, src);
    batch_add_varied(test, 0, how == PAIRS ? 0 : 20, traits, dst, src);
    return test;
}

static void the_first_calls_of_a_process_are_captured(void **state) {
    batch *test = batch_for(*(const way *)*state, COMPUTES_SCALES, device, device);
    assert_replays(test, cudaStreamCaptureModeGlobal);
    batch_end(test);
}

static int test_first_capture(way how) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_first_calls_of_a_process_are_captured, &how)};
    return pvt_run_group("first capture", tests, PVT_COUNT(tests));
}

int test_first_captured_plan(void) {
    return test_first_capture(PLANS);
}

int test_first_captured_pairs(void) {
    return test_first_capture(PAIRS);
}

int test_first_captured_batch(void) {
    return test_first_capture(BATCH);
}

int test_first_captured_prepared_batch(void) {
    return test_first_capture(PREPARED);
}

static void assert_each_way_replays(pvi_place dst, pvi_place src) {
    batch *test = batch_for(PAIRS, 0, dst, src);
    assert_replays(test, cudaStreamCaptureModeGlobal);
    batch_end(test);
    for (int computes = 0; computes < 2; computes++) {
        static const way ways[] = {BATCH, PREPARED, PLANS};
        test = batch_new(BATCH);
        batch_add_recipes(test, IN_ONE_BUFFER | (computes ? 0 : COMPUTES_SCALES), dst, src);
        for (int i = 0; i < PVT_COUNT(ways); i++) {
            test->way = ways[i];
            assert_replays(test, cudaStreamCaptureModeGlobal);
        }
        batch_end(test);
    }
}

static void batches_in_device_and_managed_memory_are_captured(void **state) {
    (void)state;
    assert_each_way_replays(device, device);
    assert_each_way_replays(managed, managed);
}

static void batches_with_a_pinned_side_are_captured(void **state) {
    (void)state;
    assert_each_way_replays(device, pinned);
    assert_each_way_replays(pinned, device);
}

static void a_long_batch_is_captured(void **state) {
    (void)state;
    batch *test = batch_new(BATCH);
    batch_add_varied(test, 0, 600, 0, device, device);
    assert_replays(test, cudaStreamCaptureModeGlobal);
    batch_end(test);
}

static void batches_are_captured_in_the_other_modes(void **state) {
    (void)state;
#ifdef PVT_EMULATED
    print_message("SKIPPED: the emulator captures only in the global mode\n");
    skip();
#else
    for (way how = PLANS; how < WAY_COUNT; how++) {
        batch *test = batch_for(how, COMPUTES_SCALES, device, device);
        assert_replays(test, cudaStreamCaptureModeThreadLocal);
        assert_replays(test, cudaStreamCaptureModeRelaxed);
        batch_end(test);
    }
#endif
}

/* The job comes after two that could be captured. The capture must survive, and write nothing. */
static void assert_not_captured(const char *name, pvi_place dst, pvi_place src, const char *words) {
    const bool on_gpu = dst.space >= PV_DEVICE || src.space >= PV_DEVICE;
    for (way how = PLANS; how < WAY_COUNT; how++) {
        batch *test = batch_of(how, "frames", how >= BATCH && on_gpu ? 2 : 0, device, device);
        batch_add(test, recipe_named(name), dst, src);
        batch_add(test, recipe_named(name), dst, src);
        assert_ok(batch_prepare(test));
        pv_stream stream = begin_capture();
        const pv_status status = batch_run(test, stream);
        cudaGraphExec_t exec = end_capture(stream);
        assert_refused(status, PV_ERR_UNSUPPORTED, words);
        replay(exec);
        assert_batch_is_unchanged(test);
        assert_cuda(cudaGraphExecDestroy(exec));
        batch_end(test);
    }
}

static void a_batch_that_a_graph_cannot_hold_is_refused_whole(void **state) {
    (void)state;
    assert_not_captured("transposed onto itself", device, device, "overlap");
    assert_not_captured("frames", device, host, "pageable");
    assert_not_captured("frames", host, device, "pageable");
    assert_not_captured("frames", pinned, host, "runs on the CPU");
    if (pv_device_count() > 1) {
        assert_not_captured("narrow rows", device, (pvi_place){PV_DEVICE, 1}, "two GPUs");
    }
}

static void a_pair_that_overlaps_is_refused_under_capture(void **state) {
    (void)state;
    batch *test = batch_of(PAIRS, "dense copy", 2, device, device);
    uint8_t *shared = test->job[1].memory[SRC].memory;
    void *const dst[] = {test->job[0].memory[DST].memory, shared};
    const void *const src[] = {test->job[0].memory[SRC].memory, shared + 2};
    assert_ok(batch_prepare(test));
    pv_stream stream = begin_capture();
    const pv_status moved = pv_plan_run(test->plan[0], dst[1], src[1], stream);
    const pv_status paired = pv_plan_run_many(test->plan[0], dst, src, 2, stream);
    cudaGraphExec_t exec = end_capture(stream);
    assert_refused(moved, PV_ERR_UNSUPPORTED, "");
    assert_refused(paired, PV_ERR_UNSUPPORTED, "overlap");
    replay(exec);
    assert_batch_is_unchanged(test);
    assert_cuda(cudaGraphExecDestroy(exec));
    batch_end(test);
}

static void plans_are_created_and_destroyed_during_a_capture(void **state) {
    (void)state;
    batch *spare = batch_for(PREPARED, 0, device, device);
    batch *test = batch_for(PREPARED, 0, device, device);
    assert_ok(batch_prepare(spare));
    pv_stream stream = begin_capture();
    batch_destroy_plans(spare);
    pv_status status = batch_prepare(test);
    status = status ? status : batch_run(test, stream);
    cudaGraphExec_t exec = end_capture(stream);
    assert_ok(status);
    replay(exec);
    assert_batch_is_right(test);
    assert_cuda(cudaGraphExecDestroy(exec));
    batch_end(spare);
    batch_end(test);
}

int test_batch_graphs(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_in_device_and_managed_memory_are_captured),
        cmocka_unit_test(batches_with_a_pinned_side_are_captured),
        cmocka_unit_test(a_long_batch_is_captured),
        cmocka_unit_test(batches_are_captured_in_the_other_modes),
        cmocka_unit_test(a_batch_that_a_graph_cannot_hold_is_refused_whole),
        cmocka_unit_test(a_pair_that_overlaps_is_refused_under_capture),
        cmocka_unit_test(plans_are_created_and_destroyed_during_a_capture),
    };
    return pvt_run_group("batches in graphs", tests, PVT_COUNT(tests));
}
