/* Transfers that compute scales and have a pageable side. If a block is larger than a slot, no
 * chunk can hold it. The scales are then computed first, by the processor that can access the
 * source, and the quantizing is staged afterwards. */
#include "cpu/cpu.h"
#include "memory/staging_limit.h"
#include "transfer/chunks.h"
#include "transfer/transfer.h"

enum {
    GLOBAL_SCALE_ROLE = PVI_FIRST_PARAM + PVI_GLOBAL_SCALE
};

/* Where the CPU keeps the parameters of one block, by role. */
typedef struct entries {
    uint64_t code[PVI_ROLE_COUNT];
} entries;

static pvi_operand local_entry(entries *local, const pvi_plan *plan, int role) {
    pvi_operand entry = {.data = (uint8_t *)&local->code[role],
                         .format = plan->operand[role].format};
    for (int axis = 0; axis < PVI_MAX_AXES; axis++) {
        entry.block[axis] = 1;
    }
    return entry;
}

/* Copies a parameter's first entry to or from `local`, which is the side `local_side`. */
__attribute__((noinline)) static pv_status copy_entry(const pvi_transfer *transfer,
                                                      const pvi_plan *plan, int role,
                                                      entries *local, int local_side) {
    const pvi_format format = plan->operand[role].format;
    pvi_plan copy = {
        .roles = 1U << PVI_DST | 1U << PVI_SRC,
        .levels = plan->levels,
        .conv = {.from = format, .to = format, .action = PVI_KEEP_BITS},
    };
    copy.operand[PVI_DST] = copy.operand[PVI_SRC] = plan->operand[role];
    copy.operand[local_side] = local_entry(local, plan, role);
    pvi_plan_simplify(&copy);

    pvi_transfer moving = {.plan = &copy, .device = transfer->device, .stream = transfer->stream};
    moving.place[PVI_DST] = moving.place[PVI_SRC] = (pvi_place){PV_DEVICE, transfer->device};
    moving.place[local_side].space = PV_HOST;
    return pvi_run_pageable(&moving, local_side);
}

__attribute__((noinline)) static pv_status
scale_into_entries(const pvi_plan *block, const pvi_scale_config *config, entries *local) {
    pvi_plan on_cpu = *block;
    for (int role = PVI_FIRST_PARAM; role < PVI_ROLE_COUNT; role++) {
        if (pvi_plan_has(block, role)) {
            on_cpu.operand[role] = local_entry(local, block, role);
        }
    }
    pvi_plan_simplify(&on_cpu);
    return pvi_cpu_run(&on_cpu, config);
}

static pv_status scale_block_on_cpu(const pvi_transfer *transfer, const pvi_box *one,
                                    entries *local) {
    const pvi_plan *plan = transfer->plan;
    pvi_box region;
    pvi_plan block;
    pvi_region_of_blocks(&region, plan, one);
    pvi_plan_of_box(&block, plan, &region);
    PVI_TRY(scale_into_entries(&block, transfer->scales, local));
    for (uint32_t left = pvi_output_roles(transfer->scales); left != 0; left &= left - 1) {
        PVI_TRY(copy_entry(transfer, &block, __builtin_ctz(left), local, PVI_SRC));
    }
    return PV_OK;
}

/* Computes the scales of a pageable source on the CPU. That gives the same bits as the GPU would,
 * and the source then crosses PCIe only once. */
__attribute__((noinline)) static pv_status scale_on_cpu(const pvi_transfer *transfer) {
    const pvi_plan *plan = transfer->plan;
    entries local = {0};
    if (pvi_plan_has(plan, GLOBAL_SCALE_ROLE)) {
        PVI_TRY(copy_entry(transfer, plan, GLOBAL_SCALE_ROLE, &local, PVI_DST));
    }
    pvi_grid blocks;
    pvi_grid_of_blocks(&blocks, plan);
    for (int64_t number = 0; number < pvi_grid_box_count(&blocks); number++) {
        pvi_box one;
        pvi_grid_box(&blocks, number, &one);
        PVI_TRY(scale_block_on_cpu(transfer, &one, &local));
    }
    return PV_OK;
}

__attribute__((noinline)) static pv_status write_scales(const pvi_transfer *transfer) {
    pvi_plan plan;
    pvi_plan_without_dst(&plan, transfer->plan);
    const pvi_transfer scaling = pvi_transfer_moved(transfer, &plan, PVI_DST, PV_DEVICE);
    return transfer->place[PVI_SRC].space == PV_HOST ? scale_on_cpu(&scaling)
                                                     : pvi_run_direct(&scaling);
}

pv_status pvi_run_pageable_scales(const pvi_transfer *transfer, int side) {
    pvi_staging_limit limit;
    pvi_chunks chunks;
    PVI_TRY(pvi_staging_limit_get(&limit));
    if (pvi_chunks_cut(&chunks, transfer->plan, side, true, limit.slot_bytes)) {
        return pvi_run_pageable(transfer, side);
    }
    PVI_TRY(write_scales(transfer));
    pvi_transfer quantizing = *transfer;
    quantizing.scales = NULL;
    return pvi_plan_has(transfer->plan, PVI_DST) ? pvi_run_pageable(&quantizing, side) : PV_OK;
}
