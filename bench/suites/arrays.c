/* Padding, indices, tables, missing values and exact offsets. The seed draws the sizes. */
#include "baseline/loops.h"
#include "harness/check.h"
#include "harness/dense_copy.h"
#include "harness/random.h"
#include "harness/report.h"
#include "suites/formats/format_job.h"
#include "suites/suites.h"

typedef enum target_kind {
    NO_TARGET,
    PADDING_TARGET,
    ROWS_TARGET,
    TABLE_TARGET,
    BESIDE_LOOP /* on a CPU only: it keeps its number of rows, and is timed against a loop too */
} target_kind;

/* The extent of axis 1 is drawn from `low` to `high`, as a multiple of `unit`, or odd if that is 0.
 * Without a range it stays as it is. */
typedef struct length_range {
    int64_t low;
    int64_t high;
    int64_t unit;
} length_range;

typedef struct array_item {
    target_kind target;
    length_range length;
    job_spec spec;
    const char *format;
} array_item;

#define PADDED(...) .extra_extent = {__VA_ARGS__}
#define ROW_SCALES(value, dtype) .param = {[SCALE] = {value, dtype, {1, 0}}}

/* clang-format off */
static const array_item items[] = {
    {PADDING_TARGET, {640, 4096, 1}, {"rgba_u8", PV_OP_COPY, {1000, 1, 3},
     {PV_U8}, {PV_U8, PADDED(0, 0, 1)}, .flags = PV_PAD, .pad_value = 255}},
    {PADDING_TARGET, {640, 4096, 1}, {"rgba_u16", PV_OP_COPY, {1000, 1, 3},
     {PV_U16}, {PV_U16, PADDED(0, 0, 1)}, .flags = PV_PAD, .pad_value = 65535}},
    {PADDING_TARGET, {640, 4096, 1}, {"rgba_f32", PV_OP_COPY, {1000, 1, 3},
     {PV_F32}, {PV_F32, PADDED(0, 0, 1)}, .flags = PV_PAD, .pad_value = 1}},
    {PADDING_TARGET, {640, 4096, 1}, {"rgba_u8_f16", PV_OP_PROMOTE, {1000, 1, 3},
     {PV_U8}, {PV_F16, PADDED(0, 0, 1)}, .param = {[SCALE] = {1.0 / 255}},
     .flags = PV_PAD, .pad_value = 1}},
    {PADDING_TARGET, {640, 4096, 1}, {"rgba_f32_u8", PV_OP_QUANTIZE, {1000, 1, 3},
     {PV_F32}, {PV_U8, PADDED(0, 0, 1)}, .param = {[SCALE] = {0.04}},
     .flags = PV_PAD, .pad_value = 255}},
    {PADDING_TARGET, {641, 4095}, {"rgba_u8_pitched", PV_OP_COPY, {1000, 1, 3},
     {PV_U8, {BYTES(12288)}}, {PV_U8, PADDED(0, 0, 1)}, .flags = PV_PAD, .pad_value = 255}},
    {PADDING_TARGET, {0}, {"pad12_u8", PV_OP_COPY, {1000, 12},
     {PV_U8}, {PV_U8, PADDED(0, 4)}, .flags = PV_PAD}},
    {PADDING_TARGET, {0}, {"pad12_f32", PV_OP_COPY, {1000, 12},
     {PV_F32}, {PV_F32, PADDED(0, 4)}, .flags = PV_PAD}},
    {PADDING_TARGET, {0}, {"pad12_i16_f32", PV_OP_CONVERT, {1000, 12},
     {PV_I16}, {PV_F32, PADDED(0, 4)}, .flags = PV_PAD}},
    {PADDING_TARGET, {0}, {"pad12_f32_bf16", PV_OP_CONVERT, {1000, 12},
     {PV_F32}, {PV_BF16, PADDED(0, 4)}, .flags = PV_PAD}},
    {NO_TARGET, {0}, {"pad_80_to_128", PV_OP_COPY, {1000, 80},
     {PV_F16}, {PV_F16, PADDED(0, 48)}, .flags = PV_PAD}},
    {NO_TARGET, {1001, 8001}, {"pad_long_rows", PV_OP_CONVERT, {1000, 1},
     {PV_F32}, {PV_F16, PADDED(0, 63)}, .flags = PV_PAD, .pad_value = -1}},
    {NO_TARGET, {360, 480, 8}, {"letterbox", PV_OP_PROMOTE, {10, 1, 640, 3},
     {PV_U8}, {PV_F32, .order = "0312"}, .param = {[SCALE] = {1.0 / 255}},
     .flags = PV_PAD, .pad_value = 0.447}},

    {ROWS_TARGET, {0}, {"take_256B", PV_OP_CONVERT, {1000, 128},
     {PV_F16}, {PV_F32}, .index = {PV_I32}}},
    {ROWS_TARGET, {512, 4096, 64}, {"take_f32_bf16", PV_OP_CONVERT, {1000, 1},
     {PV_F32}, {PV_BF16}, .index = {PV_I64}}},
    {ROWS_TARGET, {257, 1001}, {"take_u8_f32_odd", PV_OP_CONVERT, {1000, 1},
     {PV_U8}, {PV_F32}, .index = {PV_I32}}},
    {ROWS_TARGET, {256, 1024, 16}, {"take_copy", PV_OP_COPY, {1000, 1},
     {PV_U8}, {PV_U8}, .index = {PV_I64}}},
    {ROWS_TARGET, {256, 2048, 128}, {"take_e4m3_scaled", PV_OP_PROMOTE, {1000, 1},
     {PV_E4M3FN}, {PV_BF16}, ROW_SCALES(0.025, PV_F32), .index = {PV_I32}}},
    {ROWS_TARGET, {1024, 8192, 256}, {"take_q4_k", PV_OP_DECODE, {1000, 1},
     {PV_U8}, {PV_F16}, .index = {PV_I32}}, "q4_k"},
    {ROWS_TARGET, {0}, {"put_256B", PV_OP_CONVERT, {1000, 128},
     {PV_F32}, {PV_F16}, .index = {PV_I32, .puts = true}}},
    {ROWS_TARGET, {512, 4096, 64}, {"put_i16_f32", PV_OP_CONVERT, {1000, 1},
     {PV_I16}, {PV_F32}, .index = {PV_I64, .puts = true}}},
    {ROWS_TARGET, {129, 1001}, {"put_f32_f16_odd", PV_OP_CONVERT, {1000, 1},
     {PV_F32}, {PV_F16}, .index = {PV_I32, .puts = true}}},
    {ROWS_TARGET, {256, 2048, 128}, {"put_i8_scaled", PV_OP_QUANTIZE, {1000, 1},
     {PV_F32}, {PV_I8}, ROW_SCALES(0.07, PV_F32), .index = {PV_I32, .puts = true}}},
    {ROWS_TARGET, {256, 2048, 128}, {"put_e4m3_auto", PV_OP_QUANTIZE_AUTO, {1000, 1},
     {PV_BF16}, {PV_E4M3FN}, ROW_SCALES(0, PV_F32), .index = {PV_I64, .puts = true}}},
    {BESIDE_LOOP, {64, 256, 16}, {"take_100k", PV_OP_COPY, {100000, 1},
     {PV_F32}, {PV_F32}, .index = {PV_I32}}},
    {NO_TARGET, {4, 12, 4}, {"short_take", PV_OP_COPY, {1000, 1},
     {PV_F32}, {PV_F32}, .index = {PV_I32}}},
    {NO_TARGET, {8, 24, 8}, {"short_put", PV_OP_CONVERT, {1000, 1},
     {PV_F32}, {PV_F16}, .index = {PV_I32, .puts = true}}},
    {NO_TARGET, {256, 4096, 16}, {"columns_take", PV_OP_CONVERT, {1000, 1},
     {PV_I16}, {PV_F32}, .index = {PV_I32, .axis = 1}}},
    {NO_TARGET, {256, 4096, 16}, {"columns_put", PV_OP_COPY, {1000, 1},
     {PV_F32}, {PV_F32}, .index = {PV_I32, .puts = true, .axis = 1}}},

    {TABLE_TARGET, {2048, 8192, 64}, {"table_u12_u16", PV_OP_CONVERT, {1000, 1},
     {PV_U12}, {PV_U16}, .table = PV_U16}},
    {NO_TARGET, {2048, 8192, 64}, {"table_u4_f16", PV_OP_CONVERT, {1000, 1},
     {PV_U4}, {PV_F16}, .table = PV_F16}},
    {NO_TARGET, {2048, 8192, 64}, {"table_u8_u8", PV_OP_CONVERT, {1000, 1},
     {PV_U8}, {PV_U8}, .table = PV_U8}},
    {NO_TARGET, {2048, 8192, 64}, {"table_u10_f32", PV_OP_PROMOTE, {1000, 1},
     {PV_U10}, {PV_F32}, .param = {[SCALE] = {0.25}}, .table = PV_F32}},
    {NO_TARGET, {2048, 8192, 64}, {"table_u16_u8", PV_OP_CONVERT, {1000, 1},
     {PV_U16}, {PV_U8}, .table = PV_U8}},

    {NO_TARGET, {2048, 8192, 64}, {"missing_i16be_f32", PV_OP_PROMOTE, {1000, 1},
     {PV_I16 | PV_BE}, {PV_F32}, .param = {[SCALE] = {0.01}, [OFFSET] = {273.15}},
     .flags = PV_MISSING, .missing = -32767}},
    {NO_TARGET, {2048, 8192, 64}, {"missing_f32_i16", PV_OP_QUANTIZE, {1000, 1},
     {PV_F32}, {PV_I16}, .param = {[SCALE] = {0.0002}}, .flags = PV_MISSING, .missing = -32768}},
    {NO_TARGET, {2048, 8192, 64}, {"fits_16", PV_OP_PROMOTE, {1000, 1},
     {PV_I16 | PV_BE}, {PV_U16}, .param = {[OFFSET] = {0x1p15}}}},
    {NO_TARGET, {2048, 8192, 64}, {"fits_32", PV_OP_PROMOTE, {1000, 1},
     {PV_I32 | PV_BE}, {PV_U32}, .param = {[OFFSET] = {0x1p31}}}},
    {NO_TARGET, {2048, 8192, 64}, {"fits_64", PV_OP_PROMOTE, {1000, 1},
     {PV_I64 | PV_BE}, {PV_U64}, .param = {[OFFSET] = {0x1p63}}}},
};
/* clang-format on */

