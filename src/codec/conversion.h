/* The scalar reference: pvi_apply() converts one component, which is a real element or half of a
 * complex one. It defines every result of the library, and each fast path is tested against it. */
#ifndef PVI_CODEC_CONVERSION_H
#define PVI_CODEC_CONVERSION_H

#include "codec/integer_codes.h"
#include "codec/levels.h"

/* The kinds of conversion. */
enum pvi_action {
    PVI_KEEP_BITS, /* The code is unchanged: a copy, or a conversion that amounts to one. */
    PVI_FILL,      /* There is no source, and the result is a constant. */
    PVI_EXACT,     /* The source's exact value is rounded once to the destination's type. */
    PVI_PROMOTE,   /* As pv_promote() or pv_quantize(), with a parameter or levels. */
    PVI_QUANTIZE
};

/* The numeric parameters of promoting and quantizing, as pv_options names them. */
enum pvi_param {
    PVI_SCALE,
    PVI_ZERO_POINT,
    PVI_OFFSET,
    PVI_GLOBAL_SCALE,
    PVI_PARAM_COUNT
};

/* What a call does to each component, wherever the arrays lie. Options that these types have no use
 * for are already cleared, so a back end can act on each member without further checks. */
typedef struct pvi_conversion {
    /* For a side that is stored in two pieces, this is the joined code's format. */
    pvi_format from;
    pvi_format to;
    uint8_t action;   /* A pvi_action. */
    uint8_t rounding; /* A pv_rounding. */
    int8_t shift;     /* For PV_ALIGN_MSB: the power of two to multiply by. */
    bool in_f64;      /* The arithmetic type is f64, and not f32. */
    bool gain; /* PV_SCALE_IS_GAIN: promoting divides by the scale, and quantizing multiplies. */
    bool conjugate;
    bool symmetric; /* PV_SYMMETRIC: a signed result is never the most negative integer. */
    bool saturate;  /* A float that overflows becomes its largest finite value. */
    bool has[PVI_PARAM_COUNT];      /* Whether each parameter is given, as a number or as a view. */
    int32_t level_count;            /* The entries in the codebook (see codec/levels.h), or 0. */
    double number[PVI_PARAM_COUNT]; /* The parameters that are numbers, in the arithmetic type. */
    uint64_t key;                   /* The mixed seed, for pvi_random(). */
    uint64_t first_index;           /* Added to a component's ordinal to find its random bits. */
    uint64_t fill[2];               /* For PVI_FILL: the codes for even and for odd ordinals. */
} pvi_conversion;

/* What pvi_apply() needs for one component, beside the conversion and the source's code. */
typedef struct pvi_inputs {
    double param[PVI_PARAM_COUNT]; /* The parameters' values here, in the arithmetic type. */
    /* The component's number in row-major order. In a complex array, an odd one is an imaginary
     * part. */
    uint64_t ordinal;
    const float *level_values; /* The two arrays of a pvi_levels. */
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

/* The product of the scale and the global scale, or whichever of the two is given. */
PVI_INLINE double pvi_scale_in_effect(const pvi_conversion *conv, const double *param) {
    if (conv->has[PVI_SCALE] && conv->has[PVI_GLOBAL_SCALE]) {
        return pvi_round_step(conv, param[PVI_SCALE] * param[PVI_GLOBAL_SCALE]);
    }
    return conv->has[PVI_SCALE] ? param[PVI_SCALE] : param[PVI_GLOBAL_SCALE];
}

/* Whether values are divided by the scale, and not multiplied by it. */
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

PVI_INLINE pvi_rounder pvi_rounder_for(const pvi_conversion *conv, uint64_t ordinal) {
    pvi_rounder rounder = {conv->rounding, 0};
    if (conv->rounding == PV_ROUND_STOCHASTIC) {
        rounder.random = pvi_random(conv->key, conv->first_index + ordinal);
    }
    return rounder;
}

/* Rounds a value once to the destination's format. */
PVI_INLINE pvi_coded pvi_encode(const pvi_conversion *conv, double value, uint64_t ordinal) {
    if (pvi_is_float(conv->to)) {
        return pvi_float_encode(conv->to, value, pvi_rounder_for(conv, ordinal), conv->saturate);
    }
    if (conv->to.family == PVI_SIGN) {
        return pvi_make_coded(!(value < 0), isnan(value) != 0);
    }
    if (isnan(value)) {
        return pvi_make_coded(0, true);
    }
    return pvi_whole_encode(conv->to, pvi_round(value, pvi_rounder_for(conv, ordinal)),
                            conv->symmetric);
}

/* Decodes a code, and computes (value - zero_point) * scale + offset. */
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

/* Computes (value - offset) / scale + zero_point, which quantizing then encodes. It sets `*was_nan`
 * if it replaced a NaN with 0. */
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
    return pvi_round_step(conv, pvi_round(value, pvi_rounder_for(conv, in->ordinal)) + whole);
}

PVI_INLINE pvi_coded pvi_encode_level(const pvi_conversion *conv, const pvi_inputs *in,
                                      double value) {
    const int place =
        pvi_nearest_level(in->level_values, conv->level_count, isnan(value) ? 0 : value);
    return pvi_make_coded(in->level_codes[place], isnan(value) != 0);
}

/* Converts one component: from the source's code to the destination's. */
PVI_INLINE pvi_coded pvi_apply(const pvi_conversion *conv, const pvi_inputs *in, uint64_t code) {
    const bool negate = conv->conjugate && (in->ordinal & 1);
    bool was_nan = false;
    double value;
    if (conv->action == PVI_KEEP_BITS) {
        return pvi_make_coded(code, false);
    }
    if (conv->action == PVI_FILL) {
        return pvi_make_coded(in->ordinal & 1 ? conv->fill[1] : conv->fill[0], false);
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
                                : pvi_encode(conv, value, in->ordinal);
    return pvi_make_coded(coded.code, coded.clipped || was_nan);
}

#endif
