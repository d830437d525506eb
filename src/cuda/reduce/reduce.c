/* Schedules a plan that reduces. Computed scales try the fused kernels first. All else goes to the
 * kernels that make summaries, after which an ordinary conversion quantizes. This file also lays
 * out the scratch memory. */
#include "base/error.h"
#include "base/order.h"
#include "cuda/reduce/summaries.h"
#include "plan/ownership.h"

enum {
    SCRATCH_ALIGNMENT_BYTES = 16
};

/* ---- Outputs that share bytes. Threads cannot store those at once, so they first go unpacked to
 * the start of the scratch memory, and a conversion then packs each. ---- */

/* Whether a byte of an output may hold bits of two entries. Symbolic addresses do not tell whether
 * two outputs interleave, so this assumes that they do. */
static bool shares_bytes(const pvi_plan *plan, uint32_t outputs, int role) {
    if (!(outputs >> role & 1) || pvi_fills_whole_bytes(plan, role)) {
        return false;
    }
    pvi_grid entries;
    pvi_grid_of_blocks(&entries, plan);
    bool shares = !pvi_grid_owns_bytes(&entries, &plan->operand[role]);
    for (int other = PVI_FIRST_PARAM; other <= PVI_LAST_OUTPUT; other++) {
        shares |= other != role && (outputs >> other & 1) && !pvi_fills_whole_bytes(plan, other);
    }
    return shares;
}

/* An integer is unpacked as its value, and any other code as an unsigned number. */
static bool keeps_value(pvi_format format) {
    return format.family <= PVI_SIGNED;
}

static pvi_format integer_format(pvi_format like, int bits) {
    return pvi_format_of(like.family == PVI_SIGNED ? pv_int(bits) : pv_uint(bits));
}

/* Moves an output to dense lanes of whole bytes, and returns how many bytes those take. */
static int64_t redirect_output(pvi_operand *lanes, const pvi_plan *plan, uint8_t *scratch) {
    int bits = 8;
    while (bits < lanes->format.bits) {
        bits *= 2;
    }
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, lanes->step, plan->rank);
    lanes->data = scratch;
    lanes->start = 0;
    lanes->format = integer_format(lanes->format, bits);
    int64_t step = bits;
    for (int place = 0; place < plan->rank; place++) {
        const int axis = order[place];
        lanes->step[axis] = lanes->step[axis] == 0 ? 0 : step;
        step *= pvi_block_count(plan, axis);
    }
    return pvi_round_up(step / 8, SCRATCH_ALIGNMENT_BYTES);
}

/* A reduction whose outputs share no bytes. */
typedef struct unpacked {
    pvi_plan plan;
    pvi_scale_config config;
    uint32_t moved_roles;
    int64_t bytes; /* What those take of the scratch memory. */
} unpacked;

/* `scratch` may be NULL if only its size is wanted. */
static void unpack_outputs(unpacked *made, const pvi_plan *plan, const pvi_scale_config *config,
                           uint8_t *scratch) {
    const uint32_t outputs = pvi_output_roles(config);
    *made = (unpacked){*plan, *config, 0, 0};
    for (int role = PVI_FIRST_PARAM; role <= PVI_LAST_OUTPUT; role++) {
        if (shares_bytes(plan, outputs, role)) {
            pvi_operand *lanes = &made->plan.operand[role];
            pvi_format *format = &made->config.format[role - PVI_FIRST_PARAM];
            made->moved_roles |= 1U << role;
            made->bytes += redirect_output(lanes, plan, scratch ? scratch + made->bytes : NULL);
            *format = keeps_value(*format) ? lanes->format : *format;
        }
    }
}

/* Emits the conversion that packs the lanes of one output. */
__attribute__((noinline)) static pv_status pack_output(const pvi_plan *plan, const unpacked *made,
                                                       int role, pvi_scheduler *scheduler) {
    pvi_plan packing = {
        .rank = plan->rank, .roles = 1U << PVI_DST | 1U << PVI_SRC, .levels = plan->levels};
    pvi_operand *dst = &packing.operand[PVI_DST];
    pvi_operand *src = &packing.operand[PVI_SRC];
    *dst = plan->operand[role];
    *src = made->plan.operand[role];
    dst->format = integer_format(dst->format, dst->format.bits);
    dst->format.big_endian = plan->operand[role].format.big_endian;
    packing.conv = (pvi_conversion){.from = src->format, .to = dst->format, .action = PVI_EXACT};
    packing.conv.in_f64 = src->format.bits == 64;
    for (int axis = 0; axis < plan->rank; axis++) {
        packing.extent[axis] = pvi_block_count(plan, axis);
        dst->block[axis] = src->block[axis] = 1;
        dst->phase[axis] = src->phase[axis] = 0;
    }
    pvi_plan_simplify(&packing);
    return pvi_schedule_conversion(&packing, scheduler);
}

/* ---- Passes ---- */

/* Emits the launches that store the outputs, and do not quantize. */
__attribute__((noinline)) static pv_status write_outputs(const unpacked *made, void *scratch,
                                                         pvi_scheduler *scheduler) {
    pvi_plan reading;
    bool taken = false;
    pvi_plan_without_dst(&reading, &made->plan);
    PVI_TRY(pvi_schedule_fused(&reading, &made->config, scheduler, &taken));
    return taken ? PV_OK : pvi_schedule_summaries(&reading, &made->config, scratch, scheduler);
}

int64_t pvi_reduction_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config) {
    unpacked made;
    pvi_plan reading;
    unpack_outputs(&made, plan, config, NULL);
    pvi_plan_without_dst(&reading, &made.plan);
    return made.bytes + (pvi_fused_finds_scales(&reading, &made.config)
                             ? 0
                             : pvi_summaries_scratch_bytes(&reading, &made.config));
}

pv_status pvi_schedule_reduction(const pvi_plan *plan, const pvi_scale_config *config,
                                 void *scratch, pvi_scheduler *scheduler) {
    unpacked made;
    bool is_fused = false;
    unpack_outputs(&made, plan, config, scratch);
    PVI_TRY(pvi_schedule_fused(&made.plan, &made.config, scheduler, &is_fused));
    const bool quantizes = !is_fused && pvi_plan_has(plan, PVI_DST);
    if (quantizes) {
        pvi_note_reason(scheduler,
                        config->method == PV_METHOD_RANGE
                            ? "PV_METHOD_RANGE reads the source twice"
                            : "one pass needs aligned rows of f16, bf16 or f32 on at most 3 axes, "
                              "blocks of 8 to 65536 along them, and a target of 4 or 8 bits in "
                              "aligned rows");
    }
    if (!is_fused) {
        PVI_TRY(write_outputs(&made, scratch ? (uint8_t *)scratch + made.bytes : NULL, scheduler));
    }
    /* Quantizing reads integers faster from their lanes, but other codes only from their place. */
    for (int role = PVI_FIRST_PARAM; role <= PVI_LAST_OUTPUT; role++) {
        if (made.moved_roles >> role & 1) {
            PVI_TRY(pack_output(plan, &made, role, scheduler));
            if (!keeps_value(plan->operand[role].format)) {
                made.plan.operand[role] = plan->operand[role];
            }
        }
    }
    return quantizes ? pvi_schedule_conversion(&made.plan, scheduler) : PV_OK;
}
