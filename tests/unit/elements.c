/* Cropping a view, storing one element, and printing. */
#include "unit/groups.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static int16_t counting[1200];

static pv_view counted(int32_t rank, const int64_t *extent) {
    pv_view view;
    for (int i = 0; i < PVT_COUNT(counting); i++) {
        counting[i] = (int16_t)i;
    }
    assert_ok(pv_view_dense(&view, counting, PV_I16, PV_HOST, rank, extent));
    return view;
}

static void assert_printed(pv_view view, int64_t edge, const char *wanted) {
    char text[1024] = "";
    FILE *file = fmemopen(text, sizeof text, "w");
    assert_ok(pv_view_print(&view, file, edge));
    assert_int_equal(fclose(file), 0);
    assert_string_equal(text, wanted);
}

static void cropping_slices_every_axis(void **state) {
    (void)state;
    pv_view view = counted(2, LIST(4, 10));
    pv_view out;
    assert_ok(pv_view_crop(&out, &view, LIST(1, 2), LIST(3, 5), NULL));
    assert_printed(out, 0, "[[12 13 14]\n [22 23 24]]\n");
    assert_ok(pv_view_crop(&out, &view, NULL, NULL, LIST(-2, 4)));
    assert_printed(out, 0, "[[30 34 38]\n [10 14 18]]\n");
    assert_ok(pv_view_crop(&out, &view, NULL, LIST(0, 7), NULL));
    assert_described(&out, "i16 [0, 7] pitch [20, 2] host");
    assert_ok(pv_view_crop(&view, &view, LIST(3, 1), NULL, LIST(1, -1)));
    assert_printed(view, 0, "[[31 30]]\n");
}

static void a_refused_crop_changes_nothing(void **state) {
    (void)state;
    const pv_view before = counted(2, LIST(4, 10));
    pv_view view = before;
    assert_refused(pv_view_crop(&view, &view, LIST(1, 2), LIST(3, 11), NULL), PV_ERR_RANGE,
                   "2:11:1 does not fit extent 10 of axis 1");
    assert_refused(pv_view_crop(&view, &view, NULL, NULL, LIST(2, 0)), PV_ERR_RANGE, "step is 0");
    assert_refused(pv_view_crop(NULL, &view, NULL, NULL, NULL), PV_ERR_ARGUMENT, "out is NULL");
    assert_refused(pv_view_crop(&view, NULL, NULL, NULL, NULL), PV_ERR_ARGUMENT, "view is NULL");
    assert_memory_equal(&view, &before, sizeof view);
}

static void assert_stored(pv_dtype dtype, double real, double imag, const char *hex) {
    uint8_t bytes[16];
    pv_view view;
    memset(bytes, 0xAA, sizeof bytes);
    assert_ok(pv_view_dense(&view, bytes, dtype, PV_HOST, 1, LIST(2)));
    assert_ok(pv_view_set(&view, LIST(1), real, imag));
    assert_hex(bytes, hex);
}

static void storing_converts_and_keeps_the_neighbours(void **state) {
    (void)state;
    assert_stored(PV_U12, 0x123, 0, "AA 3A 12 AA");
    assert_stored(PV_U12 | PV_BE, 0x123, 0, "AA A1 23 AA");
    assert_stored(PV_I4, 2.5, 0, "2A AA");
    assert_stored(PV_I4, -100, 0, "8A AA");
    assert_stored(PV_U8, NAN, 0, "AA 00 AA");
    assert_stored(PV_CI4, 1, -1, "AA F1 AA");
    assert_stored(PV_E5M2, INFINITY, 0, "AA 7B AA");
    assert_stored(PV_F16, 1e6, 0, "AA AA 00 7C AA");
}

static void a_refused_store_writes_nothing(void **state) {
    (void)state;
    pv_view view = counted(1, LIST(2));
    assert_refused(pv_view_set(&view, LIST(2), 9, 0), PV_ERR_RANGE, "index 0 is 2");
    assert_refused(pv_view_set(&view, NULL, 9, 0), PV_ERR_ARGUMENT, "index is NULL");
    assert_refused(pv_view_set(&view, LIST(0), 9, 1), PV_ERR_TYPE, "i16 has no imaginary part");
    assert_refused(pv_view_set(NULL, LIST(0), 9, 0), PV_ERR_ARGUMENT, "view is NULL");
    view.flags = PV_READ_ONLY;
    assert_refused(pv_view_set(&view, LIST(0), 9, 0), PV_ERR_ARGUMENT, "read-only");
    view.flags = 0;
    view.space = PV_DEVICE;
    assert_refused(pv_view_set(&view, LIST(0), 9, 0), PV_ERR_ARGUMENT, "device memory");
    assert_memory_equal(counting, ((int16_t[]){0, 1, 2}), 3 * sizeof counting[0]);
}

