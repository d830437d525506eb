/* Compiling a rule into a program; kernels/program.h describes the steps. */
#include "cuda/convert/convert.h"

#include <float.h>

void pvi_bytecode_add(pvi_bytecode *bytecode, uint32_t opcode, uint32_t operand) {
    bytecode->step[bytecode->length++] = (pvi_instruction){opcode, operand};
}

static void add(pvi_bytecode *bytecode, uint32_t opcode) {
    pvi_bytecode_add(bytecode, opcode, 0);
}

static void add_with_number(pvi_bytecode *bytecode, uint32_t opcode, double number) {
    if (bytecode->in_f64) {
        bytecode->f64_number[bytecode->number_count] = number;
        pvi_bytecode_add(bytecode, opcode, bytecode->number_count++);
    } else {
        pvi_bytecode_add(bytecode, opcode, pvi_f32_bits((float)number));
    }
}

static bool is_whole(const pvi_conversion *conv) {
    return conv->to.family <= PVI_SIGNED &&
           (conv->action != PVI_QUANTIZE || conv->level_count == 0);
}

static bool is_between_integers(const pvi_conversion *conv) {
    return conv->action == PVI_EXACT && !pvi_is_float(conv->from) && !pvi_is_float(conv->to);
}

static bool has_f64_items(const pvi_conversion *conv) {
    return conv->from.bits == 64 || conv->to.bits == 64 ||
           (conv->in_f64 && conv->action >= PVI_PROMOTE);
}

/* The rare rules that no steps serve. */
static bool needs_scalar_function(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->action == PVI_KEEP_BITS || conv->action == PVI_FILL) {
        return false;
    }
    if ((conv->from.bits == 64 && !pvi_is_float(conv->from)) ||
        (conv->to.bits == 64 && !pvi_is_float(conv->to)) || conv->to.family == PVI_FLOAT_POWER) {
        return true;
    }
    if (is_between_integers(conv)) {
        return conv->conjugate && (conv->from.bits == 32 || conv->shift > 0);
    }
    const bool at_random = conv->rounding == PV_ROUND_STOCHASTIC;
    if (has_f64_items(conv)) {
        return at_random || plan->clipped ||
               (conv->action == PVI_QUANTIZE && conv->level_count != 0);
    }
    return at_random && conv->action == PVI_EXACT && !pvi_fits_f32(conv->from);
}

bool pvi_plan_needs_f64_items(const pvi_plan *plan) {
    return has_f64_items(&plan->conv) || needs_scalar_function(plan);
}

/* The largest f32 that is not above a positive value. */
static float f32_at_most(double value) {
    const float nearest = (float)value;
    return nearest > value ? pvi_bits_f32(pvi_f32_bits(nearest) - 1) : nearest;
}

static void set_integer_limits(pvi_bytecode *bytecode) {
    const pvi_conversion *conv = &bytecode->conv;
    const int64_t low = -(int64_t)pvi_integer_min_magnitude(conv->to, conv->symmetric);
    bytecode->integer_low = (int32_t)low;
    bytecode->integer_high = (uint32_t)pvi_integer_max(conv->to);
    bytecode->clip_low = -f32_at_most((double)-low);
    bytecode->clip_high = f32_at_most(bytecode->integer_high);
}

static void set_float_limits(pvi_bytecode *bytecode) {
    const pvi_format to = bytecode->conv.to;
    if (to.bits >= 32) {
        bytecode->clip_high = FLT_MAX;
        bytecode->clip_low = -FLT_MAX;
        return;
    }
    const double largest = pvi_float_max(to);
    const double unit = pvi_power_of_two(pvi_exponent_of(largest) - to.mantissa_bits);
    /* Half a unit above the largest value is a tie, which overflows if that value's code is odd. */
    const float tie = (float)(largest + unit / 2);
    bytecode->clip_high = pvi_float_max_code(to) % 2 ? pvi_bits_f32(pvi_f32_bits(tie) - 1) : tie;
    bytecode->clip_low = -bytecode->clip_high;
    bytecode->min_normal = (float)pvi_power_of_two(1 - to.bias);
    bytecode->rounding_lift = (float)pvi_power_of_two(23 - to.mantissa_bits);
    if (to.bits <= 8) {
        bytecode->cap = (float)(bytecode->conv.saturate ? largest : largest + unit);
        bytecode->exponent_drop = (float)pvi_power_of_two(to.bias - 127);
        bytecode->to_top = 1U << (32 - to.bits - (23 - to.mantissa_bits));
        bytecode->nan_code = (uint32_t)pvi_float_nan_code(to);
    }
}

