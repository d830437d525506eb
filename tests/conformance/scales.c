/* Computed scales, with values worked out from their formulas. */
#include "conformance/groups.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    BLOCK = 32,
    /* Enough for a back end's widest step, and a tail. */
    BLOCKS = 67
};

static double entry(const pv_view *view, int64_t index) {
    const pv_view host = pvt_host_view(view);
    double value = 0;
    assert_ok(pv_view_value(&host, &index, &value, NULL));
    return value;
}

static pv_view row_of(pv_dtype dtype, int64_t count) {
    return pvt_array(dtype, 1, &count);
}

static void quantize_auto(const pv_view *dst, const pv_view *src, pv_method method,
                          const pv_options *opt) {
    pvt_push();
    assert_ok(pv_quantize_auto(dst, src, method, opt, NULL));
    pvt_pull();
}

static void compute_scales(const pv_view *src, pv_dtype target, pv_method method,
                           const pv_options *opt) {
    pvt_push();
    assert_ok(pv_compute_scales(src, target, method, opt, NULL));
    pvt_pull();
}

/* Each block holds two values, at places that move from block to block, and zeros. */
typedef struct scale_case {
    pv_method method;
    pv_dtype target;
    pv_dtype scale_type;
    uint32_t flags;
    float value[2];
    double scale;
    double zero_point;
    double quantized[2];
} scale_case;

static const scale_case cases[] = {
    {PV_METHOD_ABSMAX, PV_I8, PV_F32, 0, {-254, 101}, 2, 0, {-127, 50}},
    {PV_METHOD_ABSMAX, PV_I4, PV_F32, 0, {1, 0.3F}, 1.0F / 7, 0, {7, 2}},
    {PV_METHOD_ABSMAX, PV_E4M3FN, PV_F32, 0, {896, -3}, 2, 0, {448, -1.5}},
    /* NaN and Inf are left out. */
    {PV_METHOD_ABSMAX, PV_I8, PV_F32, 0, {NAN, 63.5F}, 0.5, 0, {0, 127}},
    {PV_METHOD_ABSMAX, PV_I8, PV_F32, 0, {-INFINITY, 63.5F}, 0.5, 0, {-128, 127}},
    /* The scale as stored is 1.25, where 1.3 would give 7 and 5. */
    {PV_METHOD_ABSMAX, PV_I4, PV_E4M3FN, 0, {9.1F, 7}, 1.25, 0, {7, 6}},
    /* A scale stays positive and finite. */
    {PV_METHOD_ABSMAX, PV_I8, PV_F16, 0, {1e9F, 65504}, 65504, 0, {127, 1}},
    {PV_METHOD_ABSMAX, PV_I8, PV_F16, 0, {1e-7F, 0}, 0x1p-24, 0, {2, 0}},
    {PV_METHOD_ABSMAX, PV_I8, PV_F32, 0, {0, 0}, FLT_TRUE_MIN, 0, {0, 0}},
    {PV_METHOD_ABSMAX, PV_I8, PV_F64, 0, {0, NAN}, FLT_TRUE_MIN, 0, {0, 0}},
    {PV_METHOD_MX, PV_E2M1, PV_E8M0, 0, {0, 0}, 0x1p-127, 0, {0, 0}},
    {PV_METHOD_MINMAX, PV_U8, PV_F32, 0, {-10, 117.5F}, 0.5, 20, {0, 255}},
    {PV_METHOD_MINMAX, PV_U4, PV_F16, 0, {30, 14}, 2, 0, {15, 7}},
    {PV_METHOD_MINMAX, PV_I4, PV_F32, 0, {-30, -14}, 2, 7, {-8, 0}},
    {PV_METHOD_MINMAX, PV_I4, PV_F32, PV_SYMMETRIC, {-3, 11}, 1, -4, {-7, 7}},
    {PV_METHOD_MX, PV_E2M1, PV_E8M0, 0, {31, -9}, 4, 0, {6, -2}},
    {PV_METHOD_MX, PV_E2M1, PV_E8M0, 0, {32, -9}, 8, 0, {4, -1}},
    {PV_METHOD_MX, PV_E4M3FN, PV_E8M0, 0, {1, -0.25F}, 0x1p-8, 0, {256, -64}},
    {PV_METHOD_MX, PV_E5M2, PV_E8M0, 0, {0x1p-120F, 0}, 0x1p-127, 0, {128, 0}},
    {PV_METHOD_POW2, PV_E2M1, PV_E8M0, 0, {24, 4}, 4, 0, {6, 1}},
    {PV_METHOD_POW2, PV_E2M1, PV_E8M0, 0, {24.5F, 4}, 8, 0, {3, 0.5}},
};

