/* Padded destinations, with results that are written out. */
#include "conformance/groups.h"

#include "base/large.h"

#include <math.h>

static void assert_pads(pv_op op, const pv_view *dst, const pv_view *src, pv_options opt,
                        const char *hex) {
    opt.flags |= PV_PAD;
    assert_ok(pvt_run(op, dst, src, &opt));
    assert_hex(pvt_bytes(dst), hex);
}

/* Each row holds the low bytes of its elements' numbers, and then the pad value. */
static void assert_pads_short_rows(int64_t rows, int64_t length, int64_t padded, pv_dtype to) {
    const pv_view src = pvt_matrix(PV_U8, rows, length, NULL);
    const pv_view dst = pvt_matrix(to, rows, padded, NULL);
    uint8_t *bytes = pvt_bytes(&src);
    for (int64_t i = 0; i < rows * length; i++) {
        bytes[i] = (uint8_t)(i % 251);
    }
    const pv_options opt = {.flags = PV_PAD, .pad_value = 255};
    assert_ok(pvt_run(to == PV_U8 ? PV_OP_COPY : PV_OP_CONVERT, &dst, &src, &opt));
    const void *got = pvt_bytes(&dst);
    for (int64_t i = 0; i < rows * padded; i++) {
        const int64_t column = i % padded;
        const int64_t wanted = column < length ? (i / padded * length + column) % 251 : 255;
        assert_number(to == PV_U8 ? (float)((const uint8_t *)got)[i] : ((const float *)got)[i],
                      (double)wanted);
    }
    pvt_release_buffers();
}

static void pixels_gain_a_channel_and_rows_fill_a_sector(void **state) {
    (void)state;
    static const int64_t counts[] = {1, 67, 1091};
    for (int i = 0; i < PVT_COUNT(counts); i++) {
        pvi_treat_as_large(counts[i] > 1000);
        assert_pads_short_rows(counts[i], 3, 4, PV_U8);
        assert_pads_short_rows(counts[i], 3, 4, PV_F32);
        assert_pads_short_rows(counts[i], 12, 16, PV_U8);
        assert_pads_short_rows(counts[i], 12, 16, PV_F32);
    }
    pvi_treat_as_large(false);
}

static void every_axis_is_padded_and_gaps_are_kept(void **state) {
    (void)state;
    const pv_view src = pvt_matrix(PV_U4, 2, 2, "\x21\x43");
    const pv_view dst = pvt_view(pvt_buffer_new(pvt_space(), 6, PVT_GUARD_END), PV_U4, 2,
                                 (const int64_t[]){3, 3}, (const int64_t[]){16, 4}, 0);
    assert_pads(PV_OP_COPY, &dst, &src, (pv_options){.pad_value = 7}, "21 A7 43 A7 77 A7");
}

static void the_pad_value_is_stored_as_by_a_fill(void **state) {
    (void)state;
    const pv_view src = pvt_row(PV_F32, 1, &(float){6});
    const pv_view dst = pvt_row(PV_I8, 2, NULL);
    const pv_view counter = pvt_number(PV_U64, &(uint64_t){0});
    pv_options opt = {.scale = PV_VALUE(2),
                      .zero_point = PV_VALUE(1),
                      .rounding = PV_ROUND_UP,
                      .flags = PV_SYMMETRIC,
                      .clipped = &counter,
                      .pad_value = 2.5};
    assert_pads(PV_OP_QUANTIZE, &dst, &src, opt, "04 02");
    opt.pad_value = -1000;
    assert_pads(PV_OP_QUANTIZE, &dst, &src, opt, "04 80");
    opt.pad_value = NAN;
    assert_pads(PV_OP_QUANTIZE, &dst, &src, opt, "04 00");
    opt.flags = PV_MISSING;
    opt.missing = 127;
    assert_pads(PV_OP_QUANTIZE, &dst, &src, opt, "04 7F");
    assert_hex(pvt_bytes(&counter), "00 00");
}

static void an_imaginary_part_is_padded_with_zero(void **state) {
    (void)state;
    const pv_view src = pvt_row(PV_CI4, 1, "\x21");
    const pv_view dst = pvt_row(PV_CI8, 3, NULL);
    assert_pads(PV_OP_UNPACK, &dst, &src, (pv_options){.flags = PV_CONJUGATE, .pad_value = 9},
                "01 FE 09 00 09 00");
}

