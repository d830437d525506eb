/* Relatives of the reference workloads, which show whether those were tuned alone. */
#include "harness/dense_copy.h"
#include "harness/report.h"
#include "suites/suites.h"

/* The first extent, which make() replaces. */
enum {
    ANY = 4096
};

/* The levels of NF4, from the QLoRA paper. */
static const float nf4_levels[16] = {
    -1.0F,      -0.6961928F, -0.5250731F, -0.3949175F, -0.2844414F, -0.1847734F, -0.0910500F, 0.0F,
    0.0795803F, 0.1609302F,  0.2461123F,  0.3379152F,  0.4407098F,  0.5626170F,  0.7229568F,  1.0F};

/* clang-format off */
static const job_spec neighbours[] = {
    /* Odd pitches, starts and lengths. */
    {"odd_ci4", PV_OP_UNPACK, {ANY, 8191}, .src = {PV_CI4, {BYTES(8259)}, BYTES(7)}, .dst = {PV_CI8}},
    {"odd_i1", PV_OP_UNPACK, {ANY, 32003}, .src = {PV_I1, {BYTES(4099)}, 13}, .dst = {PV_I8}},
    {"odd_u12", PV_OP_UNPACK, {ANY, 4001}, .src = {PV_U12, {BYTES(6007)}, 4}, .dst = {PV_U16}},
    {"odd_f32_bf16", PV_OP_CONVERT, {ANY, 4001},
     .src = {PV_F32, {BYTES(16012)}, BYTES(4)}, .dst = {PV_BF16, {BYTES(8006)}, BYTES(2)}},
    {"unaligned_f32_f16", PV_OP_CONVERT, {ANY, 4000},
     .src = {PV_F32, {BYTES(16384)}, BYTES(1)}, .dst = {PV_F16}},
    {"odd_dense_i4", PV_OP_QUANTIZE, {ANY, 4001},
     .src = {PV_F32, {BYTES(16384)}}, .dst = {PV_I4}, .param = {[SCALE] = {1.1}}},
    {"odd_dense_i1", PV_OP_QUANTIZE, {ANY, 4001}, .src = {PV_F32, {BYTES(16384)}}, .dst = {PV_I1}},
    {"odd_dense_u10", PV_OP_PACK, {ANY, 4001},
     .src = {PV_U16, {BYTES(8192)}}, .dst = {PV_U10}, .flags = PV_ALIGN_MSB},
    {"narrow_3_in_4", PV_OP_PROMOTE, {ANY, 3},
     .src = {PV_U8, {BYTES(4)}}, .dst = {PV_F32}, .counts_sectors = true},
    {"narrow_100_in_128", PV_OP_PROMOTE, {ANY, 100},
     .src = {PV_U8, {BYTES(128)}}, .dst = {PV_F16}, .counts_sectors = true},
    {"narrow_output", PV_OP_CONVERT, {ANY, 6},
     .src = {PV_F32}, .dst = {PV_I16, {BYTES(16)}}, .counts_sectors = true},
    {"rgb_to_rgbx", PV_OP_COPY, {ANY, 3}, .src = {PV_U8}, .dst = {PV_U8, {BYTES(4)}}, .counts_sectors = true},
    {"one_of_two_f16", PV_OP_CONVERT, {ANY, 4000},
     .src = {PV_F32}, .dst = {PV_F16, {BYTES(16384), 32}}, .counts_sectors = true},
    {"one_of_v210", PV_OP_PACK, {ANY, 1280}, .src = {PV_U16},
     .dst = {PV_U10, {BYTES(5120), 32}, 10}, .flags = PV_ALIGN_MSB, .counts_sectors = true},
    {"bgr_to_rgb", PV_OP_PROMOTE, {ANY, 1920, 3},
     .src = {PV_U8, {BYTES(5888), 24, -8}, 16}, .dst = {PV_F32}, .param = {[SCALE] = {1.0 / 255}}},
    {"bgr_normalized", PV_OP_PROMOTE, {ANY, 1920, 3}, .src = {PV_U8, {BYTES(5888), 24, -8}, 16}, .dst = {PV_F16},
     .param = {[SCALE] = {0.017, PV_F32, {0, 0, 1}}, [ZERO_POINT] = {115, PV_F32, {0, 0, 1}}}},
    {"mirror_u16", PV_OP_COPY, {ANY, 4000},
     .src = {PV_U16, {BYTES(8192), -16}, BYTES(7998)}, .dst = {PV_U16}},

    /* Other widths and byte orders. */
    {"unpack_ci4be", PV_OP_UNPACK, {ANY, 8192}, .src = {PV_CI4 | PV_BE, .pad_bytes = 64}, .dst = {PV_CI8}},
    {"unpack_u12be", PV_OP_UNPACK, {ANY, 8192}, .src = {PV_U12 | PV_BE, .pad_bytes = 64}, .dst = {PV_U16}},
    {"unpack_u3", PV_OP_UNPACK, {ANY, 8192}, .src = {PV_KIND_UINT << 8 | 3, .pad_bytes = 64}, .dst = {PV_U8}},
    {"unpack_u14_msb", PV_OP_UNPACK, {ANY, 8192},
     .src = {PV_U14, .pad_bytes = 64}, .dst = {PV_U16}, .flags = PV_ALIGN_MSB},
    {"promote_i16be", PV_OP_PROMOTE, {ANY, 8000},
     .src = {PV_I16 | PV_BE, .pad_bytes = 64}, .dst = {PV_F32}, .param = {[SCALE] = {0.3}, [OFFSET] = {17}}},
    {"promote_i24", PV_OP_PROMOTE, {ANY, 8000},
     .src = {PV_I24, .pad_bytes = 64}, .dst = {PV_F32}, .param = {[SCALE] = {0x1p-23}}},
    {"promote_cu8", PV_OP_PROMOTE, {ANY, 8000},
     .src = {PV_CU8, .pad_bytes = 64}, .dst = {PV_CF32}, .param = {[SCALE] = {1 / 127.5}, [ZERO_POINT] = {127.5}}},
    {"cast_f32be", PV_OP_CONVERT, {ANY, 8000}, .src = {PV_F32 | PV_BE, .pad_bytes = 768}, .dst = {PV_F16}},
    {"quant_i16be", PV_OP_QUANTIZE, {ANY, 8000},
     .src = {PV_F32, .pad_bytes = 768}, .dst = {PV_I16 | PV_BE}, .param = {[SCALE] = {3e-4}}},
    {"quant_e3m2", PV_OP_QUANTIZE, {ANY, 8000},
     .src = {PV_F16, .pad_bytes = 384}, .dst = {PV_E3M2}, .param = {[SCALE] = {0.4}}},

    /* Options. */
    {"quant_per_column", PV_OP_QUANTIZE, {ANY, 8000},
     .src = {PV_F32, .pad_bytes = 768}, .dst = {PV_I8}, .param = {[SCALE] = {0.07, PV_F32, {0, 1}}}},
    {"dequant_per_column", PV_OP_PROMOTE, {ANY, 8000}, .src = {PV_U8, .pad_bytes = 192}, .dst = {PV_F16},
     .param = {[SCALE] = {0.07, PV_F32, {0, 1}}, [ZERO_POINT] = {0, PV_U8, {0, 1}}}},
    {"dequant_row_groups", PV_OP_PROMOTE, {ANY, 8192}, .src = {PV_U4}, .dst = {PV_F16},
     .param = {[SCALE] = {0.02, PV_F16, {128, 1}}, [ZERO_POINT] = {0, PV_U4, {128, 1}}}},
    {"dequant_tiles", PV_OP_PROMOTE, {ANY, 8192},
     .src = {PV_E4M3FN}, .dst = {PV_BF16}, .param = {[SCALE] = {0.02, PV_F32, {128, 128}}}},
    {"quant_clipped", PV_OP_QUANTIZE, {ANY, 8000}, .src = {PV_F32, .pad_bytes = 768}, .dst = {PV_I8},
     .param = {[SCALE] = {0.05}}, .counts_clipped = true},
    {"quant_u8_away", PV_OP_QUANTIZE, {ANY, 8000}, .src = {PV_F32, .pad_bytes = 768}, .dst = {PV_U8},
     .param = {[SCALE] = {0.07}, [ZERO_POINT] = {128}}, .rounding = PV_ROUND_AWAY},
    {"quant_ci4_gain", PV_OP_QUANTIZE, {ANY, 4000}, .src = {PV_CF32, .pad_bytes = 768}, .dst = {PV_CI4 | PV_BE},
     .param = {[SCALE] = {0.9}}, .flags = PV_SCALE_IS_GAIN | PV_SYMMETRIC},
    {"conjugate_ci4", PV_OP_UNPACK, {ANY, 8192},
     .src = {PV_CI4, .pad_bytes = 64}, .dst = {PV_CI8}, .flags = PV_CONJUGATE},
    {"conjugate_ci8", PV_OP_PROMOTE, {ANY, 8192},
     .src = {PV_CI8, .pad_bytes = 64}, .dst = {PV_CF32}, .flags = PV_CONJUGATE},
    {"quant_vdif", PV_OP_QUANTIZE, {ANY, 32000}, .src = {PV_F32},
     .dst = {PV_U2, {BYTES(8032)}, BYTES(32)}, .param = {[SCALE] = {1.4}}, .levels = vdif_levels},
    {"stochastic_i8", PV_OP_QUANTIZE, {ANY, 8000}, .src = {PV_F32, .pad_bytes = 768}, .dst = {PV_I8},
     .param = {[SCALE] = {0.07}}, .rounding = PV_ROUND_STOCHASTIC},
    {"stochastic_bf16", PV_OP_CONVERT, {ANY, 8000},
     .src = {PV_F32, .pad_bytes = 768}, .dst = {PV_BF16}, .rounding = PV_ROUND_STOCHASTIC},

    /* Cameras and video. The first four are MIPI's packings, as views of two pieces. */
    {"unpack_raw10", PV_OP_UNPACK, {ANY, 1008, 4},
     .src = {PV_U8, {BYTES(5056), 40, 8}}, .low = {PV_U2, {BYTES(5056), 40, 2}, 32}, .dst = {PV_U16}},
    {"pack_raw10", PV_OP_PACK, {ANY, 1008, 4}, .src = {PV_U16}, .flags = PV_ALIGN_MSB,
     .dst = {PV_U8, {BYTES(5056), 40, 8}}, .low = {PV_U2, {BYTES(5056), 40, 2}, 32}},
    {"unpack_raw12", PV_OP_UNPACK, {ANY, 2016, 2},
     .src = {PV_U8, {BYTES(6080), 24, 8}}, .low = {PV_U4, {BYTES(6080), 24, 4}, 16}, .dst = {PV_U16}},
    {"pack_raw12", PV_OP_PACK, {ANY, 2016, 2}, .src = {PV_U16}, .flags = PV_ALIGN_MSB,
     .dst = {PV_U8, {BYTES(6080), 24, 8}}, .low = {PV_U4, {BYTES(6080), 24, 4}, 16}},
    {"promote_p010", PV_OP_PROMOTE, {ANY, 3840}, .src = {PV_U10, {BYTES(8192), 16}, 6}, .dst = {PV_F32},
     .param = {[SCALE] = {1.0 / 1023}}, .counts_sectors = true},
    {"quant_p010", PV_OP_QUANTIZE, {ANY, 3840}, .src = {PV_F32}, .dst = {PV_U10, {BYTES(8192), 16}, 6},
     .param = {[SCALE] = {0.02}, [ZERO_POINT] = {512}}, .counts_sectors = true},
    {"unpack_v210", PV_OP_UNPACK, {ANY, 1280, 3},
     .src = {PV_U10, {BYTES(5120), 32, 10}}, .dst = {PV_U16}, .counts_sectors = true},
    {"pack_v210", PV_OP_PACK, {ANY, 1280, 3}, .src = {PV_U16},
     .dst = {PV_U10, {BYTES(5120), 32, 10}}, .flags = PV_ALIGN_MSB, .counts_sectors = true},

    /* Model weights. */
    {"dequant_q5_0", PV_OP_PROMOTE, {ANY, 2, 16},
     .src = {PV_U1, {176, 16, 1}, 16}, .low = {PV_U4, {176, 4, 8}, 48}, .dst = {PV_F16},
     .param = {[SCALE] = {0.02, PV_F16, {1}, 176}, [ZERO_POINT] = {16}}},
    {"dequant_q8_0", PV_OP_PROMOTE, {ANY, 32},
     .src = {PV_I8, {272}, 16}, .dst = {PV_F32}, .param = {[SCALE] = {0.02, PV_F16, {1}, 272}}},
    {"dequant_nf4", PV_OP_PROMOTE, {ANY, 8192}, .src = {PV_U4 | PV_BE}, .dst = {PV_BF16},
     .param = {[SCALE] = {0.1, PV_F32, {1, 64}}}, .levels = nf4_levels},
    {"dequant_mxfp4", PV_OP_PROMOTE, {ANY, 8192},
     .src = {PV_E2M1}, .dst = {PV_BF16}, .param = {[SCALE] = {0.75, PV_E8M0, {1, 32}}}},
    {"dequant_nvfp4", PV_OP_PROMOTE, {ANY, 8192}, .src = {PV_E2M1}, .dst = {PV_BF16},
     .param = {[SCALE] = {100, PV_E4M3FN, {1, 16}}, [GLOBAL_SCALE] = {0.003, PV_F32}}},

    /* Transposes. */
    {"chw_to_hwc", PV_OP_QUANTIZE, {ANY, 1080, 1920, 3}, .src = {PV_F32, .order = "0312"},
     .dst = {PV_U8, {0, BYTES(5888)}}, .param = {[SCALE] = {0.07}, [ZERO_POINT] = {128}}},
    {"planar_to_rgba", PV_OP_COPY, {ANY, 1080, 1920, 4}, .src = {PV_U8, .order = "0312"}, .dst = {PV_U8}},
    {"split_polarizations", PV_OP_CONVERT, {ANY, 8192, 2}, .src = {PV_CI8}, .dst = {PV_CF16, .order = "021"}},
    {"transpose_u8", PV_OP_COPY, {ANY, ANY}, .square = true,
     .src = {PV_U8, .pad_bytes = 64}, .dst = {PV_U8, .order = "10"}},
    {"transpose_u4", PV_OP_COPY, {ANY, ANY}, .square = true,
     .src = {PV_U4, .pad_bytes = 64}, .dst = {PV_U4, .order = "10"}},
    {"transpose_i1_i8", PV_OP_UNPACK, {ANY, ANY}, .square = true,
     .src = {PV_I1, .pad_bytes = 64}, .dst = {PV_I8, .order = "10"}},
    {"transpose_odd_f16", PV_OP_COPY, {ANY + 1, ANY + 1}, .square = true,
     .src = {PV_F16, .pad_bytes = 4}, .dst = {PV_F16, .order = "10"}},
    {"transpose_quant_i4", PV_OP_QUANTIZE, {ANY, ANY}, .square = true,
     .src = {PV_F32, .pad_bytes = 256}, .dst = {PV_I4, .order = "10"}, .param = {[SCALE] = {1.1}}},

    {"fill_f32", OP_FILL, {ANY, 8000}, .dst = {PV_F32, .pad_bytes = 768}},
    {"fill_odd_i4", OP_FILL, {ANY, 16001}, .dst = {PV_I4, {BYTES(8192)}, 4}},

    /* Computed scales. One for a tensor or a column needs two passes, but is credited with one. */
    {"auto_nvfp4", PV_OP_QUANTIZE_AUTO, {ANY, 8192}, .src = {PV_BF16}, .dst = {PV_E2M1},
     .param = {[SCALE] = {0, PV_E4M3FN, {1, 16}}, [GLOBAL_SCALE] = {0, PV_F32}}},
    {"auto_nf4", PV_OP_QUANTIZE_AUTO, {ANY, 8192}, .src = {PV_F16}, .dst = {PV_U4 | PV_BE},
     .param = {[SCALE] = {0, PV_F32, {1, 64}}}, .levels = nf4_levels},
    {"auto_block_48", PV_OP_QUANTIZE_AUTO, {ANY, 7680}, .src = {PV_BF16}, .dst = {PV_I8},
     .param = {[SCALE] = {0, PV_F16, {1, 48}}}},
    {"auto_block_160", PV_OP_QUANTIZE_AUTO, {ANY, 7680}, .src = {PV_F16}, .dst = {PV_I4},
     .param = {[SCALE] = {0, PV_F16, {1, 160}}}},
    {"auto_row_5000", PV_OP_QUANTIZE_AUTO, {ANY, 5000}, .src = {PV_BF16}, .dst = {PV_I8},
     .param = {[SCALE] = {0, PV_F32, {1, 0}}}},
    {"auto_row_16384", PV_OP_QUANTIZE_AUTO, {ANY, 16384}, .src = {PV_F32}, .dst = {PV_I8},
     .param = {[SCALE] = {0, PV_F32, {1, 0}}}},
    {"auto_row_28672", PV_OP_QUANTIZE_AUTO, {ANY, 28672}, .src = {PV_BF16}, .dst = {PV_E4M3FN},
     .param = {[SCALE] = {0, PV_F32, {1, 0}}}},
    {"auto_tile_128", PV_OP_QUANTIZE_AUTO, {ANY, 8192}, .src = {PV_BF16}, .dst = {PV_E4M3FN},
     .param = {[SCALE] = {0, PV_F32, {128, 128}}}},
    {"auto_zero_u4", PV_OP_QUANTIZE_AUTO, {ANY, 8192}, .method = PV_METHOD_MINMAX, .src = {PV_F16}, .dst = {PV_U4},
     .param = {[SCALE] = {0, PV_F16, {1, 128}}, [ZERO_POINT] = {0, PV_U4, {1, 128}}}},
    {"auto_counted", PV_OP_QUANTIZE_AUTO, {ANY, 8192}, .src = {PV_BF16}, .dst = {PV_I8},
     .param = {[SCALE] = {0, PV_F32, {1, 64}}}, .counts_clipped = true},
};

