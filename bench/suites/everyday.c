/* Everyday jobs of imaging, audio, radio and machine learning. The seed draws their row lengths and
 * the padding of their rows. */
#include "harness/dense_copy.h"
#include "harness/report.h"
#include "suites/drawn_job.h"
#include "suites/suites.h"

static float even_levels[256];
static float cubic_levels[256];

#define SCALES(value, dtype, ...) .param = {[SCALE] = {value, dtype, {__VA_ARGS__}}}
#define AFFINE(scale, zero, type, zero_type, ...)                                                  \
    .param = {                                                                                     \
        [SCALE] = {scale, type, {__VA_ARGS__}}, [ZERO_POINT] = {zero, zero_type, {__VA_ARGS__}}}

/* clang-format off */
static const drawn_job jobs[] = {
    /* Imaging. */
    {"p", "p", {"img_copy_plane", PV_OP_COPY, {N, WIDTH}, {PV_U8}, {PV_U8}}},
    {"p", "", {"img_crop_rgb", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8}, {PV_U8}}},
    {"pf", "p", {"img_mirror_u8", PV_OP_COPY, {N, WIDTH}, {PV_U8}, {PV_U8}}},
    {"pf", "p", {"img_mirror_rgb", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8}, {PV_U8}}},
    {"pf", "", {"img_mirror_rgba", PV_OP_COPY, {N, WIDTH, 4}, {PV_U8}, {PV_U8}}},
    {"f", "p", {"img_flip_rgb", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8}, {PV_U8}}},
    {"p.f", "p", {"img_bgr_to_rgb", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8}, {PV_U8}}},
    {"..f", "", {"img_abgr_to_rgba", PV_OP_COPY, {N, WIDTH, 4}, {PV_U8}, {PV_U8}}},
    {"pw", "p", {"img_rgba_to_rgb", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8}, {PV_U8}}},
    {"p", "p", {"img_rgb_to_rgba", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8}, {PV_U8, .extra_extent = {0, 0, 1}}, ALPHA(255)}},
    {"p", "pw", {"img_rgb_keep_alpha", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8}, {PV_U8}}},
    {"p4", "p", {"img_take_alpha", PV_OP_COPY, {N, WIDTH}, {PV_U8}, {PV_U8}}},
    {"p2", "p", {"img_yuyv_luma", PV_OP_COPY, {N, WIDTH}, {PV_U8}, {PV_U8}}},
    {"22", "p", {"img_bayer_plane", PV_OP_COPY, {N, WIDTH}, {PV_U16}, {PV_U16}}},
    {"p", "p", {"img_rgb_to_planes", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8}, {PV_U8, ORDER(201)}}},
    {"p", "p", {"img_planes_to_rgb", PV_OP_COPY, {N, WIDTH, 3}, {PV_U8, ORDER(201)}, {PV_U8}}},
    {"p", "p", {"img_uv_to_planes", PV_OP_COPY, {N, WIDTH, 2}, {PV_U8}, {PV_U8, ORDER(201)}}},
    {"p", "p", {"img_planes_to_uv", PV_OP_COPY, {N, WIDTH, 2}, {PV_U8, ORDER(201)}, {PV_U8}}},
    {"", "", {"img_rgba_to_planes", PV_OP_COPY, {N, WIDTH, 4}, {PV_U8}, {PV_U8, ORDER(201)}}},
    {"", "", {"img_planes_to_rgba16", PV_OP_COPY, {N, WIDTH, 4}, {PV_U16, ORDER(201)}, {PV_U16}}},
    {".fp", "", {"img_rotate_u8", PV_OP_COPY, {N, WIDTH, HEIGHT}, {PV_U8, ORDER(021)}, {PV_U8}}},
    {".f", "", {"img_rotate_rgb", PV_OP_COPY, {N, WIDTH, HEIGHT, 3}, {PV_U8, ORDER(0213)}, {PV_U8}}},
    {".f", "", {"img_rotate_rgba", PV_OP_COPY, {N, WIDTH, HEIGHT, 4}, {PV_U8, ORDER(0213)}, {PV_U8}}},
    {"", "", {"img_transpose_u16", PV_OP_COPY, {N, WIDTH, HEIGHT}, {PV_U16, ORDER(021)}, {PV_U16}}},
    {"", "", {"img_8x8_blocks", PV_OP_CONVERT, {N, 240, 8, 8}, {PV_U8, ORDER(0213)}, {PV_I16}}},
    {"p", "p", {"img_u16_to_u8", PV_OP_PACK, {N, WIDTH}, {PV_U16}, {PV_U8}, .flags = PV_ALIGN_MSB}},
    {"pw", "p", {"img_10_bits_to_u8", PV_OP_PACK, {N, WIDTH}, {PV_U10}, {PV_U8}, .flags = PV_ALIGN_MSB}},
    {"p", "p", {"img_u8_to_u16", PV_OP_UNPACK, {N, WIDTH}, {PV_U8}, {PV_U16}, .flags = PV_ALIGN_MSB}},
    {"p", "p", {"img_mono10p", PV_OP_UNPACK, {N, WIDTH}, {PV_U10}, {PV_U16}}},
    {"p", "p", {"img_to_mono12p", PV_OP_PACK, {N, WIDTH}, {PV_U16}, {PV_U12}, .flags = PV_ALIGN_MSB}},
    {"p", "p", {"img_mask_to_bits", PV_OP_PACK, {N, WIDTH}, {PV_U8}, {PV_U1 | PV_BE}, .flags = PV_ALIGN_MSB}},
    {"p", "p", {"img_bits_to_mask", PV_OP_UNPACK, {N, WIDTH}, {PV_U1 | PV_BE}, {PV_U8}}},
    {"", "p", {"img_png16", PV_OP_CONVERT, {N, WIDTH, 3}, {PV_U16 | PV_BE}, {PV_U16}}},
    {"p", "p", {"img_u16_to_f16", PV_OP_PROMOTE, {N, WIDTH}, {PV_U16}, {PV_F16}, GAIN(1.0 / 65535)}},
    {"p", "p", {"img_f32_to_u8", PV_OP_QUANTIZE, {N, WIDTH, 3}, {PV_F32}, {PV_U8}, GAIN(0.04)}},
    {"p", "", {"img_normalize_hwc", PV_OP_PROMOTE, {N, WIDTH, 3}, {PV_U8}, {PV_F32}, AFFINE(0.017, 115, PV_F32, PV_F32, 0, 0, 1)}},
    {".p", "", {"img_normalize_chw", PV_OP_PROMOTE, {N, HEIGHT, WIDTH, 3}, {PV_U8}, {PV_F16, ORDER(0312)}, AFFINE(0.017, 115, PV_F32, PV_F32, 0, 0, 0, 1)}},
    {"", ".p", {"img_chw_to_hwc", PV_OP_QUANTIZE, {N, HEIGHT, WIDTH, 3}, {PV_F32, ORDER(0312)}, {PV_U8}, GAIN(0.04)}},
    {".p", "", {"img_bayer_levels", PV_OP_PROMOTE, {N, 2, WIDTH, 2}, {PV_U16}, {PV_F32}, AFFINE(0.001, 256, PV_F32, PV_F32, 0, 1, 0, 1)}},
    {"p", "p", {"img_white_balance", PV_OP_PROMOTE, {N, WIDTH, 3}, {PV_U16}, {PV_U16}, SCALES(0.9, PV_F32, 0, 0, 1)}},
    {".p", "", {"img_flat_field", PV_OP_PROMOTE, {N, HEIGHT, WIDTH}, {PV_U16}, {PV_F32}, SCALES(0.9, PV_F32, 0, 1, 1)}},
    {"p", "p", {"img_gamma_u8", PV_OP_CONVERT, {N, WIDTH}, {PV_U8}, {PV_U8}, .table = PV_U8}},
    {"p", "", {"img_ct_units", PV_OP_PROMOTE, {N, WIDTH}, {PV_U16}, {PV_I16}, .param = {[OFFSET] = {-1024}}}},

    /* Audio. */
    {"", "", {"aud_i16_to_f32", PV_OP_PROMOTE, {N, 2}, {PV_I16}, {PV_F32}, GAIN(0x1p-15)}},
    {"", "", {"aud_f32_to_i16", PV_OP_QUANTIZE, {N, 2}, {PV_F32}, {PV_I16}, GAIN(3e-4)}},
    {"", "", {"aud_dither_i16", PV_OP_QUANTIZE, {N, 2}, {PV_F32}, {PV_I16}, GAIN(3e-4), .rounding = PV_ROUND_STOCHASTIC}},
    {"", "", {"aud_i24_to_f32", PV_OP_PROMOTE, {N, 2}, {PV_I24}, {PV_F32}, GAIN(0x1p-23)}},
    {"", "", {"aud_f32_to_i24", PV_OP_QUANTIZE, {N, 2}, {PV_F32}, {PV_I24}, GAIN(1e-6)}},
    {"", "", {"aud_aiff_to_i32", PV_OP_UNPACK, {N, 2}, {PV_I24 | PV_BE}, {PV_I32}, .flags = PV_ALIGN_MSB}},
    {"", "", {"aud_i32_to_i16", PV_OP_PACK, {N, 2}, {PV_I32}, {PV_I16}, .flags = PV_ALIGN_MSB}},
    {"", "", {"aud_u8_to_i16", PV_OP_PROMOTE, {N, 2}, {PV_U8}, {PV_I16}, .param = {[SCALE] = {256}, [ZERO_POINT] = {128}}}},
    {"", "", {"aud_f64_to_f32", PV_OP_CONVERT, {N, 2}, {PV_F64}, {PV_F32}}},
    {".2", "", {"aud_left_channel", PV_OP_PROMOTE, {N, SAMPLES}, {PV_I16}, {PV_F32}, GAIN(0x1p-15)}},
    {".f", "", {"aud_swap_channels", PV_OP_COPY, {N, 2}, {PV_I16}, {PV_I16}}},
    {"", "", {"aud_split_2_i16", PV_OP_PROMOTE, {N, SAMPLES, 2}, {PV_I16}, {PV_F32, ORDER(021)}, GAIN(0x1p-15)}},
    {"", "", {"aud_join_2_i16", PV_OP_QUANTIZE, {N, SAMPLES, 2}, {PV_F32, ORDER(021)}, {PV_I16}, GAIN(3e-4)}},
    {"", "", {"aud_split_2_f32", PV_OP_COPY, {N, SAMPLES, 2}, {PV_F32}, {PV_F32, ORDER(021)}}},
    {"", "", {"aud_join_2_f32", PV_OP_COPY, {N, SAMPLES, 2}, {PV_F32, ORDER(021)}, {PV_F32}}},
    {"", "", {"aud_split_6_i24", PV_OP_PROMOTE, {N, SAMPLES, 6}, {PV_I24}, {PV_F32, ORDER(021)}, GAIN(0x1p-23)}},
    {"", "", {"aud_join_6_i24", PV_OP_QUANTIZE, {N, SAMPLES, 6}, {PV_F32, ORDER(021)}, {PV_I24}, GAIN(1e-6)}},
    {"", "", {"aud_split_8_i16", PV_OP_COPY, {N, SAMPLES, 8}, {PV_I16}, {PV_I16, ORDER(021)}}},
    {"", "", {"aud_join_6_i16", PV_OP_COPY, {N, SAMPLES, 6}, {PV_I16, ORDER(021)}, {PV_I16}}},
    {"", "", {"aud_split_32_i32", PV_OP_PROMOTE, {N, SAMPLES, 32}, {PV_I32}, {PV_F32, ORDER(021)}, GAIN(0x1p-31)}},
    {"", "", {"aud_channel_gains", PV_OP_PROMOTE, {N, 6}, {PV_I16}, {PV_F32}, SCALES(3e-5, PV_F32, 0, 1)}},
    {"", "", {"aud_normalize_stereo", PV_OP_QUANTIZE_AUTO, {N, 2}, {PV_F32}, {PV_I16}, SCALES(0, PV_F32, 0, 1)}},

    /* Radio. */
    {"", "", {"rad_rtl_sdr", PV_OP_PROMOTE, {N, SAMPLES}, {PV_CU8}, {PV_CF32}, .param = {[SCALE] = {1 / 127.5}, [ZERO_POINT] = {127.5}}}},
    {"p", "", {"rad_packets_ci16be", PV_OP_PROMOTE, {N, 360}, {PV_CI16 | PV_BE}, {PV_CF32}, GAIN(0x1p-15)}},
    {"", "p", {"rad_to_packets", PV_OP_QUANTIZE, {N, 360}, {PV_CF32}, {PV_CI16 | PV_BE}, GAIN(3e-4)}},
    {"", "", {"rad_ci12_to_cf32", PV_OP_PROMOTE, {N, SAMPLES}, {PV_I12 | PV_COMPLEX}, {PV_CF32}, GAIN(0x1p-11)}},
    {"", "", {"rad_cf32_to_ci8", PV_OP_QUANTIZE, {N, SAMPLES}, {PV_CF32}, {PV_CI8}, GAIN(0.07), .counts_clipped = true}},
    {"p", "p", {"rad_ci4_to_cf16", PV_OP_CONVERT, {N, SAMPLES}, {PV_CI4}, {PV_CF16}}},
    {"", "p", {"rad_equalize_ci4", PV_OP_QUANTIZE, {N, SPECTRUM}, {PV_CF32}, {PV_CI4}, SCALES(1.1, PV_F32, 0, 1)}},
    {"", "", {"rad_conjugate", PV_OP_CONVERT, {N, SAMPLES}, {PV_CI16}, {PV_CF32}, .flags = PV_CONJUGATE}},
    {"..f", "", {"rad_swap_iq", PV_OP_CONVERT, {N, SAMPLES, 2}, {PV_I8}, {PV_F32}}},
    {"", "", {"rad_split_iq", PV_OP_CONVERT, {N, SAMPLES, 2}, {PV_I16}, {PV_F32, ORDER(021)}}},
    {"", "", {"rad_split_pols", PV_OP_CONVERT, {N, SAMPLES, 2}, {PV_CI8}, {PV_CF32, ORDER(021)}}},
    {"p", "", {"rad_vdif_2bit", PV_OP_PROMOTE, {N, 32000}, {PV_U2}, {PV_F32}, .levels = vdif_levels}},
    {"p", "", {"rad_vdif_16_channels", PV_OP_PROMOTE, {N, 2000, 16}, {PV_U2}, {PV_F32, ORDER(201)}, .levels = vdif_levels}},
    {"", "p", {"rad_to_vdif", PV_OP_QUANTIZE, {N, 32000}, {PV_F32}, {PV_U2}, GAIN(1.4), .levels = vdif_levels}},
    {"", "", {"rad_gnss_1bit", PV_OP_UNPACK, {N, SAMPLES}, {PV_I1}, {PV_I8}}},
    {".f", "", {"rad_flip_band", PV_OP_CONVERT, {N, SPECTRUM}, {PV_U8}, {PV_F32}}},
    {"", "", {"rad_psrfits_4bit", PV_OP_PROMOTE, {N, 512, SPECTRUM}, {PV_U4 | PV_BE}, {PV_F32}, .param = {[SCALE] = {0.3, PV_F32, {1, 0, 1}}, [OFFSET] = {17, PV_F32, {1, 0, 1}}}}},
    {"", "", {"rad_filterbank_turn", PV_OP_CONVERT, {N, 1024, SPECTRUM}, {PV_U8}, {PV_F32, ORDER(021)}}},
    {"", "", {"rad_corner_turn_ci8", PV_OP_COPY, {N, 256, SPECTRUM, 2}, {PV_CI8}, {PV_CI8, ORDER(0213)}}},
    {"", "", {"rad_turn_to_ci4", PV_OP_QUANTIZE, {N, 512, SPECTRUM}, {PV_CF32}, {PV_CI4, ORDER(021)}, GAIN(1.1)}},
    {"", "", {"rad_jones_transpose", PV_OP_COPY, {N, 2, 2}, {PV_CF32}, {PV_CF32, ORDER(021)}}},
    {"", "", {"rad_fits_f32", PV_OP_CONVERT, {N, SAMPLES}, {PV_F32 | PV_BE}, {PV_F32}}},
    {"", "", {"rad_fits_blanks", PV_OP_PROMOTE, {N, SAMPLES}, {PV_I16 | PV_BE}, {PV_F32}, GAIN(0.3), .flags = PV_MISSING, .missing = -32768}},
    {"", "", {"rad_channels_to_i8", PV_OP_QUANTIZE_AUTO, {N, 256, SPECTRUM}, {PV_F32}, {PV_I8}, SCALES(0, PV_F32, 1, 0, 1)}},

    /* Machine learning. */
    {"", "", {"ml_f32_to_bf16", PV_OP_CONVERT, {N, HIDDEN}, {PV_F32}, {PV_BF16}}},
    {"", "", {"ml_bf16_to_f16", PV_OP_CONVERT, {N, HIDDEN}, {PV_BF16}, {PV_F16}}},
    {"3", "", {"ml_slice_qkv", PV_OP_CONVERT, {N, HIDDEN}, {PV_F16}, {PV_F32}}},
    {"", "", {"ml_tokens_to_i64", PV_OP_UNPACK, {N, HIDDEN}, {PV_U16}, {PV_I64}}},
    {"", "", {"ml_i64_to_i32", PV_OP_PACK, {N, HIDDEN}, {PV_I64}, {PV_I32}}},
    {"", "", {"ml_split_heads", PV_OP_COPY, {N, 512, 32, 64}, {PV_F16}, {PV_F16, ORDER(0213)}}},
    {"", "", {"ml_transpose_bf16", PV_OP_COPY, {N, 1024, HIDDEN}, {PV_BF16}, {PV_BF16, ORDER(021)}}},
    {"", "", {"ml_nchw_to_nhwc", PV_OP_CONVERT, {N, 3136, 64}, {PV_F32, ORDER(021)}, {PV_F16}}},
    {"", "", {"ml_filters_3x3", PV_OP_CONVERT, {N, 256, 9}, {PV_F32}, {PV_F16, ORDER(021)}}},
    {"", "", {"ml_transpose_3x3", PV_OP_COPY, {N, 3, 3}, {PV_F32}, {PV_F32, ORDER(021)}}},
    {"", "", {"ml_transpose_8x8", PV_OP_COPY, {N, 8, 8}, {PV_I16}, {PV_I16, ORDER(021)}}},
    {"", "", {"ml_rotary_pairs", PV_OP_COPY, {N, 64, 2}, {PV_BF16}, {PV_BF16, ORDER(021)}}},
    {"w", "", {"ml_points_xyz", PV_OP_CONVERT, {N, 3}, {PV_F32}, {PV_F16}}},
    {"", "", {"ml_i8_rows", PV_OP_PROMOTE, {N, HIDDEN}, {PV_I8}, {PV_F16}, SCALES(0.02, PV_F32, 1, 0)}},
    {"", "", {"ml_u4_groups_40", PV_OP_PROMOTE, {N, 5120}, {PV_U4}, {PV_F16}, SCALES(0.02, PV_F16, 1, 40)}},
    {"", "", {"ml_awq", PV_OP_PROMOTE, {N, HIDDEN}, {PV_U4}, {PV_F16}, AFFINE(0.02, 0, PV_F16, PV_U4, 128, 1)}},
    {"", "", {"ml_gptq", PV_OP_PROMOTE, {N, HIDDEN, 8}, {PV_U4}, {PV_F16, ORDER(021)}, SCALES(0.02, PV_F16, 16, 1, 0)}},
    {"", "", {"ml_u2_planes", PV_OP_PROMOTE, {N, 32, 4}, {PV_U2}, {PV_F16, ORDER(021)}, SCALES(0.02, PV_F16, 2, 0, 0)}},
    {"", "", {"ml_fp8_tiles", PV_OP_PROMOTE, {N, HIDDEN}, {PV_E4M3FN}, {PV_BF16}, SCALES(0.02, PV_F32, 128, 128)}},
    {"", "", {"ml_from_256_levels", PV_OP_PROMOTE, {N, HIDDEN}, {PV_U8}, {PV_F32}, SCALES(4, PV_F32, 1, 256), .levels = cubic_levels}},
    {"", "", {"ml_to_256_levels", PV_OP_QUANTIZE, {N, HIDDEN}, {PV_F32}, {PV_U8}, SCALES(6, PV_F32, 1, 256), .levels = cubic_levels}},
    {"", "", {"ml_to_even_levels", PV_OP_QUANTIZE, {N, HIDDEN}, {PV_F32}, {PV_U8}, GAIN(6), .levels = even_levels}},
    {"", "", {"ml_to_16_levels", PV_OP_QUANTIZE_AUTO, {N, HIDDEN}, {PV_BF16}, {PV_U4}, SCALES(0, PV_F32, 1, 64), .levels = cubic_levels}},
    {"", "", {"ml_sign_bits", PV_OP_QUANTIZE, {N, 768}, {PV_F32}, {PV_I1}}},
    {"", "", {"ml_auto_i8_rows", PV_OP_QUANTIZE_AUTO, {N, HIDDEN}, {PV_F16}, {PV_I8}, SCALES(0, PV_F32, 1, 0)}},
    {"", "", {"ml_auto_u4_groups", PV_OP_QUANTIZE_AUTO, {N, HIDDEN}, {PV_F16}, {PV_U4}, AFFINE(0, 0, PV_F16, PV_U8, 1, 128), .method = PV_METHOD_MINMAX}},
    {"", "", {"ml_auto_fp8_tiles", PV_OP_QUANTIZE_AUTO, {N, HIDDEN}, {PV_BF16}, {PV_E4M3FN}, SCALES(0, PV_F32, 128, 128)}},
    {"", "", {"ml_auto_mx_turned", PV_OP_QUANTIZE_AUTO, {N, 1024, HIDDEN}, {PV_BF16}, {PV_E4M3FN, ORDER(021)}, SCALES(0, PV_E8M0, 1, 32, 1), .method = PV_METHOD_MX}},
    {"", "", {"ml_auto_i8_turned", PV_OP_QUANTIZE_AUTO, {N, 1024, HIDDEN}, {PV_BF16}, {PV_I8, ORDER(021)}, SCALES(0, PV_F32, 1, 1, 32)}},
    {"", "", {"ml_auto_3_columns", PV_OP_QUANTIZE_AUTO, {N, 3}, {PV_F32}, {PV_I16}, SCALES(0, PV_F32, 0, 1)}},
    {"", "", {"ml_auto_blocks_of_4", PV_OP_QUANTIZE_AUTO, {N, HIDDEN}, {PV_F32}, {PV_I8}, SCALES(0, PV_F16, 1, 4)}},
};
/* clang-format on */

_Static_assert(COUNT_OF(jobs) == EVERYDAY_COUNT, "another suite counts these");

/* The cubic levels have the most codes near zero, and their first 16 already span the range. */
static void make_levels(void) {
    for (int code = 0; code < 256; code++) {
        const double place = (code % 16 * 16 + (code >> 4)) / 127.5 - 1;
        even_levels[code] = (float)(code / 127.5 - 1);
        cubic_levels[code] = (float)(place * (0.2 + 0.8 * place * place));
    }
}

static job_spec make(int item, const settings *options) {
    make_levels();
    return draw_job(&jobs[item], item, bytes_to_move(1e9, options), options);
}

static void summarize(const result *results, int count, const settings *options) {
    const bool has_targets = !options->on_gpu && options->threads == 1;
    print_worst(results, count, 12, false);
    print_spread(results, count, result_ratio, has_targets ? 0.65 : 0, has_targets ? 0.12 : 0);
}

const suite everyday_suite = {.name = "everyday",
                              .baseline = "a dense copy",
                              .count = COUNT_OF(jobs),
                              .is_sweep = true,
                              .make = make,
                              .measure = measure_against_copy,
                              .summarize = summarize};
