/* Keeps one job's launches as a schedule, and binds and runs them. See gpu.h. */
#include "base/error.h"
#include "cuda/device/args.h"
#include "cuda/gpu.h"
#include "cuda/kept_job.h"

#include <stdlib.h>

struct pvi_gpu_schedule {
    pvi_kept_job job;

    /* A binding fits if it equals these symbols modulo `period` bytes. Absent operands have 0. */
    uint64_t symbol[PVI_ARRAY_COUNT];
    uint64_t clipped_symbol;
    uint64_t key_symbol;
    uint64_t period;
};

/* The alignment that a kernel's arguments depend on: a chunk, a sector, or a cache line. */
static int64_t period_of(pvi_kernel_family family) {
    if (family == PVI_KERNEL_TILE_F32 || family == PVI_KERNEL_TILE_F64) {
        return PVI_SYMBOL_PERIOD;
    }
    return (family == PVI_KERNEL_ANY_ROWS || family == PVI_KERNEL_PERMUTE ? PVI_SECTOR_BITS
                                                                          : PVI_CHUNK_BITS) /
           8;
}

static pv_status fill_schedule(pvi_gpu_schedule *self, const pvi_plan *plan,
                               const pvi_scale_config *config) {
    pvi_plan symbolic;
    pvi_bases bases;
    pvi_detach_plan(&symbolic, &bases, plan);
    pvi_binding symbols;
    pvi_binding_of(&symbols, &symbolic);
    for (int number = 0; number < PVI_ARRAY_COUNT; number++) {
        self->symbol[number] = (uintptr_t)symbols.data[number];
    }
    self->clipped_symbol = (uintptr_t)symbolic.clipped;
    self->key_symbol = symbolic.conv.key;
    self->period = 0;
    PVI_TRY(pvi_keep_job(&self->job, &symbolic, config, false, true));
    for (const pvi_launch *launch = NULL;
         (launch = pvi_launch_list_next(&self->job.launches, launch));) {
        self->period = (uint64_t)pvi_max((int64_t)self->period, period_of(launch->kernel.family));
    }
    return PV_OK;
}

pv_status pvi_gpu_schedule_create(pvi_gpu_schedule **schedule, const pvi_plan *plan,
                                  const pvi_scale_config *config) {
    pvi_gpu_schedule *self = malloc(sizeof *self);
    if (!self) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a schedule");
    }
    const pv_status status = fill_schedule(self, plan, config);
    if (status != PV_OK) {
        pvi_gpu_schedule_destroy(self);
        return status;
    }
    *schedule = self;
    return PV_OK;
}

pvi_kernel_choice pvi_gpu_schedule_explain(const pvi_gpu_schedule *schedule) {
    return schedule->job.choice;
}

static uint64_t addend_of(const pvi_gpu_schedule *schedule, const pvi_binding *binding, int role) {
    return (uintptr_t)binding->data[role] - schedule->symbol[role];
}

bool pvi_gpu_schedule_fits(const pvi_gpu_schedule *schedule, const pvi_binding *binding) {
    for (int role = 0; role < PVI_ARRAY_COUNT; role++) {
        const int owner = pvi_base_of(schedule->symbol[role]) - PVI_FIRST_OPERAND_BASE;
        const uint64_t addend = addend_of(schedule, binding, role);
        if (owner >= 0 &&
            (addend & (schedule->period - 1) || addend != addend_of(schedule, binding, owner))) {
            return false;
        }
    }
    return true;
}

pv_status pvi_gpu_schedule_run(const pvi_gpu_schedule *schedule, const pvi_binding *binding,
                               void *scratch, pv_stream stream) {
    pvi_bases bases = {{
        [PVI_CLIPPED_BASE] = (uintptr_t)binding->clipped - schedule->clipped_symbol,
        [PVI_SCRATCH_BASE] = (uintptr_t)scratch - (uintptr_t)pvi_scratch_symbol(),
        [PVI_KEY_BASE] = pvi_random_skip(binding->key, binding->first_index) - schedule->key_symbol,
    }};
    for (int role = 0; role < PVI_ARRAY_COUNT; role++) {
        bases.addend[PVI_FIRST_OPERAND_BASE + role] = addend_of(schedule, binding, role);
    }
    return pvi_kept_job_run(&schedule->job, &bases, stream);
}

void pvi_gpu_schedule_destroy(pvi_gpu_schedule *schedule) {
    if (schedule) {
        pvi_kept_job_free(&schedule->job);
        free(schedule);
    }
}
