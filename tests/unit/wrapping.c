/* Making views of a buffer, and asking about them. */
#include "unit/groups.h"

#include <math.h>
#include <string.h>

static uint8_t memory[4096];

static void dense_views_have_row_major_pitches(void **state) {
    (void)state;
    pv_view view;
    assert_ok(pv_view_dense(&view, memory, PV_F32, PV_HOST, 3, LIST(42, 10, 2)));
    const pv_view wanted = {
        .data = memory, .dtype = PV_F32, .rank = 3, .extent = {42, 10, 2}, .pitch = {80, 8, 4}};
    assert_memory_equal(&view, &wanted, sizeof view);
    assert_int_equal(pv_view_count(&view), 840);

    assert_ok(pv_view_dense(&view, memory, PV_I4, PV_PINNED, 2, LIST(5, 5)));
    assert_int_equal(view.pitch[0], 2);
    assert_int_equal(view.pitch_bits[0], 4);
    assert_int_equal(view.pitch[1], 0);
    assert_int_equal(view.pitch_bits[1], 4);
    assert_described(&view, "i4 [5, 5] pitch [20bit, 4bit] pinned");

    assert_ok(pv_view_dense(&view, memory, PV_CF64, PV_HOST, 0, NULL));
    assert_described(&view, "cf64 [] pitch [] host");
    assert_int_equal(pv_view_count(&view), 1);

    assert_ok(pv_view_dense(&view, NULL, PV_U8, PV_DEVICE, 3, LIST(0, INT64_MAX, INT64_MAX)));
    assert_int_equal(pv_view_count(&view), 0);
}

static void padded_views_take_pitches_in_bytes(void **state) {
    (void)state;
    pv_view view;
    assert_ok(pv_view_2d(&view, memory, PV_U12 | PV_BE, PV_MANAGED, 4, 5, 8));
    assert_described(&view, "u12be [4, 5] pitch [8, 12bit] managed 0");
    assert_ok(pv_view_2d(&view, memory + 100, PV_U16, PV_HOST, 4, 5, -10));
    assert_described(&view, "u16 [4, 5] pitch [-10, 2] host");
    assert_ok(pv_view_2d(&view, memory, PV_U16, PV_HOST, 4, 5, 0));
    assert_ok(pv_view_2d(&view, memory, PV_U16, PV_HOST, 1, 5, 1));
    /* The last row of a plane needs no padding. */
    assert_ok(pv_view_3d(&view, memory, PV_F32, PV_HOST, 2, 3, 4, 56, 20));
    assert_described(&view, "f32 [2, 3, 4] pitch [56, 20, 4] host");

    assert_refused(pv_view_2d(&view, memory, PV_F32, PV_HOST, 4, 5, 5), PV_ERR_SHAPE,
                   "row_pitch is 5 bytes, but a row takes 20");
    assert_refused(pv_view_2d(&view, memory + 100, PV_I4, PV_HOST, 4, 5, -2), PV_ERR_SHAPE,
                   "row_pitch is -2 bytes, but a row takes 3");
    assert_refused(pv_view_3d(&view, memory, PV_F32, PV_HOST, 2, 3, 4, 55, 20), PV_ERR_SHAPE,
                   "plane_pitch is 55 bytes, but a plane takes 56");
    assert_refused(pv_view_2d(&view, memory, PV_U8, PV_HOST, -1, 5, 5), PV_ERR_SHAPE, "extent -1");
    assert_refused(pv_view_2d(NULL, memory, PV_U8, PV_HOST, 1, 5, 5), PV_ERR_ARGUMENT,
                   "out is NULL");
    assert_described(&view, "f32 [2, 3, 4] pitch [56, 20, 4] host");
}

static pv_status bitmap(pv_view *view, int64_t size_bytes, int64_t start_bits) {
    return pv_view_bits(view, memory, size_bytes, PV_U8, PV_HOST, 3, LIST(4, 5, 3),
                        LIST(-128, 24, -8), start_bits);
}

