/* What a call costs when there is next to nothing to convert. */
#include "baseline/gpu.h"
#include "harness/check.h"
#include "harness/machine.h"
#include "harness/timing.h"
#include "suites/suites.h"

#include <stdio.h>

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
};
/* clang-format on */

enum {
    /* Few enough launches that the driver's queue never makes the caller wait. */
    BATCH = 250,
    LEAST_REPEATS = 21
};

static job_spec make(int item, const settings *options) {
    job_spec spec = calls[item];
    spec.target = options->on_gpu ? 1 / 1.5 : 0;
    return spec;
}

static bool launch_empty_kernel(void *context) {
    (void)context;
    return gpu_succeeded(gpu_launch_empty_kernel(machine_stream()));
}

/* callgrind counts one call by this function's name: --toggle-collect=counted_call. */
__attribute__((noinline)) static bool counted_call(void *context) {
    return job_call(context);
}

/* A GPU's time includes the wait for the batch, so a slow kernel shows as well as a slow call. */
static bool measure(result *out, const settings *options) {
    settings longer = *options;
    longer.repeats = (int)max_i64(options->repeats, LEAST_REPEATS);
    const int batch = options->size < 1 ? 1 + (int)(BATCH * options->size) : BATCH;
    job work;
    task both[] = {{counted_call, &work, 0}, {launch_empty_kernel, NULL, 0}};
    bool ok = job_prepare(&work, &out->spec, options) && job_call(&work) && machine_sync();
    if (ok && options->on_gpu) {
        ok = time_in_turns(both, COUNT_OF(both), batch, false, &longer);
        printf("  until the call returns: %.2f us, and %.2f us for the empty kernel\n",
               both[0].seconds * 1e6, both[1].seconds * 1e6);
    }
    ok = ok && time_in_turns(both, options->on_gpu ? 2 : 1, batch, true, &longer);
    out->bytes = spec_moved_bytes(&out->spec);
    out->seconds = both[0].seconds;
    out->baseline_seconds = both[1].seconds;
    return ok && check_job(&work);
}

const suite calls_suite = {.name = "calls",
                           .baseline = "an empty kernel's launch, on a GPU",
                           .count = COUNT_OF(calls),
                           .make = make,
                           .measure = measure};
