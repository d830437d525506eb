/* Compiles the steps of a program into the bytecode that the kernels interpret. */
#include "cuda/device/bytecode.h"

#include "program/program.h"

void pvi_bytecode_add(pvi_bytecode *bytecode, uint32_t opcode, uint32_t operand) {
    bytecode->instruction[bytecode->length++] = (pvi_instruction){opcode, operand};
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

const char *pvi_bytecode_obstacle(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->in_integers && plan->roles >> PVI_FIRST_PARAM != 0) {
        return pvi_program_obstacle(plan);
    }
    if (!pvi_has_table(conv)) {
        return NULL;
    }
    const pvi_list *table = &plan->list[PVI_TABLE];
    const int bits = table->format.bits;
    const bool is_plain =
        bits >= 8 && pvi_is_power_of_two(bits) && !table->format.big_endian &&
        table->step == bits &&
        (8 * (uintptr_t)table->data + (uint64_t)table->start) % (uint64_t)bits == 0;
    return conv->from_missing ? pvi_program_obstacle(plan)
           : is_plain         ? NULL
                      : "the fast kernels need a table of dense, aligned words, low byte first";
}

static bool has_f64_items(const pvi_conversion *conv) {
    return pvi_value_format(conv).bits == 64 || conv->to.bits == 64 ||
           (conv->in_f64 && conv->action >= PVI_PROMOTE && !conv->in_integers);
}

/* The instructions for a missing value work in f32, and on signed results. */
static bool missing_needs_scalar_function(const pvi_conversion *conv) {
    const pvi_format from = pvi_value_format(conv);
    const bool rounds_twice = conv->action == PVI_EXACT && !pvi_is_float(from) &&
                              !pvi_fits_f32(from) &&
                              (conv->to_missing || conv->to.kind == PV_KIND_BF16);
    return rounds_twice || (conv->to_missing && pvi_integer_max(conv->to) > INT32_MAX);
}

/* Whether the conversion is one of the rare ones that have no instructions of their own. */
static bool needs_scalar_function(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_format from = pvi_value_format(conv);
    if (conv->action == PVI_KEEP_BITS || conv->action == PVI_FILL) {
        return false;
    }
    if (conv->in_integers) {
        return pvi_program_obstacle(plan) != NULL;
    }
    if ((conv->from_missing || conv->to_missing) &&
        (pvi_program_obstacle(plan) || missing_needs_scalar_function(conv))) {
        return true;
    }
    if ((from.bits == 64 && !pvi_is_float(from)) ||
        (conv->to.bits == 64 && !pvi_is_float(conv->to)) || conv->to.family == PVI_FLOAT_POWER) {
        return true;
    }
    if (pvi_converts_integers(conv)) {
        return conv->conjugate && (from.bits == 32 || conv->shift > 0);
    }
    const bool at_random = conv->rounding == PV_ROUND_STOCHASTIC;
    if (has_f64_items(conv)) {
        return at_random || plan->clipped ||
               (conv->action == PVI_QUANTIZE && conv->level_count != 0);
    }
    return at_random && conv->action == PVI_EXACT && !pvi_fits_f32(from);
}

bool pvi_plan_needs_f64_items(const pvi_plan *plan) {
    return has_f64_items(&plan->conv) || needs_scalar_function(plan);
}

static void set_integer_limits(pvi_bytecode *bytecode) {
    const pvi_conversion *conv = &bytecode->conv;
    bytecode->integer_low =
        (int32_t) - (int64_t)pvi_integer_min_magnitude(conv->to, conv->symmetric);
    bytecode->integer_high = (uint32_t)pvi_integer_max(conv->to);
    bytecode->integer_low += conv->missing_step > 0;
    bytecode->integer_high -= conv->missing_step < 0;
}

/* Sets the constants with which f32 arithmetic rounds to a narrower float, and encodes it. */
static void set_float_constants(pvi_bytecode *bytecode) {
    const pvi_format to = bytecode->conv.to;
    bytecode->min_normal = (float)pvi_power_of_two(1 - to.bias);
    bytecode->rounding_lift = (float)pvi_power_of_two(23 - to.mantissa_bits);
    if (to.bits <= 8) {
        const double largest = pvi_float_max(to);
        const double unit = pvi_power_of_two(pvi_exponent_of(largest) - to.mantissa_bits);
        bytecode->cap = (float)(bytecode->conv.saturate ? largest : largest + unit);
        const uint32_t least_exponent = (uint32_t)(128 - to.bias);
        const uint32_t places = (0 - (least_exponent << to.mantissa_bits)) & 0xff;
        bytecode->code_lift = pvi_bits_f32(pvi_f32_bits(bytecode->rounding_lift) + places);
        bytecode->dropped_bits = 23U - to.mantissa_bits;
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
        add(bytecode, PVI_F32_TO_F64);
    }
}

