#include "exec/prepared.h"

#include "cuda/pairs.h"
#include "exec/cpu_loop.h"
#include "exec/validate.h"
#include "memory/scratch.h"
#include "transfer/table.h"

static bool is_pinned(const pvi_job *job) {
    const pvi_transfer transfer = pvi_job_transfer(job, NULL);
    return pvi_transfer_side_in(&transfer, PV_PINNED) >= 0;
}

static pv_status prepare_on_current_gpu(pvi_prepared *prepared) {
    const pvi_job *job = &prepared->job;
    PVI_TRY(pvi_check_labels_on_gpu(job, NULL, NULL));
    if (pvi_capture_obstacle(job) || is_pinned(job)) {
        return PV_OK;
    }
    prepared->scratch_bytes = pvi_gpu_scratch_bytes(&job->plan, job->scales);
    return pvi_gpu_schedule_create(&prepared->gpu, &job->plan, job->scales);
}

pv_status pvi_prepare(pvi_prepared *prepared) {
    pvi_job *job = &prepared->job;
    job->overlaps = false;
    pvi_binding_of(&prepared->binding, &job->plan);
    if (job->device == PVI_ON_CPU) {
        PVI_TRY(pvi_validate_on_cpu(job, &prepared->shared_spaces));
        PVI_TRY(pvi_cpu_schedule_create(&prepared->cpu, &job->plan, job->scales));
    } else {
        pvi_device_guard guard;
        PVI_TRY(pvi_device_guard_enter(&guard, job->device));
        PVI_TRY(pvi_device_guard_leave(&guard, prepare_on_current_gpu(prepared)));
    }
    job->trusts_labels = true;
    return PV_OK;
}

void pvi_prepared_free(pvi_prepared *prepared) {
    pvi_cpu_schedule_destroy(prepared->cpu);
    pvi_gpu_schedule_destroy(prepared->gpu);
}

/* ---- One run ---- */

static pv_status run_gpu_schedule(const pvi_prepared *prepared, const pvi_binding *binding,
                                  pv_stream stream) {
    const int32_t device = prepared->job.device;
    uint8_t *scratch;
    PVI_TRY(pvi_scratch_alloc(&scratch, prepared->scratch_bytes, device, stream));
    return pvi_scratch_free(scratch, device, stream,
                            pvi_gpu_schedule_run(prepared->gpu, binding, scratch, stream));
}

__attribute__((noinline)) static pv_status
schedule_again(const pvi_prepared *prepared, const pvi_binding *binding, pv_stream stream) {
    pvi_job job = prepared->job;
    pvi_plan_bind(&job.plan, binding);
    return pvi_job_run(&job, stream);
}

pv_status pvi_prepared_run(const pvi_prepared *prepared, const pvi_binding *binding,
                           pv_stream stream) {
    const pvi_job *job = &prepared->job;
    if (prepared->cpu) {
        PVI_TRY(pvi_wait_before_cpu_work(job->name, prepared->shared_spaces, stream));
        return pvi_cpu_schedule_run(prepared->cpu, binding);
    }
    if (!prepared->gpu || !pvi_gpu_schedule_fits(prepared->gpu, binding)) {
        return schedule_again(prepared, binding, stream);
    }
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, job->device));
    pvi_trace_begin(job->name);
    const pv_status status = run_gpu_schedule(prepared, binding, stream);
    pvi_trace_end();
    return pvi_device_guard_leave(&guard, status);
}

/* ---- Many pairs ---- */

typedef struct pair_run {
    const pvi_prepared *prepared;
    const pvi_pairs *pairs;
} pair_run;

static pvi_binding binding_of_pair(const pair_run *run, int64_t index) {
    pvi_binding binding = run->prepared->binding;
    binding.data[PVI_DST] = run->pairs->dst[index];
    binding.data[PVI_SRC] = (uint8_t *)run->pairs->src[index];
    return binding;
}

static pv_status run_pair_on_cpu(const void *context, int64_t index) {
    const pair_run *run = context;
    const pvi_binding binding = binding_of_pair(run, index);
    return pvi_cpu_schedule_run(run->prepared->cpu, &binding);
}

static pv_status run_pairs_on_cpu(const pair_run *run, pv_stream stream) {
    const pvi_job *job = &run->prepared->job;
    pvi_cpu_load load = {0};
    pvi_cpu_load_add(&load, &job->plan, run->pairs->count);
    PVI_TRY(pvi_wait_before_cpu_work(job->name, run->prepared->shared_spaces, stream));
    return pvi_cpu_loop(&load, run->pairs->count, run_pair_on_cpu, run);
}

/* Copies the kernels' table and the two arrays of addresses to the GPU, and queues the kernels. */
static pv_status launch_pairs(const pvi_gpu_pairs *kernels, const pvi_pairs *pairs, int32_t device,
                              pv_stream stream) {
    const size_t array_size = (size_t)pairs->count * sizeof pairs->dst[0];
    const pvi_table_source source = {{kernels->batch.table.data, pairs->dst, pairs->src},
                                     {kernels->batch.table.size, array_size, array_size}};
    pvi_call_table table;
    PVI_TRY(pvi_call_table_begin(&table, &source, device, stream));
    uint8_t *const *arrays = (void *)(table.memory + kernels->batch.table.size);
    const pvi_pair_arrays on_gpu = {arrays, arrays + pairs->count};
    return pvi_call_table_end(
        &table, device, stream,
        pvi_gpu_pairs_run(kernels, table.memory, on_gpu, pairs->count, stream));
}

__attribute__((noinline)) static pv_status schedule_pairs(pvi_gpu_pairs *kernels,
                                                          const pair_run *run, bool *fits) {
    const pvi_job *job = &run->prepared->job;
    const pvi_binding first = binding_of_pair(run, 0);
    pvi_plan plan = job->plan;
    pvi_plan_bind(&plan, &first);
    return pvi_gpu_pairs_schedule(kernels, &plan, is_pinned(job), run->pairs->period, fits);
}

static pv_status run_pairs_on_current_gpu(const pair_run *run, pv_stream stream, bool *taken) {
    pvi_gpu_pairs kernels;
    pv_status status = schedule_pairs(&kernels, run, taken);
    if (status == PV_OK && *taken) {
        status = launch_pairs(&kernels, run->pairs, run->prepared->job.device, stream);
    }
    pvi_gpu_pairs_free(&kernels);
    return status;
}

pv_status pvi_prepared_run_pairs(const pvi_prepared *prepared, const pvi_pairs *pairs,
                                 pv_stream stream, bool *taken) {
    const pair_run run = {prepared, pairs};
    const pvi_job *job = &prepared->job;
    *taken = prepared->cpu || !pvi_capture_obstacle(job);
    if (prepared->cpu || !*taken) {
        return *taken ? run_pairs_on_cpu(&run, stream) : PV_OK;
    }
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, job->device));
    pvi_trace_begin(job->name);
    const pv_status status = run_pairs_on_current_gpu(&run, stream, taken);
    pvi_trace_end();
    return pvi_device_guard_leave(&guard, status);
}