static void compile_integers(pvi_bytecode *bytecode) {
    const pvi_conversion *conv = &bytecode->conv;
    const bool is_signed = conv->from.family != PVI_UNSIGNED || conv->conjugate;
    if (conv->from.family == PVI_SIGN) {
        add(bytecode, PVI_FROM_SIGN_BIT);
    } else if (conv->from.family == PVI_SIGNED && conv->from.bits < 32) {
        pvi_bytecode_add(bytecode, PVI_EXTEND_SIGN, 32U - conv->from.bits);
    }
    if (conv->conjugate) {
        add(bytecode, PVI_NEGATE_INTEGERS);
    }
    if (conv->shift > 0) {
        pvi_bytecode_add(bytecode, PVI_SHIFT_LEFT, (uint32_t)conv->shift);
    } else if (conv->shift < 0) {
        pvi_bytecode_add(bytecode, is_signed ? PVI_SHIFT_RIGHT_SIGNED : PVI_SHIFT_RIGHT,
                         (uint32_t)-conv->shift);
    }
    if (conv->to.family == PVI_SIGN) {
        if (!is_signed && conv->from.bits == 32) {
            pvi_bytecode_add(bytecode, PVI_SHIFT_RIGHT, 1);
        }
        add(bytecode, PVI_INTEGER_TO_SIGN_BIT);
        return;
    }
    set_integer_limits(bytecode);
    const bool outgrows =
        pvi_integer_max(conv->from) > bytecode->integer_high ||
        pvi_integer_min_magnitude(conv->from, false) > (uint64_t) - (int64_t)bytecode->integer_low;
    if (!conv->conjugate && !(conv->shift == 0 ? outgrows : conv->symmetric)) {
        return;
    }
    if (bytecode->counts) {
        pvi_bytecode_add(bytecode, PVI_COUNT_INTEGERS, is_signed);
    }
    add(bytecode, is_signed ? PVI_CLAMP_SIGNED : PVI_CLAMP_UNSIGNED);
}

static void compile_decoding(pvi_bytecode *bytecode) {
    const pvi_conversion *conv = &bytecode->conv;
    const pvi_format from = conv->from;
    if ((pvi_is_float(from) && from.bits <= 8) ||
        (conv->action == PVI_PROMOTE && conv->level_count != 0)) {
        bytecode->needs_tables = true;
        add(bytecode, PVI_LOOK_UP);
    } else if (from.kind == PV_KIND_F16 || from.kind == PV_KIND_BF16) {
        add(bytecode, from.kind == PV_KIND_F16 ? PVI_FROM_F16 : PVI_FROM_BF16);
        return;
    } else if (!pvi_is_float(from)) {
        const bool is_signed = from.family != PVI_UNSIGNED;
        if (conv->action == PVI_EXACT && !pvi_fits_f32(from) && conv->to.kind == PV_KIND_BF16) {
            if (is_signed) {
                pvi_bytecode_add(bytecode, PVI_EXTEND_SIGN, 32U - from.bits);
            }
            pvi_bytecode_add(bytecode, PVI_FOLD_LOW_BITS, is_signed);
            add(bytecode, is_signed ? PVI_FROM_SIGNED : PVI_FROM_UNSIGNED);
        } else if (from.family == PVI_SIGN) {
            add(bytecode, PVI_FROM_SIGN_BIT);
            add(bytecode, PVI_FROM_SIGNED);
        } else {
            pvi_bytecode_add(bytecode, is_signed ? PVI_FROM_SIGNED : PVI_FROM_UNSIGNED,
                             32U - from.bits);
        }
        return;
    }
    if (bytecode->in_f64 && from.bits != 64) {
        add(bytecode, PVI_WIDEN);
    }
}

