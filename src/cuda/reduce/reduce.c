/* Schedules a plan that computes scales. It tries the fused kernels, then the dense min/max kernel,
 * then the general one; after the last two, an ordinary conversion quantizes. It also lays out the
 * scratch memory. */
#include "cuda/reduce/reduce.h"
#include "base/error.h"
#include "base/order.h"
#include "cuda/tuning.h"

enum {
    SCRATCH_ALIGNMENT_BYTES = 16
};

static bool make_dense_args(pvi_minmax_dense_args *args, const pvi_plan *plan, int64_t *partials) {
    return !pvi_shares_bytes(plan, PVI_SCALE_ROLE) &&
           !pvi_shares_bytes(plan, PVI_ZERO_POINT_ROLE) &&
           pvi_make_minmax_dense_args(args, plan, partials);
}

/* Emits the launches that store the scales of a plan that has no dst. */
static pv_status write_scales(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                              pvi_scheduler *scheduler) {
    bool taken = false;
    PVI_TRY(pvi_schedule_fused(plan, config, scheduler, &taken));
    if (taken) {
        return PV_OK;
    }
    pvi_minmax_dense_args args = {0};
    int64_t partials = 0;
    if (!make_dense_args(&args, plan, &partials)) {
        pvi_note_reason(scheduler, "the faster reductions need aligned rows of f16, bf16 or f32, "
                                   "and scales that share no bytes");
        return pvi_schedule_minmax_general(plan, config, scratch, scheduler);
    }
    if (partials == 0) {
        pvi_set_scale_config(&args.scale_store, plan, config);
        return pvi_emit_minmax_dense(&args, plan, scheduler);
    }
    args.partial = scratch;
    PVI_TRY(pvi_emit_minmax_dense(&args, plan, scheduler));
    return pvi_schedule_minmax_join(plan, config, scratch, args.parts, scheduler);
}

/* How many ranges write_scales() keeps in its scratch memory. */
static int64_t count_partials(const pvi_plan *plan) {
    pvi_minmax_dense_args args;
    int64_t partials = 0;
    if (pvi_fused_finds_scales(plan)) {
        return 0;
    }
    return make_dense_args(&args, plan, &partials) ? partials : pvi_minmax_general_partials(plan);
}

static pv_status schedule_passes(const pvi_plan *plan, const pvi_scale_config *config,
                                 void *scratch, pvi_scheduler *scheduler) {
    bool taken = false;
    PVI_TRY(pvi_schedule_fused(plan, config, scheduler, &taken));
    if (taken) {
        return PV_OK;
    }
    if (pvi_plan_has(plan, PVI_DST)) {
        pvi_note_reason(scheduler,
                        "one pass needs aligned rows of f16, bf16 or f32 on at most 3 axes, blocks "
                        "of 8 to 65536 along them, and a target of 4 or 8 bits in aligned rows");
    }
    pvi_plan reading;
    pvi_plan_without_dst(&reading, plan);
    PVI_TRY(write_scales(&reading, config, scratch, scheduler));
    return pvi_plan_has(plan, PVI_DST) ? pvi_schedule_conversion(plan, scheduler) : PV_OK;
}

/* Zero points that share bytes are first written unpacked, one to a byte, at the start of the
 * scratch memory. Returns the bytes that they take there, or 0 for a plan that does not do this. */
static int64_t unpacked_bytes(const pvi_plan *plan) {
    const pvi_format *format = &plan->operand[PVI_ZERO_POINT_ROLE].format;
    if (!pvi_shares_bytes(plan, PVI_ZERO_POINT_ROLE) || pvi_is_float(*format) || format->bits > 8) {
        return 0;
    }
    const int64_t blocks = pvi_total_blocks(plan);
    return blocks <= pvi_plan_count(plan) / PVI_UNPACKED_ZERO_POINT_COMPONENTS
               ? pvi_round_up(blocks, SCRATCH_ALIGNMENT_BYTES)
               : 0;
}

/* Makes a copy of the plan whose zero points are bytes in the scratch memory. */
static void redirect_zero_points(pvi_plan *unpacked, const pvi_plan *plan, void *scratch) {
    *unpacked = *plan;
    pvi_operand *bytes = &unpacked->operand[PVI_ZERO_POINT_ROLE];
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, bytes->step, plan->rank);
    bytes->data = scratch;
    bytes->start = 0;
    bytes->format = pvi_format_of(bytes->format.family == PVI_SIGNED ? PV_I8 : PV_U8);
    int64_t step = 8;
    for (int place = 0; place < plan->rank; place++) {
        const int axis = order[place];
        bytes->step[axis] = bytes->step[axis] == 0 ? 0 : step;
        step *= pvi_block_count(plan, axis);
    }
}

/* Emits the conversion that packs those bytes into the caller's zero points. */
static pv_status pack_zero_points(const pvi_plan *plan, const pvi_plan *unpacked,
                                  pvi_scheduler *scheduler) {
    pvi_plan packing = {
        .rank = plan->rank, .roles = 1U << PVI_DST | 1U << PVI_SRC, .levels = plan->levels};
    pvi_operand *dst = &packing.operand[PVI_DST];
    pvi_operand *src = &packing.operand[PVI_SRC];
    *dst = plan->operand[PVI_ZERO_POINT_ROLE];
    *src = unpacked->operand[PVI_ZERO_POINT_ROLE];
    packing.conv = (pvi_conversion){.from = src->format, .to = dst->format, .action = PVI_EXACT};
    for (int axis = 0; axis < plan->rank; axis++) {
        packing.extent[axis] = pvi_block_count(plan, axis);
        dst->block[axis] = src->block[axis] = 1;
        dst->phase[axis] = src->phase[axis] = 0;
    }
    pvi_plan_simplify(&packing);
    return pvi_schedule_conversion(&packing, scheduler);
}

int64_t pvi_scales_scratch_bytes(const pvi_plan *plan) {
    const int64_t zero_point_bytes = unpacked_bytes(plan);
    pvi_plan unpacked;
    pvi_plan reading;
    if (zero_point_bytes != 0) {
        redirect_zero_points(&unpacked, plan, NULL);
    }
    pvi_plan_without_dst(&reading, zero_point_bytes != 0 ? &unpacked : plan);
    return zero_point_bytes + count_partials(&reading) * (int64_t)sizeof(pvi_range);
}

pv_status pvi_schedule_reduction(const pvi_plan *plan, const pvi_scale_config *config,
                                 void *scratch, pvi_scheduler *scheduler) {
    if (config->measures || config->method == PV_METHOD_RANGE) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED, "statistics and PV_METHOD_RANGE need the CPU");
    }
    const int64_t zero_point_bytes = unpacked_bytes(plan);
    if (zero_point_bytes == 0) {
        return schedule_passes(plan, config, scratch, scheduler);
    }
    pvi_plan unpacked;
    redirect_zero_points(&unpacked, plan, scratch);
    pvi_scale_config unpacked_config = *config;
    unpacked_config.format[PVI_ZERO_POINT] = unpacked.operand[PVI_ZERO_POINT_ROLE].format;
    PVI_TRY(schedule_passes(&unpacked, &unpacked_config, (uint8_t *)scratch + zero_point_bytes,
                            scheduler));
    return pack_zero_points(plan, &unpacked, scheduler);
}
