/* Schedules a copy with indices on the kernel that moves aligned units. */
#include "cuda/convert/convert.h"
#include "cuda/convert/steps/args.h"

/* Whether the components along axis 0 are adjacent on both sides, so that a unit may hold several.
 */
static bool has_runs(const pvi_plan *plan) {
    const int bits = plan->operand[PVI_DST].format.bits;
    return !pvi_is_index_axis(plan, 0) && plan->operand[PVI_DST].step[0] == bits &&
           plan->operand[PVI_SRC].step[0] == bits;
}

static int64_t run_bits(const pvi_plan *plan) {
    return plan->operand[PVI_DST].format.bits * (has_runs(plan) ? plan->extent[0] : 1);
}

static int64_t unit_bits(const pvi_plan *plan) {
    const int64_t most = pvi_alignment_of(run_bits(plan), PVI_CHUNK_BITS);
    return pvi_operand_alignment(plan, PVI_SRC, has_runs(plan),
                                 pvi_operand_alignment(plan, PVI_DST, has_runs(plan), most));
}

bool pvi_copies_steps_in_units(const pvi_plan *plan) {
    return pvi_plan_moves_bits(plan) && plan->operand[PVI_DST].format.bits == plan->conv.to.bits &&
           unit_bits(plan) >= 8 && (has_runs(plan) || plan->rank < PVI_MAX_AXES);
}

pv_status pvi_schedule_step_copy(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    static const uint16_t addresses[] = {offsetof(pvi_step_copy_args, dst),
                                         offsetof(pvi_step_copy_args, src),
                                         PVI_INDEX_ADDRESSES(pvi_step_copy_args, indices)};
    *taken = pvi_copies_steps_in_units(plan) && pvi_kernels_take_indices(plan);
    if (!*taken) {
        return PV_OK;
    }
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int64_t unit = unit_bits(plan);
    const int64_t run_units = run_bits(plan) / unit;
    pvi_step_copy_args args = {
        .dst = dst->data + dst->start / 8,
        .src = src->data + src->start / 8,
        .units = (uint32_t)run_units,
        .unit_bytes = (uint32_t)unit / 8,
        .rank = run_units > 1,
        .indices = pvi_kernel_indices_of(plan),
        .axis = {{unit / 8, unit / 8, pvi_make_divisor(run_units), 0}},
    };
    for (int axis = has_runs(plan); axis < plan->rank; axis++) {
        args.indices.axis = axis == plan->index_axis ? args.rank : args.indices.axis;
        args.units *= (uint32_t)plan->extent[axis];
        args.axis[args.rank++] = (pvi_step_axis){dst->step[axis] / 8, src->step[axis] / 8,
                                                 pvi_make_divisor(plan->extent[axis]), 0};
    }
    const pvi_launch launch = {
        .kernel = {PVI_KERNEL_STEP_COPY, 0, 0},
        .blocks = (uint32_t)pvi_ceil_div(args.units, (int64_t)PVI_THREAD_UNITS * PVI_BLOCK_THREADS),
        .args = &args,
        .args_bytes = sizeof args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    return scheduler->emit(scheduler, &launch);
}