/* Adds a parameter, or with a sign of -1 subtracts it. */
static void compile_sum(pvi_bytecode *bytecode, const pvi_plan *plan, int which, double sign) {
    if (pvi_plan_has(plan, PVI_FIRST_PARAM + which)) {
        add_with_number(bytecode, which == PVI_OFFSET ? PVI_ADD_OFFSET : PVI_ADD_ZERO_POINT, sign);
    } else if (plan->conv.has[which]) {
        add_with_number(bytecode, PVI_ADD_NUMBER, sign * plan->conv.number[which]);
    }
}

static void compile_scaling(pvi_bytecode *bytecode, const pvi_plan *plan) {
    const pvi_conversion *conv = &bytecode->conv;
    if (pvi_plan_has(plan, PVI_SCALE_ROLE) ||
        pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE)) {
        add(bytecode, pvi_divides(conv) ? PVI_DIVIDE_SCALE : PVI_MULTIPLY_SCALE);
    } else if (pvi_has_scale(conv)) {
        const double scale = pvi_scale_in_effect(conv, conv->number);
        add_with_number(bytecode, pvi_divides(conv) ? PVI_DIVIDE_NUMBER : PVI_MULTIPLY_NUMBER,
                        scale);
        bytecode->reciprocal = pvi_divides(conv) && !bytecode->in_f64 ? 1 / (float)scale : 0;
    }
}

static void compile_rounding(pvi_bytecode *bytecode) {
    switch (bytecode->conv.rounding) {
    case PV_ROUND_AWAY:
        /* Just under a half carries a tie, and nothing below one, past the next integer. */
        add_with_number(bytecode, PVI_TRUNCATE,
                        bytecode->in_f64 ? 0x1.fffffffffffffp-2 : 0x1.fffffep-2);
        break;
    case PV_ROUND_ZERO:
        add_with_number(bytecode, PVI_TRUNCATE, 0);
        break;
    case PV_ROUND_DOWN:
        add(bytecode, PVI_ROUND_DOWN);
        break;
    case PV_ROUND_UP:
        add(bytecode, PVI_ROUND_UP);
        break;
    case PV_ROUND_STOCHASTIC:
        add(bytecode, PVI_ROUND_AT_RANDOM);
        break;
    default:
        add(bytecode, PVI_ROUND_EVEN);
    }
}

static void compile_nans_to_zero(pvi_bytecode *bytecode) {
    if (bytecode->counts) {
        add(bytecode, PVI_COUNT_NANS);
    }
    add(bytecode, PVI_ZERO_NANS);
}

/* Returns whether the values are then whole numbers. */
static bool compile_quantized_zero_point(pvi_bytecode *bytecode, const pvi_plan *plan) {
    const pvi_conversion *conv = &bytecode->conv;
    if (!pvi_is_float(conv->to)) {
        compile_nans_to_zero(bytecode);
    }
    if (!is_whole(conv)) {
        compile_sum(bytecode, plan, PVI_ZERO_POINT, 1);
        return false;
    }
    if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        add(bytecode, PVI_ADD_ZERO_FRACTION);
        compile_rounding(bytecode);
        add(bytecode, PVI_ADD_ZERO_FLOOR);
        return true;
    }
    const double zero_point = conv->number[PVI_ZERO_POINT];
    if (zero_point != floor(zero_point)) {
        add_with_number(bytecode, PVI_ADD_NUMBER, zero_point - floor(zero_point));
    }
    compile_rounding(bytecode);
    add_with_number(bytecode, PVI_ADD_NUMBER, floor(zero_point));
    return true;
}

static void compile_whole_encoding(pvi_bytecode *bytecode, bool is_rounded) {
    set_integer_limits(bytecode);
    if (!is_rounded && (bytecode->conv.rounding != PV_ROUND_EVEN || bytecode->counts)) {
        compile_rounding(bytecode);
    }
    if (bytecode->counts) {
        add(bytecode, PVI_COUNT_FLOATS);
    }
    if (bytecode->in_f64) {
        add(bytecode, PVI_ZERO_NANS);
    }
    add(bytecode, bytecode->integer_high == UINT32_MAX ? PVI_TO_U32 : PVI_TO_SIGNED);
}

