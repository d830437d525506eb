/* Integers of 128 bits, which hold the exact sum of a code, a zero point and an offset. Not every
 * device compiler has such a type. */
#ifndef PVI_CODEC_WIDE_H
#define PVI_CODEC_WIDE_H

#include "codec/integer_codes.h"

/* The two halves of a number in two's complement. */
typedef struct pvi_wide {
    uint64_t low;
    uint64_t high;
} pvi_wide;

PVI_INLINE pvi_wide pvi_wide_sum(pvi_wide a, pvi_wide b) {
    const pvi_wide sum = {a.low + b.low, a.high + b.high + (a.low + b.low < a.low ? 1 : 0)};
    return sum;
}

PVI_INLINE pvi_wide pvi_wide_negated_if(pvi_wide a, bool negates) {
    const pvi_wide negated = {0 - a.low, ~a.high + (a.low == 0 ? 1 : 0)};
    return negates ? negated : a;
}

PVI_INLINE bool pvi_wide_is_negative(pvi_wide a) {
    return a.high >> 63 != 0;
}

PVI_INLINE pvi_wide pvi_wide_of(pvi_integer value) {
    const pvi_wide magnitude = {value.magnitude, 0};
    return pvi_wide_negated_if(magnitude, value.negative);
}

/* An exact sum of a code and a number, as `clamp(code ^ flip, low, high) + add` in unsigned
 * integers. A code that the clamp changes is clipped. */
typedef struct pvi_integer_offset {
    uint64_t flip;
    uint64_t low;
    uint64_t high;
    uint64_t add;
} pvi_integer_offset;

/* Encodes a number, saturating it to an integer format's range. */
PVI_INLINE pvi_coded pvi_wide_encode(pvi_format format, pvi_wide value, bool symmetric) {
    const pvi_wide magnitude = pvi_wide_negated_if(value, pvi_wide_is_negative(value));
    const bool huge = magnitude.high != 0;
    const pvi_integer held = {huge ? ~(uint64_t)0 : magnitude.low, pvi_wide_is_negative(value)};
    const pvi_coded coded = pvi_integer_encode(format, held, symmetric);
    return pvi_make_coded(coded.code, coded.clipped || (huge && format.family != PVI_SIGN));
}

#endif
