/* Compiling a rule into a program; kernels/program.h describes the steps. */
#include "cuda/launch/launch.h"

#include <float.h>

void pvi_program_add(pvi_program *program, uint32_t opcode, uint32_t operand) {
    program->step[program->length++] = (pvi_program_step){opcode, operand};
}

static void add(pvi_program *program, uint32_t opcode) {
    pvi_program_add(program, opcode, 0);
}

static void add_with_number(pvi_program *program, uint32_t opcode, double number) {
    if (program->is_wide) {
        program->wide_number[program->number_count] = number;
        pvi_program_add(program, opcode, program->number_count++);
    } else {
        pvi_program_add(program, opcode, pvi_f32_bits((float)number));
    }
}

static bool is_whole(const pvi_rule *rule) {
    return rule->to.family <= PVI_SIGNED &&
           (rule->action != PVI_QUANTIZE || rule->level_count == 0);
}

static bool is_between_integers(const pvi_rule *rule) {
    return rule->action == PVI_EXACT && !pvi_is_float(rule->from) && !pvi_is_float(rule->to);
}

static bool has_wide_lanes(const pvi_rule *rule) {
    return rule->from.bits == 64 || rule->to.bits == 64 ||
           (rule->wide && rule->action >= PVI_PROMOTE);
}

/* The rare rules that no steps serve. */
static bool needs_scalar_function(const pvi_plan *plan) {
    const pvi_rule *rule = &plan->rule;
    if (rule->action == PVI_KEEP_BITS || rule->action == PVI_FILL) {
        return false;
    }
    if ((rule->from.bits == 64 && !pvi_is_float(rule->from)) ||
        (rule->to.bits == 64 && !pvi_is_float(rule->to)) || rule->to.family == PVI_FLOAT_POWER) {
        return true;
    }
    if (is_between_integers(rule)) {
        return rule->conjugate && (rule->from.bits == 32 || rule->shift > 0);
    }
    const bool at_random = rule->rounding == PV_ROUND_STOCHASTIC;
    if (has_wide_lanes(rule)) {
        return at_random || plan->clipped ||
               (rule->action == PVI_QUANTIZE && rule->level_count != 0);
    }
    return at_random && rule->action == PVI_EXACT && !pvi_fits_f32(rule->from);
}

bool pvi_plan_is_wide(const pvi_plan *plan) {
    return has_wide_lanes(&plan->rule) || needs_scalar_function(plan);
}

/* The largest f32 that is not above a positive value. */
static float f32_at_most(double value) {
    const float nearest = (float)value;
    return nearest > value ? pvi_bits_f32(pvi_f32_bits(nearest) - 1) : nearest;
}

static void set_integer_limits(pvi_program *program) {
    const pvi_rule *rule = &program->rule;
    const int64_t low = -(int64_t)pvi_integer_min_magnitude(rule->to, rule->symmetric);
    program->integer_low = (int32_t)low;
    program->integer_high = (uint32_t)pvi_integer_max(rule->to);
    program->clip_low = -f32_at_most((double)-low);
    program->clip_high = f32_at_most(program->integer_high);
}

static void set_float_limits(pvi_program *program) {
    const pvi_format to = program->rule.to;
    if (to.bits >= 32) {
        program->clip_high = FLT_MAX;
        program->clip_low = -FLT_MAX;
        return;
    }
    const double largest = pvi_float_max(to);
    const double unit = pvi_power_of_two(pvi_exponent_of(largest) - to.mantissa_bits);
    /* Half a unit above the largest value is a tie, which overflows if that value's code is odd. */
    const float tie = (float)(largest + unit / 2);
    program->clip_high = pvi_float_max_code(to) % 2 ? pvi_bits_f32(pvi_f32_bits(tie) - 1) : tie;
    program->clip_low = -program->clip_high;
    program->min_normal = (float)pvi_power_of_two(1 - to.bias);
    program->rounding_lift = (float)pvi_power_of_two(23 - to.mantissa_bits);
    if (to.bits <= 8) {
        program->cap = (float)(program->rule.saturate ? largest : largest + unit);
        program->exponent_drop = (float)pvi_power_of_two(to.bias - 127);
        program->to_top = 1U << (32 - to.bits - (23 - to.mantissa_bits));
        program->nan_code = (uint32_t)pvi_float_nan_code(to);
    }
}

