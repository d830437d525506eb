/* Element types, their names, and the other static answers of the library. */
#include "unit/groups.h"

#include "codec/conversion.h"

#include <stdio.h>

typedef struct named_type {
    const char *name;
    pv_dtype dtype;
    int bits;
} named_type;

static const named_type canonical[] = {
    {"u1", PV_U1, 1},
    {"u2", PV_U2, 2},
    {"u4", PV_U4, 4},
    {"u8", PV_U8, 8},
    {"u10", PV_U10, 10},
    {"u12be", PV_U12 | PV_BE, 12},
    {"u14", PV_U14, 14},
    {"u16", PV_U16, 16},
    {"u24", PV_U24, 24},
    {"u32", PV_U32, 32},
    {"u64", PV_U64, 64},
    {"i1", PV_I1, 1},
    {"i2", PV_I2, 2},
    {"i4", PV_I4, 4},
    {"i8", PV_I8, 8},
    {"i12", PV_I12, 12},
    {"i16", PV_I16, 16},
    {"i24", PV_I24, 24},
    {"i32", PV_I32, 32},
    {"i64", PV_I64, 64},
    {"f16", PV_F16, 16},
    {"bf16", PV_BF16, 16},
    {"f32be", PV_F32 | PV_BE, 32},
    {"f64", PV_F64, 64},
    {"e4m3fn", PV_E4M3FN, 8},
    {"e5m2", PV_E5M2, 8},
    {"e4m3fnuz", PV_E4M3FNUZ, 8},
    {"ce5m2fnuzbe", PV_E5M2FNUZ | PV_COMPLEX | PV_BE, 16},
    {"e2m3", PV_E2M3, 6},
    {"e3m2", PV_E3M2, 6},
    {"e2m1", PV_E2M1, 4},
    {"e8m0", PV_E8M0, 8},
    {"cu4", PV_CU4, 8},
    {"cu8", PV_CU8, 16},
    {"ci1", PV_CI1, 2},
    {"ci2", PV_CI2, 4},
    {"ci4be", PV_CI4 | PV_BE, 8},
    {"ci8", PV_CI8, 16},
    {"ci16", PV_CI16, 32},
    {"ci32", PV_CI32, 64},
    {"cf16", PV_CF16, 32},
    {"cbf16", PV_CBF16, 32},
    {"cf32", PV_CF32, 64},
    {"cf64", PV_CF64, 128},
};

static void assert_parses(const char *name, pv_dtype wanted) {
    pv_dtype dtype = 0;
    assert_ok(pv_dtype_parse(&dtype, name));
    assert_int_equal(dtype, wanted);
}

static void constants_have_their_names_and_widths(void **state) {
    (void)state;
    for (int i = 0; i < PVT_COUNT(canonical); i++) {
        char name[PV_DTYPE_NAME_SIZE];
        assert_string_equal(pv_dtype_name(canonical[i].dtype, name), canonical[i].name);
        assert_int_equal(pv_dtype_bits(canonical[i].dtype), canonical[i].bits);
        assert_int_equal(pv_dtype_is_complex(canonical[i].dtype), canonical[i].name[0] == 'c');
        assert_parses(canonical[i].name, canonical[i].dtype);
    }
}

static void every_valid_type_survives_its_name(void **state) {
    (void)state;
    int valid = 0;
    for (pv_dtype dtype = 0; dtype < 0x20000; dtype++) {
        char name[PV_DTYPE_NAME_SIZE];
        pv_dtype_name(dtype, name);
        if (pv_dtype_is_valid(dtype)) {
            assert_parses(name, dtype);
            valid++;
        } else {
            assert_string_equal(name, "invalid");
        }
    }
    /* 33 widths of two kinds of integer, and 12 floats: real or complex, in either order. */
    assert_int_equal(valid, (2 * 33 + 12) * 4);
}

static void other_spellings_parse(void **state) {
    (void)state;
    assert_parses("U12BE", PV_U12 | PV_BE);
    assert_parses("cI4", PV_CI4);
    assert_parses("uint8", PV_U8);
    assert_parses("Int16", PV_I16);
    assert_parses("float16", PV_F16);
    assert_parses("float32", PV_F32);
    assert_parses("float64", PV_F64);
    assert_parses("bfloat16", PV_BF16);
    assert_parses("complex64", PV_CF32);
    assert_parses("complex128be", PV_CF64 | PV_BE);
    assert_parses("float8_e4m3fn", PV_E4M3FN);
    assert_parses("float8_e5m2fnuz", PV_E5M2FNUZ);
    assert_parses("float6_e3m2fn", PV_E3M2);
    assert_parses("float4_e2m1fn", PV_E2M1);
    assert_parses("float8_e8m0fnu", PV_E8M0);
}

