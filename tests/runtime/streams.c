/* Stream order, events, and which calls wait. */
#include "runtime/groups.h"
#include "runtime/transfer.h"

#include <string.h>

static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};
static stall hold;

static void uploads_behind_a_stalled_stream_keep_their_bytes(void **state) {
    (void)state;
    pv_buffer host = new_row(PV_U8, PV_HOST, 4, "\0\0\0\0");
    pv_buffer dst[2] = {new_row(PV_U16, PV_DEVICE, 4, NULL), new_row(PV_U16, PV_DEVICE, 4, NULL)};
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    /* The first round loads the kernel and pins the slots, for which CUDA may wait. */
    for (int round = 0; round < 2; round++) {
        stall_stream(&hold, stream, round == 0 ? 50 : LONG_STALL_MS);
        for (int i = 0; i < 2; i++) {
            memset(host.memory, 2 * round + i, 4);
            assert_ok(pv_unpack(&dst[i].view, &host.view, NULL, stream));
        }
        memset(host.memory, 0xFF, 4);
        if (round == 1) {
            release_stall(&hold);
        }
        assert_ok(pv_stream_sync(stream));
        assert_int_equal(((const uint16_t *)bytes_of(&dst[0]))[3], 2 * round);
        assert_int_equal(((const uint16_t *)bytes_of(&dst[1]))[3], 2 * round + 1);
    }
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&host));
    assert_ok(pv_free(&dst[0]));
    assert_ok(pv_free(&dst[1]));
}

static void more_uploads_than_slots_wait_their_turn(void **state) {
    (void)state;
    pv_buffer dst = new_row(PV_U8, PV_DEVICE, 12, NULL);
    pv_buffer marker = new_row(PV_U8, PV_DEVICE, 1, "\xEE");
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    stall_stream(&hold, stream, 50);
    for (uint8_t i = 0; i < 12; i++) {
        pv_view from, to;
        assert_ok(pv_view_dense(&from, &i, PV_U8, PV_HOST, 0, NULL));
        assert_ok(pv_view_index(&to, &dst.view, 0, i));
        assert_ok(pv_copy(&to, &from, stream));
    }
    /* Every slot is still in use, and this download in another stream must not take one early. */
    pv_buffer other = new_row(PV_U8, PV_HOST, 1, NULL);
    assert_ok(pv_copy(&other.view, &marker.view, NULL));
    assert_hex(other.memory, "EE");
    assert_ok(pv_free(&other));
    assert_ok(pv_free(&marker));
    assert_hex(bytes_of(&dst), "00 01 02 03 04 05 06 07 08 09 0A 0B");
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&dst));
}

/* The call's source is written by earlier work in its stream, and wiped by later work. */
static void assert_in_stream_order(const char *name, pvi_place dst, pvi_place src) {
    transfer test;
    pv_stream stream;
    transfer_begin(&test, recipe_named(name), dst, src);
    const pv_buffer *source = &test.memory[test.how->traits & IN_ONE_BUFFER ? DST : SRC];
    pv_buffer input = new_row(PV_U8, PV_DEVICE, source->size_bytes, source->memory);
    pv_buffer output = new_row(PV_U8, PV_DEVICE, test.memory[DST].size_bytes, NULL);
    pv_buffer zeros = new_row(PV_U8, PV_DEVICE, source->size_bytes, NULL);
    assert_ok(pv_stream_create(&stream, test.device));
    assert_ok(pv_fill(&zeros.view, 0, NULL));
    finish_gpus();
    const size_t size = (size_t)source->size_bytes;
    for (int round = 0; round < 2; round++) {
        copy_bytes(source->memory, zeros.memory, source->size_bytes);
        finish_gpus();
        stall_stream(&hold, stream, round * LONG_STALL_MS);
        assert_cuda(cudaMemcpyAsync(source->memory, input.memory, size, cudaMemcpyDefault, stream));
        assert_ok(transfer_call(&test, stream));
        assert_cuda(cudaMemcpyAsync(output.memory, test.memory[DST].memory,
                                    (size_t)output.size_bytes, cudaMemcpyDefault, stream));
        assert_cuda(cudaMemcpyAsync(source->memory, zeros.memory, size, cudaMemcpyDefault, stream));
        if (round == 1) {
            release_stall(&hold);
        }
        assert_ok(pv_stream_sync(stream));
        pv_buffer got = new_row(PV_U8, PV_HOST, output.size_bytes, output.memory);
        assert_true(memcmp(got.memory, test.wanted[DST].memory, (size_t)got.size_bytes) == 0);
        assert_ok(pv_free(&got));
        transfer_restore(&test);
    }
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&input));
    assert_ok(pv_free(&output));
    assert_ok(pv_free(&zeros));
    transfer_end(&test);
}

