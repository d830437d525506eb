/* Schedules a plan on the general min/max kernel: sizes its teams of threads, cuts blocks into
 * parts, and uses colouring passes for scales that share bytes. */
#include "base/error.h"
#include "base/order.h"
#include "cuda/reduce/minmax_general.h"
#include "cuda/reduce/reduce.h"
#include "cuda/tuning.h"

enum {
    WIDEST_TEAM_SHIFT = 8 /* A team is at most a thread block. */
};

/* How the work of finding ranges is shared out. */
typedef struct sharing {
    int64_t blocks;
    int strip_axis;
    int team_shift;
    int64_t parts;
} sharing;

static int team_shift_for(int64_t items, int64_t least_each) {
    int shift = 0;
    while (shift < WIDEST_TEAM_SHIFT && least_each << (shift + 1) <= items) {
        shift++;
    }
    return shift;
}

static sharing share_out(const pvi_plan *plan) {
    sharing shares = {.blocks = pvi_total_blocks(plan)};
    for (int axis = 0; axis < plan->rank; axis++) {
        if (pvi_block_extent(plan, axis) > pvi_block_extent(plan, shares.strip_axis)) {
            shares.strip_axis = axis;
        }
    }
    /* Neighbouring threads should read neighbouring components: of one block where blocks are long
     * in memory's direction, and otherwise of neighbouring blocks. */
    const int fastest = pvi_plan_fastest_axis(plan, PVI_SRC, 0);
    if (fastest >= 0 && pvi_block_extent(plan, fastest) >= PVI_MINMAX_COALESCED) {
        shares.strip_axis = fastest;
    }
    const int64_t along = pvi_block_extent(plan, shares.strip_axis);
    if (shares.strip_axis == fastest || shares.blocks < PVI_MINMAX_COALESCED) {
        shares.team_shift = team_shift_for(
            along, along < PVI_MINMAX_LONG_BLOCK ? PVI_MINMAX_LEAST_STRIP : PVI_STRIP_LENGTH / 2);
    }
    int64_t strips = pvi_ceil_div(along, (int64_t)PVI_STRIP_LENGTH << shares.team_shift);
    for (int axis = 0; axis < plan->rank; axis++) {
        strips *= axis == shares.strip_axis ? 1 : pvi_block_extent(plan, axis);
    }
    shares.parts =
        pvi_max(pvi_min((PVI_MINMAX_BUSY_THREADS >> shares.team_shift) / shares.blocks, strips), 1);
    return shares;
}

/* Numbers the blocks in the order of an operand's memory, from its lowest address up. */
static void order_axes_by(pvi_minmax_general_args *args, int role) {
    const int64_t *step = args->plan.operand[role].step;
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, step, args->plan.rank);
    args->backwards = 0;
    for (int i = 0; i < args->plan.rank; i++) {
        args->order[i] = (uint8_t)order[i];
        args->backwards |= step[i] < 0 ? 1U << i : 0;
    }
}

static pv_status emit(const pvi_minmax_general_args *args, pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {PVI_PLAN_ADDRESSES(pvi_minmax_general_args),
                                         offsetof(pvi_minmax_general_args, partial)};
    const int64_t threads = args->blocks * (args->joins_parts ? 1 : args->parts)
                            << args->team_shift;
    const pvi_launch launch = {
        .kernel = {PVI_KERNEL_MINMAX_GENERAL, 0, 0},
        .blocks = (uint32_t)pvi_ceil_div(threads, PVI_BLOCK_THREADS),
        .shared_bytes = PVI_BLOCK_THREADS * sizeof(pvi_range),
        .args = args,
        .args_bytes = sizeof *args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    return scheduler->emit(scheduler, &launch);
}

static pv_status join_parts(pvi_minmax_general_args *args, pvi_scheduler *scheduler) {
    args->joins_parts = true;
    args->team_shift = (uint8_t)team_shift_for(args->parts, PVI_MINMAX_LEAST_PARTS);
    return emit(args, scheduler);
}

/* Emits `stride` passes, each of which takes every `stride`-th block. */
static pv_status schedule_colouring_passes(pvi_minmax_general_args *args, const sharing *shares,
                                           int64_t stride, pvi_scheduler *scheduler) {
    args->block_stride = stride;
    for (args->first_block = 0; args->first_block < pvi_min(stride, shares->blocks);
         args->first_block++) {
        args->blocks = pvi_ceil_div(shares->blocks - args->first_block, stride);
        args->joins_parts = false;
        args->team_shift = (uint8_t)shares->team_shift;
        PVI_TRY(emit(args, scheduler));
        PVI_TRY(shares->parts > 1 ? join_parts(args, scheduler) : PV_OK);
    }
    return PV_OK;
}

int64_t pvi_minmax_general_partials(const pvi_plan *plan) {
    const sharing shares = share_out(plan);
    return shares.parts > 1 ? shares.parts * shares.blocks : 0;
}

pv_status pvi_schedule_minmax_general(const pvi_plan *plan, const pvi_scale_config *config,
                                      void *scratch, pvi_scheduler *scheduler) {
    const sharing shares = share_out(plan);
    const pvi_format format = plan->operand[PVI_SRC].format;
    pvi_minmax_general_args args = {
        .plan = *plan,
        .scales = *config,
        .partial = scratch,
        .strip_axis = (uint8_t)shares.strip_axis,
        .parts = (uint32_t)shares.parts,
        .is_plain = pvi_is_float(format) && (format.bits == 16 || format.bits == 32) &&
                    !format.big_endian && !plan->conv.conjugate &&
                    pvi_operand_alignment(plan, PVI_SRC, 0, format.bits) == format.bits,
    };
    for (int which = PVI_SCALE; which <= PVI_ZERO_POINT; which++) {
        const int role = PVI_FIRST_PARAM + which;
        args.writes[which] = pvi_plan_has(plan, role) && !pvi_shares_bytes(plan, role);
    }
    if (args.writes[PVI_SCALE] || args.writes[PVI_ZERO_POINT]) {
        order_axes_by(&args, PVI_SRC);
        PVI_TRY(schedule_colouring_passes(&args, &shares, 1, scheduler));
    }
    /* Entries that can share a byte are numbered in memory order, and written in colouring passes
     * within which they are more than a byte apart. */
    for (int which = PVI_SCALE; which <= PVI_ZERO_POINT; which++) {
        const int role = PVI_FIRST_PARAM + which;
        if (pvi_shares_bytes(plan, role)) {
            args.writes[PVI_SCALE] = which == PVI_SCALE;
            args.writes[PVI_ZERO_POINT] = which == PVI_ZERO_POINT;
            order_axes_by(&args, role);
            PVI_TRY(schedule_colouring_passes(
                &args, &shares, 1 + pvi_ceil_div(7, plan->operand[role].format.bits), scheduler));
        }
    }
    return PV_OK;
}

pv_status pvi_schedule_minmax_join(const pvi_plan *plan, const pvi_scale_config *config,
                                   pvi_range *partial, int64_t parts, pvi_scheduler *scheduler) {
    pvi_minmax_general_args args = {
        .plan = *plan,
        .scales = *config,
        .partial = partial,
        .writes = {true, pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)},
        .parts = (uint32_t)parts,
        .block_stride = 1,
        .blocks = pvi_total_blocks(plan),
    };
    for (int axis = 0; axis < plan->rank; axis++) {
        args.order[axis] = (uint8_t)axis;
    }
    return join_parts(&args, scheduler);
}