static const job_spec methods[] = {
    {"absmax", .method = PV_METHOD_ABSMAX, .src = {PV_F32, .pad_bytes = 768}, .dst = {PV_I8},
     .param = {[SCALE] = {0, PV_F32}}},
    {"minmax", .method = PV_METHOD_MINMAX, .src = {PV_F16, .pad_bytes = 384}, .dst = {PV_U4},
     .param = {[SCALE] = {0, PV_F16}, [ZERO_POINT] = {0, PV_U8}}},
    {"mx", .method = PV_METHOD_MX, .src = {PV_BF16, .pad_bytes = 384}, .dst = {PV_E4M3FN},
     .param = {[SCALE] = {0, PV_E8M0}}},
    {"pow2", .method = PV_METHOD_POW2, .src = {PV_F32, .pad_bytes = 768}, .dst = {PV_E5M2},
     .param = {[SCALE] = {0, PV_F32}}},
};
/* clang-format on */

static const struct {
    const char *name;
    int64_t block[2];
} groupings[] = {{"tensor", {0, 0}}, {"row", {1, 0}}, {"column", {0, 1}}, {"block", {1, 64}}};

static job_spec computed_scales(int item) {
    const job_spec *method = &methods[item / COUNT_OF(groupings)];
    const int grouping = item % COUNT_OF(groupings);
    job_spec spec = *method;
    snprintf(spec.name, sizeof spec.name, "auto_%.8s_%s", method->name, groupings[grouping].name);
    spec.op = PV_OP_QUANTIZE_AUTO;
    spec.extent[0] = ANY;
    spec.extent[1] = 8000;
    for (int axis = 0; axis < 2; axis++) {
        spec.param[SCALE].block[axis] = groupings[grouping].block[axis];
        spec.param[ZERO_POINT].block[axis] = groupings[grouping].block[axis];
    }
    return spec;
}

static job_spec make(int item, const settings *options) {
    job_spec spec = item < COUNT_OF(neighbours) ? neighbours[item]
                                                : computed_scales(item - COUNT_OF(neighbours));
    spec_resize(&spec, bytes_to_move(1e9, options));
    return spec;
}

static void summarize(const result *results, int count, const settings *options) {
    (void)options;
    print_spread(results, count, result_ratio, 0, 0);
}

const suite neighbours_suite = {.name = "neighbours",
                                .baseline = "a dense copy",
                                .count =
                                    COUNT_OF(neighbours) + COUNT_OF(methods) * COUNT_OF(groupings),
                                .make = make,
                                .measure = measure_against_copy,
                                .summarize = summarize};