static void calls_on_a_gpu_keep_stream_order_and_do_not_wait(void **state) {
    (void)state;
    static const char *const names[] = {"dense copy", "frames", "narrow rows", "one scale"};
    for (int i = 0; i < PVT_COUNT(names); i++) {
        assert_in_stream_order(names[i], device, device);
        assert_in_stream_order(names[i], device, pinned);
        assert_in_stream_order(names[i], pinned, device);
    }
    assert_in_stream_order("transposed onto itself", device, device);
}

static void a_copy_from_another_gpu_keeps_stream_order(void **state) {
    (void)state;
    if (pv_device_count() < 2) {
        skip();
    }
    assert_in_stream_order("dense copy", device, (pvi_place){PV_DEVICE, 1});
    assert_in_stream_order("narrow rows", device, (pvi_place){PV_DEVICE, 1});
}

static void the_cpu_waits_for_a_pinned_operand(void **state) {
    (void)state;
    pv_buffer source = new_row(PV_U8, PV_DEVICE, 2, "\1\2");
    pv_buffer middle = new_row(PV_U8, PV_PINNED, 2, "\0\0");
    pv_buffer result = new_row(PV_U16, PV_HOST, 2, NULL);
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    stall_stream(&hold, stream, 20);
    assert_ok(pv_copy(&middle.view, &source.view, stream));
    assert_ok(pv_unpack(&result.view, &middle.view, NULL, stream));
    assert_hex(result.memory, "01 00 02 00");

    stall_stream(&hold, stream, LONG_STALL_MS);
    assert_ok(pv_fill(&result.view, 3, stream));
    release_stall(&hold);
    assert_hex(result.memory, "03 00 03 00");
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&source));
    assert_ok(pv_free(&middle));
    assert_ok(pv_free(&result));
}

static void an_event_orders_two_streams_and_times_one(void **state) {
    (void)state;
    pv_buffer middle = new_row(PV_U8, PV_DEVICE, 2, "\0\0");
    pv_buffer result = new_row(PV_U8, PV_PINNED, 2, "\0\0");
    pv_stream first, second;
    pv_event start, stop;
    double seconds = -1;
    assert_ok(pv_stream_create(&first, 0));
    assert_ok(pv_stream_create(&second, 0));
    assert_ok(pv_event_create(&start, 0));
    assert_ok(pv_event_create(&stop, 0));
    assert_refused(pv_event_elapsed(&seconds, start, stop), PV_ERR_CUDA, "recorded");

    assert_ok(pv_event_record(start, first));
    assert_ok(pv_event_sync(start));
    stall_stream(&hold, first, 30);
    assert_ok(pv_fill(&middle.view, 7, first));
    assert_ok(pv_event_record(stop, first));
    assert_ok(pv_stream_destroy(first));
    assert_ok(pv_stream_wait(second, stop));
    assert_ok(pv_copy(&result.view, &middle.view, second));
    assert_ok(pv_stream_sync(second));
    assert_hex(result.memory, "07 07");

    /* The bounds only tell seconds from milliseconds. */
    assert_ok(pv_event_elapsed(&seconds, start, stop));
    assert_true(seconds >= 0.02 && seconds < 20);
    assert_ok(pv_stream_destroy(second));
    assert_ok(pv_event_destroy(start));
    assert_ok(pv_event_destroy(stop));
    assert_ok(pv_free(&middle));
    assert_ok(pv_free(&result));
}

int test_streams(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uploads_behind_a_stalled_stream_keep_their_bytes),
        cmocka_unit_test(more_uploads_than_slots_wait_their_turn),
        cmocka_unit_test(calls_on_a_gpu_keep_stream_order_and_do_not_wait),
        cmocka_unit_test(a_copy_from_another_gpu_keeps_stream_order),
        cmocka_unit_test(the_cpu_waits_for_a_pinned_operand),
        cmocka_unit_test(an_event_orders_two_streams_and_times_one),
    };
    return pvt_run_group("streams", tests, PVT_COUNT(tests));
}
