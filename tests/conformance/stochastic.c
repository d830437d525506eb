/* Stochastic rounding: its frozen bits, its independence of how work is cut, and its mean. */
#include "conformance/groups.h"

#include <math.h>
#include <string.h>

static pv_view floats(int32_t rank, const int64_t *extent, float value) {
    const pv_view view = pvt_array(PV_F32, rank, extent);
    float *values = pvt_bytes(&view);
    for (int64_t i = pv_view_count(&view) - 1; i >= 0; i--) {
        values[i] = value;
    }
    return view;
}

/* A fraction rounds up when it is above its draw, so two calls pin each draw exactly. With seed 0
 * they are the top 24 bits of SplitMix64's first outputs from state 0. Never change these. */
static void the_draws_are_frozen(void **state) {
    (void)state;
    static const struct {
        uint64_t seed;
        uint64_t first_index;
        uint32_t draw[4];
    } known[] = {
        {0, 0, {0xe220a8, 0x6e789e, 0x06c45d, 0xf88bb8}},
        {12345, 0, {0x7fb6fc, 0x754815, 0x89cfc8, 0xfc0ce1}},
        {UINT64_MAX, (uint64_t)1 << 40, {0x83e0ad, 0x006565, 0xffcf0a, 0xfae855}},
        {7, UINT64_MAX - 1, {0x28283e, 0xb78b9f, 0x863b89, 0x4d58fb}},
    };
    const int64_t count = 4;
    const pv_view src = pvt_array(PV_F32, 1, &count);
    const pv_view dst = pvt_array(PV_I8, 1, &count);
    float *values = pvt_bytes(&src);
    for (int i = 0; i < PVT_COUNT(known); i++) {
        const pv_options opt = {.rounding = PV_ROUND_STOCHASTIC,
                                .seed = known[i].seed,
                                .first_index = known[i].first_index};
        for (uint32_t above = 0; above < 2; above++) {
            for (int at = 0; at < count; at++) {
                values[at] = (float)(known[i].draw[at] + above) * (at < 2 ? 0x1p-24F : -0x1p-24F);
            }
            assert_ok(pvt_run(PV_OP_CONVERT, &dst, &src, &opt));
            assert_hex(pvt_bytes(&dst), above ? "01 01 FF FF" : "00 00 00 00");
        }
    }
}

static void chunks_add_up_to_the_whole(void **state) {
    (void)state;
    const int64_t extent[] = {37, 201};
    const pv_view src = floats(2, extent, 1.25F);
    const pv_view whole = pvt_array(PV_I4, 2, extent);
    const pv_view pieces = pvt_array(PV_I4, 2, extent);
    pv_options opt = {.scale = PV_VALUE(0.5), .rounding = PV_ROUND_STOCHASTIC, .seed = 9};
    assert_ok(pvt_run(PV_OP_QUANTIZE, &whole, &src, &opt));
    for (int64_t row = 0, rows = 1; row < extent[0]; row += rows, rows += 2) {
        const int64_t stop = row + rows < extent[0] ? row + rows : extent[0];
        pv_view from;
        pv_view to;
        assert_ok(pv_view_slice(&from, &src, 0, row, stop, 1));
        assert_ok(pv_view_slice(&to, &pieces, 0, row, stop, 1));
        opt.first_index = (uint64_t)(row * extent[1]);
        assert_ok(pvt_run(PV_OP_QUANTIZE, &to, &from, &opt));
    }
    const size_t size_bytes = (size_t)(extent[0] * extent[1] + 1) / 2;
    assert_memory_equal(pvt_bytes(&pieces), pvt_bytes(&whole), size_bytes);

    opt.first_index = 0;
    opt.seed = 10;
    assert_ok(pvt_run(PV_OP_QUANTIZE, &pieces, &src, &opt));
    assert_memory_not_equal(pvt_bytes(&pieces), pvt_bytes(&whole), size_bytes);
}

static void the_index_counts_components_in_row_major_order(void **state) {
    (void)state;
    const int64_t extent[] = {40, 50, 2};
    const pv_options opt = {.rounding = PV_ROUND_STOCHASTIC, .seed = 3};
    pv_view src = floats(3, extent, 0.5F);
    const pv_view plain = pvt_array(PV_U8, 3, extent);
    assert_ok(pvt_run(PV_OP_CONVERT, &plain, &src, &opt));

    /* Complex, transposed and upside down. */
    const pv_view odd = pvt_view(pvt_buffer_new(pvt_space(), 4000, PVT_GUARD_END), PV_CU8, 2,
                                 extent, (const int64_t[]){-16, 640}, 624);
    assert_ok(pv_view_as_complex(&src, &src));
    assert_ok(pvt_run(PV_OP_CONVERT, &odd, &src, &opt));
    const pv_view host = pvt_host_view(&odd);
    pvt_cursor at = {0};
    do {
        assert_int_equal(pvt_get(&host, &at), ((const uint8_t *)pvt_bytes(&plain))[at.number]);
    } while (pvt_advance(&at, &host));
}

/* `value` lies between two neighbours of the type, `near` being the closer to zero. */
static void assert_unbiased(pv_dtype dtype, float value, double near, double far) {
    const int64_t count = 40000;
    const pv_view src = floats(1, &count, value);
    const pv_view dst = pvt_array(dtype, 1, &count);
    const pv_options opt = {.rounding = PV_ROUND_STOCHASTIC, .seed = dtype};
    assert_ok(pvt_run(PV_OP_CONVERT, &dst, &src, &opt));
    const pv_view host = pvt_host_view(&dst);
    double far_count = 0;
    pvt_cursor at = {0};
    do {
        const double result = pvt_value_of(dtype, pvt_get(&host, &at));
        assert_true(result == near || result == far);
        far_count += result == far;
    } while (pvt_advance(&at, &host));
    const double chance = (value - near) / (far - near);
    const double deviation = sqrt((double)count * chance * (1 - chance));
    if (fabs(far_count - chance * (double)count) > 4.5 * deviation) {
        pvt_fail("%g went to %g in %g of %g draws", value, far, far_count, (double)count);
    }
}

static void the_mean_is_the_value(void **state) {
    (void)state;
    assert_unbiased(PV_I8, 2.3F, 2, 3);
    assert_unbiased(PV_I4, -0.9F, 0, -1);
    assert_unbiased(PV_U16, 7, 7, 8);
    assert_unbiased(PV_BF16, 1.001F, 1, 1 + 0x1p-7);
    assert_unbiased(PV_F16, 0x1.4p-24F, 0x1p-24, 0x1p-23);
    assert_unbiased(PV_E4M3FN, -15.75F, -15, -16);
    assert_unbiased(PV_E2M1, 4.5F, 4, 6);
    assert_unbiased(PV_E8M0, 5, 4, 8);
}

int pvt_test_stochastic(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_draws_are_frozen),
        cmocka_unit_test(chunks_add_up_to_the_whole),
        cmocka_unit_test(the_index_counts_components_in_row_major_order),
        cmocka_unit_test(the_mean_is_the_value),
    };
    return pvt_run_group_on_backends("stochastic rounding", tests, PVT_COUNT(tests));
}
