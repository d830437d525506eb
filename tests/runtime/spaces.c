/* Calls between every pair of spaces, and views that lie about theirs. */
#include "runtime/groups.h"
#include "runtime/transfer.h"

static void run_recipes(pvi_place dst, pvi_place src, bool copies_only) {
    for (int i = 0; i < recipe_count; i++) {
        const recipe *how = &recipes[i];
        const bool same_place = dst.space == src.space && dst.device == src.device;
        if ((same_place || !(how->traits & IN_ONE_BUFFER)) &&
            (how->op == PV_OP_COPY || !copies_only)) {
            assert_transfer(how, dst, src);
        }
    }
}

static void every_layout_crosses_between_any_two_spaces(void **state) {
    (void)state;
    for (pv_space dst = PV_HOST; dst <= PV_MANAGED; dst++) {
        for (pv_space src = PV_HOST; src <= PV_MANAGED; src++) {
            run_recipes((pvi_place){dst, 0}, (pvi_place){src, 0}, false);
        }
    }
}

static void a_broadcast_row_uploads(void **state) {
    (void)state;
    const uint8_t row[] = {1, 2, 3};
    pv_view src;
    pv_buffer dst;
    assert_ok(pv_view_2d(&src, row, PV_U8, PV_HOST, 2, 3, 0));
    assert_ok(pv_alloc(&dst, PV_U8, PV_DEVICE, 0, 2, src.extent, 0));
    assert_ok(pv_copy(&dst.view, &src, NULL));
    assert_hex(bytes_of(&dst), "01 02 03 01 02 03");
    assert_ok(pv_free(&dst));
}

static void a_wrong_space_is_refused(void **state) {
    (void)state;
    const uint8_t values[] = {1, 2, 3, 4};
    pv_buffer host = new_row(PV_U8, PV_HOST, 4, values);
    pv_buffer device = new_row(PV_U8, PV_DEVICE, 4, (const uint8_t[]){9, 9, 9, 9});
    for (pv_space space = PV_PINNED; space <= PV_MANAGED; space++) {
        pv_view lie = host.view;
        lie.space = space;
        assert_refused(pv_copy(&device.view, &lie, NULL), PV_ERR_ARGUMENT, "src is labelled");
        assert_refused(pv_copy(&lie, &device.view, NULL), PV_ERR_ARGUMENT, "in pageable host");
        const pv_options opt = {.scale = PV_ARRAY(&lie)};
        assert_refused(pv_promote(&device.view, &device.view, &opt, NULL), PV_ERR_ARGUMENT,
                       "scale is labelled");
        const pv_options taken = {.src_index = &lie};
        assert_refused(pv_convert(&device.view, &device.view, &taken, NULL), PV_ERR_ARGUMENT,
                       "src_index is labelled");
    }
    pv_view lie = device.view;
    lie.space = PV_HOST;
    assert_refused(pv_copy(&host.view, &lie, NULL), PV_ERR_ARGUMENT, "device memory of GPU 0");
    assert_refused(pv_fill(&lie, 0, NULL), PV_ERR_ARGUMENT, "dst is labelled as pageable");
    assert_refused(pv_copy(&device.view, &lie, NULL), PV_ERR_ARGUMENT, "pv_view_locate");
    lie = device.view;
    lie.device = pv_device_count();
    assert_refused(pv_fill(&lie, 0, NULL), PV_ERR_NO_DEVICE, "the GPUs here are 0 to");
    assert_refused(pv_copy(&device.view, &lie, NULL), PV_ERR_NO_DEVICE, "the GPUs here are 0 to");
    assert_hex(bytes_of(&device), "09 09 09 09");
    assert_hex(host.memory, "01 02 03 04");
    assert_ok(pv_free(&host));
    assert_ok(pv_free(&device));
}

static void a_refused_call_writes_no_global_scale(void **state) {
    (void)state;
    pv_buffer src = new_row(PV_F32, PV_DEVICE, 2, (const float[]){1, 2});
    pv_buffer dst = new_row(PV_I8, PV_HOST, 2, NULL);
    pv_buffer scales = new_row(PV_F32, PV_DEVICE, 2, (const float[]){1, 1});
    pv_view scale, global_scale;
    assert_ok(pv_view_index(&scale, &scales.view, 0, 0));
    assert_ok(pv_view_index(&global_scale, &scales.view, 0, 1));
    const pv_options opt = {.scale = PV_ARRAY(&scale), .global_scale = PV_ARRAY(&global_scale)};
    dst.view.space = PV_DEVICE;
    assert_refused(pv_quantize_auto(&dst.view, &src.view, PV_METHOD_ABSMAX, &opt, NULL),
                   PV_ERR_ARGUMENT, "dst is labelled");
    assert_hex(bytes_of(&scales), "00 00 80 3F 00 00 80 3F");
    assert_ok(pv_free(&src));
    assert_ok(pv_free(&dst));
    assert_ok(pv_free(&scales));
}

static void a_second_gpu_serves_while_the_first_is_current(void **state) {
    (void)state;
    if (pv_device_count() < 2) {
        skip();
    }
    const pvi_place second = {PV_DEVICE, 1};
    run_recipes(second, (pvi_place){PV_HOST, 0}, false);
    run_recipes((pvi_place){PV_PINNED, 0}, second, false);
    run_recipes(second, second, true);

    /* The default stream of a call is that of its GPU, and NULL waits for that one too. */
    transfer test;
    transfer_begin(&test, recipe_named("frames"), (pvi_place){PV_PINNED, 0}, second);
    assert_ok(transfer_call(&test, NULL));
    assert_ok(pv_stream_sync(NULL));
    assert_null(transfer_wrong_part(&test));
    pv_view lie = test.memory[SRC].view;
    lie.device = 0;
    assert_refused(pv_fill(&lie, 0, NULL), PV_ERR_ARGUMENT, "is in the device memory of GPU 1");
    transfer_end(&test);
}

static void a_copy_spans_two_gpus(void **state) {
    (void)state;
    if (pv_device_count() < 2) {
        skip();
    }
    run_recipes((pvi_place){PV_DEVICE, 1}, (pvi_place){PV_DEVICE, 0}, true);
    run_recipes((pvi_place){PV_DEVICE, 0}, (pvi_place){PV_DEVICE, 1}, true);
}

int test_spaces(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_broadcast_row_uploads),
        cmocka_unit_test(every_layout_crosses_between_any_two_spaces),
        cmocka_unit_test(a_wrong_space_is_refused),
        cmocka_unit_test(a_refused_call_writes_no_global_scale),
        cmocka_unit_test(a_second_gpu_serves_while_the_first_is_current),
        cmocka_unit_test(a_copy_spans_two_gpus),
    };
    return pvt_run_group("spaces", tests, PVT_COUNT(tests));
}