static int64_t draw_length(length_range range, uint64_t *state) {
    const int64_t length = random_log_uniform(state, (double)range.low, (double)range.high);
    return range.unit ? divide_up(length, range.unit) * range.unit : length | 1;
}

static double target_of(target_kind kind, const settings *options) {
    static const double compiled[] = {0, 0.9, 0.85, 0.75, 0};
    static const double one_thread[] = {0, 0.9, 0.7, 0.5, 0};
    if (options->on_gpu) {
        return options->compiled ? compiled[kind] : 0;
    }
    return options->threads == 1 ? one_thread[kind] : 0;
}

static job_spec make(int number, const settings *options) {
    const array_item *item = &items[number];
    job_spec spec = item->spec;
    uint64_t state = (uint64_t)options->seed << 32 | (uint64_t)number;
    spec.target = target_of(item->target, options);
    if (item->length.low) {
        spec.extent[1] = draw_length(item->length, &state);
    }
    /* Images are padded until they are square. */
    if (spec_rank(&spec) == 4) {
        spec.dst.extra_extent[1] = spec.extent[2] - spec.extent[1];
    }
    if (item->target == BESIDE_LOOP) {
        spec.extent[0] = max_i64((int64_t)((double)spec.extent[0] * options->size), 2);
        return options->on_gpu ? (job_spec){.op = 0} : spec;
    }
    /* The host would take seconds to shuffle the index of a gigabyte of short rows. */
    const bool has_short_rows = spec.index.dtype && spec.extent[1] < 64;
    spec_resize(&spec, bytes_to_move(has_short_rows ? 3e8 : 1e9, options) *
                           (0.9 + 0.2 * random_unit(&state)));
    return spec;
}

