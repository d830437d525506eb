/* The scalar function: what one component becomes. This defines every result of the library, and
 * each fast path is tested against it. */
#ifndef PVI_CODEC_CONVERSION_H
#define PVI_CODEC_CONVERSION_H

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
typedef struct pvi_conversion {
    pvi_format from; /* of whole codes, when one side is stored in two pieces */
    pvi_format to;
    uint8_t action;
    uint8_t rounding; /* a pv_rounding */
    int8_t shift;     /* PV_ALIGN_MSB: the power of two to multiply by */
    bool in_f64;      /* arithmetic is in f64 */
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
} pvi_conversion;

/* What the scalar function needs beside the rule and the code. */
typedef struct pvi_inputs {
    double param[PVI_PARAM_COUNT]; /* rounded to the arithmetic type */
    uint64_t index;                /* the component's, row-major: an odd one is imaginary */
    const float *level_values;     /* the two arrays of a pvi_levels */
    const uint8_t *level_codes;
} pvi_inputs;

/* Rounds a step's result to the arithmetic type. f64 has more than twice the digits of f32, so a
 * sum, product or quotient of two f32 that is rounded through it equals the one made in f32. */
PVI_INLINE double pvi_round_step(const pvi_conversion *conv, double value) {
    return conv->in_f64 ? value : pvi_nearest_f32(value);
}

PVI_INLINE bool pvi_has_scale(const pvi_conversion *conv) {
    return conv->has[PVI_SCALE] || conv->has[PVI_GLOBAL_SCALE];
}

PVI_INLINE double pvi_scale_in_effect(const pvi_conversion *conv, const double *param) {
    if (conv->has[PVI_SCALE] && conv->has[PVI_GLOBAL_SCALE]) {
        return pvi_round_step(conv, param[PVI_SCALE] * param[PVI_GLOBAL_SCALE]);
    }
    return conv->has[PVI_SCALE] ? param[PVI_SCALE] : param[PVI_GLOBAL_SCALE];
}

PVI_INLINE bool pvi_divides(const pvi_conversion *conv) {
    return (conv->action == PVI_QUANTIZE) != conv->gain;
}

PVI_INLINE double pvi_apply_scale(const pvi_conversion *conv, const pvi_inputs *in, double value) {
    if (!pvi_has_scale(conv)) {
        return value;
    }
    const double scale = pvi_scale_in_effect(conv, in->param);
    return pvi_round_step(conv, pvi_divides(conv) ? value / scale : value * scale);
}

PVI_INLINE pvi_rounder pvi_rounder_for(const pvi_conversion *conv, uint64_t index) {
    pvi_rounder rounder = {conv->rounding, 0};
    if (conv->rounding == PV_ROUND_STOCHASTIC) {
        rounder.random = pvi_random(conv->key, conv->first_index + index);
    }
    return rounder;
}

/* Rounds a value once to the rule's destination format. */
PVI_INLINE pvi_coded pvi_encode(const pvi_conversion *conv, double value, uint64_t index) {
    if (pvi_is_float(conv->to)) {
        return pvi_float_encode(conv->to, value, pvi_rounder_for(conv, index), conv->saturate);
    }
    if (conv->to.family == PVI_SIGN) {
        return pvi_make_coded(!(value < 0), isnan(value) != 0);
    }
    if (isnan(value)) {
        return pvi_make_coded(0, true);
    }
    return pvi_whole_encode(conv->to, pvi_round(value, pvi_rounder_for(conv, index)),
                            conv->symmetric);
}

PVI_INLINE double pvi_promote_value(const pvi_conversion *conv, const pvi_inputs *in,
                                    uint64_t code) {
    double value =
        conv->level_count ? in->level_values[code] : pvi_decode(conv->from, code, conv->in_f64);
    if (conv->has[PVI_ZERO_POINT]) {
        value = pvi_round_step(conv, value - in->param[PVI_ZERO_POINT]);
    }
    value = pvi_apply_scale(conv, in, value);
    return conv->has[PVI_OFFSET] ? pvi_round_step(conv, value + in->param[PVI_OFFSET]) : value;
}

/* The value that quantizing goes on to encode. Sets `*was_nan` where a NaN counted as 0. */
PVI_INLINE double pvi_quantize_value(const pvi_conversion *conv, const pvi_inputs *in, double value,
                                     bool *was_nan) {
    if (conv->has[PVI_OFFSET]) {
        value = pvi_round_step(conv, value - in->param[PVI_OFFSET]);
    }
    value = pvi_apply_scale(conv, in, value);
    if (isnan(value) && !pvi_is_float(conv->to)) {
        *was_nan = true;
        value = 0;
    }
    if (!conv->has[PVI_ZERO_POINT]) {
        return value;
    }
    const double zero_point = in->param[PVI_ZERO_POINT];
    if (conv->level_count || conv->to.family > PVI_SIGNED) {
        return pvi_round_step(conv, value + zero_point);
    }
    const double whole = floor(zero_point);
    value = pvi_round_step(conv, value + pvi_round_step(conv, zero_point - whole));
    return pvi_round_step(conv, pvi_round(value, pvi_rounder_for(conv, in->index)) + whole);
}

PVI_INLINE pvi_coded pvi_encode_level(const pvi_conversion *conv, const pvi_inputs *in,
                                      double value) {
    const int place =
        pvi_nearest_level(in->level_values, conv->level_count, isnan(value) ? 0 : value);
    return pvi_make_coded(in->level_codes[place], isnan(value) != 0);
}

PVI_INLINE pvi_coded pvi_apply(const pvi_conversion *conv, const pvi_inputs *in, uint64_t code) {
    const bool negate = conv->conjugate && (in->index & 1);
    bool was_nan = false;
    double value;
    if (conv->action == PVI_KEEP_BITS) {
        return pvi_make_coded(code, false);
    }
    if (conv->action == PVI_FILL) {
        return pvi_make_coded(in->index & 1 ? conv->fill[1] : conv->fill[0], false);
    }
    if (conv->action == PVI_PROMOTE) {
        value = pvi_promote_value(conv, in, code);
        value = negate ? -value : value;
    } else if (conv->action == PVI_QUANTIZE) {
        value = pvi_decode(conv->from, code, conv->in_f64);
        value = pvi_quantize_value(conv, in, negate ? -value : value, &was_nan);
    } else if (pvi_is_float(conv->from)) {
        value = pvi_float_decode(conv->from, code);
        value = negate ? -value : value;
    } else {
        pvi_integer integer = pvi_integer_decode(conv->from, code);
        integer.negative = integer.negative != negate;
        if (!pvi_is_float(conv->to)) {
            return pvi_integer_encode(conv->to, pvi_integer_shift(integer, conv->shift),
                                      conv->symmetric);
        }
        value = pvi_integer_to_double(integer, conv->to.bits == 64);
    }
    const pvi_coded coded = conv->action == PVI_QUANTIZE && conv->level_count
                                ? pvi_encode_level(conv, in, value)
                                : pvi_encode(conv, value, in->index);
    return pvi_make_coded(coded.code, coded.clipped || was_nan);
}

#endif