static void compile_integers(pvi_program *program) {
    const pvi_rule *rule = &program->rule;
    const bool is_signed = rule->from.family != PVI_UNSIGNED || rule->conjugate;
    if (rule->from.family == PVI_SIGN) {
        add(program, PVI_FROM_SIGN_BIT);
    } else if (rule->from.family == PVI_SIGNED && rule->from.bits < 32) {
        pvi_program_add(program, PVI_EXTEND_SIGN, 32U - rule->from.bits);
    }
    if (rule->conjugate) {
        add(program, PVI_NEGATE_INTEGERS);
    }
    if (rule->shift > 0) {
        pvi_program_add(program, PVI_SHIFT_LEFT, (uint32_t)rule->shift);
    } else if (rule->shift < 0) {
        pvi_program_add(program, is_signed ? PVI_SHIFT_RIGHT_SIGNED : PVI_SHIFT_RIGHT,
                        (uint32_t)-rule->shift);
    }
    if (rule->to.family == PVI_SIGN) {
        if (!is_signed && rule->from.bits == 32) {
            pvi_program_add(program, PVI_SHIFT_RIGHT, 1);
        }
        add(program, PVI_INTEGER_TO_SIGN_BIT);
        return;
    }
    set_integer_limits(program);
    const bool outgrows =
        pvi_integer_max(rule->from) > program->integer_high ||
        pvi_integer_min_magnitude(rule->from, false) > (uint64_t) - (int64_t)program->integer_low;
    if (!rule->conjugate && !(rule->shift == 0 ? outgrows : rule->symmetric)) {
        return;
    }
    if (program->counts) {
        pvi_program_add(program, PVI_COUNT_INTEGERS, is_signed);
    }
    add(program, is_signed ? PVI_CLAMP_SIGNED : PVI_CLAMP_UNSIGNED);
}

static void compile_decoding(pvi_program *program) {
    const pvi_rule *rule = &program->rule;
    const pvi_format from = rule->from;
    if ((pvi_is_float(from) && from.bits <= 8) ||
        (rule->action == PVI_PROMOTE && rule->level_count != 0)) {
        program->needs_tables = true;
        add(program, PVI_LOOK_UP);
    } else if (from.kind == PV_KIND_F16 || from.kind == PV_KIND_BF16) {
        add(program, from.kind == PV_KIND_F16 ? PVI_FROM_F16 : PVI_FROM_BF16);
        return;
    } else if (!pvi_is_float(from)) {
        const bool is_signed = from.family != PVI_UNSIGNED;
        if (rule->action == PVI_EXACT && !pvi_fits_f32(from) && rule->to.kind == PV_KIND_BF16) {
            if (is_signed) {
                pvi_program_add(program, PVI_EXTEND_SIGN, 32U - from.bits);
            }
            pvi_program_add(program, PVI_FOLD_LOW_BITS, is_signed);
            add(program, is_signed ? PVI_FROM_SIGNED : PVI_FROM_UNSIGNED);
        } else if (from.family == PVI_SIGN) {
            add(program, PVI_FROM_SIGN_BIT);
            add(program, PVI_FROM_SIGNED);
        } else {
            pvi_program_add(program, is_signed ? PVI_FROM_SIGNED : PVI_FROM_UNSIGNED,
                            32U - from.bits);
        }
        return;
    }
    if (program->is_wide && from.bits != 64) {
        add(program, PVI_WIDEN);
    }
}

/* Adds a parameter, or with a sign of -1 subtracts it. */
static void compile_sum(pvi_program *program, const pvi_plan *plan, int which, double sign) {
    if (pvi_plan_has(plan, PVI_FIRST_PARAM + which)) {
        add_with_number(program, which == PVI_OFFSET ? PVI_ADD_OFFSET : PVI_ADD_ZERO_POINT, sign);
    } else if (plan->rule.has[which]) {
        add_with_number(program, PVI_ADD_NUMBER, sign * plan->rule.number[which]);
    }
}

static void compile_scaling(pvi_program *program, const pvi_plan *plan) {
    const pvi_rule *rule = &program->rule;
    if (pvi_plan_has(plan, PVI_SCALE_ROLE) ||
        pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE)) {
        add(program, pvi_divides(rule) ? PVI_DIVIDE_SCALE : PVI_MULTIPLY_SCALE);
    } else if (pvi_has_scale(rule)) {
        const double scale = pvi_scale_in_effect(rule, rule->number);
        add_with_number(program, pvi_divides(rule) ? PVI_DIVIDE_NUMBER : PVI_MULTIPLY_NUMBER,
                        scale);
        program->reciprocal = pvi_divides(rule) && !program->is_wide ? 1 / (float)scale : 0;
    }
}

