/* pv_quantize_auto() against the two calls that it stands for, on each everyday job that has it. */
#include "harness/check.h"
#include "harness/timing.h"
#include "suites/suites.h"

static job_spec make(int item, const settings *options) {
    job_spec spec = everyday_suite.make(item, options);
    spec.target = 1;
    return spec.op == PV_OP_QUANTIZE_AUTO && !options->on_gpu ? spec : (job_spec){0};
}

static bool call_halves(void *context) {
    const job *work = context;
    const pv_view *dst = &work->dst.view;
    const pv_view *src = &work->src.view;
    return succeeded(
               pv_compute_scales(src, dst->dtype, work->spec->method, &work->options, NULL)) &&
           succeeded(pv_quantize(dst, src, &work->options, NULL));
}

static bool measure(result *out, const settings *options) {
    job work;
    task both[] = {{call_halves, &work, 0}, {job_call, &work, 0}};
    out->bytes = spec_moved_bytes(&out->spec);
    const bool ok = job_prepare(&work, &out->spec, options) &&
                    job_explain(&work, &out->explained) &&
                    time_in_turns(both, COUNT_OF(both), 1, true, options);
    out->baseline_seconds = both[0].seconds;
    out->seconds = both[1].seconds;
    return ok && job_poison(&work) && job_call(&work) && check_job(&work);
}

const suite halves_suite = {.name = "halves",
                            .baseline = "pv_compute_scales and pv_quantize",
                            .count = EVERYDAY_COUNT,
                            .make = make,
                            .measure = measure};
