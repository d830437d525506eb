/* The list of formats, their other names, and the text of a record. */
#include "groups.h"

#include <stdio.h>
#include <string.h>

static pv_format_info described(const char *format) {
    pv_format_info info;
    assert_ok(pv_format_describe(&info, format));
    return info;
}

static void every_listed_name_describes_itself(void **state) {
    (void)state;
    int32_t count = 0;
    int encoded_blocks = 0;
    for (; pv_format_name(count); count++) {
        const pv_format_info info = described(pv_format_name(count));
        assert_string_equal(info.name, pv_format_name(count));
        assert_true(strlen(info.summary) > 0);
        encoded_blocks += (info.flags & PV_FORMAT_SCALED) && (info.flags & PV_FORMAT_ENCODES);
    }
    assert_int_equal(count, 46);
    assert_int_equal(encoded_blocks, 7);
    assert_null(pv_format_name(-1));
}

static void the_types_hold_every_value(void **state) {
    (void)state;
    static const struct {
        const char *format;
        pv_dtype dtype;
        pv_dtype value_dtype;
    } rows[] = {{"raw10", PV_U16, PV_U10}, {"sc12", PV_I16, PV_I12},
                {"rgb565", PV_U8, 0},      {"record:2:u0-7,i8-9", PV_I16, 0},
                {"ulaw", PV_I16, PV_I16},  {"record:5:u0-31,i32-33", PV_I64, 0},
                {"vdif2", PV_F32, PV_F32}, {"q6_k", PV_F32, PV_F32}};
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        assert_int_equal(described(rows[i].format).dtype, rows[i].dtype);
        assert_int_equal(described(rows[i].format).value_dtype, rows[i].value_dtype);
    }
}

static void cameras_have_other_names(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"Mono12p", "mono12p"},     {"BayerRG12Packed", "mono12packed"},
        {"bayergb10P", "mono10p"},  {"BayerBG14", "mono14"},
        {"SRGGB10_CSI2P", "raw10"}, {"V4L2_PIX_FMT_SBGGR12P", "raw12"},
        {"Y10P", "raw10"},          {"R14_CSI2P", "raw14"},
        {"GREY", "mono8"},          {"Q4_K", "q4_k"}};
    for (int i = 0; i < PVT_COUNT(pairs); i++) {
        assert_string_equal(described(pairs[i][0]).name, pairs[i][1]);
    }
}

static void wrong_texts_are_refused_with_the_reason(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"raw11", "pv_format_name"},
        {"", "pv_format_name"},
        {"record:0:u0-1", "256"},
        {"record:257:u0-1", "256"},
        {"record:99999999999999999999:u0-1", "a smaller number"},
        {"record:2:", "u or i"},
        {"record:2:f0-3", "u or i"},
        {"record:2:u0-16", "16"},
        {"record:2:u7-0", "7-0"},
        {"record:2:u0-7,u7-9", "twice"},
        {"record:2:i3-3", "signed"},
        {"record:8:u0-32", "32"},
        {"record:2:u0-0+1-1+2-2+3-3+4-4", "4 ranges"},
    };
    pv_format_info info;
    for (int i = 0; i < PVT_COUNT(pairs); i++) {
        assert_refused(pv_format_describe(&info, pairs[i][0]), PV_ERR_TYPE, pairs[i][1]);
    }
    assert_refused(pv_format_describe(&info, NULL), PV_ERR_ARGUMENT, "format");
}

static void a_record_has_at_most_64_values(void **state) {
    (void)state;
    char text[1024] = "record:256";
    pv_format_info info;
    for (int k = 0; k <= 64; k++) {
        if (k > 0) {
            assert_int_equal(described(text).group_values, k);
        }
        (void)snprintf(text + strlen(text), 20, "%cu%d-%d", k ? ',' : ':', 31 * k, 31 * k + 30);
    }
    assert_refused(pv_format_describe(&info, text), PV_ERR_TYPE, "64");
}

static void a_row_ends_inside_a_record_but_not_a_named_group(void **state) {
    (void)state;
    int64_t size_bytes = 0;
    assert_ok(pv_format_row_bytes("record:3:u0-11,u12-23", 3, &size_bytes));
    assert_int_equal(size_bytes, 5);
    assert_ok(pv_format_row_bytes("mono12p", 3, &size_bytes));
    assert_int_equal(size_bytes, 6);
    assert_refused(pv_format_row_bytes("q4_k", 300, &size_bytes), PV_ERR_SHAPE, "blocks of 256");
    assert_refused(pv_format_row_bytes("v210", -1, &size_bytes), PV_ERR_SHAPE, "-1");
    assert_refused(pv_format_row_bytes("v210", INT64_MAX, &size_bytes), PV_ERR_RANGE, "int64_t");
}

int run_name_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_listed_name_describes_itself),
        cmocka_unit_test(the_types_hold_every_value),
        cmocka_unit_test(cameras_have_other_names),
        cmocka_unit_test(wrong_texts_are_refused_with_the_reason),
        cmocka_unit_test(a_record_has_at_most_64_values),
        cmocka_unit_test(a_row_ends_inside_a_record_but_not_a_named_group),
    };
    return pvt_run_group("names", tests, PVT_COUNT(tests));
}
