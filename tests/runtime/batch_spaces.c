/* Plans and batches in every memory space, and jobs that are in the wrong one. */
#include "runtime/batch.h"
#include "runtime/groups.h"

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};
static const pvi_place managed = {PV_MANAGED, 0};
static const pvi_place second = {PV_DEVICE, 1};

/* It ends the batch. */
static void assert_runs_in_each_way(batch *test) {
    static const way ways[] = {PLANS, BATCH, PREPARED};
    for (int i = 0; i < PVT_COUNT(ways); i++) {
        test->way = ways[i];
        assert_batch_runs(test);
    }
    batch_end(test);
}

static void assert_pairs_run(const char *name, pvi_place dst, pvi_place src) {
    batch *test = batch_of(PAIRS, name, 3, dst, src);
    assert_batch_runs(test);
    batch_end(test);
}

static void assert_recipes_run(pvi_place dst, pvi_place src) {
    static const char *const names[] = {"dense copy", "frames", "rows that share bytes",
                                        "stochastic"};
    const bool same_place = dst.space == src.space && dst.device == src.device;
    batch *test = batch_new(BATCH);
    batch_add_recipes(test, same_place ? 0 : IN_ONE_BUFFER, dst, src);
    assert_runs_in_each_way(test);
    for (int i = 0; i < PVT_COUNT(names); i++) {
        assert_pairs_run(names[i], dst, src);
    }
    if (same_place) {
        assert_pairs_run("transposed onto itself", dst, src);
    }
}

static void batches_cross_between_any_two_spaces(void **state) {
    (void)state;
    for (pv_space dst = PV_HOST; dst <= PV_MANAGED; dst++) {
        for (pv_space src = PV_HOST; src <= PV_MANAGED; src++) {
            assert_recipes_run((pvi_place){dst, 0}, (pvi_place){src, 0});
        }
    }
}

static void one_batch_mixes_every_space(void **state) {
    (void)state;
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        batch *test = batch_new(BATCH);
        for (int number = 0; number < 160; number++) {
            const pvi_place dst = {number % 4, 0};
            const pvi_place src = {number / 4 % 4, 0};
            if ((dst.space >= PV_DEVICE || src.space >= PV_DEVICE) == on_gpu) {
                batch_add_varied(test, number, 1, COMPUTES_SCALES, dst, src);
            }
        }
        assert_runs_in_each_way(test);
    }
}

static void a_long_batch_spans_many_slots(void **state) {
    (void)state;
    const pvi_place places[][2] = {{device, device}, {device, host}, {host, device}};
    for (int i = 0; i < PVT_COUNT(places); i++) {
        batch *test = batch_new(BATCH);
        batch_add_varied(test, 0, 300, COMPUTES_SCALES, places[i][0], places[i][1]);
        assert_runs_in_each_way(test);
    }
}

static void batches_run_on_a_second_gpu_and_copy_between_two(void **state) {
    (void)state;
    if (pv_device_count() < 2) {
        skip();
    }
    assert_recipes_run(second, second);
    assert_recipes_run(second, host);
    assert_pairs_run("narrow rows", device, second);
    batch *test = batch_of(BATCH, "frames", 2, second, second);
    batch_add(test, recipe_named("narrow rows"), second, device);
    batch_add(test, recipe_named("dense copy"), second, device);
    assert_runs_in_each_way(test);
}

/* It ends the batch. */
static void assert_job_refused(batch *test, pv_status status, const char *prefix,
                               const char *words) {
    test->way = BATCH;
    assert_refused_at(batch_run(test, NULL), status, prefix);
    assert_refused(status, status, words);
    test->way = PREPARED;
    assert_refused_at(batch_prepare(test), status, prefix);
    assert_refused(status, status, words);
    assert_null(test->plan[0]);
    finish_gpus();
    assert_batch_is_unchanged(test);
    batch_end(test);
}

static void assert_places_do_not_mix(pvi_place usual, pvi_place odd) {
    batch *test = batch_of(BATCH, "frames", 3, usual, usual);
    batch_add(test, recipe_named("frames"), odd, odd);
    batch_add(test, recipe_named("frames"), usual, usual);
    assert_job_refused(test, PV_ERR_ARGUMENT, "job 3: ", "GPU");
}

static void the_jobs_of_a_batch_run_in_one_place(void **state) {
    (void)state;
    assert_places_do_not_mix(host, device);
    assert_places_do_not_mix(device, host);
    assert_places_do_not_mix(managed, pinned);
    if (pv_device_count() > 1) {
        assert_places_do_not_mix(device, second);
    }
}

/* Job 3 gets a buffer from another space, under the label of the batch's. */
static void assert_label_refused(const char *name, int part, pvi_place label, pvi_place truth,
                                 const char *words) {
    batch *test = batch_of(PLANS, name, 5, label, label);
    pv_buffer *buffer = &test->job[3].memory[part];
    const pv_view view = buffer->view;
    assert_ok(pv_free(buffer));
    assert_ok(pv_alloc(buffer, view.dtype, truth.space, truth.device, view.rank, view.extent, 0));
    buffer->view.space = label.space;
    buffer->view.device = label.device;
    transfer_restore(&test->job[3]);
    assert_refused(transfer_call(&test->job[3], NULL), PV_ERR_ARGUMENT, words);
    assert_refused(batch_prepare(test), PV_ERR_ARGUMENT, words);
    assert_null(test->plan[3]);
    batch_destroy_plans(test);
    assert_job_refused(test, PV_ERR_ARGUMENT, "job 3: ", words);
}

