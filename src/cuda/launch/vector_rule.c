/* The arguments that several families of kernels share. */
#include "cuda/launch/launch.h"

#include <float.h>

static uint8_t coding_of(pvi_format format, bool has_levels) {
    if (has_levels) {
        return PVI_CODING_LEVELS;
    }
    switch (format.kind) {
    case PV_KIND_UINT:
        return PVI_CODING_UNSIGNED;
    case PV_KIND_INT:
        return format.family == PVI_SIGN ? PVI_CODING_SIGN : PVI_CODING_SIGNED;
    case PV_KIND_F16:
        return PVI_CODING_F16;
    case PV_KIND_BF16:
        return PVI_CODING_BF16;
    case PV_KIND_F32:
        return PVI_CODING_F32;
    case PV_KIND_F64:
        return PVI_CODING_F64;
    default:
        return PVI_CODING_SMALL_FLOAT;
    }
}

bool pvi_vector_is_wide(const pvi_vector_rule *vector) {
    const pvi_rule *rule = &vector->rule;
    return rule->from.bits == 64 || rule->to.bits == 64 || vector->route == PVI_ROUTE_SCALAR ||
           (rule->wide && rule->action >= PVI_PROMOTE);
}

static bool is_long_integer(pvi_format format) {
    return format.bits == 64 && !pvi_is_float(format);
}

static uint8_t route_of(const pvi_vector_rule *vector) {
    const pvi_rule *rule = &vector->rule;
    if (rule->action == PVI_KEEP_BITS || rule->action == PVI_FILL) {
        return rule->action == PVI_FILL ? PVI_ROUTE_FILL : PVI_ROUTE_KEEP;
    }
    if (is_long_integer(rule->from) || is_long_integer(rule->to) ||
        rule->rounding == PV_ROUND_STOCHASTIC || rule->to.family == PVI_FLOAT_POWER) {
        return PVI_ROUTE_SCALAR;
    }
    if (rule->action == PVI_EXACT && !pvi_is_float(rule->from) && !pvi_is_float(rule->to)) {
        const bool may_overflow = rule->conjugate && (rule->from.bits == 32 || rule->shift > 0);
        return may_overflow ? PVI_ROUTE_SCALAR : PVI_ROUTE_INTEGER;
    }
    const bool needs_f32 = vector->counts || vector->encoding == PVI_CODING_LEVELS;
    return needs_f32 && pvi_vector_is_wide(vector) ? PVI_ROUTE_SCALAR : PVI_ROUTE_REAL;
}

/* The largest f32 that is not above a positive value. */
static float f32_at_most(double value) {
    const float nearest = (float)value;
    return nearest > value ? pvi_bits_f32(pvi_f32_bits(nearest) - 1) : nearest;
}

static void set_integer_limits(pvi_vector_rule *vector) {
    const pvi_rule *rule = &vector->rule;
    const uint64_t low = pvi_integer_min_magnitude(rule->to, rule->symmetric);
    const uint64_t high = pvi_integer_max(rule->to);
    vector->integer_low = (int32_t) - (int64_t)low;
    vector->integer_high = (uint32_t)high;
    vector->clip_low = -f32_at_most((double)low);
    vector->clip_high = f32_at_most((double)high);
    vector->clamps = pvi_is_float(rule->from) || rule->conjugate || rule->shift != 0 ||
                     pvi_integer_max(rule->from) > high ||
                     pvi_integer_min_magnitude(rule->from, false) > low;
}

static void set_float_limits(pvi_vector_rule *vector) {
    const pvi_format to = vector->rule.to;
    const double largest = pvi_float_max(to);
    const double unit = pvi_power_of_two(pvi_exponent_of(largest) - to.mantissa_bits);
    /* Half a unit above the largest value is a tie, which overflows if that value's code is odd. */
    const float tie = (float)(largest + unit / 2);
    vector->clip_high = pvi_float_max_code(to) % 2 ? pvi_bits_f32(pvi_f32_bits(tie) - 1) : tie;
    vector->clip_high = to.bits == 32 ? FLT_MAX : vector->clip_high;
    vector->clip_low = -vector->clip_high;
    if (to.bits <= 8) {
        vector->cap = (float)(vector->rule.saturate ? largest : largest + unit);
        vector->min_normal = (float)pvi_power_of_two(1 - to.bias);
        vector->rounding_lift = (float)pvi_power_of_two(23 - to.mantissa_bits);
        vector->exponent_drop = (float)pvi_power_of_two(to.bias - 127);
        vector->nan_code = (uint32_t)pvi_float_nan_code(to);
    }
}

