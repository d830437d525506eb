/* The scalar reference: pvi_apply() converts one component, which is a real element or half of a
 * complex one. It defines every result of the library, and each fast path is tested against it. */
#ifndef PVI_CODEC_CONVERSION_H
#define PVI_CODEC_CONVERSION_H

#include "codec/levels.h"
#include "codec/wide.h"

/* The kinds of conversion. */
enum pvi_action {
    PVI_KEEP_BITS, /* The code, or the table's entry, is unchanged: a copy, or the like. */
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
    pvi_format entry; /* That of the table's entries. Its `bits` is 0 if there is no table. */
    uint8_t action;   /* A pvi_action. */
    uint8_t rounding; /* A pv_rounding. */
    int8_t shift;     /* For PV_ALIGN_MSB: the power of two to multiply by. */
    bool in_f64;      /* The arithmetic type is f64, and not f32. */
    bool gain; /* PV_SCALE_IS_GAIN: promoting divides by the scale, and quantizing multiplies. */
    bool conjugate;
    bool symmetric; /* PV_SYMMETRIC: a signed result is never the most negative integer. */
    bool saturate;  /* A float that overflows becomes its largest finite value. */
    bool has[PVI_PARAM_COUNT]; /* Whether each parameter is given, as a number or as a view. */
    int32_t level_count;       /* The entries in the codebook (see codec/levels.h), or 0. */
    bool from_missing;         /* A source code that is `missing` stands for NaN. */
    bool to_missing;           /* NaN is written as `missing`. */
    /* If that is at an end of the results' range: 1 or -1, the way to the nearest other value. */
    int8_t missing_step;
    /* The zero point and the offset are added exactly, in integers. Those that are numbers are then
     * summed in `addend`, each with the sign that it takes. */
    bool in_integers;
    uint32_t unused; /* Padding would be part of a compiled kernel's key. */
    int64_t missing;
    pvi_wide addend;
    double number[PVI_PARAM_COUNT]; /* The parameters that are numbers, in the arithmetic type. */
    uint64_t key;                   /* The mixed seed, for pvi_random(). */
    uint64_t first_index;           /* Added to a component's ordinal to find its random bits. */
    uint64_t fill[2]; /* For PVI_FILL and for padding: the codes for even and for odd ordinals. */
} pvi_conversion;

/* What pvi_apply() needs for one component, beside the conversion and the source's code. */
typedef struct pvi_inputs {
    double param[PVI_PARAM_COUNT]; /* The parameters' values here, in the arithmetic type. */
    /* The component's number in row-major order. In a complex array, an odd one is an imaginary
     * part. */
    uint64_t ordinal;
    const float *level_values; /* The two arrays of a pvi_levels. */
    const uint8_t *level_codes;
    uint64_t entry;  /* The table's entry for the source's code. */
    pvi_wide addend; /* As the conversion's, for the parameters that are views. */
} pvi_inputs;

PVI_INLINE bool pvi_has_table(const pvi_conversion *conv) {
    return conv->entry.bits != 0;
}

/* The format of what is converted: the source's codes, or the table's entries for them. */
PVI_INLINE pvi_format pvi_value_format(const pvi_conversion *conv) {
    return pvi_has_table(conv) ? conv->entry : conv->from;
}

PVI_INLINE uint64_t pvi_missing_code(const pvi_conversion *conv, pvi_format format) {
    return (uint64_t)conv->missing & pvi_mask(format.bits);
}

/* Whether the zero point or the offset is subtracted, and not added. */
PVI_INLINE bool pvi_subtracts(const pvi_conversion *conv, int param) {
    return (conv->action == PVI_QUANTIZE) == (param == PVI_OFFSET);
}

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
    double value = conv->level_count ? in->level_values[code]
                                     : pvi_decode(pvi_value_format(conv), code, conv->in_f64);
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

/* Gives a NaN the missing value, and keeps other data off it where that is at an end. */
PVI_INLINE pvi_coded pvi_mind_missing(const pvi_conversion *conv, pvi_coded coded, bool is_nan) {
    const uint64_t missing = pvi_missing_code(conv, conv->to);
    if (!conv->to_missing || !(is_nan || (coded.code == missing && conv->missing_step != 0))) {
        return coded;
    }
    const uint64_t step = is_nan ? 0 : (uint64_t)(int64_t)conv->missing_step;
    return pvi_make_coded((missing + step) & pvi_mask(conv->to.bits), true);
}

/* Adds the zero point and the offset to an integer, exactly. */
PVI_INLINE pvi_coded pvi_offset_integer(const pvi_conversion *conv, const pvi_inputs *in,
                                        uint64_t code, bool negate) {
    const bool promotes = conv->action == PVI_PROMOTE;
    const pvi_wide value =
        pvi_wide_negated_if(pvi_wide_of(pvi_integer_decode(conv->from, code)), negate && !promotes);
    const pvi_wide sum = pvi_wide_sum(value, pvi_wide_sum(conv->addend, in->addend));
    return pvi_wide_encode(conv->to, pvi_wide_negated_if(sum, negate && promotes), conv->symmetric);
}

/* Converts a code of the value format. It sets `*is_nan` if it met a NaN on the way. */
PVI_INLINE pvi_coded pvi_convert_value(const pvi_conversion *conv, const pvi_inputs *in,
                                       uint64_t code, bool *is_nan) {
    const pvi_format from = pvi_value_format(conv);
    const bool negate = conv->conjugate && (in->ordinal & 1);
    bool was_nan = false;
    double value;
    if (conv->in_integers) {
        return pvi_offset_integer(conv, in, code, negate);
    }
    if (conv->action == PVI_PROMOTE) {
        value = pvi_promote_value(conv, in, code);
        value = negate ? -value : value;
    } else if (conv->action == PVI_QUANTIZE) {
        value = pvi_decode(from, code, conv->in_f64);
        value = pvi_quantize_value(conv, in, negate ? -value : value, &was_nan);
    } else if (pvi_is_float(from)) {
        value = pvi_float_decode(from, code);
        value = negate ? -value : value;
    } else {
        pvi_integer integer = pvi_integer_decode(from, code);
        integer.negative = integer.negative != negate;
        if (!pvi_is_float(conv->to)) {
            return pvi_integer_encode(conv->to, pvi_integer_shift(integer, conv->shift),
                                      conv->symmetric);
        }
        value = pvi_integer_to_double(integer, conv->to.bits == 64);
    }
    *is_nan = was_nan || isnan(value);
    const pvi_coded coded = conv->action == PVI_QUANTIZE && conv->level_count
                                ? pvi_encode_level(conv, in, value)
                                : pvi_encode(conv, value, in->ordinal);
    return pvi_make_coded(coded.code, coded.clipped || was_nan);
}

/* Converts one component: from the source's code to the destination's. */
PVI_INLINE pvi_coded pvi_apply(const pvi_conversion *conv, const pvi_inputs *in, uint64_t code) {
    const uint64_t value = pvi_has_table(conv) ? in->entry : code;
    if (conv->action == PVI_KEEP_BITS) {
        return pvi_make_coded(value, false);
    }
    if (conv->action == PVI_FILL) {
        return pvi_make_coded(in->ordinal & 1 ? conv->fill[1] : conv->fill[0], false);
    }
    bool is_nan = conv->from_missing && code == pvi_missing_code(conv, conv->from);
    const pvi_coded coded =
        is_nan ? pvi_make_coded(pvi_is_float(conv->to) ? pvi_float_nan_code(conv->to) : 0, true)
               : pvi_convert_value(conv, in, value, &is_nan);
    return pvi_mind_missing(conv, coded, is_nan);
}

#endif
