/* The eighteen reference workloads, at a GPU's sizes and with a GPU's targets. The Python
 * benchmarks read them from here, through --describe. */
#include "harness/dense_copy.h"
#include "harness/report.h"
#include "suites/suites.h"

#include <assert.h>
#include <string.h>

const float vdif_levels[4] = {-3.316505F, -1, 1, 3.316505F};

/* clang-format off */
static const job_spec workloads[] = {
    {"unpack_ci4", PV_OP_UNPACK, {65536, 8192}, .target = 0.90,
     .src = {PV_CI4, {BYTES(8256)}, BYTES(64)}, .dst = {PV_CI8}},
    {"unpack_i1", PV_OP_UNPACK, {32768, 32768}, .target = 0.90,
     .src = {PV_I1, {BYTES(4160)}, BYTES(64)}, .dst = {PV_I8}},
    {"unpack_u12", PV_OP_UNPACK, {65536, 8192}, .target = 0.90,
     .src = {PV_U12, {BYTES(12352)}}, .dst = {PV_U16}},
    {"promote_vdif", PV_OP_PROMOTE, {8192, 32000}, .target = 0.90,
     .src = {PV_U2, {BYTES(8032)}, BYTES(32)}, .dst = {PV_F32}, .levels = vdif_levels},
    {"promote_u8", PV_OP_PROMOTE, {64, 2160, 1920}, .target = 0.90,
     .src = {PV_U8, {BYTES(2176 * 2048), BYTES(2048)}}, .dst = {PV_F32},
     .param = {[SCALE] = {1.0 / 255}}},
    {"promote_odd", PV_OP_PROMOTE, {65536, 4001}, .target = 0.88,
     .src = {PV_U8, {BYTES(4099)}, BYTES(3)}, .dst = {PV_F32}},
    {"promote_narrow", PV_OP_PROMOTE, {1 << 25, 6}, .target = 0.90,
     .src = {PV_I16, {BYTES(16)}}, .dst = {PV_F32}, .counts_sectors = true},
    {"dequant_u4", PV_OP_PROMOTE, {32768, 16384}, .target = 0.90,
     .src = {PV_U4}, .dst = {PV_F16},
     .param = {[SCALE] = {0.02, PV_F16, {1, 128}}, [ZERO_POINT] = {8}}},
    {"dequant_q4_0", PV_OP_PROMOTE, {1 << 24, 2, 16}, .target = 0.80,
     .src = {PV_U4, {144, 4, 8}, 16}, .dst = {PV_F16},
     .param = {[SCALE] = {0.02, PV_F16, {1}, 144}, [ZERO_POINT] = {8}}},
    {"cast_bf16", PV_OP_CONVERT, {32768, 8000}, .target = 0.97,
     .src = {PV_F32, {BYTES(32768)}}, .dst = {PV_BF16}},
    {"quant_i8", PV_OP_QUANTIZE, {32768, 8000}, .target = 0.97,
     .src = {PV_F32, {BYTES(32768)}}, .dst = {PV_I8}, .param = {[SCALE] = {0.07}}},
    {"quant_i4", PV_OP_QUANTIZE, {32768, 8000}, .target = 0.95,
     .src = {PV_F32, {BYTES(32768)}}, .dst = {PV_I4}, .param = {[SCALE] = {1.1}}},
    {"quant_i1", PV_OP_QUANTIZE, {32768, 8000}, .target = 0.90,
     .src = {PV_F32, {BYTES(32768)}}, .dst = {PV_I1}},
    {"quant_e4m3", PV_OP_QUANTIZE, {32768, 16000}, .target = 0.90,
     .src = {PV_BF16, {BYTES(32768)}}, .dst = {PV_E4M3FN},
     .param = {[SCALE] = {0.025, PV_F32, {1, 0}}}},
    {"quant_mxfp4", PV_OP_QUANTIZE_AUTO, {16384, 32768}, .target = 0.80,
     .src = {PV_BF16}, .dst = {PV_E2M1},
     .param = {[SCALE] = {0, PV_E8M0, {1, 32}}}, .method = PV_METHOD_MX},
    {"corner_turn", PV_OP_CONVERT, {16384, 16384}, .target = 0.85, .square = true,
     .src = {PV_CI4, .start_bits = BYTES(64), .pad_bytes = 64}, .dst = {PV_CF16, .order = "10"}},
    {"hwc_to_chw", PV_OP_PROMOTE, {40, 1080, 1920, 3}, .target = 0.87,
     .src = {PV_U8, {0, BYTES(5888)}}, .dst = {PV_F32, .order = "0312"},
     .param = {[SCALE] = {0.017, PV_F32, {0, 0, 0, 1}}, [ZERO_POINT] = {115, PV_F32, {0, 0, 0, 1}}}},
    {"transpose_f32", PV_OP_COPY, {16384, 16384}, .target = 0.88, .square = true,
     .src = {PV_F32, .pad_bytes = 256}, .dst = {PV_F32, .order = "10"}},
};
/* clang-format on */

static job_spec make(int item, const settings *options) {
    job_spec spec = workloads[item];
    if (!options->on_gpu || options->size != 1) {
        spec_resize(&spec, bytes_to_move((double)spec_moved_bytes(&spec), options));
    }
    if (!options->on_gpu) {
        const bool harder = spec.dst.order[0] || spec.op == PV_OP_QUANTIZE_AUTO;
        spec.target = options->threads > 1 ? 0 : harder ? 0.5 : 0.7;
    } else if (options->compiled) {
        spec.target = 0.85;
    }
    return spec;
}

job_spec workload_named(const char *name, const settings *options) {
    int item = 0;
    while (strcmp(workloads[item].name, name) != 0) {
        item++;
        assert(item < COUNT_OF(workloads));
    }
    return make(item, options);
}

static void summarize(const result *results, int count, const settings *options) {
    const double on_gpu = options->compiled ? 0.93 : 0.92;
    print_geometric_mean(results, count,
                         options->on_gpu        ? on_gpu
                         : options->threads > 1 ? 0.8
                                                : 0.9);
}

const suite workloads_suite = {.name = "workloads",
                               .baseline = "a dense copy",
                               .count = COUNT_OF(workloads),
                               .make = make,
                               .measure = measure_against_copy,
                               .summarize = summarize};
