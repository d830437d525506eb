/* Scalar decoding and encoding of integers of any width, and pvi_decode() for a code of any
 * format. */
#ifndef PVI_CODEC_INTEGER_CODES_H
#define PVI_CODEC_INTEGER_CODES_H

#include "codec/floats.h"

/* An integer as a sign and a magnitude. This holds every i64 and u64, their negatives, and the -0
 * that conjugating 0 gives. */
typedef struct pvi_integer {
    uint64_t magnitude;
    bool negative;
} pvi_integer;

PVI_INLINE pvi_integer pvi_integer_decode(pvi_format format, uint64_t code) {
    pvi_integer value = {code, false};
    if (format.family == PVI_SIGN) {
        value.magnitude = 1;
        value.negative = code == 0;
    } else if (format.family == PVI_SIGNED && code >> pvi_top_bit(format)) {
        value.magnitude = (0 - code) & pvi_mask(format.bits);
        value.negative = true;
    }
    return value;
}

/* Encodes an integer, saturating it to the format's range. */
PVI_INLINE pvi_coded pvi_integer_encode(pvi_format format, pvi_integer value, bool symmetric) {
    if (format.family == PVI_SIGN) {
        return pvi_make_coded(!value.negative || value.magnitude == 0, false);
    }
    const uint64_t limit =
        value.negative ? pvi_integer_min_magnitude(format, symmetric) : pvi_integer_max(format);
    const uint64_t kept = value.magnitude > limit ? limit : value.magnitude;
    return pvi_make_coded((value.negative ? 0 - kept : kept) & pvi_mask(format.bits),
                          value.magnitude > limit);
}

/* Encodes a whole number or an infinity. */
PVI_INLINE pvi_coded pvi_whole_encode(pvi_format format, double whole, bool symmetric) {
    const bool huge = fabs(whole) >= pvi_power_of_two(64);
    const pvi_integer value = {huge ? ~(uint64_t)0 : (uint64_t)fabs(whole), whole < 0};
    const pvi_coded coded = pvi_integer_encode(format, value, symmetric);
    return pvi_make_coded(coded.code, coded.clipped || huge);
}

/* Multiplies by 2^shift, or for a negative shift divides and floors. The product must fit. */
PVI_INLINE pvi_integer pvi_integer_shift(pvi_integer value, int shift) {
    if (shift >= 0) {
        value.magnitude <<= shift;
    } else {
        const bool inexact = (value.magnitude & pvi_mask(-shift)) != 0;
        value.magnitude = (value.magnitude >> -shift) + (value.negative && inexact ? 1 : 0);
    }
    return value;
}

/* Converts an integer to a double. If that is the final type, the result is the nearest. Otherwise
 * it is rounded to odd: the bits that do not fit are folded into the lowest that does, so that a
 * narrower float rounds the double as it would round the integer itself. */
PVI_INLINE double pvi_integer_to_double(pvi_integer value, bool is_final) {
    uint64_t magnitude = value.magnitude;
    if (!is_final && magnitude >> 53 != 0 && (magnitude & 0x7ff) != 0) {
        magnitude = (magnitude & ~(uint64_t)0x7ff) | 0x800;
    }
    return value.negative ? -(double)magnitude : (double)magnitude;
}

/* The value of any code, rounded once to f64 if `in_f64` and otherwise to f32. */
PVI_INLINE double pvi_decode(pvi_format format, uint64_t code, bool in_f64) {
    const double value = pvi_is_float(format)
                             ? pvi_float_decode(format, code)
                             : pvi_integer_to_double(pvi_integer_decode(format, code), in_f64);
    return in_f64 ? value : pvi_nearest_f32(value);
}

#endif