static void check_blocks(const scale_case *test, const pv_view *dst, const pv_options *opt) {
    for (int64_t block = 0; block < BLOCKS; block++) {
        assert_number(entry(opt->scale.view, block), test->scale);
        if (test->method == PV_METHOD_MINMAX) {
            assert_number(entry(opt->zero_point.view, block), test->zero_point);
        }
        for (int64_t i = 0; dst && i < BLOCK; i++) {
            assert_number(entry(dst, block * BLOCK + (block + i) % BLOCK),
                          i < 2 ? test->quantized[i] : test->zero_point);
        }
    }
}

static void run_case(const scale_case *test, bool quantizes) {
    const pv_view src = row_of(PV_F32, (int64_t)BLOCKS * BLOCK);
    const pv_view dst = row_of(test->target, (int64_t)BLOCKS * BLOCK);
    const pv_view scale = row_of(test->scale_type, BLOCKS);
    const pv_view zero_point = row_of(test->target, BLOCKS);
    float *values = pvt_bytes(&src);
    for (int block = 0; block < BLOCKS; block++) {
        for (int i = 0; i < BLOCK; i++) {
            values[block * BLOCK + (block + i) % BLOCK] = i < 2 ? test->value[i] : 0;
        }
    }
    pv_options opt = {.scale = PV_BLOCKS(&scale, BLOCK), .flags = test->flags};
    if (test->method == PV_METHOD_MINMAX) {
        opt.zero_point = (pv_param)PV_BLOCKS(&zero_point, BLOCK);
    }
    if (quantizes) {
        quantize_auto(&dst, &src, test->method, &opt);
    } else {
        compute_scales(&src, test->target, test->method, &opt);
    }
    check_blocks(test, quantizes ? &dst : NULL, &opt);
    pvt_release_buffers();
}

static void each_method_gives_its_formula(void **state) {
    (void)state;
    for (int i = 0; i < PVT_COUNT(cases); i++) {
        run_case(&cases[i], false);
        run_case(&cases[i], true);
    }
}

static void an_empty_block_comes_back_as_zeros(void **state) {
    (void)state;
    for (pv_method method = PV_METHOD_ABSMAX; method <= PV_METHOD_POW2; method++) {
        const pv_view zeros = row_of(PV_F32, BLOCK);
        const pv_view codes = row_of(PV_I4, BLOCK);
        const pv_view back = row_of(PV_F32, BLOCK);
        const pv_view scale = row_of(PV_F16, 1);
        const pv_view zero_point = row_of(PV_I4, 1);
        const pv_options opt = {.scale = PV_BLOCKS(&scale, BLOCK),
                                .zero_point = PV_BLOCKS(&zero_point, BLOCK)};
        memset(pvt_bytes(&zeros), 0, BLOCK * sizeof(float));
        quantize_auto(&codes, &zeros, method, &opt);
        assert_number(entry(&scale, 0), 0x1p-24);
        assert_ok(pvt_run(PV_OP_PROMOTE, &back, &codes, &opt));
        assert_memory_equal(pvt_bytes(&back), pvt_bytes(&zeros), BLOCK * sizeof(float));
    }
}