static void printing_leaves_out_the_middle(void **state) {
    (void)state;
    assert_printed(counted(0, NULL), 0, "0\n");
    assert_printed(counted(2, LIST(3, 0)), 0, "[]\n");
    assert_printed(counted(1, LIST(8)), 0, "[0 1 2 3 4 5 6 7]\n");
    assert_printed(counted(1, LIST(4)), 2, "[0 1 2 3]\n");
    assert_printed(counted(1, LIST(5)), 2, "[0 1 ... 3 4]\n");
    assert_printed(counted(1, LIST(1001)), 0, "[   0    1    2 ...  998  999 1000]\n");
    assert_printed(counted(3, LIST(3, 3, 2)), 1,
                   "[[[ 0  1]\n  ...\n  [ 4  5]]\n\n ...\n\n [[12 13]\n  ...\n  [16 17]]]\n");
    assert_printed(counted(8, LIST(2, 1, 1, 1, 1, 1, 1, 1)), 0,
                   "[[[[[[[[0]]]]]]]\n\n\n\n\n\n\n [[[[[[[1]]]]]]]]\n");

    pv_view huge = counted(0, NULL);
    assert_ok(pv_view_broadcast(&huge, &huge, 1, LIST(INT64_MAX)));
    assert_printed(huge, 0, "[0 0 0 ... 0 0 0]\n");
}

static pv_view list_of(const void *data, pv_dtype dtype, int64_t count) {
    pv_view view;
    assert_ok(pv_view_dense(&view, data, dtype, PV_HOST, 1, &count));
    return view;
}

static void printed_numbers_can_be_read_back(void **state) {
    (void)state;
    assert_printed(list_of((uint64_t[]){UINT64_MAX}, PV_U64, 1), 0, "[18446744073709551615]\n");
    assert_printed(list_of((int64_t[]){INT64_MIN}, PV_I64, 1), 0, "[-9223372036854775808]\n");
    assert_printed(list_of((float[]){0.1F, -NAN, -INFINITY, -0.0F}, PV_F32, 4), 0,
                   "[ 0.1  nan -inf   -0]\n");
    assert_printed(list_of((float[]){16777215}, PV_F32, 1), 0, "[16777215]\n");
    assert_printed(list_of((double[]){0.1 + 0.2}, PV_F64, 1), 0, "[0.30000000000000004]\n");
    assert_printed(list_of("\x7e", PV_E4M3FN, 1), 0, "[448]\n");
    assert_printed(list_of("\xf1\x38", PV_CI4, 2), 0, "[ 1-1i -8+3i]\n");
}

static void printing_reports_failures(void **state) {
    (void)state;
    pv_view view = counted(1, LIST(3));
    FILE *unwritable = fopen("/dev/null", "r");
    assert_refused(pv_view_print(&view, unwritable, 0), PV_ERR_IO, "cannot print");
    assert_int_equal(fclose(unwritable), 0);
    assert_refused(pv_view_print(&view, NULL, 0), PV_ERR_ARGUMENT, "file is NULL");
    assert_refused(pv_view_print(&view, stdout, -1), PV_ERR_ARGUMENT, "edge is -1");
    view.space = PV_DEVICE;
    assert_refused(pv_view_print(&view, stdout, 0), PV_ERR_ARGUMENT, "device memory");
}

int pvt_test_elements(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cropping_slices_every_axis),
        cmocka_unit_test(a_refused_crop_changes_nothing),
        cmocka_unit_test(storing_converts_and_keeps_the_neighbours),
        cmocka_unit_test(a_refused_store_writes_nothing),
        cmocka_unit_test(printing_leaves_out_the_middle),
        cmocka_unit_test(printed_numbers_can_be_read_back),
        cmocka_unit_test(printing_reports_failures),
    };
    return pvt_run_group("elements", tests, PVT_COUNT(tests));
}
