/* A format describes the codes of an element type: their width, their bit order and how they stand
 * for numbers. For a complex type it describes one component, the real or the imaginary part. */
#ifndef PVI_CODEC_FORMAT_H
#define PVI_CODEC_FORMAT_H

#include "base/integers.h"

#include <pitchview/dtype.h>

/* How codes stand for numbers. The families of floats differ in which codes are Inf or NaN. */
enum pvi_family {
    PVI_UNSIGNED,
    PVI_SIGNED,
    PVI_SIGN,         /* i1: code 0 is -1, and code 1 is +1. */
    PVI_FLOAT_IEEE,   /* The highest exponent holds Inf and NaN. */
    PVI_FLOAT_FN,     /* There is no Inf, and all ones is NaN. */
    PVI_FLOAT_FNUZ,   /* There is no Inf, and the code of -0 is NaN. */
    PVI_FLOAT_FINITE, /* Every code is a finite number. */
    PVI_FLOAT_POWER   /* e8m0 has no sign, mantissa or zero, and all ones is NaN. */
};

typedef struct pvi_format {
    uint8_t family; /* A pvi_family. */
    uint8_t bits;
    uint8_t big_endian;
    uint8_t mantissa_bits; /* This and the exponent's bias are for floats only. */
    int16_t bias;
    uint16_t kind; /* A pv_kind. */
} pvi_format;

/* The format of a valid type's components. */
pvi_format pvi_format_of(pv_dtype dtype);

PVI_INLINE bool pvi_is_float(pvi_format format) {
    return format.family >= PVI_FLOAT_IEEE;
}

/* The position of a code's highest bit. The mask changes nothing, but shows an analyser that this
 * is a valid shift. */
PVI_INLINE int pvi_top_bit(pvi_format format) {
    return (format.bits - 1) & 63;
}

/* Whether two formats give each code the same value. Their bit orders may differ. */
PVI_INLINE bool pvi_same_codes(pvi_format a, pvi_format b) {
    return a.kind == b.kind && a.bits == b.bits;
}

/* The largest value of an integer format. */
PVI_INLINE uint64_t pvi_integer_max(pvi_format format) {
    if (format.family == PVI_SIGN) {
        return 1;
    }
    return pvi_mask(format.family == PVI_SIGNED ? format.bits - 1 : format.bits);
}

/* The magnitude of the smallest value of an integer format. */
PVI_INLINE uint64_t pvi_integer_min_magnitude(pvi_format format, bool symmetric) {
    if (format.family == PVI_UNSIGNED) {
        return 0;
    }
    return pvi_integer_max(format) + (format.family == PVI_SIGNED && !symmetric ? 1 : 0);
}

/* Whether f32 holds every value of the format. */
PVI_INLINE bool pvi_fits_f32(pvi_format format) {
    return format.bits <= (pvi_is_float(format) ? 32 : 24);
}

#endif
