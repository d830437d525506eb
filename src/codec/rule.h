/* The scalar function: what one component becomes. This defines every result of the library, and
 * each fast path is tested against it. */
#ifndef PVI_CODEC_RULE_H
#define PVI_CODEC_RULE_H

#include "codec/integer_codes.h"
#include "codec/levels.h"

enum pvi_action {
    PVI_KEEP_BITS, /* the code is unchanged: a copy, or a conversion that amounts to one */
    PVI_FILL,      /* there is no source */
    PVI_EXACT,     /* the exact value is rounded once */
    PVI_PROMOTE,   /* these two have a parameter or levels; without any they are PVI_EXACT */
    PVI_QUANTIZE
};

enum pvi_param {
    PVI_SCALE,
    PVI_ZERO_POINT,
    PVI_OFFSET,
    PVI_GLOBAL_SCALE,
    PVI_PARAM_COUNT
};

/* Options that the types have no use for are already cleared, so each member can be trusted. */
typedef struct pvi_rule {
    pvi_format from; /* of whole codes, when one side is stored in two pieces */
    pvi_format to;
    uint8_t action;
    uint8_t rounding; /* a pv_rounding */
    int8_t shift;     /* PV_ALIGN_MSB: the power of two to multiply by */
    bool wide;        /* arithmetic is in f64 */
    bool gain;
    bool conjugate;
    bool symmetric;
    bool saturate;             /* a float's overflow gives its largest value */
    bool has[PVI_PARAM_COUNT]; /* as a number or as a view */
    int32_t level_count;
    double number[PVI_PARAM_COUNT]; /* already rounded to the arithmetic type */
    uint64_t key;                   /* for pvi_random() */
    uint64_t first_index;
    uint64_t fill[2]; /* PVI_FILL: the codes of even and of odd components */
} pvi_rule;

/* What the scalar function needs beside the rule and the code. */
typedef struct pvi_inputs {
    double param[PVI_PARAM_COUNT]; /* rounded to the arithmetic type */
    uint64_t index;                /* the component's, row-major: an odd one is imaginary */
    const float *level_values;     /* the two arrays of a pvi_levels */
    const uint8_t *level_codes;
} pvi_inputs;

/* Rounds a step's result to the arithmetic type. f64 has more than twice the digits of f32, so a
 * sum, product or quotient of two f32 that is rounded through it equals the one made in f32. */
PVI_INLINE double pvi_step(const pvi_rule *rule, double value) {
    return rule->wide ? value : pvi_nearest_f32(value);
}

PVI_INLINE bool pvi_has_scale(const pvi_rule *rule) {
    return rule->has[PVI_SCALE] || rule->has[PVI_GLOBAL_SCALE];
}

PVI_INLINE double pvi_scale_in_effect(const pvi_rule *rule, const double *param) {
    if (rule->has[PVI_SCALE] && rule->has[PVI_GLOBAL_SCALE]) {
        return pvi_step(rule, param[PVI_SCALE] * param[PVI_GLOBAL_SCALE]);
    }
    return rule->has[PVI_SCALE] ? param[PVI_SCALE] : param[PVI_GLOBAL_SCALE];
}

PVI_INLINE bool pvi_divides(const pvi_rule *rule) {
    return (rule->action == PVI_QUANTIZE) != rule->gain;
}

PVI_INLINE double pvi_apply_scale(const pvi_rule *rule, const pvi_inputs *in, double value) {
    if (!pvi_has_scale(rule)) {
        return value;
    }
    const double scale = pvi_scale_in_effect(rule, in->param);
    return pvi_step(rule, pvi_divides(rule) ? value / scale : value * scale);
}

PVI_INLINE pvi_rounder pvi_rounder_for(const pvi_rule *rule, uint64_t index) {
    pvi_rounder rounder = {rule->rounding, 0};
    if (rule->rounding == PV_ROUND_STOCHASTIC) {
        rounder.random = pvi_random(rule->key, rule->first_index + index);
    }
    return rounder;
}

