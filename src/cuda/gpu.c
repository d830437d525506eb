/* The three things that become of one job's launches: they run at once, they are counted for an
 * explanation, or they are kept as a schedule. */
#include "cuda/gpu.h"

#include "base/bytes.h"
#include "base/error.h"
#include "cuda/convert/convert.h"
#include "cuda/reduce/reduce.h"
#include "cuda/scheduling.h"
#include "cuda/tuning.h"

#include <stdlib.h>

int64_t pvi_gpu_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config) {
    return config ? pvi_scales_scratch_bytes(plan) : 0;
}

static bool wants_large_tiles(const pvi_plan *plan) {
    return pvi_plan_reaches(plan, PVI_LARGE_SHARED_COMPONENTS);
}

static pv_status find_target(pvi_gpu_target *target, const pvi_plan *plan, bool over_pcie) {
    *target = (pvi_gpu_target){PVI_LEAST_SHARED_BYTES, PVI_SYMBOL_PERIOD, over_pcie, false};
    return wants_large_tiles(plan) ? pvi_shared_bytes_limit(&target->shared_bytes) : PV_OK;
}

/* In a list of launches, each pvi_launch is followed by its arguments. */
static size_t kept_size(const pvi_launch *launch) {
    return sizeof *launch + (size_t)pvi_round_up(launch->args_bytes, sizeof(uint64_t));
}

static pv_status append_launch(pvi_bytes *launches, const pvi_launch *launch) {
    /* CUDA copies all of a kernel's arguments, even those that this launch does not use. */
    PVI_TRY(pvi_bytes_reserve(launches, sizeof *launch + PVI_MAX_ARGS_BYTES));
    pvi_launch *kept = (void *)(launches->data + launches->size);
    *kept = *launch;
    kept->args = NULL;
    memcpy(kept + 1, launch->args, launch->args_bytes);
    launches->size += kept_size(launch);
    return PV_OK;
}

/* ---- Running at once ---- */

/* Nothing outlives the call, so the plan keeps its real addresses and needs no binding. */
typedef struct launcher {
    pvi_scheduler scheduler;
    pv_stream stream;
    pvi_bytes waiting; /* The launches that run once scheduling has returned. */
} launcher;

/* CUDA's driver takes tens of KiB of stack, and so does scheduling a tile or a reduction. The two
 * must not need it at the same time. */
static bool is_scheduled_in_little_stack(pvi_kernel_family family) {
    return family == PVI_KERNEL_ROWS || family == PVI_KERNEL_LOOKUP || family == PVI_KERNEL_GENERAL;
}

static pv_status launch_or_wait(pvi_scheduler *scheduler, const pvi_launch *launch) {
    launcher *self = (launcher *)scheduler;
    return self->waiting.size == 0 && is_scheduled_in_little_stack(launch->kernel.family)
               ? pvi_launch_bound(launch, launch->args, self->stream)
               : append_launch(&self->waiting, launch);
}

pv_status pvi_gpu_run(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                      bool over_pcie, pv_stream stream) {
    launcher self = {.scheduler.emit = launch_or_wait, .stream = stream};
    PVI_TRY(find_target(&self.scheduler.target, plan, over_pcie));
    pv_status status = pvi_schedule_plan(plan, config, scratch, &self.scheduler);
    for (size_t at = 0; status == PV_OK && at < self.waiting.size;) {
        const pvi_launch *kept = (const void *)(self.waiting.data + at);
        status = pvi_launch_bound(kept, kept + 1, stream);
        at += kept_size(kept);
    }
    pvi_bytes_free(&self.waiting);
    return status;
}

/* ---- Explaining ---- */

typedef struct explainer {
    pvi_scheduler scheduler;
    pvi_kernel_choice choice;
} explainer;

static pv_status count_launch(pvi_scheduler *scheduler, const pvi_launch *launch) {
    pvi_kernel_choice *choice = &((explainer *)scheduler)->choice;
    if (choice->launches++ == 0) {
        choice->kernel = pvi_kernel_name(launch->kernel.family);
        choice->reason = scheduler->reason ? scheduler->reason : "";
    }
    return PV_OK;
}