static void steps_in_bits_stay_inside_their_buffer(void **state) {
    (void)state;
    pv_view view;
    assert_ok(bitmap(&view, 63, 400));
    assert_ptr_equal(view.data, memory + 50);
    assert_refused(bitmap(&view, 62, 400), PV_ERR_RANGE, "it needs 63 bytes, and there are 62");
    assert_refused(bitmap(&view, 63, 401), PV_ERR_RANGE, "it needs 64 bytes, and there are 63");
    assert_refused(bitmap(&view, 63, 399), PV_ERR_RANGE, "begins 1 bytes before its buffer");
    assert_refused(bitmap(&view, 63, INT64_MAX), PV_ERR_RANGE, "past the end");
    assert_refused(bitmap(&view, -1, 400), PV_ERR_RANGE, "size_bytes is -1");
    assert_refused(bitmap(&view, 63, -8), PV_ERR_RANGE, "start_bits -8");
    assert_refused(pv_view_bits(&view, memory, 9, PV_U8, PV_HOST, 1, LIST(2), NULL, 0),
                   PV_ERR_ARGUMENT, "step_bits is NULL");
    assert_refused(pv_view_bits(&view, NULL, 9, PV_U8, PV_HOST, 1, LIST(2), LIST(8), 8),
                   PV_ERR_ARGUMENT, "data is NULL");
    assert_described(&view, "u8 [4, 5, 3] pitch [-16, 3, -1] host");

    assert_ok(pv_view_bits(&view, memory, 8, PV_U10, PV_HOST, 1, LIST(3), LIST(-10), 46));
    assert_described(&view, "u10 [3] pitch [-10bit] from bit 6 host");
    assert_int_equal(view.pitch[0], -2);
    assert_int_equal(view.pitch_bits[0], 6);
    assert_ok(pv_view_bits(&view, NULL, 0, PV_U8, PV_HOST, 1, LIST(0), LIST(8), 800));
    assert_null(view.data);
}

/* A program that is not position-independent has its static arrays a few megabytes above 0. This
 * buffer is as large as that is in relation to its address; none of it is touched. */
static void a_flipped_view_may_be_longer_than_its_address(void **state) {
    (void)state;
    const int64_t size_bytes = (int64_t)(uintptr_t)memory + 4096;
    pv_view view;
    assert_ok(pv_view_bits(&view, memory, size_bytes, PV_U8, PV_HOST, 1, &size_bytes, LIST(-8),
                           8 * (size_bytes - 1)));
    assert_int_equal((uintptr_t)view.data - (uintptr_t)memory, size_bytes - 1);
}

static void a_const_pointer_gives_a_read_only_view(void **state) {
    (void)state;
    const uint8_t *constant = memory;
    pv_view views[4];
    assert_ok(pv_view_dense(&views[0], constant, PV_U8, PV_HOST, 1, LIST(4)));
    assert_ok(pv_view_2d(&views[1], constant, PV_U8, PV_HOST, 2, 2, 2));
    assert_ok(pv_view_3d(&views[2], constant, PV_U8, PV_HOST, 1, 2, 2, 4, 2));
    assert_ok(pv_view_bits(&views[3], constant, 4, PV_U8, PV_HOST, 1, LIST(4), LIST(8), 0));
    for (int i = 0; i < PVT_COUNT(views); i++) {
        assert_ok(pv_view_flip(&views[i], &views[i], 0));
        assert_refused(pv_fill(&views[i], 1, NULL), PV_ERR_ARGUMENT, "dst is read-only");
    }
    assert_described(&views[0], "u8 [4] pitch [-1] host read-only");
    assert_refused(pv_view_dense(NULL, constant, PV_U8, PV_HOST, 0, NULL), PV_ERR_ARGUMENT, "out");
}

static void spans_run_from_the_lowest_byte_to_the_highest(void **state) {
    (void)state;
    pv_view view;
    int64_t first = 1;
    int64_t size = 1;
    assert_ok(bitmap(&view, 63, 400));
    assert_ok(pv_view_span(&view, &first, &size));
    assert_int_equal(first, -50);
    assert_int_equal(size, 63);
    assert_int_equal(pv_view_step_bits(&view, 2), -8);
    assert_int_equal(pv_view_offset_bits(&view, (const int64_t[PV_MAX_RANK]){1, 2, 1}), -88);
    assert_ptr_equal(pv_view_address(&view, (const int64_t[PV_MAX_RANK]){3, 0, 2}), memory);

    assert_ok(pv_view_bits(&view, memory, 8, PV_U10, PV_HOST, 1, LIST(3), LIST(-10), 47));
    assert_ok(pv_view_span(&view, &first, NULL));
    assert_ok(pv_view_span(&view, NULL, &size));
    assert_int_equal(first, -2);
    assert_int_equal(size, 5);

    view.extent[0] = 0;
    assert_ok(pv_view_span(&view, &first, &size));
    assert_int_equal(first | size, 0);
    assert_refused(pv_view_span(NULL, &first, &size), PV_ERR_ARGUMENT, "view is NULL");
}

static bool is_dense(int64_t rows, int64_t row_bits, int64_t column_bits) {
    pv_view view;
    assert_ok(pv_view_bits(&view, memory, sizeof memory, PV_I4, PV_HOST, 2, LIST(rows, 3),
                           LIST(row_bits, column_bits), 804));
    return pv_view_is_dense(&view);
}