static void an_empty_source_leaves_only_padding(void **state) {
    (void)state;
    const pv_view src = {.dtype = PV_F32, .space = pvt_space(), .rank = 2, .extent = {0, 2}};
    const pv_view dst = pvt_matrix(PV_U8, 2, 2, NULL);
    assert_pads(PV_OP_CONVERT, &dst, &src, (pv_options){.pad_value = 3}, "03 03 03 03");
}

static void low_bits_have_the_extents_of_their_side(void **state) {
    (void)state;
    const pv_view whole = pvt_row(PV_U16, 2, (const uint16_t[]){0x123, 0x456});
    const pv_view high = pvt_row(PV_U8, 4, NULL);
    const pv_view low = pvt_row(PV_U4, 4, NULL);
    assert_pads(PV_OP_PACK, &high, &whole, (pv_options){.low_bits = &low, .pad_value = 0x789},
                "12 45 78 78");
    assert_hex(pvt_bytes(&low), "63 99");
    const pv_view back = pvt_row(PV_U16, 5, NULL);
    assert_pads(PV_OP_UNPACK, &back, &high, (pv_options){.low_bits = &low, .pad_value = 1},
                "23 01 56 04 89 07 89 07 01 00");
}

/* Seed 0 draws 0.88, 0.43, 0.03 and 0.97, and a half goes up where it is above its draw. */
static void random_draws_number_the_source(void **state) {
    (void)state;
    const pv_view src = pvt_matrix(PV_F32, 2, 2, (const float[]){0.5F, 0.5F, 0.5F, 0.5F});
    const pv_view dst = pvt_matrix(PV_U8, 2, 3, NULL);
    assert_pads(PV_OP_CONVERT, &dst, &src,
                (pv_options){.rounding = PV_ROUND_STOCHASTIC, .pad_value = 9}, "00 01 09 01 00 09");
}

static void computed_scales_leave_out_the_padding(void **state) {
    (void)state;
    const pv_view src = pvt_matrix(PV_F32, 2, 2, (const float[]){14, -2, 1, 3.5F});
    const pv_view dst = pvt_matrix(PV_I4, 3, 4, NULL);
    const pv_view scale = pvt_matrix(PV_F16, 2, 1, NULL);
    const pv_options opt = {.scale = PV_ARRAY(&scale), .flags = PV_PAD, .pad_value = -100};
    pvt_push();
    assert_ok(pv_quantize_auto(&dst, &src, PV_METHOD_ABSMAX, &opt, NULL));
    pvt_pull();
    assert_hex(pvt_bytes(&scale), "00 40 00 38");
    assert_hex(pvt_bytes(&dst), "F7 88 72 88 88 88");
}

static void pixels_are_padded_in_their_own_buffer(void **state) {
    (void)state;
    const pv_view dst = pvt_matrix(PV_U8, 3, 4, "\1\2\3\4\5\6\7\10\11\0\0\0");
    pv_view src;
    assert_ok(pv_view_2d(&src, dst.data, PV_U8, dst.space, 3, 3, 3));
    assert_pads(PV_OP_COPY, &dst, &src, (pv_options){.pad_value = 255},
                "01 02 03 FF 04 05 06 FF 07 08 09 FF");
}

int pvt_test_padding(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pixels_gain_a_channel_and_rows_fill_a_sector),
        cmocka_unit_test(every_axis_is_padded_and_gaps_are_kept),
        cmocka_unit_test(the_pad_value_is_stored_as_by_a_fill),
        cmocka_unit_test(an_imaginary_part_is_padded_with_zero),
        cmocka_unit_test(an_empty_source_leaves_only_padding),
        cmocka_unit_test(low_bits_have_the_extents_of_their_side),
        cmocka_unit_test(random_draws_number_the_source),
        cmocka_unit_test(computed_scales_leave_out_the_padding),
        cmocka_unit_test(pixels_are_padded_in_their_own_buffer),
    };
    return pvt_run_group_on_backends("padding", tests, PVT_COUNT(tests));
}