static void compile_rounding(pvi_program *program) {
    switch (program->rule.rounding) {
    case PV_ROUND_AWAY:
        /* Just under a half carries a tie, and nothing below one, past the next integer. */
        add_with_number(program, PVI_TRUNCATE,
                        program->is_wide ? 0x1.fffffffffffffp-2 : 0x1.fffffep-2);
        break;
    case PV_ROUND_ZERO:
        add_with_number(program, PVI_TRUNCATE, 0);
        break;
    case PV_ROUND_DOWN:
        add(program, PVI_ROUND_DOWN);
        break;
    case PV_ROUND_UP:
        add(program, PVI_ROUND_UP);
        break;
    case PV_ROUND_STOCHASTIC:
        add(program, PVI_ROUND_AT_RANDOM);
        break;
    default:
        add(program, PVI_ROUND_EVEN);
    }
}

static void compile_nans_to_zero(pvi_program *program) {
    if (program->counts) {
        add(program, PVI_COUNT_NANS);
    }
    add(program, PVI_ZERO_NANS);
}

/* Returns whether the values are then whole numbers. */
static bool compile_quantized_zero_point(pvi_program *program, const pvi_plan *plan) {
    const pvi_rule *rule = &program->rule;
    if (!pvi_is_float(rule->to)) {
        compile_nans_to_zero(program);
    }
    if (!is_whole(rule)) {
        compile_sum(program, plan, PVI_ZERO_POINT, 1);
        return false;
    }
    if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        add(program, PVI_ADD_ZERO_FRACTION);
        compile_rounding(program);
        add(program, PVI_ADD_ZERO_FLOOR);
        return true;
    }
    const double zero_point = rule->number[PVI_ZERO_POINT];
    if (zero_point != floor(zero_point)) {
        add_with_number(program, PVI_ADD_NUMBER, zero_point - floor(zero_point));
    }
    compile_rounding(program);
    add_with_number(program, PVI_ADD_NUMBER, floor(zero_point));
    return true;
}

static void compile_whole_encoding(pvi_program *program, bool is_rounded) {
    set_integer_limits(program);
    if (!is_rounded && (program->rule.rounding != PV_ROUND_EVEN || program->counts)) {
        compile_rounding(program);
    }
    if (program->counts) {
        add(program, PVI_COUNT_REALS);
    }
    if (program->is_wide) {
        add(program, PVI_ZERO_NANS);
    }
    add(program, program->integer_high == UINT32_MAX ? PVI_TO_U32 : PVI_TO_SIGNED);
}

static uint32_t short_float_opcode(const pvi_rule *rule) {
    switch (rule->to.kind) {
    case PV_KIND_F16:
        return PVI_TO_F16;
    case PV_KIND_BF16:
        return PVI_TO_BF16;
    case PV_KIND_E4M3FN:
        return rule->saturate ? PVI_TO_E4M3FN : PVI_TO_SMALL_FLOAT;
    case PV_KIND_E5M2:
        return rule->saturate ? PVI_TO_E5M2 : PVI_TO_SMALL_FLOAT;
    default:
        return rule->to.family == PVI_FLOAT_FNUZ ? PVI_TO_SMALL_FNUZ : PVI_TO_SMALL_FLOAT;
    }
}

static void compile_float_encoding(pvi_program *program) {
    const pvi_rule *rule = &program->rule;
    set_float_limits(program);
    if (rule->rounding == PV_ROUND_STOCHASTIC) {
        add(program, PVI_ROUND_FLOAT_AT_RANDOM);
    }
    if (program->counts) {
        add(program, PVI_COUNT_REALS);
    }
    if (program->is_wide && rule->to.bits != 64) {
        add(program, rule->to.bits == 32 ? PVI_NARROW : PVI_NARROW_TO_ODD);
    }
    if (rule->to.bits < 32) {
        pvi_program_add(program, short_float_opcode(rule),
                        rule->action == PVI_EXACT && !pvi_is_float(rule->from));
    }
}

static void compile_encoding(pvi_program *program, bool is_rounded) {
    const pvi_rule *rule = &program->rule;
    if (pvi_is_float(rule->to)) {
        compile_float_encoding(program);
    } else if (is_whole(rule)) {
        compile_whole_encoding(program, is_rounded);
    } else if (rule->action == PVI_QUANTIZE && rule->level_count != 0) {
        uint32_t searched = 1;
        while (searched < (uint32_t)rule->level_count) {
            searched *= 2;
        }
        program->needs_tables = true;
        compile_nans_to_zero(program);
        pvi_program_add(program, PVI_TO_LEVEL, searched / 2);
    } else {
        if (program->counts) {
            add(program, PVI_COUNT_NANS);
        }
        add(program, PVI_TO_SIGN_BIT);
    }
}

static bool is_small_and_whole(double number) {
    return number == floor(number) && fabs(number) <= 0x1p22;
}

