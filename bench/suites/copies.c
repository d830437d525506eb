/* pv_copy() of padded rows against cudaMemcpy2D. Rates count the payload once. */
#include "baseline/gpu.h"
#include "harness/check.h"
#include "harness/machine.h"
#include "harness/timing.h"
#include "suites/suites.h"

#include <stdio.h>

static const struct {
    int row_bytes;
    int pitch;
} shapes[] = {{12, 16}, {100, 128}, {8000, 8032}};

static const struct {
    const char *name;
    placement from;
    placement to;
    double payload_bytes;
    double narrow_target; /* for the first shape; the others should only be no slower */
} routes[] = {{"device", LOCAL, LOCAL, 256e6, 10},
              {"upload", PINNED, LOCAL, 48e6, 5},
              {"download", LOCAL, PINNED, 48e6, 0}};

enum {
    ITEMS_PER_ROUTE = 2 * COUNT_OF(shapes),
    BATCH = 6 /* calls in a sample, so that the wait after them counts for little */
};

static job_spec make(int item, const settings *options) {
    const int route = item / ITEMS_PER_ROUTE;
    const int shape = item % ITEMS_PER_ROUTE / 2;
    const bool to_padded = item % 2;
    const int64_t pitch_bits = BYTES(shapes[shape].pitch);
    job_spec spec = {
        .op = PV_OP_COPY,
        .extent = {1024, shapes[shape].row_bytes},
        .src = {.dtype = PV_U8, .step_bits = {pitch_bits}, .place = routes[route].from},
        .dst = {.dtype = PV_U8, .step_bits = {to_padded * pitch_bits}, .place = routes[route].to}};
    if (routes[route].narrow_target > 0) {
        spec.target = shape == 0 ? routes[route].narrow_target : 1;
    }
    snprintf(spec.name, sizeof spec.name, "%s_%d_%s", routes[route].name, shapes[shape].row_bytes,
             to_padded ? "padded" : "dense");
    spec_resize(&spec, 2 * routes[route].payload_bytes * options->size);
    return spec;
}

/* The baseline has a destination of its own, or its output would pass the check for ours. */
typedef struct copy_2d {
    const job *work;
    region to;
} copy_2d;

static bool call_copy_2d(void *context) {
    const copy_2d *copy = context;
    const pv_view *src = &copy->work->src.view;
    return gpu_succeeded(gpu_copy_2d(copy->to.bytes, (size_t)copy->work->dst.view.pitch[0],
                                     src->data, (size_t)src->pitch[0], (size_t)src->extent[1],
                                     (size_t)src->extent[0], machine_stream()));
}

static bool measure(result *out, const settings *options) {
    job work;
    copy_2d copy = {.work = &work};
    task both[] = {{job_call, &work, 0}, {call_copy_2d, &copy, 0}};
    const bool ok = job_prepare(&work, &out->spec, options) &&
                    arena_output(&copy.to, ARENA_BASELINE_DST, work.dst.memory.space,
                                 work.dst.memory.size_bytes, 0) &&
                    time_in_turns(both, COUNT_OF(both), BATCH, true, options);
    out->bytes = spec_array_bytes(&out->spec, &out->spec.src);
    out->seconds = both[0].seconds;
    out->baseline_seconds = both[1].seconds;
    return ok && check_job(&work);
}

const suite copies_suite = {.name = "copies",
                            .baseline = "cudaMemcpy2D",
                            .count = COUNT_OF(routes) * ITEMS_PER_ROUTE,
                            .needs_gpu = true,
                            .make = make,
                            .measure = measure};
