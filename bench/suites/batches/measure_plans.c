/* Measures one plan on packets: all of them in one call, or one at a time. */
#include "baseline/gpu.h"
#include "baseline/loops.h"
#include "harness/dense_copy.h"
#include "harness/empty_launch.h"
#include "harness/machine.h"
#include "suites/batches/measure.h"

#include <stdio.h>

enum {
    /* With this many passes over a short list of packets, a sample lasts a millisecond or so. */
    PASSES_PER_SAMPLE = 2000
};

/* A plan explains one run. On a GPU many pairs may take another kernel, so the row names none. */
static void forget_single_kernel(result *out, const settings *options) {
    if (options->on_gpu) {
        out->explained = (pv_explanation){0};
    }
}

bool measure_packets(result *out, packets *list, const settings *options) {
    task ours = {packets_run_many, list, 0};
    forget_single_kernel(out, options);
    if (!time_against_copy(out, ours, options) || !packets_check(list)) {
        return false;
    }
    if (!options->on_gpu || options->once) {
        return true;
    }
    const bool ok = time_in_turns(&ours, 1, 1, true, options);
    snprintf(out->note, sizeof out->note,
             "one call on an idle stream, host time included: %.2f us, %.3f of the copy",
             ours.seconds * 1e6, out->baseline_seconds / ours.seconds);
    return ok;
}

typedef struct upload {
    const region *from;
    region to;
} upload;

static bool call_upload(void *context) {
    const upload *copy = context;
    return gpu_succeeded(
        gpu_copy(copy->to.bytes, copy->from->bytes, (size_t)copy->to.size_bytes, machine_stream()));
}

bool measure_uploads(result *out, packets *list, const settings *options) {
    forget_single_kernel(out, options);
    upload dense = {.from = &list->first.src.memory};
    task both[] = {{call_upload, &dense, 0}, {packets_run_many, list, 0}};
    out->bytes = spec_array_bytes(&out->spec, &out->spec.src);
    const bool ok = arena_output(&dense.to, ARENA_BASELINE_DST, PV_DEVICE, out->bytes, 0) &&
                    time_in_turns(both, COUNT_OF(both), 1, true, options);
    out->baseline_seconds = both[0].seconds;
    out->seconds = both[1].seconds;
    snprintf(out->note, sizeof out->note,
             "against a dense upload from the same memory, which takes %.2f us",
             out->baseline_seconds * 1e6);
    return ok && packets_check(list);
}

/* The next three functions each convert the packets of a list one by one. */
static bool run_plan_on_each(void *context) {
    const packets *list = context;
    pv_status status = PV_OK;
    for (int64_t i = 0; status == PV_OK && i < list->count; i++) {
        status = pv_plan_run(list->plan, list->dst[i], list->src[i], list->first.stream);
    }
    return status == PV_OK || succeeded(status);
}

static bool run_plain_call_on_each(void *context) {
    packets *list = context;
    bool ok = true;
    for (int64_t i = 0; ok && i < list->count; i++) {
        list->first.dst.view.data = list->dst[i];
        list->first.src.view.data = (void *)list->src[i];
        ok = job_call(&list->first);
    }
    return ok;
}

static bool run_loop_on_each(void *context) {
    const packets *list = context;
    const int64_t length = list->spec.extent[1] * (list->spec.dst.dtype == PV_CF32 ? 2 : 1);
    const float scale = (float)list->spec.param[SCALE].value;
    for (int64_t i = 0; i < list->count; i++) {
        if (scale != 0) {
            loop_i16be_to_scaled_f32(list->dst[i], list->src[i], length, scale);
        } else {
            loop_i16be_to_f32(list->dst[i], list->src[i], length);
        }
    }
    return true;
}

bool measure_against_launch(result *out, packets *list, const settings *options) {
    return time_against_launch(out, (task){run_plan_on_each, list, 0}, options) &&
           packets_check(list);
}

bool measure_against_loop(result *out, packets *list, const settings *options) {
    task ways[] = {{run_plan_on_each, list, 0},
                   {run_loop_on_each, list, 0},
                   {run_plain_call_on_each, list, 0}};
    /* The three write the same packets, so each is checked on its own before they take turns. */
    bool ok = true;
    for (int i = 0; ok && i < COUNT_OF(ways); i++) {
        ok = job_poison(&list->first) && ways[i].call(list) && packets_check(list);
    }
    const settings longer = with_more_repeats(options);
    const int passes = 1 + (int)(PASSES_PER_SAMPLE * options->size);
    ok = ok && time_in_turns(ways, COUNT_OF(ways), passes, true, &longer);
    const double count = (double)list->count;
    out->bytes /= list->count;
    out->seconds = ways[0].seconds / count;
    out->baseline_seconds = ways[1].seconds / count;
    snprintf(out->note, sizeof out->note,
             "%.1f ns, %.2f times the plain loop's %.1f ns; a plain call takes %.1f ns",
             out->seconds * 1e9, out->seconds / out->baseline_seconds, out->baseline_seconds * 1e9,
             ways[2].seconds / count * 1e9);
    return ok;
}
