#include "cuda/pairs.h"

#include "base/error.h"
#include "cuda/convert/any_rows/args.h"
#include "cuda/convert/convert.h"
#include "cuda/convert/rows/args.h"
#include "cuda/device/entry.h"
#include "cuda/gpu.h"
#include "cuda/scheduling.h"

static pv_status keep_rows(pvi_scheduler *scheduler, const pvi_launch *launch) {
    pvi_gpu_pairs *pairs = (pvi_gpu_pairs *)scheduler;
    PVI_TRY(pvi_bytes_reserve(&pairs->row_args, launch->args_bytes));
    pvi_bind_args(pairs->row_args.data, launch, &pairs->bases);
    pairs->row_args.size = launch->args_bytes;
    pairs->rows = *launch;
    pairs->rows.args = NULL;
    return PV_OK;
}

__attribute__((noinline)) static pv_status schedule_rows(pvi_gpu_pairs *pairs, const pvi_plan *plan,
                                                         bool *taken) {
    pvi_plan symbolic;
    pvi_detach_plan(&symbolic, &pairs->bases, plan);
    for (int role = PVI_DST; role <= PVI_SRC; role++) {
        pairs->bases.addend[PVI_FIRST_OPERAND_BASE + role] -= (uintptr_t)plan->operand[role].data;
    }
    return pvi_schedule_rows_of_pairs(&symbolic, &pairs->scheduler, taken);
}

pv_status pvi_gpu_pairs_schedule(pvi_gpu_pairs *pairs, const pvi_plan *plan, bool over_pcie,
                                 uint64_t period, bool *fits) {
    *pairs = (pvi_gpu_pairs){.scheduler.emit = keep_rows};
    PVI_TRY(pvi_gpu_batch_begin(&pairs->batch));
    pvi_gpu_target *target = &pairs->batch.scheduler.target;
    target->over_pcie = over_pcie;
    target->has_pairs = true;
    target->address_period = (uint32_t)(period < PVI_SYMBOL_PERIOD ? period : PVI_SYMBOL_PERIOD);
    pairs->scheduler.target = *target;
    PVI_TRY(schedule_rows(pairs, plan, fits));
    if (*fits || period < PVI_CHUNK_BITS / 8 || pvi_gpu_scratch_bytes(plan, NULL) != 0) {
        return PV_OK;
    }
    *fits = true;
    PVI_TRY(pvi_gpu_batch_add_pair(&pairs->batch, plan));
    return pvi_gpu_batch_finish(&pairs->batch);
}

static pv_status launch_rows(const pvi_gpu_pairs *pairs, pvi_pair_arrays arrays, int64_t count,
                             pv_stream stream) {
    union {
        pvi_any_rows_args any;
        pvi_rows_args rows;
        pvi_lookup_args lookup;
        pvi_row_layout layout; /* The two before this start with it. */
    } args;
    memcpy(&args, pairs->row_args.data, pairs->row_args.size);
    const uint32_t threads = pairs->rows.kernel.family == PVI_KERNEL_ANY_ROWS
                                 ? pvi_any_rows_repeat(&args.any, arrays, count)
                                 : pvi_rows_repeat(&args.layout, arrays, count);
    const pvi_kernel_call call = {.function = pvi_entry_of(pairs->rows.kernel).paired,
                                  .blocks = (uint32_t)pvi_ceil_div(threads, PVI_BLOCK_THREADS),
                                  .shared_bytes = pairs->rows.shared_bytes,
                                  .args = &args};
    return pvi_launch_function(&call, stream);
}

pv_status pvi_gpu_pairs_run(const pvi_gpu_pairs *pairs, const uint8_t *table,
                            pvi_pair_arrays arrays, int64_t count, pv_stream stream) {
    const bool is_rows = pairs->row_args.size != 0;
    const int64_t blocks = is_rows ? pairs->rows.blocks : pvi_gpu_batch_most_blocks(&pairs->batch);
    /* A launch numbers its threads in 31 bits. */
    const int64_t most = pvi_max((PVI_LAUNCH_COMPONENTS - 1) / PVI_BLOCK_THREADS / blocks, 1);
    for (int64_t first = 0; first < count; first += most) {
        const pvi_pair_arrays some = {arrays.dst + first, arrays.src + first};
        const int64_t taken = pvi_min(most, count - first);
        PVI_TRY(is_rows ? launch_rows(pairs, some, taken, stream)
                        : pvi_gpu_batch_run_pairs(&pairs->batch, table, some, taken, stream));
    }
    return PV_OK;
}

void pvi_gpu_pairs_free(pvi_gpu_pairs *pairs) {
    pvi_bytes_free(&pairs->row_args);
    pvi_gpu_batch_free(&pairs->batch);
}