static uint32_t short_float_opcode(const pvi_conversion *conv) {
    switch (conv->to.kind) {
    case PV_KIND_F16:
        return PVI_TO_F16;
    case PV_KIND_BF16:
        return PVI_TO_BF16;
    case PV_KIND_E4M3FN:
        return conv->saturate ? PVI_TO_E4M3FN : PVI_TO_SMALL_FLOAT;
    case PV_KIND_E5M2:
        return conv->saturate ? PVI_TO_E5M2 : PVI_TO_SMALL_FLOAT;
    default:
        return conv->to.family == PVI_FLOAT_FNUZ ? PVI_TO_SMALL_FNUZ : PVI_TO_SMALL_FLOAT;
    }
}

static void compile_float_encoding(pvi_bytecode *bytecode) {
    const pvi_conversion *conv = &bytecode->conv;
    set_float_limits(bytecode);
    if (conv->rounding == PV_ROUND_STOCHASTIC) {
        add(bytecode, PVI_ROUND_FLOAT_AT_RANDOM);
    }
    if (bytecode->counts) {
        add(bytecode, PVI_COUNT_FLOATS);
    }
    if (bytecode->in_f64 && conv->to.bits != 64) {
        add(bytecode, conv->to.bits == 32 ? PVI_NARROW : PVI_NARROW_TO_ODD);
    }
    if (conv->to.bits < 32) {
        pvi_bytecode_add(bytecode, short_float_opcode(conv),
                         conv->action == PVI_EXACT && !pvi_is_float(conv->from));
    }
}

static void compile_encoding(pvi_bytecode *bytecode, bool is_rounded) {
    const pvi_conversion *conv = &bytecode->conv;
    if (pvi_is_float(conv->to)) {
        compile_float_encoding(bytecode);
    } else if (is_whole(conv)) {
        compile_whole_encoding(bytecode, is_rounded);
    } else if (conv->action == PVI_QUANTIZE && conv->level_count != 0) {
        uint32_t searched = 1;
        while (searched < (uint32_t)conv->level_count) {
            searched *= 2;
        }
        bytecode->needs_tables = true;
        compile_nans_to_zero(bytecode);
        pvi_bytecode_add(bytecode, PVI_TO_LEVEL, searched / 2);
    } else {
        if (bytecode->counts) {
            add(bytecode, PVI_COUNT_NANS);
        }
        add(bytecode, PVI_TO_SIGN_BIT);
    }
}

static bool is_small_and_whole(double number) {
    return number == floor(number) && fabs(number) <= 0x1p22;
}

/* Decodes and takes off the zero point in one step, which also stands in for a mask before it. */
static bool compile_offset_binary(pvi_bytecode *bytecode, const pvi_plan *plan) {
    const pvi_conversion *conv = &bytecode->conv;
    const double zero_point = conv->number[PVI_ZERO_POINT];
    const bool follows_mask =
        bytecode->length > 0 && bytecode->step[bytecode->length - 1].opcode == PVI_MASK;
    if (bytecode->in_f64 || conv->from.family != PVI_UNSIGNED || conv->from.bits > 16 ||
        conv->action != PVI_PROMOTE || conv->level_count != 0 ||
        pvi_plan_has(plan, PVI_ZERO_POINT_ROLE) || !(follows_mask || conv->has[PVI_ZERO_POINT]) ||
        !is_small_and_whole(zero_point)) {
        return false;
    }
    bytecode->length -= follows_mask;
    bytecode->masked_zero = (float)(0x1p23 + zero_point);
    pvi_bytecode_add(bytecode, PVI_FROM_MASKED, (uint32_t)pvi_mask(conv->from.bits));
    return true;
}

/* Rounds, adds a whole zero point and saturates in one step. In f32 that sum is exact wherever it
 * is near the destination's range. */
