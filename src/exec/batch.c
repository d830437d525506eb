#include "exec/batch.h"

#include "cpu/cpu.h"
#include "exec/cpu_loop.h"
#include "exec/staged_batch.h"
#include "exec/validate.h"
#include "transfer/table.h"

#include <inttypes.h>
#include <stdlib.h>

/* One part of one call. */
typedef struct job_number {
    int64_t index;
    int64_t part;
} job_number;

/* A call of a prepared batch on the CPU. */
typedef struct cpu_call {
    pvi_cpu_schedule *schedule; /* NULL if the call is made from the list at each run. */
    pvi_binding binding;
} cpu_call;

struct pvi_batch {
    pvi_call_list calls;
    bool is_prepared;
    int64_t first_job; /* The first call that is not empty, which decides the place; or -1. */
    int32_t device;

    /* On the CPU. */
    pvi_cpu_load load;
    pvi_spaces shared_spaces; /* See pvi_validate_on_cpu(). */
    bool has_indices;
    pvi_bytes cpu_calls; /* A cpu_call for each call, if the batch is prepared. */

    /* On a GPU. */
    pvi_met_allocations allocations;
    pvi_gpu_batch kernels;
    pvi_kept_table *table; /* Their table, if the batch is prepared. */
    pvi_bytes others;      /* A job_number for each job that is not among them. */
    const char *obstacle;  /* Why no graph can hold the first of those. */
};

pv_status pvi_blame_call(const pvi_call_list *calls, int64_t index, pv_status status) {
    return status == PV_OK
               ? PV_OK
               : PVI_FAIL(status, "%s %" PRId64 ": %s", calls->noun, index, pv_last_error());
}

static pv_status make_job(pvi_job *job, const pvi_batch *batch, int64_t index, int64_t part) {
    PVI_TRY(batch->calls.make(job, batch->calls.context, index, (int)part));
    job->plan.specializes = false;
    return PV_OK;
}

/* ---- Checking and sorting ---- */

static pv_status refuse_place(const pvi_batch *batch, const pvi_job *job) {
    const char *const rule = "all the jobs of a batch must run in one place";
    if (job->device == PVI_ON_CPU) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "it runs on the CPU, and job %" PRId64 " on GPU %d; %s",
                        batch->first_job, batch->device, rule);
    }
    if (batch->device == PVI_ON_CPU) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "it runs on GPU %d, and job %" PRId64 " on the CPU; %s",
                        job->device, batch->first_job, rule);
    }
    return PVI_FAIL(PV_ERR_ARGUMENT, "it runs on GPU %d, and job %" PRId64 " on GPU %d; %s",
                    job->device, batch->first_job, batch->device, rule);
}

static pv_status add_cpu_job(pvi_batch *batch, const pvi_job *job, job_number number) {
    pvi_spaces shared_spaces;
    PVI_TRY(pvi_validate_on_cpu(job, &shared_spaces));
    batch->shared_spaces |= shared_spaces;
    batch->has_indices |= pvi_plan_is_indexed(&job->plan);
    pvi_cpu_load_add(&batch->load, &job->plan, 1);
    if (!batch->is_prepared || job->parts > 1 || job->overlaps) {
        return PV_OK;
    }
    cpu_call *call = (cpu_call *)batch->cpu_calls.data + number.index;
    pvi_binding_of(&call->binding, &job->plan);
    return pvi_cpu_schedule_create(&call->schedule, &job->plan, job->scales);
}

/* The others run after the kernels, so a part joins the kernels only if the one before it has. */
static pv_status add_gpu_job(pvi_batch *batch, const pvi_job *job, job_number number,
                             pv_stream stream) {
    PVI_TRY(pvi_check_labels_on_gpu(job, &batch->allocations, stream));
    const char *obstacle = pvi_capture_obstacle(job);
    const job_number *others = (const void *)batch->others.data;
    const size_t other_count = batch->others.size / sizeof *others;
    if (obstacle || (other_count > 0 && others[other_count - 1].index == number.index)) {
        batch->obstacle = batch->obstacle ? batch->obstacle : obstacle;
        return pvi_bytes_append(&batch->others, &number, sizeof number);
    }
    const pvi_transfer transfer = pvi_job_transfer(job, stream);
    return pvi_gpu_batch_add(&batch->kernels, &job->plan, job->scales,
                             pvi_transfer_side_in(&transfer, PV_PINNED) >= 0, number.part > 0);
}