static bool take_by_loop(void *context) {
    const job *work = context;
    loop_take_rows(work->dst.view.data, work->src.view.data, work->index.view.data,
                   work->spec->extent[0], work->dst.view.pitch[0]);
    return true;
}

static bool compare_with_loop(result *out, const settings *options) {
    job work;
    task both[] = {{job_call, &work, 0}, {take_by_loop, &work, 0}};
    if (!job_prepare(&work, &out->spec, options) || !take_by_loop(&work) || !check_job(&work) ||
        !time_in_turns(both, COUNT_OF(both), 1, true, options)) {
        return false;
    }
    snprintf(out->note, sizeof out->note, "%.2f times the %.0f us of a memcpy loop",
             both[0].seconds / both[1].seconds, 1e6 * both[1].seconds);
    return true;
}

static bool measure_job(result *out, const settings *options) {
    const char *format = items[out->number].format;
    return format ? measure_format(out, format, options) : measure_against_copy(out, options);
}

/* Shows how much of a shortfall is the conversion's own. */
static bool compare_with_no_index(result *out, const settings *options) {
    result plain = {.spec = out->spec, .number = out->number};
    plain.spec.index.dtype = 0;
    if (!measure_job(&plain, options)) {
        return false;
    }
    snprintf(out->note, sizeof out->note, "%.3f without the index",
             plain.baseline_seconds / plain.seconds);
    return true;
}

static bool measure(result *out, const settings *options) {
    const target_kind kind = items[out->number].target;
    return measure_job(out, options) && (kind != BESIDE_LOOP || compare_with_loop(out, options)) &&
           (kind != ROWS_TARGET || compare_with_no_index(out, options));
}

static void summarize(const result *results, int count, const settings *options) {
    (void)options;
    print_geometric_mean(results, count, 0);
}

const suite arrays_suite = {.name = "arrays",
                            .baseline = "a dense copy",
                            .count = COUNT_OF(items),
                            .make = make,
                            .measure = measure,
                            .summarize = summarize};
