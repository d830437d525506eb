/* What a call costs when there is next to nothing to convert. */
#include "harness/check.h"
#include "harness/empty_launch.h"
#include "harness/machine.h"
#include "suites/suites.h"

/* clang-format off */
static const job_spec calls[] = {
    {"8x8", PV_OP_CONVERT, {8, 8}, .src = {PV_U8, {BYTES(16)}}, .dst = {PV_F32}},
    {"64x100_scaled", PV_OP_PROMOTE, {64, 100},
     .src = {PV_U8, {BYTES(128)}}, .dst = {PV_F32}, .param = {[SCALE] = {1.0 / 255}}},
    {"64x100_ci4", PV_OP_UNPACK, {64, 100}, .src = {PV_CI4, {BYTES(128)}}, .dst = {PV_CI8}},
    {"64x100_per_row", PV_OP_QUANTIZE, {64, 100},
     .src = {PV_F32, {BYTES(512)}}, .dst = {PV_I8}, .param = {[SCALE] = {0.07, PV_F32, {1, 0}}}},
    {"64x100_transposed", PV_OP_COPY, {64, 100},
     .src = {PV_F32, {BYTES(512)}}, .dst = {PV_F32, .order = "10"}},
    {"3_ci16be", PV_OP_CONVERT, {3}, .src = {PV_CI16 | PV_BE}, .dst = {PV_CF32}},
    {"360_ci16be", PV_OP_CONVERT, {360}, .src = {PV_CI16 | PV_BE}, .dst = {PV_CF32}},
    {"2000_ci16be", PV_OP_CONVERT, {2000}, .src = {PV_CI16 | PV_BE}, .dst = {PV_CF32}},
    {"100_i24be", PV_OP_CONVERT, {100}, .src = {PV_I24 | PV_BE}, .dst = {PV_F32}},
    {"250_i24be", PV_OP_CONVERT, {250}, .src = {PV_I24 | PV_BE}, .dst = {PV_F32}},
    {"500_i24be", PV_OP_CONVERT, {500}, .src = {PV_I24 | PV_BE}, .dst = {PV_F32}},
};
/* clang-format on */

static job_spec make(int item, const settings *options) {
    job_spec spec = calls[item];
    spec.target = options->on_gpu ? 1 / 1.5 : 0;
    return spec;
}

/* callgrind counts one call by this function's name: --toggle-collect=counted_call. */
__attribute__((noinline)) static bool counted_call(void *context) {
    return job_call(context);
}

static bool measure(result *out, const settings *options) {
    job work;
    out->bytes = spec_moved_bytes(&out->spec);
    return job_prepare(&work, &out->spec, options) && job_explain(&work, &out->explained) &&
           job_call(&work) && machine_sync() &&
           time_against_launch(out, (task){counted_call, &work, 0}, options) && check_job(&work);
}

const suite calls_suite = {.name = "calls",
                           .baseline = "an empty kernel's launch, on a GPU",
                           .count = COUNT_OF(calls),
                           .make = make,
                           .measure = measure};
