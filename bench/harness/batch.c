/* Sets up, runs and checks a list of jobs. */
#include "harness/batch.h"

#include "harness/check.h"
#include "harness/machine.h"

#include <stdio.h>
#include <stdlib.h>

/* An upper bound on what a job takes from a pool: every operand, with room for its alignment. */
static int64_t pool_bytes_of(const job_spec *spec) {
    int64_t bytes = spec_buffer_bytes(spec, &spec->src) + spec_buffer_bytes(spec, &spec->dst) +
                    spec_buffer_bytes(spec, &spec->low);
    for (int role = 0; role < PARAM_COUNT; role++) {
        int64_t extent[MAX_AXES];
        const param_spec *param = &spec->param[role];
        bytes += spec_param_extents(spec, param, extent) * pv_dtype_bits(param->dtype) / 8;
    }
    return bytes + (int64_t)(3 + PARAM_COUNT) * POOL_ALIGN_BYTES;
}

bool batch_prepare(batch *list, job_drawer draw, int count, pool_kind kind,
                   const settings *options) {
    *list = (batch){.count = count,
                    .specs = calloc((size_t)count, sizeof *list->specs),
                    .jobs = calloc((size_t)count, sizeof *list->jobs),
                    .entries = calloc((size_t)count, sizeof *list->entries)};
    if (!list->specs || !list->jobs || !list->entries) {
        failure("out of memory");
        return false;
    }
    int64_t capacity_bytes = 0;
    for (int i = 0; i < count; i++) {
        list->specs[i] = draw(i, options);
        list->moved_bytes += spec_moved_bytes(&list->specs[i]);
        capacity_bytes += pool_bytes_of(&list->specs[i]);
    }
    bool ok = pool_open(&list->memory, kind, capacity_bytes, options);
    for (int i = 0; ok && i < count; i++) {
        ok = job_prepare_in(&list->jobs[i], &list->memory, &list->specs[i], options);
        list->entries[i] = job_entry(&list->jobs[i]);
    }
    return ok && succeeded(pv_plan_create_many(&list->plan, list->entries, count));
}

bool batch_run_plan(void *context) {
    const batch *list = context;
    return succeeded(pv_plan_run(list->plan, NULL, NULL, machine_stream()));
}

bool batch_run_many(void *context) {
    const batch *list = context;
    return succeeded(pv_run_many(list->entries, list->count, machine_stream()));
}

bool batch_run_plain_calls(void *context) {
    const batch *list = context;
    bool ok = true;
    for (int i = 0; ok && i < list->count; i++) {
        ok = job_call(&list->jobs[i]);
    }
    return ok;
}

bool batch_check(const batch *list) {
    for (int i = 0; i < list->count; i++) {
        if (!check_job_briefly(&list->jobs[i])) {
            char reason[MESSAGE_SIZE];
            char layout[MESSAGE_SIZE];
            snprintf(reason, sizeof reason, "%s", last_failure());
            spec_describe(&list->specs[i], layout, sizeof layout);
            return failure("job %d, %s: %s", i, layout, reason);
        }
    }
    return true;
}

bool batch_poison(const batch *list) {
    bool ok = true;
    for (int i = 0; ok && i < list->count; i++) {
        ok = job_poison(&list->jobs[i]);
    }
    return ok;
}

void batch_release(batch *list) {
    /* A plan must outlive the work that was queued with it, even after a failure. */
    if (machine_stream()) {
        (void)pv_stream_sync(machine_stream());
    }
    pv_plan_destroy(list->plan);
    pool_close(&list->memory);
    free(list->entries);
    free(list->jobs);
    free(list->specs);
}