pvi_kernel_choice pvi_gpu_explain(const pvi_plan *plan, const pvi_scale_config *config,
                                  bool over_pcie, bool is_batched) {
    const uint32_t shared_bytes = is_batched ? PVI_MOST_SHARED_BYTES - PVI_MAX_ARGS_BYTES
                                  : wants_large_tiles(plan) ? PVI_MOST_SHARED_BYTES
                                                            : PVI_LEAST_SHARED_BYTES;
    explainer self = {
        .scheduler = {.target = {shared_bytes, PVI_SYMBOL_PERIOD, over_pcie, is_batched},
                      .emit = count_launch}};
    (void)pvi_schedule_plan(plan, config, pvi_scratch_symbol(), &self.scheduler);
    return self.choice;
}

/* ---- Keeping ---- */

struct pvi_gpu_schedule {
    pvi_scheduler scheduler;
    pvi_bytes launches; /* Their arguments hold symbolic addresses. */

    /* A binding fits if it equals these symbols modulo `period` bytes. Absent operands have 0. */
    uint64_t symbol[PVI_ROLE_COUNT];
    uint64_t clipped_symbol;
    uint64_t key_symbol;
    uint64_t period;
};

/* The alignment that a kernel's arguments depend on: a chunk, a sector, or for tiles a cache line.
 */
static uint64_t period_of(pvi_kernel_family family) {
    if (family == PVI_KERNEL_TILE_F32 || family == PVI_KERNEL_TILE_F64) {
        return PVI_SYMBOL_PERIOD;
    }
    return (family == PVI_KERNEL_ANY_ROWS ? PVI_SECTOR_BITS : PVI_CHUNK_BITS) / 8;
}

static pv_status keep_launch(pvi_scheduler *scheduler, const pvi_launch *launch) {
    pvi_gpu_schedule *self = (pvi_gpu_schedule *)scheduler;
    PVI_TRY(append_launch(&self->launches, launch));
    self->period =
        (uint64_t)pvi_max((int64_t)self->period, (int64_t)period_of(launch->kernel.family));
    return PV_OK;
}

static pv_status fill_schedule(pvi_gpu_schedule *self, const pvi_plan *plan,
                               const pvi_scale_config *config) {
    pvi_plan symbolic;
    pvi_bases bases;
    pvi_detach_plan(&symbolic, &bases, plan);
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        self->symbol[role] = (uintptr_t)symbolic.operand[role].data;
    }
    self->clipped_symbol = (uintptr_t)symbolic.clipped;
    self->key_symbol = symbolic.conv.key;
    PVI_TRY(find_target(&self->scheduler.target, plan, false));
    return pvi_schedule_plan(&symbolic, config, pvi_scratch_symbol(), &self->scheduler);
}

pv_status pvi_gpu_schedule_create(pvi_gpu_schedule **schedule, const pvi_plan *plan,
                                  const pvi_scale_config *config) {
    pvi_gpu_schedule *self = malloc(sizeof *self);
    if (!self) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a schedule");
    }
    *self = (pvi_gpu_schedule){.scheduler.emit = keep_launch};
    const pv_status status = fill_schedule(self, plan, config);
    if (status != PV_OK) {
        pvi_gpu_schedule_destroy(self);
        return status;
    }
    *schedule = self;
    return PV_OK;
}

static uint64_t addend_of(const pvi_gpu_schedule *schedule, const pvi_binding *binding, int role) {
    return (uintptr_t)binding->data[role] - schedule->symbol[role];
}

bool pvi_gpu_schedule_fits(const pvi_gpu_schedule *schedule, const pvi_binding *binding) {
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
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
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        bases.addend[PVI_FIRST_OPERAND_BASE + role] = addend_of(schedule, binding, role);
    }
    for (size_t at = 0; at < schedule->launches.size;) {
        const pvi_launch *kept = (const void *)(schedule->launches.data + at);
        pvi_launch launch = *kept;
        launch.args = kept + 1;
        PVI_TRY(pvi_bind_and_launch(&launch, &bases, stream));
        at += kept_size(kept);
    }
    return PV_OK;
}

void pvi_gpu_schedule_destroy(pvi_gpu_schedule *schedule) {
    if (schedule) {
        pvi_bytes_free(&schedule->launches);
        free(schedule);
    }
}