static bool compile_plain_zero_point(pvi_bytecode *bytecode, const pvi_plan *plan) {
    const pvi_conversion *conv = &bytecode->conv;
    if (bytecode->in_f64 || bytecode->counts || !conv->has[PVI_ZERO_POINT] || !is_whole(conv) ||
        conv->to.bits > 16 || conv->rounding != PV_ROUND_EVEN) {
        return false;
    }
    if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        const pvi_format format = plan->operand[PVI_ZERO_POINT_ROLE].format;
        if (pvi_is_float(format) || format.bits > 16) {
            return false;
        }
        add(bytecode, PVI_TO_SIGNED_PLUS_ZERO_POINT);
    } else if (is_small_and_whole(conv->number[PVI_ZERO_POINT])) {
        pvi_bytecode_add(bytecode, PVI_TO_SIGNED_PLUS_NUMBER,
                         (uint32_t)(int32_t)conv->number[PVI_ZERO_POINT]);
    } else {
        return false;
    }
    set_integer_limits(bytecode);
    return true;
}

static void compile_floats(pvi_bytecode *bytecode, const pvi_plan *plan) {
    const pvi_conversion *conv = &bytecode->conv;
    bool is_rounded = false;
    if (!compile_offset_binary(bytecode, plan)) {
        compile_decoding(bytecode);
        if (conv->action == PVI_PROMOTE) {
            compile_sum(bytecode, plan, PVI_ZERO_POINT, -1);
        }
    }
    if (conv->action == PVI_PROMOTE) {
        compile_scaling(bytecode, plan);
        compile_sum(bytecode, plan, PVI_OFFSET, 1);
    }
    if (conv->conjugate) {
        add(bytecode, PVI_NEGATE_FLOATS);
    }
    if (conv->action == PVI_QUANTIZE) {
        compile_sum(bytecode, plan, PVI_OFFSET, -1);
        compile_scaling(bytecode, plan);
        if (compile_plain_zero_point(bytecode, plan)) {
            return;
        }
        is_rounded = conv->has[PVI_ZERO_POINT] && compile_quantized_zero_point(bytecode, plan);
    }
    compile_encoding(bytecode, is_rounded);
}

void pvi_bytecode_begin(pvi_bytecode *bytecode, const pvi_plan *plan) {
    bytecode->length = 0;
    bytecode->number_count = 0;
    bytecode->counts = plan->clipped != NULL;
    bytecode->needs_tables = false;
    bytecode->in_f64 = pvi_plan_needs_f64_items(plan);
    bytecode->rows_can_run = plan->conv.rounding != PV_ROUND_STOCHASTIC;
    bytecode->conv = plan->conv;
    bytecode->conv.key = pvi_random_skip(plan->conv.key, plan->conv.first_index);
    bytecode->conv.first_index = 0;
    /* A lone global scale multiplies a scale of 1, which changes nothing and spares a case. */
    if (plan->conv.has[PVI_GLOBAL_SCALE] && !plan->conv.has[PVI_SCALE]) {
        bytecode->conv.has[PVI_SCALE] = true;
        bytecode->conv.number[PVI_SCALE] = 1;
    }
}

void pvi_bytecode_add_program(pvi_bytecode *bytecode, const pvi_plan *plan) {
    const pvi_conversion *conv = &bytecode->conv;
    if (needs_scalar_function(plan)) {
        bytecode->rows_can_run = false;
        bytecode->f64_number[PVI_SCALE] = pvi_scale_in_effect(conv, conv->number);
        bytecode->f64_number[PVI_ZERO_POINT] = conv->number[PVI_ZERO_POINT];
        bytecode->f64_number[PVI_OFFSET] = conv->number[PVI_OFFSET];
        add(bytecode, PVI_SCALAR_FUNCTION);
    } else if (conv->action == PVI_FILL) {
        add(bytecode, PVI_FILL_ITEMS);
    } else if (is_between_integers(conv)) {
        compile_integers(bytecode);
    } else if (conv->action != PVI_KEEP_BITS) {
        compile_floats(bytecode, plan);
    }
}
