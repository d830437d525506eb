/* Schedules a plan on the general kernel, in one launch or in two colouring passes. */
#include "base/error.h"
#include "cuda/convert/convert.h"
#include "cuda/convert/general.h"
#include "plan/ownership.h"

/* The length of the shortest runs of components that share no byte of dst with each other; 0 if
 * there are no such runs. */
static uint32_t whole_byte_run(const pvi_plan *plan) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const int length = 8 / (int)pvi_alignment_of(dst->format.bits, 8);
    pvi_grid runs;
    pvi_grid_of_positions(&runs, plan, PVI_DST);
    pvi_grid_set_size(&runs, 0, length);
    if (pvi_is_index_axis(plan, 0) && pvi_index_of(plan, PVI_DST) != PVI_NO_INDEX) {
        return 1; /* Each step has bytes of its own. */
    }
    return plan->extent[0] % length == 0 && pvi_grid_owns_bytes(&runs, dst) ? (uint32_t)length : 0;
}

bool pvi_general_is_one_launch(const pvi_plan *plan) {
    return !plan->low_is_dst && whole_byte_run(plan) != 0;
}

pv_status pvi_schedule_general(const pvi_plan *plan, pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {PVI_PLAN_ADDRESSES(pvi_general_args),
                                         offsetof(pvi_general_args, plan.list[PVI_DST_INDEX].data),
                                         offsetof(pvi_general_args, plan.list[PVI_SRC_INDEX].data),
                                         offsetof(pvi_general_args, plan.list[PVI_TABLE].data)};
    pvi_general_args args;
    args.plan = *plan;
    for (int kind = 0; kind < PVI_LIST_COUNT; kind++) {
        args.plan.list[kind].data = pvi_plan_has_list(plan, kind) ? plan->list[kind].data : NULL;
    }
    args.components = (uint32_t)pvi_plan_count(plan);
    if (plan->conv.level_count != 0) {
        args.levels = *plan->levels;
    }
    for (int axis = 0; axis < plan->rank; axis++) {
        args.extent[axis] = pvi_make_divisor(plan->extent[axis]);
    }
    const int bits = plan->operand[PVI_DST].format.bits;
    const uint32_t whole = whole_byte_run(plan);
    args.run_length = whole ? whole : (uint32_t)pvi_ceil_div(8, bits);
    args.run_stride = whole ? 1 : 2;
    const uint32_t runs = (uint32_t)pvi_ceil_div(args.components, args.run_length);
    for (args.first_run = 0; args.first_run < pvi_min(args.run_stride, runs); args.first_run++) {
        args.runs = (uint32_t)pvi_ceil_div(runs - args.first_run, args.run_stride);
        const pvi_launch launch = {
            .kernel = {PVI_KERNEL_GENERAL, 0, 0},
            .blocks = (uint32_t)pvi_ceil_div(args.runs, PVI_BLOCK_THREADS),
            .shared_bytes = sizeof(uint32_t),
            .args = &args,
            .args_bytes = plan->conv.level_count ? sizeof args : offsetof(pvi_general_args, levels),
            .address_count = PVI_COUNT_OF(addresses),
            .addresses = addresses,
        };
        PVI_TRY(scheduler->emit(scheduler, &launch));
    }
    return PV_OK;
}