static void a_wrong_label_is_refused(void **state) {
    (void)state;
    assert_label_refused("frames", DST, device, host, "dst is labelled");
    assert_label_refused("frames", SRC, device, host, "src is labelled");
    assert_label_refused("frames", SRC, managed, host, "src is labelled");
    assert_label_refused("frames", DST, host, device, "dst is labelled");
    assert_label_refused("stochastic", SCALE, device, host, "scale is labelled");
    assert_label_refused("rows longer than a slot", CLIPPED, device, host, "clipped is labelled");
    if (pv_device_count() > 1) {
        assert_label_refused("frames", DST, device, second, "device memory of GPU 1");
    }
}

/* A batch asks CUDA about each allocation only once, and must know where that ends. */
static void a_pointer_behind_a_known_allocation_is_refused(void **state) {
    (void)state;
    const int64_t piece = 256;
    const int64_t length = 5 * piece;
    pv_buffer buffer;
    pv_view view[6];
    pv_job jobs[3];
    assert_ok(pv_alloc(&buffer, PV_U8, PV_DEVICE, 0, 1, &length, 0));
    for (int i = 0; i < PVT_COUNT(view); i++) {
        assert_ok(pv_view_dense(&view[i], (uint8_t *)buffer.view.data + i * piece, PV_U8, PV_DEVICE,
                                1, &piece));
        jobs[i / 2] = (pv_job){.op = PV_OP_COPY, .dst = &view[i - i % 2], .src = &view[i]};
    }
    pv_view behind = view[5];
    const bool is_taken = pv_view_locate(&behind) == PV_OK && behind.space == PV_DEVICE;
    assert_ok(pv_run_many(jobs, 2, NULL));
    if (!is_taken) {
        assert_refused(pv_run_many(jobs, 3, NULL), PV_ERR_ARGUMENT, "job 2: src is labelled");
    }
    assert_ok(pv_stream_sync(NULL));
    assert_ok(pv_free(&buffer));
    if (is_taken) {
        skip(); /* Another allocation follows. */
    }
}

static void a_wrong_label_on_a_computed_global_scale_is_named(void **state) {
    (void)state;
    assert_label_refused("scales for small blocks", GLOBAL_SCALE, device, host,
                         "global_scale is labelled");
}

static pv_explanation explain_prepared(batch *test) {
    pv_explanation out;
    assert_ok(batch_prepare(test));
    assert_ok(pv_plan_explain(&out, test->plan[0]));
    batch_destroy_plans(test);
    if (!pvt_is_gpu_kernel(out.kernel)) {
        pvt_fail("%s names the kernel \"%s\"", batch_describe(test), out.kernel);
    }
    assert_non_null(out.reason);
    return out;
}

static void a_gpu_batch_is_explained(void **state) {
    (void)state;
    batch *test = batch_of(PREPARED, "a sliding window", 1, device, device);
    batch_add(test, recipe_named("frames"), device, device);
    for (int round = 0; round < 3; round++) {
        const pv_explanation out = explain_prepared(test);
        assert_int_equal(out.device, 0);
        assert_int_equal(out.path, PV_PATH_ROWS);
        assert_int_equal(out.row_length, 2400);
        assert_int_equal(out.staged, round >= 1);
        assert_int_equal(out.temporary, round >= 2);
        assert_true(out.launches >= 1);
        batch_add(test, recipe_named(round == 0 ? "byte order" : "transposed onto itself"), device,
                  round == 0 ? host : device);
    }
    batch_end(test);
    for (int i = 0; i < recipe_count; i++) {
        test = batch_of(PREPARED, recipes[i].name, 1, device, device);
        (void)explain_prepared(test);
        batch_end(test);
    }
}

static void small_blocks_along_rows_take_the_fused_kernel(void **state) {
    (void)state;
    const int64_t count = 1 << 16;
    pv_buffer src = new_row(PV_BF16, PV_DEVICE, count, NULL);
    pv_buffer dst = new_row(PV_I8, PV_DEVICE, count, NULL);
    pv_buffer scales = new_row(PV_F16, PV_DEVICE, count / 32, NULL);
    const pv_options opt = {.scale = PV_BLOCKS(&scales.view, 32)};
    const pv_job job = {.op = PV_OP_QUANTIZE_AUTO, .dst = &dst.view, .src = &src.view, .opt = &opt};
    pv_plan *plan;
    pv_explanation out;
    assert_ok(pv_plan_create_many(&plan, &job, 1));
    assert_ok(pv_plan_explain(&out, plan));
    pv_plan_destroy(plan);
    assert_string_equal(out.kernel, "gpu.fused_scales");
    assert_int_equal(out.launches, 1);
    assert_ok(pv_free(&src));
    assert_ok(pv_free(&dst));
    assert_ok(pv_free(&scales));
}

int test_batch_spaces(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_cross_between_any_two_spaces),
        cmocka_unit_test(one_batch_mixes_every_space),
        cmocka_unit_test(a_long_batch_spans_many_slots),
        cmocka_unit_test(batches_run_on_a_second_gpu_and_copy_between_two),
        cmocka_unit_test(the_jobs_of_a_batch_run_in_one_place),
        cmocka_unit_test(a_wrong_label_is_refused),
        cmocka_unit_test(a_pointer_behind_a_known_allocation_is_refused),
        cmocka_unit_test(a_wrong_label_on_a_computed_global_scale_is_named),
        cmocka_unit_test(a_gpu_batch_is_explained),
        cmocka_unit_test(small_blocks_along_rows_take_the_fused_kernel),
    };
    return pvt_run_group("batches in each space", tests, PVT_COUNT(tests));
}
