/* The layout of a buffer, and the arguments that are refused. */
#include "memory/groups.h"
#include "support/support.h"

#include <string.h>

static void dense_rows_share_bytes(void **state) {
    (void)state;
    pv_buffer buffer;
    assert_ok(pv_alloc(&buffer, PV_I4, PV_HOST, 0, 2, (const int64_t[]){3, 3}, 0));
    assert_int_equal(buffer.size_bytes, 5);
    assert_int_equal(pv_view_step_bits(&buffer.view, 0), 12);
    assert_int_equal(pv_view_step_bits(&buffer.view, 1), 4);
    assert_int_equal((uintptr_t)buffer.memory % 64, 0);
    assert_ptr_equal(buffer.view.data, buffer.memory);
    assert_ok(pv_free(&buffer));
    assert_null(buffer.memory);
    assert_ok(pv_free(&buffer));
    assert_ok(pv_free(NULL));
    assert_ok(pv_free_async(NULL, NULL));
}

static void every_row_starts_aligned(void **state) {
    (void)state;
    static const struct {
        int64_t row_align;
        int64_t pitch;
    } rows[] = {{1, 17}, {2, 18}, {16, 32}, {128, 128}, {4096, 4096}};
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        pv_buffer buffer;
        assert_ok(pv_alloc(&buffer, PV_U12, PV_HOST, 0, 3, (const int64_t[]){2, 3, 11},
                           rows[i].row_align));
        assert_int_equal((uintptr_t)buffer.view.data % (uintptr_t)rows[i].row_align, 0);
        assert_int_equal(pv_view_step_bits(&buffer.view, 1), 8 * rows[i].pitch);
        assert_int_equal(pv_view_step_bits(&buffer.view, 0), 24 * rows[i].pitch);
        assert_int_equal(buffer.size_bytes, 6 * rows[i].pitch);
        memset(buffer.memory, 0, (size_t)buffer.size_bytes);
        assert_ok(pv_free_async(&buffer, NULL));
    }
}

static void a_scalar_and_an_empty_array_are_buffers(void **state) {
    (void)state;
    pv_buffer buffer;
    assert_ok(pv_alloc(&buffer, PV_CF64, PV_HOST, 0, 0, NULL, 0));
    assert_int_equal(buffer.size_bytes, 16);
    assert_ok(pv_free(&buffer));
    assert_ok(pv_alloc(&buffer, PV_F32, PV_HOST, 0, 3, (const int64_t[]){0, INT64_MAX, 5}, 64));
    assert_null(buffer.memory);
    assert_int_equal(buffer.size_bytes, 0);
    assert_ok(pv_fill(&buffer.view, 1, NULL));
    assert_ok(pv_free(&buffer));
}

static void bad_requests_leave_a_zeroed_buffer(void **state) {
    (void)state;
    static const pv_buffer zeroed;
    static const struct {
        int64_t extent[2];
        int64_t row_align;
        const char *words;
        pv_dtype dtype;
        pv_space space;
        int32_t rank;
        pv_status status;
    } rows[] = {
        {{1, 1}, 0, "unknown type", 0, PV_HOST, 2, PV_ERR_TYPE},
        {{1, 1}, 0, "unknown space 7", PV_U8, 7, 2, PV_ERR_ARGUMENT},
        {{1, 1}, 0, "rank 9", PV_U8, PV_HOST, 9, PV_ERR_SHAPE},
        {{1, -2}, 0, "extent -2", PV_U8, PV_HOST, 2, PV_ERR_SHAPE},
        {{1, 1}, 48, "row_align is 48", PV_U8, PV_HOST, 2, PV_ERR_ARGUMENT},
        {{1, 1}, 8192, "row_align is 8192", PV_U8, PV_HOST, 2, PV_ERR_ARGUMENT},
        {{1, 1}, -4, "row_align is -4", PV_U8, PV_HOST, 2, PV_ERR_ARGUMENT},
        {{INT64_MAX, 2}, 0, "overflows", PV_U8, PV_HOST, 2, PV_ERR_RANGE},
        {{INT64_MAX, 1}, 0, "overflows", PV_U8, PV_HOST, 2, PV_ERR_RANGE},
        {{(int64_t)1 << 50, 1}, 4096, "overflows", PV_U8, PV_HOST, 2, PV_ERR_RANGE},
    };
    pv_buffer buffer;
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        memset(&buffer, 0xFF, sizeof buffer);
        assert_refused(pv_alloc(&buffer, rows[i].dtype, rows[i].space, 0, rows[i].rank,
                                rows[i].extent, rows[i].row_align),
                       rows[i].status, rows[i].words);
        assert_memory_equal(&buffer, &zeroed, sizeof zeroed);
    }
    assert_refused(pv_alloc(&buffer, PV_U8, PV_HOST, 0, 1, NULL, 0), PV_ERR_ARGUMENT, "extent");
    assert_refused(pv_alloc(&buffer, PV_U8, PV_DEVICE, -1, 0, NULL, 0), PV_ERR_ARGUMENT, "-1");
}

static void null_arguments_are_named(void **state) {
    (void)state;
    pv_buffer buffer;
    double seconds;
    assert_refused(pv_alloc(NULL, PV_U8, PV_HOST, 0, 0, NULL, 0), PV_ERR_ARGUMENT, "buffer");
    assert_refused(pv_pin(NULL, NULL), PV_ERR_ARGUMENT, "buffer is NULL");
    assert_refused(pv_pin(&buffer, NULL), PV_ERR_ARGUMENT, "view is NULL");
    assert_refused(pv_view_locate(NULL), PV_ERR_ARGUMENT, "view is NULL");
    assert_refused(pv_device_describe(NULL, 0), PV_ERR_ARGUMENT, "info is NULL");
    assert_refused(pv_stream_create(NULL, 0), PV_ERR_ARGUMENT, "stream is NULL");
    assert_refused(pv_stream_wait(NULL, NULL), PV_ERR_ARGUMENT, "event is NULL");
    assert_refused(pv_event_create(NULL, 0), PV_ERR_ARGUMENT, "event is NULL");
    assert_refused(pv_event_record(NULL, NULL), PV_ERR_ARGUMENT, "event is NULL");
    assert_refused(pv_event_sync(NULL), PV_ERR_ARGUMENT, "event is NULL");
    assert_refused(pv_event_elapsed(&seconds, NULL, NULL), PV_ERR_ARGUMENT, "start is NULL");
    assert_ok(pv_stream_destroy(NULL));
    assert_ok(pv_event_destroy(NULL));
}

static void pinning_does_not_replace_an_owner(void **state) {
    (void)state;
    pv_buffer buffer;
    assert_ok(pv_alloc(&buffer, PV_U8, PV_HOST, 0, 0, NULL, 0));
    const pv_buffer before = buffer;
    assert_refused(pv_pin(&buffer, &buffer.view), PV_ERR_ARGUMENT, "a second buffer");
    assert_memory_equal(&buffer, &before, sizeof buffer);
    assert_ok(pv_free(&buffer));
}

int test_host_buffers(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_rows_share_bytes),
        cmocka_unit_test(every_row_starts_aligned),
        cmocka_unit_test(a_scalar_and_an_empty_array_are_buffers),
        cmocka_unit_test(bad_requests_leave_a_zeroed_buffer),
        cmocka_unit_test(null_arguments_are_named),
        cmocka_unit_test(pinning_does_not_replace_an_owner),
    };
    return pvt_run_group("host buffers", tests, PVT_COUNT(tests));
}