static void padding_stays_out_of_a_maximum(void **state) {
    (void)state;
    const int64_t extent[] = {3, BLOCK + 1};
    float values[3 * 2 * BLOCK];
    for (int i = 0; i < PVT_COUNT(values); i++) {
        values[i] = i % (2 * BLOCK) <= BLOCK ? 1 : 1e30F;
    }
    const pv_view src = pvt_view(pvt_buffer_of(pvt_space(), values, sizeof values), PV_F32, 2,
                                 extent, (const int64_t[]){(int64_t)2 * BLOCK * 32, 32}, 0);
    const pv_view dst = pvt_array(PV_I8, 2, extent);
    const pv_view scale = pvt_array(PV_F32, 2, (const int64_t[]){3, 2});
    quantize_auto(&dst, &src, PV_METHOD_ABSMAX,
                  &(pv_options){.scale = PV_BLOCKS(&scale, 1, BLOCK)});
    for (int i = 0; i < 6; i++) {
        assert_number(((const float *)pvt_bytes(&scale))[i], 1.0F / 127);
    }
    for (int i = 0; i < 3 * (BLOCK + 1); i++) {
        assert_int_equal(((const uint8_t *)pvt_bytes(&dst))[i], 127);
    }
}

static void the_shape_of_the_scale_picks_the_elements(void **state) {
    (void)state;
    const float values[] = {7, -14, 21, -42, 35, 28};
    const pv_view src = pvt_view(pvt_buffer_of(pvt_space(), values, sizeof values), PV_F32, 2,
                                 (const int64_t[]){2, 3}, NULL, 0);
    const pv_view one = pvt_array(PV_F32, 0, NULL);
    const pv_view rows = pvt_array(PV_F32, 2, (const int64_t[]){2, 1});
    const pv_view columns = pvt_array(PV_F32, 2, (const int64_t[]){1, 3});
    compute_scales(&src, PV_I4, PV_METHOD_ABSMAX, &(pv_options){.scale = PV_ARRAY(&one)});
    compute_scales(&src, PV_I4, PV_METHOD_ABSMAX, &(pv_options){.scale = PV_ARRAY(&rows)});
    compute_scales(&src, PV_I4, PV_METHOD_ABSMAX, &(pv_options){.scale = PV_ARRAY(&columns)});
    assert_number(entry(&one, 0), 6);
    assert_memory_equal(pvt_bytes(&rows), ((const float[]){3, 6}), 2 * sizeof(float));
    assert_memory_equal(pvt_bytes(&columns), ((const float[]){6, 5, 4}), 3 * sizeof(float));

    /* qmax is the largest level, or the largest code less the zero point. */
    const pv_options levels = {
        .scale = PV_ARRAY(&one), .levels = (const float[]){1, -2}, .level_count = 2};
    compute_scales(&src, PV_U1, PV_METHOD_ABSMAX, &levels);
    assert_number(entry(&one, 0), 21);
    compute_scales(&src, PV_U4, PV_METHOD_ABSMAX,
                   &(pv_options){.scale = PV_ARRAY(&one), .zero_point = PV_VALUE(8)});
    assert_number(entry(&one, 0), 6);
}

static void two_levels_of_scale_as_in_nvfp4(void **state) {
    (void)state;
    const float values[32] = {[3] = -6 * 448 * 2, [4] = 448, [20] = 36, [21] = -9};
    const pv_view src = pvt_view(pvt_buffer_of(pvt_space(), values, sizeof values), PV_F32, 1,
                                 (const int64_t[]){32}, NULL, 0);
    const pv_view dst = row_of(PV_E2M1, 32);
    const pv_view scale = row_of(PV_E4M3FN, 2);
    pv_view global = pvt_array(PV_F32, 0, NULL);
    const pv_options opt = {.scale = PV_BLOCKS(&scale, 16), .global_scale = PV_ARRAY(&global)};
    quantize_auto(&dst, &src, PV_METHOD_ABSMAX, &opt);
    assert_number(entry(&global, 0), 2);
    assert_hex(pvt_bytes(&scale), "7E 44");
    assert_hex(pvt_bytes(&dst), "00 F0 01 00 00 00 00 00 00 00 B7 00 00 00 00 00");

    /* A read-only one is used as it is. */
    *(float *)pvt_bytes(&global) = 4;
    global.flags = PV_READ_ONLY;
    quantize_auto(&dst, &src, PV_METHOD_ABSMAX, &opt);
    assert_number(entry(&global, 0), 4);
    assert_hex(pvt_bytes(&scale), "76 3C");
}

