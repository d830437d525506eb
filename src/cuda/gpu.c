/* Runs one job's launches at once, or counts them for an explanation. Nothing outlives the call, so
 * the plan keeps its real addresses and needs no binding. */
#include "cuda/gpu.h"

#include "base/error.h"
#include "cuda/convert/convert.h"
#include "cuda/indexed.h"
#include "cuda/launch_list.h"
#include "cuda/recent_calls.h"
#include "cuda/reduce/reduce.h"
#include "cuda/scheduling.h"
#include "cuda/tuning.h"

int64_t pvi_gpu_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config) {
    if (pvi_plan_is_indexed(plan)) {
        return pvi_indexed_scratch_bytes(plan, config);
    }
    return config         ? pvi_reduction_scratch_bytes(plan, config)
           : plan->record ? pvi_records_scratch_bytes(plan)
                          : 0;
}

/* ---- Running at once ---- */

typedef struct launcher {
    pvi_scheduler scheduler;
    pv_stream stream;
    pvi_launch_list waiting; /* The launches that run once scheduling has returned. */
} launcher;

/* CUDA's driver takes tens of KiB of stack, and so does scheduling a tile or a reduction. The two
 * must not need it at the same time. */
static bool is_scheduled_in_little_stack(pvi_kernel_family family) {
    return family == PVI_KERNEL_ROWS || family == PVI_KERNEL_LOOKUP || family == PVI_KERNEL_GENERAL;
}

static pv_status launch_or_wait(pvi_scheduler *scheduler, const pvi_launch *launch) {
    launcher *self = (launcher *)scheduler;
    return self->waiting.bytes.size == 0 && is_scheduled_in_little_stack(launch->kernel.family)
               ? pvi_launch_bound(launch, launch->args, self->stream)
               : pvi_launch_list_add(&self->waiting, launch);
}

pv_status pvi_gpu_run(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                      bool over_pcie, pv_stream stream) {
    if (plan->specializes) {
        return pvi_run_specialized(plan, config, scratch, over_pcie, stream);
    }
    launcher self = {.scheduler.emit = launch_or_wait, .stream = stream};
    PVI_TRY(pvi_find_target(&self.scheduler.target, plan, over_pcie));
    pv_status status = pvi_schedule_plan(plan, config, scratch, &self.scheduler);
    for (const pvi_launch *launch = NULL;
         status == PV_OK && (launch = pvi_launch_list_next(&self.waiting, launch));) {
        status = pvi_launch_bound(launch, launch->args, stream);
    }
    pvi_launch_list_free(&self.waiting);
    return status;
}

/* ---- Explaining ---- */

typedef struct explainer {
    pvi_scheduler scheduler;
    pvi_kernel_choice choice;
} explainer;

static pv_status count_launch(pvi_scheduler *scheduler, const pvi_launch *launch) {
    pvi_add_to_choice(&((explainer *)scheduler)->choice, scheduler, launch);
    return PV_OK;
}

pvi_kernel_choice pvi_gpu_explain(const pvi_plan *plan, const pvi_scale_config *config,
                                  bool over_pcie, bool is_batched) {
    const uint32_t shared_bytes = is_batched ? PVI_MOST_SHARED_BYTES - PVI_MAX_ARGS_BYTES
                                  : pvi_wants_large_tiles(plan) ? PVI_MOST_SHARED_BYTES
                                                                : PVI_LEAST_SHARED_BYTES;
    explainer self = {.scheduler = {.target = {.shared_bytes = shared_bytes,
                                               .address_period = PVI_SYMBOL_PERIOD,
                                               .over_pcie = over_pcie,
                                               .is_batched = is_batched,
                                               .is_compiled = plan->specializes && !is_batched},
                                    .emit = count_launch}};
    (void)pvi_schedule_plan(plan, config, pvi_scratch_symbol(), &self.scheduler);
    return self.choice;
}
