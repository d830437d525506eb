/* The suite `batches`: prepared plans, and many jobs in one call. This file lists its rows. */
#include "harness/dense_copy.h"
#include "suites/batches/draw.h"
#include "suites/batches/measure.h"
#include "suites/suites.h"

#include <math.h>
#include <stdio.h>

enum {
    ON_CPU = 1,
    ON_GPU = 2,
    ON_BOTH = ON_CPU | ON_GPU
};

enum {
    MANY = 100000,
    UPLOADED = 16384, /* about as many bytes as an item of the suite `transfers` moves */
    FEW = 4           /* so that the addresses change, but all the packets fit the L1 cache */
};

/* A row that runs a list of different jobs. */
typedef struct list_row {
    const char *name;
    job_drawer draw;
    bool (*measure)(result *out, batch *list, const settings *options);
    double target;
    int devices;
    pool_kind memory;
} list_row;

/* A row that runs one plan on packets, which lie along axis 0. */
typedef struct packet_row {
    int devices;
    bool (*measure)(result *out, packets *list, const settings *options);
    job_spec spec;
} packet_row;

/* The spec of a few packets that each have a header of 28 bytes, as in VITA 49, and then `length`
 * big-endian samples. The target of 0.5 is twice the plain loop's time. */
#define SAMPLES(name, length, from, to, scale)                                                     \
    name, (scale) != 0 ? PV_OP_PROMOTE : PV_OP_CONVERT, {FEW, length},                             \
        .src = {(from) | PV_BE, .start_bits = BYTES(28), .pad_bytes = 28}, .dst = {to},            \
        .param = {[SCALE] = {scale}}, .target = 0.5

/* clang-format off */
static const list_row list_rows[] = {
    {"mixed", draw_mixed, measure_prepared, 0.8, ON_BOTH},
    {"mixed_cropped", draw_mixed_cropped, measure_prepared, 0, ON_GPU},
    {"mixed_transposed", draw_mixed_transposed, measure_prepared, 0, ON_GPU},
    {"mixed_auto", draw_computed_scales, measure_prepared, 0, ON_GPU},
    {"mixed_run_many", draw_mixed, measure_run_many, 0, ON_GPU},
    {"mixed_plain_calls", draw_mixed, measure_plain_calls, 0, ON_GPU},

    {"cub_small", draw_small_copy, measure_against_cub, 1, ON_GPU},
    {"cub_small_odd", draw_small_odd_copy, measure_against_cub, 1, ON_GPU},
    {"cub_large", draw_large_copy, measure_against_cub, 0, ON_GPU},
    {"cub_large_odd", draw_large_odd_copy, measure_against_cub, 0, ON_GPU},

    {"host_mixed", draw_mixed, measure_host_time, 1, ON_GPU},
    {"host_copies", draw_small_copy, measure_host_time, 1, ON_GPU},
    {"host_transposed", draw_mixed_transposed, measure_host_time, 1, ON_GPU},
    {"host_mixed_apart", draw_mixed, measure_host_time, 1, ON_GPU, ALLOCATION_PER_ARRAY},
    {"host_copies_apart", draw_small_copy, measure_host_time, 1, ON_GPU, ALLOCATION_PER_ARRAY},
};