static void an_empty_array_has_the_scale_of_zeros(void **state) {
    (void)state;
    pv_view src;
    assert_ok(pv_view_dense(&src, NULL, PV_F32, pvt_space(), 2, (const int64_t[]){2, 0}));
    const pv_view scale = pvt_array(PV_F16, 2, (const int64_t[]){2, 1});
    const pv_view zero_point = pvt_array(PV_I8, 2, scale.extent);
    const pv_view global = pvt_array(PV_F32, 0, NULL);
    const pv_options opt = {.scale = PV_ARRAY(&scale),
                            .zero_point = PV_ARRAY(&zero_point),
                            .global_scale = PV_ARRAY(&global)};
    compute_scales(&src, PV_I8, PV_METHOD_MINMAX, &opt);
    assert_number(entry(&global, 0), FLT_MIN);
    assert_hex(pvt_bytes(&scale), "01 00 01 00");
    assert_hex(pvt_bytes(&zero_point), "80 80");

    /* An unsigned target's zero point is 0, and not -0. */
    const pv_view real_zero_point = pvt_array(PV_F16, 2, scale.extent);
    const pv_options real = {.scale = PV_ARRAY(&scale), .zero_point = PV_ARRAY(&real_zero_point)};
    compute_scales(&src, PV_U8, PV_METHOD_MINMAX, &real);
    assert_hex(pvt_bytes(&real_zero_point), "00 00 00 00");
}

/* Widened to hold 0, these three would become 254, 254 and 255. */
static void a_range_uses_every_code(void **state) {
    (void)state;
    static const float values[] = {280, 280.25F, 281};
    static const struct {
        pv_dtype target;
        double offset;
        double code[3];
    } targets[] = {{PV_U8, 280, {0, 64, 255}}, {PV_I2, 280 + 2.0F / 3, {-2, -1, 1}}};
    for (int64_t blocks = 1; blocks <= BLOCKS; blocks += BLOCKS - 1) {
        for (int t = 0; t < PVT_COUNT(targets); t++) {
            const int64_t length = blocks == 1 ? 3 : BLOCK;
            const pv_view src = row_of(PV_F32, blocks * length);
            const pv_view dst = row_of(targets[t].target, blocks * length);
            const pv_view scale = row_of(PV_F32, blocks);
            const pv_view offset = row_of(PV_F32, blocks);
            for (int64_t i = 0; i < blocks * length; i++) {
                ((float *)pvt_bytes(&src))[i] = values[i % 3];
            }
            const pv_options opt = {.scale = PV_BLOCKS(&scale, length),
                                    .offset = PV_BLOCKS(&offset, length)};
            quantize_auto(&dst, &src, PV_METHOD_RANGE, &opt);
            assert_number(entry(&scale, blocks - 1), t == 0 ? 1.0F / 255 : 1.0F / 3);
            assert_number(entry(&offset, blocks - 1), targets[t].offset);
            for (int64_t i = 0; i < blocks * length; i++) {
                assert_number(entry(&dst, i), targets[t].code[i % 3]);
            }
        }
    }
}

int pvt_test_scales(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_method_gives_its_formula),
        cmocka_unit_test(a_range_uses_every_code),
        cmocka_unit_test(an_empty_block_comes_back_as_zeros),
        cmocka_unit_test(padding_stays_out_of_a_maximum),
        cmocka_unit_test(the_shape_of_the_scale_picks_the_elements),
        cmocka_unit_test(two_levels_of_scale_as_in_nvfp4),
        cmocka_unit_test(an_empty_array_has_the_scale_of_zeros),
    };
    return pvt_run_group_on_backends("computed scales", tests, PVT_COUNT(tests));
}
