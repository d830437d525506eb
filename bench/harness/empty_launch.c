/* The timing of tiny calls, in turns with launches of an empty kernel. */
#include "harness/empty_launch.h"

#include "baseline/gpu.h"
#include "harness/machine.h"

#include <stdio.h>

enum {
    /* Few enough launches that the driver's queue never makes the caller wait. */
    CALLS_PER_SAMPLE = 250
};

static bool launch_empty_kernel(void *context) {
    (void)context;
    return gpu_succeeded(gpu_launch_empty_kernel(machine_stream()));
}

bool time_against_launch(result *out, task ours, const settings *options) {
    const settings longer = with_more_repeats(options);
    const int calls =
        options->size < 1 ? 1 + (int)(CALLS_PER_SAMPLE * options->size) : CALLS_PER_SAMPLE;
    task both[] = {ours, {launch_empty_kernel, NULL, 0}};
    if (!time_in_turns(both, options->on_gpu ? 2 : 1, calls, true, &longer)) {
        return false;
    }
    out->seconds = both[0].seconds;
    out->baseline_seconds = both[1].seconds;
    if (!options->on_gpu) {
        return true;
    }
    const bool ok = time_in_turns(both, COUNT_OF(both), calls, false, &longer);
    snprintf(out->note, sizeof out->note,
             "%.2f empty launches; the call returns after %.2f us, and an empty launch after %.2f",
             out->seconds / out->baseline_seconds, both[0].seconds * 1e6, both[1].seconds * 1e6);
    return ok;
}
