/* Conversions that cross the bus, against cudaMemcpy of the host's bytes from or to the same kind
 * of memory. Rates count the host's elements. */
#include "baseline/gpu.h"
#include "harness/check.h"
#include "harness/machine.h"
#include "harness/timing.h"
#include "suites/suites.h"

/* The host's side of each is about 128 MB. */
/* clang-format off */
static const job_spec transfers[] = {
    {"up_pinned_u2_f32", PV_OP_PROMOTE, {16384, 32000}, .target = 0.9, .levels = vdif_levels,
     .src = {PV_U2, {BYTES(8032)}, BYTES(32), .place = PINNED}, .dst = {PV_F32}},
    {"up_pageable_u2_f32", PV_OP_PROMOTE, {16384, 32000}, .target = 2, .levels = vdif_levels,
     .src = {PV_U2, {BYTES(8032)}, BYTES(32), .place = PAGEABLE}, .dst = {PV_F32}},
    {"up_pinned_copy", PV_OP_COPY, {4096, 8000}, .src = {PV_F32, .place = PINNED}, .dst = {PV_F32}},
    {"up_pageable_copy", PV_OP_COPY, {4096, 8000}, .src = {PV_F32, .place = PAGEABLE}, .dst = {PV_F32}},
    {"up_pinned_turn", PV_OP_CONVERT, {16000, 8192},
     .src = {PV_CI4, .pad_bytes = 64, .place = PINNED}, .dst = {PV_CF16, .order = "10"}},
    {"down_pinned_f32_i4", PV_OP_QUANTIZE, {32000, 8192},
     .src = {PV_F32}, .dst = {PV_I4, .place = PINNED}, .param = {[SCALE] = {1.1}}},
    {"down_pageable_f32_i4", PV_OP_QUANTIZE, {32000, 8192},
     .src = {PV_F32}, .dst = {PV_I4, .place = PAGEABLE}, .param = {[SCALE] = {1.1}}},
    {"down_pinned_padded", PV_OP_CONVERT, {16384, 4000},
     .src = {PV_F32}, .dst = {PV_F16, .pad_bytes = 32, .place = PINNED}},
    {"down_pageable_padded", PV_OP_CONVERT, {16384, 4000},
     .src = {PV_F32}, .dst = {PV_F16, .pad_bytes = 32, .place = PAGEABLE}},
};
/* clang-format on */

static job_spec make(int item, const settings *options) {
    job_spec spec = transfers[item];
    spec_resize(&spec, (double)spec_moved_bytes(&spec) * options->size);
    return spec;
}

typedef struct plain_copy {
    const region *from;
    region to;
} plain_copy;

static bool call_plain_copy(void *context) {
    const plain_copy *copy = context;
    return gpu_succeeded(
        gpu_copy(copy->to.bytes, copy->from->bytes, (size_t)copy->to.size_bytes, machine_stream()));
}

static bool measure(result *out, const settings *options) {
    const job_spec *spec = &out->spec;
    job work;
    plain_copy copy = {.from = &work.src.memory};
    task both[] = {{call_plain_copy, &copy, 0}, {job_call, &work, 0}};
    out->bytes = spec_array_bytes(spec, spec->src.place == LOCAL ? &spec->dst : &spec->src);
    const bool ok =
        job_prepare(&work, spec, options) &&
        arena_output(&copy.to, ARENA_BASELINE_DST, work.dst.memory.space, out->bytes, 0) &&
        time_in_turns(both, COUNT_OF(both), 1, true, options);
    out->baseline_seconds = both[0].seconds;
    out->seconds = both[1].seconds;
    return ok && check_job(&work);
}

const suite transfers_suite = {.name = "transfers",
                               .baseline = "cudaMemcpy of the host's bytes",
                               .count = COUNT_OF(transfers),
                               .needs_gpu = true,
                               .make = make,
                               .measure = measure};
