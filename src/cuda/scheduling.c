#include "cuda/scheduling.h"

#include "base/error.h"
#include "cuda/convert/convert.h"
#include "cuda/device/entry.h"
#include "cuda/indexed.h"
#include "cuda/jit/jit.h"
#include "cuda/reduce/reduce.h"
#include "cuda/tuning.h"

enum {
    DRIVER_SHARED_BYTES = 1024 /* What the driver keeps of shared memory for each thread block. */
};

pv_status pvi_schedule_plan(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                            pvi_scheduler *scheduler) {
    if (pvi_plan_is_indexed(plan)) {
        return pvi_schedule_indexed(plan, config, scratch, scheduler);
    }
    if (plan->record) {
        return pvi_schedule_records(plan, scratch, scheduler);
    }
    return config ? pvi_schedule_reduction(plan, config, scratch, scheduler)
                  : pvi_schedule_conversion(plan, scheduler);
}

pv_status pvi_shared_bytes_limit(uint32_t *bytes) {
    int32_t total = 0;
    PVI_TRY(pvi_cuda_multiprocessor_shared_bytes(&total));
    *bytes = (uint32_t)pvi_min(pvi_max(total / 4 - DRIVER_SHARED_BYTES, PVI_LEAST_SHARED_BYTES),
                               PVI_MOST_SHARED_BYTES);
    return PV_OK;
}

bool pvi_wants_large_tiles(const pvi_plan *plan) {
    return pvi_plan_reaches(plan, PVI_LARGE_SHARED_COMPONENTS);
}

pv_status pvi_find_target(pvi_gpu_target *target, const pvi_plan *plan, bool over_pcie) {
    *target = (pvi_gpu_target){.shared_bytes = PVI_LEAST_SHARED_BYTES,
                               .address_period = PVI_SYMBOL_PERIOD,
                               .over_pcie = over_pcie};
    return pvi_wants_large_tiles(plan) ? pvi_shared_bytes_limit(&target->shared_bytes) : PV_OK;
}

static const char *kernel_name(pvi_kernel_family family) {
    static const char *const names[PVI_KERNEL_FAMILIES] = {
        [PVI_KERNEL_ROWS] = "gpu.rows",
        [PVI_KERNEL_LOOKUP] = "gpu.lookup",
        [PVI_KERNEL_ANY_ROWS] = "gpu.any_rows",
        [PVI_KERNEL_PERMUTE] = "gpu.permute",
        [PVI_KERNEL_TILE_F32] = "gpu.tile",
        [PVI_KERNEL_TILE_F64] = "gpu.tile",
        [PVI_KERNEL_GENERAL] = "gpu.general",
        [PVI_KERNEL_STEP_COPY] = "gpu.step_copy",
        [PVI_KERNEL_INDICES] = "gpu.indices",
        [PVI_KERNEL_DECODE_PLAIN] = "gpu.records",
        [PVI_KERNEL_ENCODE_PLAIN] = "gpu.records",
        [PVI_KERNEL_DECODE_SCALED] = "gpu.scaled_records",
        [PVI_KERNEL_ENCODE_SCALED] = "gpu.scaled_records",
        [PVI_KERNEL_FUSED_SHORT] = "gpu.fused_scales",
        [PVI_KERNEL_FUSED_LONG] = "gpu.fused_scales",
        [PVI_KERNEL_REDUCE_RUNS] = "gpu.reduce_runs",
        [PVI_KERNEL_REDUCE_COLUMNS] = "gpu.reduce_columns",
        [PVI_KERNEL_REDUCE_GENERAL] = "gpu.reduce_general",
        [PVI_KERNEL_REDUCE_JOIN] = "gpu.reduce_join",
    };
    return names[family];
}

void pvi_add_to_choice(pvi_kernel_choice *choice, const pvi_scheduler *scheduler,
                       const pvi_launch *launch) {
    /* A look at the indices is never most of the work. */
    if (choice->launches++ == 0 || choice->kernel == kernel_name(PVI_KERNEL_INDICES)) {
        choice->kernel = kernel_name(launch->kernel.family);
        choice->reason = scheduler->reason ? scheduler->reason : "";
        choice->is_compiled =
            scheduler->target.is_compiled && pvi_jit_takes(launch->kernel, launch->args);
    }
}

pv_status pvi_launch_function(const pvi_kernel_call *call, pv_stream stream) {
    if (call->shared_bytes > PVI_PLAIN_SHARED_BYTES) {
        /* Always the same amount, since other threads may be launching this kernel too. */
        PVI_TRY(pvi_cuda_allow_shared_bytes(call->function, PVI_MOST_SHARED_BYTES));
    }
    return pvi_cuda_launch(call, PVI_BLOCK_THREADS, stream);
}

pv_status pvi_launch_bound(const pvi_launch *launch, const void *args, pv_stream stream) {
    const pvi_kernel_call call = {
        .function = launch->compiled ? launch->compiled : pvi_entry_of(launch->kernel).direct,
        .blocks = launch->blocks,
        .shared_bytes = launch->shared_bytes,
        .args = args};
    return pvi_launch_function(&call, stream);
}

pv_status pvi_bind_and_launch(const pvi_launch *launch, const pvi_bases *bases, pv_stream stream) {
    _Alignas(16) uint8_t args[PVI_MAX_ARGS_BYTES];
    pvi_bind_args(args, launch, bases);
    return pvi_launch_bound(launch, args, stream);
}