static void density_ignores_axes_that_do_not_step(void **state) {
    (void)state;
    assert_true(is_dense(2, 12, 4));
    assert_true(is_dense(1, 999, 4));
    assert_true(is_dense(0, 999, 8));
    assert_false(is_dense(2, 16, 4));
    assert_false(is_dense(2, 4, 8));
    assert_false(is_dense(2, -12, 4));
    assert_false(is_dense(2, 0, 4));
    assert_false(pv_view_is_dense(NULL));
}

static void assert_value(pv_dtype dtype, const char *hex, int64_t index, double real, double imag) {
    uint8_t bytes[16];
    const int size_bytes = pvt_parse_hex(bytes, sizeof bytes, hex);
    pv_view view;
    double got[2] = {99, 99};
    assert_ok(pv_view_dense(&view, bytes, dtype, PV_HOST, 1,
                            LIST(8 * size_bytes / pv_dtype_bits(dtype))));
    assert_ok(pv_view_value(&view, &index, &got[0], &got[1]));
    assert_number(got[0], real);
    assert_number(got[1], imag);
}

static void values_are_read_as_doubles(void **state) {
    (void)state;
    assert_value(PV_I1, "02", 0, -1, 0);
    assert_value(PV_CI4, "10 98", 1, -8, -7);
    assert_value(PV_CI4 | PV_BE, "10 98", 1, -7, -8);
    assert_value(PV_U10, "01 08 30 C0 FF", 3, 1023, 0);
    assert_value(PV_U32, "01 00 00 01", 0, 16777217, 0);
    assert_value(PV_U64, "FF FF FF FF FF FF FF FF", 0, 0x1p64, 0);
    assert_value(PV_I64, "00 00 00 00 00 00 00 80", 0, -0x1p63, 0);
    assert_value(PV_CF16, "01 80 00 7C", 0, -0x1p-24, INFINITY);
    assert_value(PV_E4M3FN, "7E 7F", 1, NAN, 0);

    pv_view view;
    double real = 5;
    assert_ok(pv_view_2d(&view, memory, PV_U8, PV_HOST, 2, 3, 3));
    assert_refused(pv_view_value(&view, LIST(0, 3), &real, NULL), PV_ERR_RANGE,
                   "index 1 is 3, but that axis has extent 3");
    assert_refused(pv_view_value(&view, LIST(-1, 0), &real, NULL), PV_ERR_RANGE, "index 0 is -1");
    assert_refused(pv_view_value(&view, NULL, &real, NULL), PV_ERR_ARGUMENT, "index is NULL");
    assert_refused(pv_view_value(&view, LIST(0, 0), NULL, NULL), PV_ERR_ARGUMENT, "real is NULL");
    view.space = PV_DEVICE;
    assert_refused(pv_view_value(&view, LIST(0, 0), &real, NULL), PV_ERR_ARGUMENT, "device memory");
    assert_number(real, 5);
}

static void descriptions_fit_their_room(void **state) {
    (void)state;
    pv_view view = {.dtype = PV_E5M2FNUZ | PV_COMPLEX | PV_BE,
                    .space = PV_MANAGED,
                    .device = INT32_MAX,
                    .rank = PV_MAX_RANK,
                    .bit_offset = 7,
                    .flags = PV_READ_ONLY};
    for (int axis = 0; axis < PV_MAX_RANK; axis++) {
        view.extent[axis] = axis == 0 ? 0 : INT64_MAX;
        view.pitch[axis] = 1 - ((int64_t)1 << 57);
        view.pitch_bits[axis] = 1;
    }
    char text[PV_DESCRIPTION_SIZE];
    assert_non_null(strstr(pv_view_describe(&view, text, sizeof text),
                           "bit] from bit 7 managed 2147483647 read-only"));
    assert_string_equal(pv_view_describe(&view, text, 6), "ce5m2");
    assert_string_equal(pv_view_describe(&view, text, 1), "");
    assert_string_equal(pv_view_describe(&view, NULL, 0), "");
    assert_described(NULL, "invalid: view is NULL");
}

int pvt_test_wrapping(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_views_have_row_major_pitches),
        cmocka_unit_test(padded_views_take_pitches_in_bytes),
        cmocka_unit_test(steps_in_bits_stay_inside_their_buffer),
        cmocka_unit_test(a_flipped_view_may_be_longer_than_its_address),
        cmocka_unit_test(a_const_pointer_gives_a_read_only_view),
        cmocka_unit_test(spans_run_from_the_lowest_byte_to_the_highest),
        cmocka_unit_test(density_ignores_axes_that_do_not_step),
        cmocka_unit_test(values_are_read_as_doubles),
        cmocka_unit_test(descriptions_fit_their_room),
    };
    return pvt_run_group("wrapping", tests, PVT_COUNT(tests));
}