/* Adds a parameter, or with a sign of -1 subtracts it. */
static void compile_sum(pvi_bytecode *bytecode, const pvi_plan *plan, int which, double sign) {
    if (pvi_plan_has(plan, PVI_FIRST_PARAM + which)) {
        add_with_number(bytecode, which == PVI_OFFSET ? PVI_ADD_OFFSET : PVI_ADD_ZERO_POINT, sign);
    } else {
        add_with_number(bytecode, PVI_ADD_NUMBER, sign * plan->conv.number[which]);
    }
}

static void compile_scaling(pvi_bytecode *bytecode, const pvi_plan *plan, bool divides) {
    const pvi_conversion *conv = &bytecode->conv;
    if (pvi_plan_has(plan, PVI_SCALE_ROLE) ||
        pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE)) {
        add(bytecode, divides ? PVI_DIVIDE_SCALE : PVI_MULTIPLY_SCALE);
    } else {
        const double scale = pvi_scale_in_effect(conv, conv->number);
        add_with_number(bytecode, divides ? PVI_DIVIDE_NUMBER : PVI_MULTIPLY_NUMBER, scale);
        bytecode->reciprocal = divides && !bytecode->in_f64 ? 1 / (float)scale : 0;
    }
}

static void compile_rounding(pvi_bytecode *bytecode) {
    switch (bytecode->conv.rounding) {
    case PV_ROUND_AWAY:
        /* Adding just under a half carries a tie past the next integer, but nothing smaller than a
         * tie. */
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

/* Rounds to a whole number, about the zero point if the step has one. */
static void compile_rounding_about(pvi_bytecode *bytecode, const pvi_plan *plan, int param) {
    const double zero_point = bytecode->conv.number[PVI_ZERO_POINT];
    if (param == PVI_NO_PARAM) {
        compile_rounding(bytecode);
    } else if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        add(bytecode, PVI_ADD_ZERO_FRACTION);
        compile_rounding(bytecode);
        add(bytecode, PVI_ADD_ZERO_FLOOR);
    } else {
        if (zero_point != floor(zero_point)) {
            add_with_number(bytecode, PVI_ADD_NUMBER, zero_point - floor(zero_point));
        }
        compile_rounding(bytecode);
        add_with_number(bytecode, PVI_ADD_NUMBER, floor(zero_point));
    }
}

static void compile_counting(pvi_bytecode *bytecode) {
    const pvi_clip_bounds bounds = pvi_result_bounds(&bytecode->conv, false);
    bytecode->clip_low = (float)bounds.low;
    bytecode->clip_high = (float)bounds.high;
    add(bytecode, PVI_COUNT_FLOATS);
}

static uint32_t short_float_opcode(const pvi_conversion *conv) {
    switch (conv->to.kind) {
    case PV_KIND_F16:
        return PVI_TO_F16;
    case PV_KIND_BF16:
        return PVI_TO_BF16;
    case PV_KIND_E2M1:
        return PVI_TO_E2M1;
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
    if (bytecode->in_f64 && conv->to.bits != 64) {
        add(bytecode, conv->to.bits == 32 ? PVI_F64_TO_F32 : PVI_F64_TO_F32_ODD);
    }
    if (conv->to.bits < 32) {
        set_float_constants(bytecode);
        pvi_bytecode_add(bytecode, short_float_opcode(conv),
                         conv->action == PVI_EXACT && !pvi_is_float(conv->from) &&
                             !conv->from_missing);
    }
}

static void compile_encoding(pvi_bytecode *bytecode) {
    if (pvi_is_float(bytecode->conv.to)) {
        compile_float_encoding(bytecode);
    } else if (bytecode->conv.to.family == PVI_SIGN) {
        add(bytecode, PVI_TO_SIGN_BIT);
    } else {
        set_integer_limits(bytecode);
        /* The GPU's conversion of NaN gives 0 from f32, but not from f64. */
        if (bytecode->in_f64) {
            add(bytecode, PVI_ZERO_NANS);
        }
        add(bytecode, bytecode->integer_high == UINT32_MAX ? PVI_TO_U32 : PVI_TO_SIGNED);
    }
}

static bool ends_with(const pvi_bytecode *bytecode, uint32_t opcode) {
    return bytecode->length > 0 && bytecode->instruction[bytecode->length - 1].opcode == opcode;
}

static void compile_level_search(pvi_bytecode *bytecode, const pvi_plan *plan) {
    uint32_t searched = 1;
    while (searched < (uint32_t)bytecode->conv.level_count) {
        searched *= 2;
    }
    bytecode->needs_tables = true;
    if (!ends_with(bytecode, PVI_ZERO_NANS)) {
        add(bytecode, PVI_ZERO_NANS);
    }
    const int count = bytecode->conv.level_count;
    bytecode->level_gain = pvi_even_level_gain(plan->levels->value, count);
    const bool are_even = bytecode->level_gain != 0 && pvi_codes_are_ranks(plan->levels, count);
    pvi_bytecode_add(bytecode, PVI_TO_LEVEL, are_even ? PVI_EVEN_LEVELS : searched / 2);
}

/* The largest whole zero point whose sum with a code the fused instructions below hold exactly. */
#define LARGEST_FUSED_ZERO_POINT 0x1p22

/* Tries to decode an unsigned code and take off a whole zero point in one instruction, which also
 * replaces a mask before it. Returns how many steps that covers: 0 if it does not apply. */
static int fuse_offset_binary(pvi_bytecode *bytecode, const pvi_plan *plan, const pvi_step *step) {
    const pvi_conversion *conv = &bytecode->conv;
    const bool follows_mask = ends_with(bytecode, PVI_MASK);
    const bool subtracts = step[1].kind == PVI_STEP_SUBTRACT && step[1].param == PVI_ZERO_POINT;
    if (bytecode->in_f64 || conv->from.family != PVI_UNSIGNED || conv->from.bits > 16 ||
        conv->action != PVI_PROMOTE || pvi_plan_has(plan, PVI_ZERO_POINT_ROLE) ||
        !(follows_mask || subtracts) ||
        pvi_whole_zero_point_bound(plan) > LARGEST_FUSED_ZERO_POINT) {
        return 0;
    }
    bytecode->length -= follows_mask;
    bytecode->masked_zero = (float)(0x1p23 + conv->number[PVI_ZERO_POINT]);
    pvi_bytecode_add(bytecode, PVI_FROM_MASKED, (uint32_t)pvi_mask(conv->from.bits));
    return 1 + subtracts;
}

/* Tries to zero NaN, round about a whole zero point and encode in one instruction. In f32 that sum
 * is exact wherever it is near the destination's range. Returns how many steps that covers. */
static int fuse_whole_zero_point(pvi_bytecode *bytecode, const pvi_plan *plan,
                                 const pvi_step *step) {
    const pvi_conversion *conv = &bytecode->conv;
    if (step[1].kind != PVI_STEP_ROUND || step[2].kind != PVI_STEP_ENCODE || bytecode->in_f64 ||
        conv->to.bits > 16 || conv->rounding != PV_ROUND_EVEN ||
        pvi_whole_zero_point_bound(plan) > LARGEST_FUSED_ZERO_POINT) {
        return 0;
    }
    set_integer_limits(bytecode);
    if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        add(bytecode, PVI_TO_SIGNED_PLUS_ZERO_POINT);
    } else {
        pvi_bytecode_add(bytecode, PVI_TO_SIGNED_PLUS_NUMBER,
                         (uint32_t)(int32_t)conv->number[PVI_ZERO_POINT]);
    }
    return 3;
}

static void compile_step(pvi_bytecode *bytecode, const pvi_plan *plan, pvi_step step) {
    switch ((pvi_step_kind)step.kind) {
    case PVI_STEP_LOOK_UP: /* This comes before the scalar function too, so it is there already. */
        break;
    case PVI_STEP_OFFSET_INTEGER:
        (void)pvi_integer_offset_of(&bytecode->sum, &bytecode->conv);
        pvi_bytecode_add(bytecode, PVI_OFFSET_INTEGERS, bytecode->conv.from.bits);
        break;
    case PVI_STEP_DECODE_OR_NAN:
        pvi_bytecode_add(bytecode,
                         bytecode->conv.from.family == PVI_SIGNED ? PVI_FROM_SIGNED_OR_NAN
                                                                  : PVI_FROM_UNSIGNED_OR_NAN,
                         32U - bytecode->conv.from.bits);
        break;
    case PVI_STEP_ENCODE_OR_MISSING:
        set_integer_limits(bytecode);
        add(bytecode, PVI_TO_SIGNED_OR_MISSING);
        break;
    case PVI_STEP_FILL:
        add(bytecode, PVI_FILL_ITEMS);
        break;
    case PVI_STEP_CONVERT_INTEGER:
        compile_integers(bytecode);
        break;
    case PVI_STEP_DECODE:
    case PVI_STEP_DECODE_LEVEL:
        compile_decoding(bytecode);
        break;
    case PVI_STEP_SUBTRACT:
    case PVI_STEP_ADD:
        compile_sum(bytecode, plan, step.param, step.kind == PVI_STEP_ADD ? 1 : -1);
        break;
    case PVI_STEP_MULTIPLY:
    case PVI_STEP_DIVIDE:
        compile_scaling(bytecode, plan, step.kind == PVI_STEP_DIVIDE);
        break;
    case PVI_STEP_CONJUGATE:
        add(bytecode, PVI_NEGATE_FLOATS);
        break;
    case PVI_STEP_ZERO_NAN:
        if (bytecode->counts) {
            add(bytecode, PVI_COUNT_NANS);
        }
        add(bytecode, PVI_ZERO_NANS);
        break;
    case PVI_STEP_ROUND:
        compile_rounding_about(bytecode, plan, step.param);
        break;
    case PVI_STEP_ROUND_TO_FLOAT:
        add(bytecode, PVI_ROUND_FLOAT_AT_RANDOM);
        break;
    case PVI_STEP_COUNT_CLIPPED:
        compile_counting(bytecode);
        break;
    case PVI_STEP_ENCODE:
        compile_encoding(bytecode);
        break;
    case PVI_STEP_ENCODE_LEVEL:
        compile_level_search(bytecode, plan);
        break;
    }
}

/* Compiles one step, or several as one instruction, and returns how many. A program ends with its
 * encoding, so the steps that the two fusions look ahead to are there. */
static int compile_steps(pvi_bytecode *bytecode, const pvi_plan *plan, const pvi_step *step) {
    int fused = 0;
    if (step->kind == PVI_STEP_DECODE) {
        fused = fuse_offset_binary(bytecode, plan, step);
    } else if (step->kind == PVI_STEP_ZERO_NAN) {
        fused = fuse_whole_zero_point(bytecode, plan, step);
    }
    if (fused == 0) {
        compile_step(bytecode, plan, *step);
    }
    return (int)pvi_max(fused, 1);
}

/* Either no dividend is tiny, or every tiny quotient becomes a zero. */
static bool ignores_tiny(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->action != PVI_QUANTIZE) {
        return false;
    }
    if (!conv->has[PVI_OFFSET] && (conv->from.kind == PV_KIND_F16 || !pvi_is_float(conv->from))) {
        return true;
    }
    return conv->rounding == PV_ROUND_EVEN &&
           (pvi_encodes_integers(conv)
                ? pvi_whole_zero_point_bound(plan) < INFINITY
                : pvi_is_float(conv->to) && conv->to.bits <= 8 && !conv->has[PVI_ZERO_POINT]);
}