static pv_status add_call(pvi_batch *batch, int64_t index, pv_stream stream) {
    pvi_job job;
    job.parts = 1;
    for (job_number number = {index, 0}; number.part < job.parts; number.part++) {
        PVI_TRY(make_job(&job, batch, index, number.part));
        if (pvi_job_is_empty(&job)) {
            continue;
        }
        PVI_TRY(job.device != batch->device   ? refuse_place(batch, &job)
                : batch->device == PVI_ON_CPU ? add_cpu_job(batch, &job, number)
                                              : add_gpu_job(batch, &job, number, stream));
    }
    return PV_OK;
}

static pv_status add_calls(pvi_batch *batch, pv_stream stream) {
    for (int64_t index = batch->first_job; index < batch->calls.count; index++) {
        PVI_TRY(pvi_blame_call(&batch->calls, index, add_call(batch, index, stream)));
    }
    return PV_OK;
}

/* Checks the calls up to the first that is not empty. */
static pv_status find_place(pvi_batch *batch) {
    pvi_job job;
    for (int64_t index = 0; index < batch->calls.count; index++) {
        job.parts = 1;
        for (int part = 0; part < job.parts; part++) {
            PVI_TRY(pvi_blame_call(&batch->calls, index, make_job(&job, batch, index, part)));
            if (!pvi_job_is_empty(&job)) {
                batch->first_job = index;
                batch->device = job.device;
                return PV_OK;
            }
        }
    }
    return PV_OK;
}

static pv_status build_on_cpu(pvi_batch *batch) {
    if (batch->is_prepared) {
        const size_t size = (size_t)batch->calls.count * sizeof(cpu_call);
        PVI_TRY(pvi_bytes_reserve(&batch->cpu_calls, size));
        memset(batch->cpu_calls.data, 0, size);
        batch->cpu_calls.size = size;
    }
    return add_calls(batch, NULL);
}

static pv_status build_on_current_gpu(pvi_batch *batch, pv_stream stream) {
    PVI_TRY(pvi_gpu_batch_begin(&batch->kernels));
    PVI_TRY(pvi_gpu_batch_expect(&batch->kernels, batch->calls.count));
    PVI_TRY(add_calls(batch, stream));
    PVI_TRY(pvi_gpu_batch_finish(&batch->kernels));
    if (!batch->is_prepared) {
        return PV_OK;
    }
    const pvi_table_source source = {{batch->kernels.table.data}, {batch->kernels.table.size}};
    PVI_TRY(pvi_kept_table_create(&batch->table, &source, batch->device));
    pvi_bytes_free(&batch->kernels.table);
    return PV_OK;
}

/* Whatever this returns, release() follows. */
static pv_status build(pvi_batch *batch, const pvi_call_list *calls, bool is_prepared,
                       pv_stream stream) {
    *batch = (pvi_batch){
        .calls = *calls, .is_prepared = is_prepared, .first_job = -1, .device = PVI_ON_CPU};
    PVI_TRY(find_place(batch));
    if (batch->first_job < 0) {
        return PV_OK;
    }
    if (batch->device == PVI_ON_CPU) {
        return build_on_cpu(batch);
    }
    pvi_device_guard guard;
    PVI_TRY(pvi_blame_call(calls, batch->first_job, pvi_device_guard_enter(&guard, batch->device)));
    return pvi_device_guard_leave(&guard, build_on_current_gpu(batch, stream));
}

static void release(pvi_batch *batch) {
    const cpu_call *calls = (const void *)batch->cpu_calls.data;
    for (size_t i = 0; i < batch->cpu_calls.size / sizeof *calls; i++) {
        pvi_cpu_schedule_destroy(calls[i].schedule);
    }
    pvi_bytes_free(&batch->cpu_calls);
    pvi_gpu_batch_free(&batch->kernels);
    pvi_kept_table_release(batch->table);
    pvi_bytes_free(&batch->others);
}

/* ---- Running ---- */

__attribute__((noinline)) static pv_status run_unscheduled_call(const pvi_batch *batch,
                                                                int64_t index) {
    pvi_job job;
    job.parts = 1;
    for (int part = 0; part < job.parts; part++) {
        PVI_TRY(make_job(&job, batch, index, part));
        PVI_TRY(pvi_job_is_empty(&job) ? PV_OK : pvi_job_execute(&job, NULL));
    }
    return PV_OK;
}

/* No job may write before the indices of all have been looked at. */
__attribute__((noinline)) static pv_status check_indices(const pvi_batch *batch) {
    pvi_job job;
    for (int64_t index = batch->first_job; index < batch->calls.count; index++) {
        PVI_TRY(make_job(&job, batch, index, 0));
        if (!pvi_job_is_empty(&job)) {
            PVI_TRY(pvi_blame_call(&batch->calls, index, pvi_cpu_check_indices(&job.plan)));
        }
    }
    return PV_OK;
}

