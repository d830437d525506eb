/* Measures lists of different jobs: prepared batches, pv_run_many() and plain calls. */
#include "baseline/gpu.h"
#include "harness/dense_copy.h"
#include "harness/machine.h"
#include "suites/batches/measure.h"

#include <stdio.h>
#include <stdlib.h>

static const double host_budget_seconds = 1e-6;

static bool measure_with(bool (*run)(void *), result *out, batch *list, const settings *options) {
    return time_against_copy(out, (task){run, list, 0}, options) && batch_check(list);
}

bool measure_prepared(result *out, batch *list, const settings *options) {
    return measure_with(batch_run_plan, out, list, options);
}

bool measure_run_many(result *out, batch *list, const settings *options) {
    return measure_with(batch_run_many, out, list, options);
}

bool measure_plain_calls(result *out, batch *list, const settings *options) {
    out->explained.launches = 0;
    for (int i = 0; i < list->count; i++) {
        pv_explanation alone = {0};
        if (!job_explain(&list->jobs[i], &alone)) {
            return false;
        }
        out->explained.launches += alone.launches;
    }
    return measure_with(batch_run_plain_calls, out, list, options);
}

/* Puts CUB's three arrays in the GPU's memory, one after another, and gives it its scratch. */
static bool prepare_cub(gpu_copy_list *copies, const batch *list) {
    const size_t count = (size_t)list->count;
    const size_t table_bytes = count * (2 * sizeof(void *) + sizeof(uint32_t));
    void **addresses = malloc(table_bytes);
    if (!addresses) {
        return failure("out of memory");
    }
    uint32_t *sizes = (uint32_t *)(addresses + 2 * count);
    for (size_t i = 0; i < count; i++) {
        addresses[i] = list->jobs[i].dst.view.data;
        addresses[count + i] = list->jobs[i].src.view.data;
        sizes[i] = (uint32_t)spec_count(&list->specs[i]);
    }
    region table;
    const bool uploaded = arena_output(&table, ARENA_SRC, PV_DEVICE, (int64_t)table_bytes, 0) &&
                          machine_copy(PV_DEVICE, table.bytes, addresses, table.size_bytes);
    free(addresses);
    if (!uploaded) {
        return false;
    }
    void *const *on_gpu = (void *const *)table.bytes;
    *copies = (gpu_copy_list){.to = on_gpu,
                              .from = (const void *const *)(on_gpu + count),
                              .size_bytes = (const uint32_t *)(on_gpu + 2 * count),
                              .count = (uint32_t)count};
    region scratch = {0};
    const bool ok = gpu_succeeded(gpu_copy_batched(copies, machine_stream())) &&
                    arena_output(&scratch, ARENA_DST, PV_DEVICE, (int64_t)copies->scratch_bytes, 0);
    copies->scratch = scratch.bytes;
    return ok;
}

static bool call_cub(void *context) {
    return gpu_succeeded(gpu_copy_batched(context, machine_stream()));
}

bool measure_against_cub(result *out, batch *list, const settings *options) {
    const settings longer = with_more_repeats(options);
    gpu_copy_list copies;
    task ours = {batch_run_plan, list, 0};
    task cub = {call_cub, &copies, 0};
    if (!time_with_events(&ours, &longer) || !batch_check(list)) {
        return false;
    }
    if (!gpu_has_cub()) {
        out->state = SKIPPED;
        snprintf(out->note, sizeof out->note, "CUB needs a build with CUDA");
        return true;
    }
    const bool ok = batch_poison(list) && prepare_cub(&copies, list) &&
                    time_with_events(&cub, &longer) && batch_check(list);
    out->seconds = ours.seconds;
    out->baseline_seconds = cub.seconds;
    snprintf(out->note, sizeof out->note, "against CUB, which takes %.2f us", cub.seconds * 1e6);
    return ok;
}

bool measure_host_time(result *out, batch *list, const settings *options) {
    const settings longer = with_more_repeats(options);
    task ours = {batch_run_many, list, 0};
    const bool ok = time_in_turns(&ours, 1, 1, false, &longer);
    out->bytes /= list->count;
    out->seconds = ours.seconds / list->count;
    out->baseline_seconds = host_budget_seconds;
    snprintf(out->note, sizeof out->note, "host time for each of %d jobs, against %g us",
             list->count, host_budget_seconds * 1e6);
    return ok && batch_check(list);
}