/* Decodes and takes off the zero point in one step, which also stands in for a mask before it. */
static bool compile_offset_binary(pvi_program *program, const pvi_plan *plan) {
    const pvi_rule *rule = &program->rule;
    const double zero_point = rule->number[PVI_ZERO_POINT];
    const bool follows_mask =
        program->length > 0 && program->step[program->length - 1].opcode == PVI_MASK;
    if (program->is_wide || rule->from.family != PVI_UNSIGNED || rule->from.bits > 16 ||
        rule->action != PVI_PROMOTE || rule->level_count != 0 ||
        pvi_plan_has(plan, PVI_ZERO_POINT_ROLE) || !(follows_mask || rule->has[PVI_ZERO_POINT]) ||
        !is_small_and_whole(zero_point)) {
        return false;
    }
    program->length -= follows_mask;
    program->masked_zero = (float)(0x1p23 + zero_point);
    pvi_program_add(program, PVI_FROM_MASKED, (uint32_t)pvi_mask(rule->from.bits));
    return true;
}

/* Rounds, adds a whole zero point and saturates in one step. In f32 that sum is exact wherever it
 * is near the destination's range. */
static bool compile_plain_zero_point(pvi_program *program, const pvi_plan *plan) {
    const pvi_rule *rule = &program->rule;
    if (program->is_wide || program->counts || !rule->has[PVI_ZERO_POINT] || !is_whole(rule) ||
        rule->to.bits > 16 || rule->rounding != PV_ROUND_EVEN) {
        return false;
    }
    if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        const pvi_format format = plan->operand[PVI_ZERO_POINT_ROLE].format;
        if (pvi_is_float(format) || format.bits > 16) {
            return false;
        }
        add(program, PVI_TO_SIGNED_PLUS_ZERO_POINT);
    } else if (is_small_and_whole(rule->number[PVI_ZERO_POINT])) {
        pvi_program_add(program, PVI_TO_SIGNED_PLUS_NUMBER,
                        (uint32_t)(int32_t)rule->number[PVI_ZERO_POINT]);
    } else {
        return false;
    }
    set_integer_limits(program);
    return true;
}

static void compile_reals(pvi_program *program, const pvi_plan *plan) {
    const pvi_rule *rule = &program->rule;
    bool is_rounded = false;
    if (!compile_offset_binary(program, plan)) {
        compile_decoding(program);
        if (rule->action == PVI_PROMOTE) {
            compile_sum(program, plan, PVI_ZERO_POINT, -1);
        }
    }
    if (rule->action == PVI_PROMOTE) {
        compile_scaling(program, plan);
        compile_sum(program, plan, PVI_OFFSET, 1);
    }
    if (rule->conjugate) {
        add(program, PVI_NEGATE_REALS);
    }
    if (rule->action == PVI_QUANTIZE) {
        compile_sum(program, plan, PVI_OFFSET, -1);
        compile_scaling(program, plan);
        if (compile_plain_zero_point(program, plan)) {
            return;
        }
        is_rounded = rule->has[PVI_ZERO_POINT] && compile_quantized_zero_point(program, plan);
    }
    compile_encoding(program, is_rounded);
}

void pvi_program_begin(pvi_program *program, const pvi_plan *plan) {
    program->length = 0;
    program->number_count = 0;
    program->counts = plan->clipped != NULL;
    program->needs_tables = false;
    program->is_wide = pvi_plan_is_wide(plan);
    program->rows_can_run = plan->rule.rounding != PV_ROUND_STOCHASTIC;
    program->rule = plan->rule;
    program->rule.key = pvi_random_skip(plan->rule.key, plan->rule.first_index);
    program->rule.first_index = 0;
    /* A lone global scale multiplies a scale of 1, which changes nothing and spares a case. */
    if (plan->rule.has[PVI_GLOBAL_SCALE] && !plan->rule.has[PVI_SCALE]) {
        program->rule.has[PVI_SCALE] = true;
        program->rule.number[PVI_SCALE] = 1;
    }
}

void pvi_program_add_rule(pvi_program *program, const pvi_plan *plan) {
    const pvi_rule *rule = &program->rule;
    if (needs_scalar_function(plan)) {
        program->rows_can_run = false;
        program->wide_number[PVI_SCALE] = pvi_scale_in_effect(rule, rule->number);
        program->wide_number[PVI_ZERO_POINT] = rule->number[PVI_ZERO_POINT];
        program->wide_number[PVI_OFFSET] = rule->number[PVI_OFFSET];
        add(program, PVI_SCALAR_FUNCTION);
    } else if (rule->action == PVI_FILL) {
        add(program, PVI_FILL_LANES);
    } else if (is_between_integers(rule)) {
        compile_integers(program);
    } else if (rule->action != PVI_KEEP_BITS) {
        compile_reals(program, plan);
    }
}