static pv_status run_cpu_call(const void *context, int64_t index) {
    const pvi_batch *batch = context;
    const cpu_call *calls = (const void *)batch->cpu_calls.data;
    return pvi_blame_call(&batch->calls, index,
                          calls && calls[index].schedule
                              ? pvi_cpu_schedule_run(calls[index].schedule, &calls[index].binding)
                              : run_unscheduled_call(batch, index));
}

__attribute__((noinline)) static pv_status run_others(const pvi_batch *batch, pv_stream stream) {
    const job_number *others = (const void *)batch->others.data;
    pvi_staged_batch staged;
    pvi_job job;
    pv_status status = pvi_staged_batch_begin(&staged, batch->device, stream);
    for (size_t i = 0; status == PV_OK && i < batch->others.size / sizeof *others; i++) {
        status = make_job(&job, batch, others[i].index, others[i].part);
        if (status == PV_OK) {
            status = pvi_staged_batch_add(&staged, &job,
                                          i > 0 && others[i - 1].index == others[i].index);
        }
    }
    return pvi_staged_batch_end(&staged, status);
}

static pv_status run_on_current_gpu(const char *name, const pvi_batch *batch, pv_stream stream) {
    const job_number *others = (const void *)batch->others.data;
    if (others) {
        PVI_TRY(pvi_blame_call(&batch->calls, others->index,
                               pvi_refuse_capture(name, batch->obstacle, stream)));
    }
    PVI_TRY(pvi_run_kernels(&batch->kernels, batch->table ? batch->table->memory : NULL,
                            batch->device, stream));
    return others ? run_others(batch, stream) : PV_OK;
}

static pv_status run(const char *name, const pvi_batch *batch, pv_stream stream) {
    if (batch->first_job < 0) {
        return PV_OK;
    }
    if (batch->device == PVI_ON_CPU) {
        PVI_TRY(pvi_wait_before_cpu_work(name, batch->shared_spaces, stream));
        PVI_TRY(batch->has_indices ? check_indices(batch) : PV_OK);
        return pvi_cpu_loop(&batch->load, batch->calls.count, run_cpu_call, batch);
    }
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, batch->device));
    return pvi_device_guard_leave(&guard, run_on_current_gpu(name, batch, stream));
}

pv_status pvi_batch_run(const char *name, const pvi_batch *batch, pv_stream stream) {
    pvi_trace_begin(name);
    const pv_status status = run(name, batch, stream);
    pvi_trace_end();
    return status;
}

pv_status pvi_run_calls(const char *name, const pvi_call_list *calls, pv_stream stream) {
    pvi_batch batch;
    pv_status status = build(&batch, calls, false, stream);
    status = status == PV_OK ? pvi_batch_run(name, &batch, stream) : status;
    release(&batch);
    return status;
}

/* ---- Prepared batches ---- */

pv_status pvi_batch_create(pvi_batch **batch, const pvi_call_list *calls) {
    pvi_batch *made = malloc(sizeof *made);
    if (!made) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a batch");
    }
    const pv_status status = build(made, calls, true, NULL);
    if (status != PV_OK) {
        pvi_batch_destroy(made);
        return status;
    }
    *batch = made;
    return PV_OK;
}

pv_status pvi_batch_explain(pv_explanation *out, const pvi_batch *batch) {
    pv_explanation all = {.path = PV_PATH_EMPTY, .device = PVI_ON_CPU, .kernel = "", .reason = ""};
    int64_t most_components = 0;
    int64_t launches = pvi_gpu_batch_launches(&batch->kernels);
    bool staged = false;
    bool temporary = false;
    pvi_job job;
    for (int64_t index = 0; index < batch->calls.count; index++) {
        job.parts = 1;
        for (int part = 0; part < job.parts; part++) {
            pv_explanation one;
            PVI_TRY(make_job(&job, batch, index, part));
            const int64_t components = pvi_job_is_empty(&job) ? 0 : pvi_plan_count(&job.plan);
            const bool runs_apart =
                components > 0 && job.device != PVI_ON_CPU && pvi_capture_obstacle(&job);
            PVI_TRY(pvi_job_explain(&one, &job, !runs_apart));
            /* A call's last part that converts is the one that describes it. */
            if (components > most_components - (part > 0) &&
                (most_components == 0 || !job.only_fills)) {
                most_components = components;
                all = one;
            }
            launches += runs_apart ? one.launches : 0;
            staged |= one.staged;
            temporary |= one.temporary;
        }
    }
    all.launches = launches;
    all.staged = staged;
    all.temporary = temporary;
    *out = all;
    return PV_OK;
}

void pvi_batch_destroy(pvi_batch *batch) {
    if (batch) {
        release(batch);
        free(batch);
    }
}
