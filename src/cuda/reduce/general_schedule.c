/* Shapes a launch of the general kernel: sizes its teams of threads, and cuts blocks into parts. */
#include "cuda/reduce/summaries.h"
#include "cuda/tuning.h"

static void share_out(pvi_reduce_general_args *args, const pvi_plan *plan) {
    const int64_t blocks = pvi_total_blocks(plan);
    int strip_axis = 0;
    for (int axis = 0; axis < plan->rank; axis++) {
        if (pvi_block_extent(plan, axis) > pvi_block_extent(plan, strip_axis)) {
            strip_axis = axis;
        }
    }
    /* Neighbouring threads should read neighbouring components: of one block where blocks are long
     * in memory's direction, and otherwise of neighbouring blocks. */
    const int fastest = pvi_plan_fastest_axis(plan, PVI_SRC, 0);
    if (fastest >= 0 && pvi_block_extent(plan, fastest) >= PVI_REDUCE_COALESCED) {
        strip_axis = fastest;
    }
    const int64_t along = pvi_block_extent(plan, strip_axis);
    if (strip_axis == fastest || blocks < PVI_REDUCE_COALESCED) {
        args->team_shift = (uint8_t)pvi_team_shift_for(
            along, along < PVI_REDUCE_LONG_BLOCK ? PVI_REDUCE_LEAST_STRIP : PVI_STRIP_LENGTH / 2);
    }
    int64_t strips = pvi_ceil_div(along, (int64_t)PVI_STRIP_LENGTH << args->team_shift);
    for (int axis = 0; axis < plan->rank; axis++) {
        strips *= axis == strip_axis ? 1 : pvi_block_extent(plan, axis);
    }
    args->strip_axis = (uint8_t)strip_axis;
    args->finishing.parts = (uint32_t)pvi_max(
        pvi_min((PVI_REDUCE_BUSY_THREADS >> args->team_shift) / blocks, strips), 1);
}

void pvi_shape_general(pvi_summary_launch *made, const pvi_plan *plan,
                       const pvi_scale_config *config) {
    static const uint16_t addresses[] = {PVI_FINISHING_ADDRESSES(pvi_reduce_general_args),
                                         offsetof(pvi_reduce_general_args, src.data),
                                         offsetof(pvi_reduce_general_args, low.data)};
    pvi_reduce_general_args *args = &made->args.general;
    const pvi_operand *blocks = &plan->operand[PVI_SCALE_ROLE];
    const pvi_format format = plan->operand[PVI_SRC].format;
    args->blanking = pvi_blanking_of(plan, config);
    args->rank = plan->rank;
    for (int axis = 0; axis < plan->rank; axis++) {
        args->extent[axis] = plan->extent[axis];
        args->block[axis] = blocks->step[axis] == 0 ? plan->extent[axis] : blocks->block[axis];
        args->phase[axis] = blocks->phase[axis];
        args->block_count[axis] = pvi_block_count(plan, axis);
    }
    args->conv = plan->conv;
    args->conv.key = 0;
    args->src = plan->operand[PVI_SRC];
    args->has_low = pvi_plan_has(plan, PVI_LOW);
    if (args->has_low) {
        args->low = plan->operand[PVI_LOW];
    }
    if (plan->conv.conjugate) {
        args->ordinal = plan->operand[PVI_ORDINAL];
    }
    memcpy(args->levels, plan->levels->value, (size_t)plan->conv.level_count * sizeof(float));
    args->is_plain = pvi_is_float(format) && (format.bits == 16 || format.bits == 32) &&
                     !format.big_endian && !plan->conv.conjugate &&
                     pvi_operand_alignment(plan, PVI_SRC, 0, format.bits) == format.bits;
    share_out(args, plan);
    const int64_t threads = pvi_total_blocks(plan) * args->finishing.parts << args->team_shift;
    made->launch = (pvi_launch){
        .kernel = {PVI_KERNEL_REDUCE_GENERAL, 0, 0},
        .blocks = (uint32_t)pvi_ceil_div(threads, PVI_BLOCK_THREADS),
        .shared_bytes = PVI_SUMMARIES_SHARED_BYTES,
        .args_bytes = sizeof *args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
}