static const packet_row packet_rows[] = {
    {ON_BOTH, measure_packets, {"packets_copy", PV_OP_COPY, {MANY, 8192},
     .src = {PV_U8}, .dst = {PV_U8}, .target = 0.8}},
    {ON_BOTH, measure_packets, {"packets_vdif", PV_OP_PROMOTE, {MANY, 32000},
     .src = {PV_U2, {BYTES(8032)}, BYTES(32)}, .dst = {PV_F32}, .levels = vdif_levels, .target = 0.8}},
    {ON_BOTH, measure_packets, {"packets_ci4_ci8", PV_OP_UNPACK, {MANY, 8192},
     .src = {PV_CI4, {BYTES(8256)}, BYTES(64)}, .dst = {PV_CI8}, .target = 0.8}},
    {ON_BOTH, measure_packets, {"packets_ci8_cf16", PV_OP_CONVERT, {MANY, 4096},
     .src = {PV_CI8, {BYTES(8256)}, BYTES(64)}, .dst = {PV_CF16}, .target = 0.8}},
    {ON_BOTH, measure_packets, {"packets_i16be_f32", PV_OP_CONVERT, {MANY, 4096},
     .src = {PV_I16 | PV_BE, {BYTES(8220)}, BYTES(28)}, .dst = {PV_F32}, .target = 0.8}},
    {ON_BOTH, measure_packets, {"packets_transposed", PV_OP_CONVERT, {MANY, 64, 64},
     .src = {PV_CI8, {BYTES(8256)}, BYTES(64)}, .dst = {PV_CF16, .order = "021"}, .target = 0.8}},
    {ON_CPU, measure_packets, {"packets_short", PV_OP_CONVERT, {MANY, 364},
     .src = {PV_CI16 | PV_BE, {BYTES(1484)}, BYTES(28)}, .dst = {PV_CF32}}},

    {ON_GPU, measure_uploads, {"packets_pinned", PV_OP_UNPACK, {UPLOADED, 8192},
     .src = {PV_CI4, {BYTES(8256)}, BYTES(64), .place = PINNED}, .dst = {PV_CI8}}},
    {ON_GPU, measure_uploads, {"packets_pageable", PV_OP_UNPACK, {UPLOADED, 8192},
     .src = {PV_CI4, {BYTES(8256)}, BYTES(64), .place = PAGEABLE}, .dst = {PV_CI8}}},

    {ON_GPU, measure_against_launch, {"launch_8x8", PV_OP_CONVERT, {1, 8, 8},
     .src = {PV_U8, {0, BYTES(16)}}, .dst = {PV_F32}, .target = 1 / 1.5}},
    {ON_GPU, measure_against_launch, {"launch_64x100_scaled", PV_OP_PROMOTE, {1, 64, 100},
     .src = {PV_U8, {0, BYTES(128)}}, .dst = {PV_F32}, .param = {[SCALE] = {1.0 / 255}}, .target = 1 / 1.5}},

    {ON_CPU, measure_against_loop, {SAMPLES("loop_128", 128, PV_I16, PV_F32, 0)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_256", 256, PV_I16, PV_F32, 0)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_500", 500, PV_I16, PV_F32, 0)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_complex_128", 128, PV_CI16, PV_CF32, 0)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_complex_364", 364, PV_CI16, PV_CF32, 0)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_128_scaled", 128, PV_I16, PV_F32, 1.0 / 32767)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_256_scaled", 256, PV_I16, PV_F32, 1.0 / 32767)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_500_scaled", 500, PV_I16, PV_F32, 1.0 / 32767)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_complex_128_scaled", 128, PV_CI16, PV_CF32, 1.0 / 32767)}},
    {ON_CPU, measure_against_loop, {SAMPLES("loop_complex_364_scaled", 364, PV_CI16, PV_CF32, 1.0 / 32767)}},
};
/* clang-format on */

static bool applies(int devices, const settings *options) {
    return devices & (options->on_gpu ? ON_GPU : ON_CPU);
}

/* A list is described by its first job. Its target is for a GPU. */
static job_spec make_list(const list_row *row, const settings *options) {
    job_spec spec = row->draw(0, options);
    snprintf(spec.name, sizeof spec.name, "%s", row->name);
    spec.target = options->on_gpu ? row->target : 0;
    return spec;
}

/* The size factor changes the number of packets in a long list, and never their length. */
static job_spec make_packets(const packet_row *row, const settings *options) {
    job_spec spec = row->spec;
    if (spec.extent[0] > FEW) {
        const double full_bytes = (double)spec_moved_bytes(&spec);
        const double factor = bytes_to_move(full_bytes, options) / full_bytes;
        spec.extent[0] = max_i64(llround((double)spec.extent[0] * factor), FEW);
        spec.target = options->on_gpu ? spec.target : 0;
    }
    return spec;
}

static job_spec make(int item, const settings *options) {
    const job_spec left_out = {""};
    if (item < COUNT_OF(list_rows)) {
        const list_row *row = &list_rows[item];
        return applies(row->devices, options) ? make_list(row, options) : left_out;
    }
    const packet_row *row = &packet_rows[item - COUNT_OF(list_rows)];
    return applies(row->devices, options) ? make_packets(row, options) : left_out;
}

static bool measure_list_row(const list_row *row, result *out, const settings *options) {
    batch list;
    bool ok = batch_prepare(&list, row->draw, list_length(options), row->memory, options);
    out->bytes = list.moved_bytes;
    ok = ok && succeeded(pv_plan_explain(&out->explained, list.plan)) &&
         row->measure(out, &list, options);
    batch_release(&list);
    return ok;
}

static bool measure_packet_row(const packet_row *row, result *out, const settings *options) {
    packets list;
    out->bytes = spec_moved_bytes(&out->spec);
    const bool ok = packets_prepare(&list, &out->spec, options) &&
                    succeeded(pv_plan_explain(&out->explained, list.plan)) &&
                    row->measure(out, &list, options);
    packets_release(&list);
    return ok;
}

static bool measure(result *out, const settings *options) {
    return out->number < COUNT_OF(list_rows)
               ? measure_list_row(&list_rows[out->number], out, options)
               : measure_packet_row(&packet_rows[out->number - COUNT_OF(list_rows)], out, options);
}

const suite batches_suite = {.name = "batches",
                             .baseline = "a dense copy, unless the line below a row names another",
                             .count = COUNT_OF(list_rows) + COUNT_OF(packet_rows),
                             .make = make,
                             .measure = measure};