/* Rounds a value once to the rule's destination format. */
PVI_INLINE pvi_coded pvi_encode(const pvi_rule *rule, double value, uint64_t index) {
    if (pvi_is_float(rule->to)) {
        return pvi_float_encode(rule->to, value, pvi_rounder_for(rule, index), rule->saturate);
    }
    if (rule->to.family == PVI_SIGN) {
        return pvi_make_coded(!(value < 0), isnan(value) != 0);
    }
    if (isnan(value)) {
        return pvi_make_coded(0, true);
    }
    return pvi_whole_encode(rule->to, pvi_round(value, pvi_rounder_for(rule, index)),
                            rule->symmetric);
}

PVI_INLINE double pvi_promote_value(const pvi_rule *rule, const pvi_inputs *in, uint64_t code) {
    double value =
        rule->level_count ? in->level_values[code] : pvi_decode(rule->from, code, rule->wide);
    if (rule->has[PVI_ZERO_POINT]) {
        value = pvi_step(rule, value - in->param[PVI_ZERO_POINT]);
    }
    value = pvi_apply_scale(rule, in, value);
    return rule->has[PVI_OFFSET] ? pvi_step(rule, value + in->param[PVI_OFFSET]) : value;
}

/* The value that quantizing goes on to encode. Sets `*was_nan` where a NaN counted as 0. */
PVI_INLINE double pvi_quantize_value(const pvi_rule *rule, const pvi_inputs *in, double value,
                                     bool *was_nan) {
    if (rule->has[PVI_OFFSET]) {
        value = pvi_step(rule, value - in->param[PVI_OFFSET]);
    }
    value = pvi_apply_scale(rule, in, value);
    if (isnan(value) && !pvi_is_float(rule->to)) {
        *was_nan = true;
        value = 0;
    }
    if (!rule->has[PVI_ZERO_POINT]) {
        return value;
    }
    const double zero_point = in->param[PVI_ZERO_POINT];
    if (rule->level_count || rule->to.family > PVI_SIGNED) {
        return pvi_step(rule, value + zero_point);
    }
    const double whole = floor(zero_point);
    value = pvi_step(rule, value + pvi_step(rule, zero_point - whole));
    return pvi_step(rule, pvi_round(value, pvi_rounder_for(rule, in->index)) + whole);
}

PVI_INLINE pvi_coded pvi_encode_level(const pvi_rule *rule, const pvi_inputs *in, double value) {
    const int place =
        pvi_nearest_level(in->level_values, rule->level_count, isnan(value) ? 0 : value);
    return pvi_make_coded(in->level_codes[place], isnan(value) != 0);
}

PVI_INLINE pvi_coded pvi_apply(const pvi_rule *rule, const pvi_inputs *in, uint64_t code) {
    const bool negate = rule->conjugate && (in->index & 1);
    bool was_nan = false;
    double value;
    if (rule->action == PVI_KEEP_BITS) {
        return pvi_make_coded(code, false);
    }
    if (rule->action == PVI_FILL) {
        return pvi_make_coded(in->index & 1 ? rule->fill[1] : rule->fill[0], false);
    }
    if (rule->action == PVI_PROMOTE) {
        value = pvi_promote_value(rule, in, code);
        value = negate ? -value : value;
    } else if (rule->action == PVI_QUANTIZE) {
        value = pvi_decode(rule->from, code, rule->wide);
        value = pvi_quantize_value(rule, in, negate ? -value : value, &was_nan);
    } else if (pvi_is_float(rule->from)) {
        value = pvi_float_decode(rule->from, code);
        value = negate ? -value : value;
    } else {
        pvi_integer integer = pvi_integer_decode(rule->from, code);
        integer.negative = integer.negative != negate;
        if (!pvi_is_float(rule->to)) {
            return pvi_integer_encode(rule->to, pvi_integer_shift(integer, rule->shift),
                                      rule->symmetric);
        }
        value = pvi_integer_to_double(integer, rule->to.bits == 64);
    }
    const pvi_coded coded = rule->action == PVI_QUANTIZE && rule->level_count
                                ? pvi_encode_level(rule, in, value)
                                : pvi_encode(rule, value, in->index);
    return pvi_make_coded(coded.code, coded.clipped || was_nan);
}

#endif
