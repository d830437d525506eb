/* With no GPU the CPU works, and whatever needs a GPU says that there is none. */
#include "memory/groups.h"
#include "support/support.h"

#define assert_needs_gpu(call) assert_refused(call, PV_ERR_NO_DEVICE, "no usable GPU")

static void the_cpu_works_before_and_after_a_refusal(void **state) {
    (void)state;
    const int64_t count = 2;
    uint8_t bytes[2] = {0};
    pv_view src, dst;
    pv_buffer buffer;
    assert_ok(pv_view_dense(&src, (const uint8_t *)"\x21", PV_U4, PV_HOST, 1, &count));
    assert_ok(pv_view_dense(&dst, bytes, PV_U8, PV_HOST, 1, &count));
    assert_ok(pv_unpack(&dst, &src, NULL, NULL));
    assert_hex(bytes, "01 02");

    for (pv_space space = PV_PINNED; space <= PV_MANAGED; space++) {
        assert_needs_gpu(pv_alloc(&buffer, PV_U8, space, 0, 1, &count, 0));
        assert_ok(pv_free(&buffer));
    }
    src.space = PV_DEVICE;
    bytes[0] = bytes[1] = 0xAA;
    assert_needs_gpu(pv_unpack(&dst, &src, NULL, NULL));
    assert_hex(bytes, "AA AA");

    /* There is no stream to wait for, so a pinned view is just host memory. */
    src.space = PV_PINNED;
    assert_ok(pv_unpack(&dst, &src, NULL, NULL));
    assert_hex(bytes, "01 02");
}

static void streams_and_events_need_a_gpu(void **state) {
    (void)state;
    uint8_t byte = 0;
    pv_view view;
    pv_buffer buffer;
    pv_device_info info;
    pv_stream stream = (pv_stream)&info;
    pv_event event = (pv_event)&info;
    assert_int_equal(pv_device_count(), 0);
    assert_ok(pv_stream_sync(NULL));
    assert_needs_gpu(pv_device_describe(&info, 0));
    assert_needs_gpu(pv_stream_create(&stream, 0));
    assert_null(stream);
    assert_needs_gpu(pv_event_create(&event, 0));
    assert_null(event);
    assert_needs_gpu(pv_alloc_async(&buffer, PV_U8, 0, 0, NULL, 0, NULL));

    assert_ok(pv_view_dense(&view, &byte, PV_U8, PV_HOST, 0, NULL));
    assert_needs_gpu(pv_pin(&buffer, &view));
    view.space = PV_DEVICE;
    view.device = 3;
    assert_ok(pv_view_locate(&view));
    assert_int_equal(view.space, PV_HOST);
    assert_int_equal(view.device, 0);
}

int test_no_driver(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_works_before_and_after_a_refusal),
        cmocka_unit_test(streams_and_events_need_a_gpu),
    };
    return pvt_run_group("no driver", tests, PVT_COUNT(tests));
}