static void set_limits(pvi_vector_rule *vector) {
    if (vector->encoding == PVI_CODING_SIGN || vector->encoding == PVI_CODING_LEVELS) {
        vector->clip_low = -INFINITY;
        vector->clip_high = INFINITY;
    } else if (vector->encoding <= PVI_CODING_SIGNED) {
        set_integer_limits(vector);
    } else if (vector->encoding != PVI_CODING_F64) {
        set_float_limits(vector);
    }
}

static void set_numbers(pvi_vector_rule *vector, const pvi_plan *plan) {
    pvi_rule *rule = &vector->rule;
    /* A lone global scale multiplies a scale of 1, which changes nothing and spares a case. */
    if (rule->has[PVI_GLOBAL_SCALE] && !rule->has[PVI_SCALE]) {
        rule->has[PVI_SCALE] = true;
        rule->number[PVI_SCALE] = 1;
    }
    for (int which = 0; which < PVI_PARAM_COUNT; which++) {
        const bool is_scale = which == PVI_SCALE && rule->has[which] &&
                              !pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE);
        vector->number[which] =
            is_scale ? pvi_scale_in_effect(rule, rule->number) : rule->number[which];
        vector->narrow[which] = (float)vector->number[which];
    }
    vector->reciprocal = vector->narrow[PVI_SCALE] != 0 ? 1 / vector->narrow[PVI_SCALE] : 0;
}

void pvi_make_vector_rule(pvi_vector_rule *vector, const pvi_plan *plan) {
    const pvi_rule *rule = &plan->rule;
    const bool has_levels = rule->level_count != 0;
    *vector = (pvi_vector_rule){
        .rule = *rule,
        .decoding = coding_of(rule->from, has_levels && rule->action == PVI_PROMOTE),
        .encoding = coding_of(rule->to, has_levels && rule->action == PVI_QUANTIZE),
        .counts = plan->clipped != NULL,
    };
    vector->route = route_of(vector);
    set_numbers(vector, plan);
    if (vector->route != PVI_ROUTE_INTEGER && vector->route != PVI_ROUTE_REAL) {
        return;
    }
    set_limits(vector);
    vector->rounds_twice = rule->action == PVI_EXACT && !pvi_fits_f32(rule->from) &&
                           rule->from.bits <= 32 && vector->encoding == PVI_CODING_BF16;
    vector->needs_tables =
        vector->decoding >= PVI_CODING_SMALL_FLOAT || vector->encoding == PVI_CODING_LEVELS;
    while (1 << vector->search_levels < rule->level_count) {
        vector->search_levels++;
    }
}

bool pvi_plan_is_table(const pvi_plan *plan) {
    return plan->roles >> PVI_FIRST_PARAM == 0 && !plan->clipped &&
           plan->rule.rounding != PV_ROUND_STOCHASTIC && plan->rule.action != PVI_FILL;
}

uint64_t pvi_table_entry(const pvi_plan *plan, uint64_t code, bool imaginary) {
    pvi_inputs in = {
        .index = imaginary, .level_values = plan->levels.value, .level_codes = plan->levels.code};
    memcpy(in.param, plan->rule.number, sizeof in.param);
    return pvi_apply(&plan->rule, &in, code).code;
}

int64_t pvi_operand_alignment(const pvi_plan *plan, int role, int first_axis, int64_t most) {
    const pvi_operand *operand = &plan->operand[role];
    uint64_t bits = (uint64_t)most | (8 * (uintptr_t)operand->data + (uint64_t)operand->start);
    for (int axis = first_axis; axis < plan->rank; axis++) {
        bits |= (uint64_t)operand->step[axis];
    }
    return (int64_t)(bits & (0 - bits));
}

bool pvi_make_kernel_param(pvi_kernel_param *param, const pvi_plan *plan, int which,
                           const int axes[PVI_KERNEL_AXES]) {
    const int role = PVI_FIRST_PARAM + which;
    if (!pvi_plan_has(plan, role)) {
        param->data = NULL;
        return true;
    }
    const pvi_operand *operand = &plan->operand[role];
    const int bits = operand->format.bits;
    *param = (pvi_kernel_param){
        .data = operand->data, .start = operand->start, .format = operand->format};
    param->is_aligned =
        (bits == 8 || ((bits == 16 || bits == 32) && !operand->format.big_endian)) &&
        pvi_operand_alignment(plan, role, 0, bits) == bits;
    for (int i = 0; i < PVI_KERNEL_AXES; i++) {
        const int axis = axes[i];
        if (axis < 0 || operand->step[axis] == 0) {
            continue;
        }
        if (operand->block[axis] >= PVI_LAUNCH_COMPONENTS ||
            operand->phase[axis] + plan->extent[axis] > PVI_LAUNCH_COMPONENTS) {
            return false;
        }
        param->step[i] = operand->step[axis];
        param->block[i] = pvi_make_divisor(operand->block[axis]);
        param->phase[i] = (uint32_t)operand->phase[axis];
    }
    return true;
}
