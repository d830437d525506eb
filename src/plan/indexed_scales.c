#include "plan/indexed_scales.h"

#include "plan/indices.h"
#include "plan/scales.h"

enum {
    ALIGN_BYTES = 256
};

/* Whether several steps share a scale, to which a skipped one must then add nothing. */
static bool shares_scales(const pvi_plan *plan) {
    return plan->operand[PVI_SCALE_ROLE].step[plan->index_axis] == 0;
}

static bool gathers(const pvi_plan *plan) {
    return shares_scales(plan) || pvi_index_of(plan, PVI_SRC) != PVI_NO_INDEX;
}

static bool scatters(const pvi_plan *plan, int param) {
    return pvi_plan_has(plan, PVI_FIRST_PARAM + param) && !shares_scales(plan);
}

/* Skipped steps are left as NaN, so a source that has none becomes the arithmetic type. */
static pvi_format gathered_format(const pvi_plan *plan) {
    const pvi_format from = plan->conv.from;
    const bool has_nan = pvi_is_float(from) && from.family != PVI_FLOAT_FINITE;
    return has_nan || !shares_scales(plan) ? from
                                           : pvi_format_of(plan->conv.in_f64 ? PV_F64 : PV_F32);
}

/* Where the buffer of a parameter starts. That of the source comes first. */
static int64_t offset_of_param(const pvi_plan *plan, int param) {
    const int64_t count = gathers(plan) ? pvi_min(pvi_plan_count(plan), INT64_MAX / 512) : 0;
    int64_t offset = pvi_round_up(pvi_ceil_div(count * gathered_format(plan).bits, 8), ALIGN_BYTES);
    for (int before = 0; before < param; before++) {
        if (scatters(plan, before)) {
            offset +=
                pvi_round_up(pvi_plan_packed_bytes(plan, PVI_FIRST_PARAM + before), ALIGN_BYTES);
        }
    }
    return offset;
}

int64_t pvi_indexed_scales_bytes(const pvi_plan *plan) {
    return offset_of_param(plan, PVI_GLOBAL_SCALE);
}

/* Turns the plan that reads into one that writes the gathered source: with NaN, or with the steps.
 */
static void write_gathered(pvi_plan *stage, uint8_t *scratch, bool is_blank) {
    const pvi_conversion given = stage->conv;
    const pvi_format to = gathered_format(stage);
    stage->operand[PVI_DST] = pvi_dense_operand(stage, to, scratch);
    pvi_plan_unplace(stage, PVI_DST);
    stage->roles = 1U << PVI_DST | (is_blank ? 0 : 1U << PVI_SRC);
    stage->dst_shift = 0;
    stage->lists = is_blank ? 0 : stage->lists;
    stage->conv =
        (pvi_conversion){.from = is_blank ? to : given.from, .to = to, .action = PVI_KEEP_BITS};
    if (is_blank) {
        stage->conv.action = PVI_FILL;
        stage->conv.fill[0] = stage->conv.fill[1] = pvi_float_nan_code(to);
    } else if (!pvi_same_codes(given.from, to)) {
        stage->conv.action = PVI_EXACT;
        stage->conv.in_f64 = given.in_f64;
        stage->conv.from_missing = given.from_missing;
        stage->conv.missing = given.missing;
    }
}

static void read_gathered(pvi_plan *stage, uint8_t *scratch) {
    const pvi_format from = gathered_format(stage);
    stage->operand[PVI_SRC] = pvi_dense_operand(stage, from, scratch);
    stage->conv.from_missing &= !pvi_is_float(from);
    stage->conv.from = from;
}

bool pvi_indexed_scales_stage(pvi_plan *stage, const pvi_plan *plan, uint8_t *scratch, int number) {
    const int scattered = number - PVI_FIRST_SCATTER_STAGE;
    if (number == PVI_BLANK_STAGE    ? !shares_scales(plan)
        : number == PVI_GATHER_STAGE ? !gathers(plan)
                                     : scattered >= 0 && !scatters(plan, scattered)) {
        return false;
    }
    pvi_plan other;
    pvi_plan_without_dst(scattered >= 0 ? &other : stage, plan);
    if (scattered >= 0) {
        pvi_plan_redirect(&other, PVI_FIRST_PARAM + scattered,
                          scratch + offset_of_param(plan, scattered), stage);
        pvi_plan_reverse_copy(stage);
        return true;
    }
    if (number != PVI_REDUCE_STAGE) {
        write_gathered(stage, scratch, number == PVI_BLANK_STAGE);
    } else {
        if (gathers(plan)) {
            read_gathered(stage, scratch);
        }
        for (int param = 0; param < PVI_GLOBAL_SCALE; param++) {
            if (scatters(plan, param)) {
                pvi_plan_redirect(stage, PVI_FIRST_PARAM + param,
                                  scratch + offset_of_param(plan, param), &other);
            }
        }
        stage->lists = 0;
    }
    pvi_plan_simplify(stage);
    return true;
}