void pvi_bytecode_begin(pvi_bytecode *bytecode, const pvi_plan *plan) {
    bytecode->length = 0;
    bytecode->number_count = 0;
    bytecode->counts = plan->clipped != NULL;
    bytecode->needs_tables = false;
    bytecode->in_f64 = pvi_plan_needs_f64_items(plan);
    bytecode->ignores_tiny = ignores_tiny(plan);
    bytecode->rows_can_run = plan->conv.rounding != PV_ROUND_STOCHASTIC;
    bytecode->conv = pvi_conversion_of_values(&plan->conv);
    bytecode->table = pvi_has_table(&plan->conv)
                          ? plan->list[PVI_TABLE].data + plan->list[PVI_TABLE].start / 8
                          : NULL;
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
    if (pvi_has_table(&plan->conv)) {
        pvi_bytecode_add(bytecode, PVI_LOOK_UP_ENTRY, plan->conv.entry.bits / 8U);
    }
    if (needs_scalar_function(plan)) {
        bytecode->rows_can_run = false;
        bytecode->f64_number[PVI_SCALE] = pvi_scale_in_effect(conv, conv->number);
        bytecode->f64_number[PVI_ZERO_POINT] = conv->number[PVI_ZERO_POINT];
        bytecode->f64_number[PVI_OFFSET] = conv->number[PVI_OFFSET];
        add(bytecode, PVI_SCALAR_FUNCTION);
        return;
    }
    pvi_program program;
    pvi_program_of(&program, plan);
    for (int done = 0; done < program.length;) {
        done += compile_steps(bytecode, plan, &program.step[done]);
    }
}

uint32_t pvi_bytecode_take_half_encoding(pvi_bytecode *bytecode) {
    const uint32_t kind = ends_with(bytecode, PVI_TO_F16)    ? PV_KIND_F16
                          : ends_with(bytecode, PVI_TO_BF16) ? PV_KIND_BF16
                                                             : 0;
    bytecode->length -= kind != 0;
    return kind;
}