static void unknown_names_are_refused(void **state) {
    (void)state;
    static const char *const names[] = {
        "",    "u",    "c",   "be",  "cbe",    "u0",   "u33",  "u63",  "u65",        "u08",
        "u-8", "u8 ",  " u8", "u8x", "u8bebe", "ccu8", "f8",   "f128", "e4m3",       "i4294967304",
        "f",   "u8le", "bf",  "int", "float",  "i1.0", "u100", "\xff", "ccomplex64",
    };
    pv_dtype dtype = PV_I4;
    for (int i = 0; i < PVT_COUNT(names); i++) {
        char quoted[32];
        (void)snprintf(quoted, sizeof quoted, "'%s'", names[i]);
        assert_refused(pv_dtype_parse(&dtype, names[i]), PV_ERR_TYPE, quoted);
    }
    assert_refused(pv_dtype_parse(&dtype, "float32float32float32float32float32float32float32"),
                   PV_ERR_TYPE, "the types are");
    assert_refused(pv_dtype_parse(&dtype, NULL), PV_ERR_ARGUMENT, "name is NULL");
    assert_refused(pv_dtype_parse(NULL, "u8"), PV_ERR_ARGUMENT, "dtype is NULL");
    assert_int_equal(dtype, PV_I4);
}

static void constructors_and_questions_agree(void **state) {
    (void)state;
    assert_int_equal(pv_uint(12), PV_U12);
    assert_int_equal(pv_int(64), PV_I64);
    assert_int_equal(pv_uint(0) | pv_uint(33) | pv_int(-1) | pv_int(65) | pv_int(264), 0);
    assert_int_equal(pv_dtype_kind(PV_CBF16 | PV_BE), PV_KIND_BF16);
    assert_int_equal(pv_dtype_component(PV_CI4 | PV_BE), PV_I4 | PV_BE);
    assert_true(pv_dtype_is_integer(PV_CI1));
    assert_false(pv_dtype_is_integer(PV_E2M1));
    assert_string_equal(pv_dtype_name(PV_U8, NULL), "");
}

/* The shape of code in which GCC 12 loses a rounding; see pvi_nearest_f32(). */
__attribute__((noinline)) static void round_pair(double *pair, double a, double b) {
    const pvi_conversion in_f32 = {0};
    pair[0] = pvi_round_step(&in_f32, a);
    pair[1] = pvi_round_step(&in_f32, b);
}

static void neighbouring_steps_each_round(void **state) {
    (void)state;
    const volatile double unknown[] = {0.3, 16777217};
    double pair[2];
    round_pair(pair, unknown[0], unknown[1]);
    assert_number(pair[0], 0x1.333334p-2);
    assert_number(pair[1], 16777216);
}

static void statuses_keep_their_numbers(void **state) {
    (void)state;
    static const char *const names[] = {
        "PV_OK",         "PV_ERR_ARGUMENT",  "PV_ERR_TYPE", "PV_ERR_SHAPE",       "PV_ERR_RANGE",
        "PV_ERR_MEMORY", "PV_ERR_NO_DEVICE", "PV_ERR_CUDA", "PV_ERR_UNSUPPORTED", "PV_ERR_IO",
        "PV_ERR_FORMAT"};
    for (int status = 0; status < PVT_COUNT(names); status++) {
        assert_string_equal(pv_status_name(status), names[status]);
    }
    assert_string_equal(pv_status_name(-1), "unknown status");
    assert_string_equal(pv_status_name(PVT_COUNT(names)), "unknown status");
}

static void the_version_is_that_of_the_headers(void **state) {
    (void)state;
    char text[32];
    (void)snprintf(text, sizeof text, "%d.%d.%d", PV_VERSION / 10000, PV_VERSION / 100 % 100,
                   PV_VERSION % 100);
    assert_string_equal(pv_version(), text);
    assert_int_equal(pv_version_number(), PV_VERSION);
}

int pvt_test_types(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_have_their_names_and_widths),
        cmocka_unit_test(every_valid_type_survives_its_name),
        cmocka_unit_test(other_spellings_parse),
        cmocka_unit_test(unknown_names_are_refused),
        cmocka_unit_test(constructors_and_questions_agree),
        cmocka_unit_test(neighbouring_steps_each_round),
        cmocka_unit_test(statuses_keep_their_numbers),
        cmocka_unit_test(the_version_is_that_of_the_headers),
    };
    return pvt_run_group("types", tests, PVT_COUNT(tests));
}
