/* Scalar decoding and encoding of floats. One codec serves every float type, from e2m1 to f64, by
 * the fields of its pvi_format. */
#ifndef PVI_CODEC_FLOATS_H
#define PVI_CODEC_FLOATS_H

#include "codec/format.h"
#include "codec/rounding.h"

/* The result of encoding: a code, and whether the value was NaN or out of range. */
typedef struct pvi_coded {
    uint64_t code;
    bool clipped;
} pvi_coded;

PVI_INLINE pvi_coded pvi_make_coded(uint64_t code, bool clipped) {
    const pvi_coded coded = {code, clipped};
    return coded;
}

/* 2^exponent, for an exponent of -1022 to 1023. */
PVI_INLINE double pvi_power_of_two(int exponent) {
    return pvi_bits_f64((uint64_t)(exponent + 1023) << 52);
}

/* floor(log2 |value|) of a normal double; -1023 for zero and subnormals, 1024 for Inf. */
PVI_INLINE int pvi_exponent_of(double value) {
    return (int)(pvi_f64_bits(value) >> 52 & 0x7ff) - 1023;
}

/* The code of the largest finite value. */
PVI_INLINE uint64_t pvi_float_max_code(pvi_format format) {
    const uint64_t all_ones = pvi_mask(pvi_top_bit(format));
    switch (format.family) {
    case PVI_FLOAT_IEEE:
        return all_ones - ((uint64_t)1 << format.mantissa_bits);
    case PVI_FLOAT_FN:
        return all_ones - 1;
    case PVI_FLOAT_POWER:
        return 254;
    default:
        return all_ones;
    }
}

/* What a NaN becomes: a quiet NaN, or -0 in a format that has none. */
PVI_INLINE uint64_t pvi_float_nan_code(pvi_format format) {
    switch (format.family) {
    case PVI_FLOAT_IEEE:
    case PVI_FLOAT_FN:
        return pvi_mask(pvi_top_bit(format));
    case PVI_FLOAT_POWER:
        return 255;
    default:
        return (uint64_t)1 << pvi_top_bit(format);
    }
}

PVI_INLINE double pvi_float_decode(pvi_format format, uint64_t code) {
    if (format.bits == 64) {
        return pvi_bits_f64(code);
    }
    if (format.bits == 32) {
        return pvi_bits_f32((uint32_t)code);
    }
    if (format.family == PVI_FLOAT_POWER) {
        return code == 255 ? (double)NAN : pvi_power_of_two((int)code - format.bias);
    }
    const uint32_t sign_bit = (uint32_t)((uint64_t)1 << pvi_top_bit(format));
    const uint32_t magnitude = (uint32_t)code & (sign_bit - 1);
    const uint32_t max_code = (uint32_t)pvi_float_max_code(format);
    double value;
    if (magnitude > max_code) {
        const bool infinite = format.family == PVI_FLOAT_IEEE && magnitude == max_code + 1;
        value = infinite ? (double)INFINITY : (double)NAN;
    } else if (format.family == PVI_FLOAT_FNUZ && code == sign_bit) {
        value = (double)NAN;
    } else {
        /* Subnormals share the exponent of field 1, without its leading one. */
        const uint32_t field = magnitude >> format.mantissa_bits;
        const uint32_t above = field > 1 ? field - 1 : 0;
        value = (double)(magnitude - (above << format.mantissa_bits)) *
                pvi_power_of_two((int)above + 1 - format.bias - format.mantissa_bits);
    }
    return code & sign_bit ? -value : value;
}

PVI_INLINE double pvi_float_max(pvi_format format) {
    return pvi_float_decode(format, pvi_float_max_code(format));
}

/* Encodes a value that is not NaN as e8m0, whose codes are all powers of two. */
PVI_INLINE pvi_coded pvi_power_encode(pvi_format format, double value, pvi_rounder rounder,
                                      bool saturate) {
    const int exponent = pvi_exponent_of(value);
    if (value <= 0 || exponent < -format.bias - 1) {
        return pvi_make_coded(0, true);
    }
    int code = exponent + format.bias;
    if (code < 255) {
        rounder.mode = rounder.mode == PV_ROUND_STOCHASTIC ? rounder.mode : (uint32_t)PV_ROUND_AWAY;
        code += (int)pvi_round(value * pvi_power_of_two(-exponent), rounder) - 1;
    }
    if (code > 254) {
        return pvi_make_coded(saturate ? 254 : 255, true);
    }
    return pvi_make_coded(code < 0 ? 0 : (uint64_t)code, code < 0);
}

/* The code of a magnitude, as if the exponent had no upper limit. */
PVI_INLINE uint64_t pvi_float_round_magnitude(pvi_format format, double magnitude,
                                              pvi_rounder rounder) {
    const int lowest = 1 - format.bias;
    const int exponent = (int)pvi_max(pvi_exponent_of(magnitude), lowest);
    if (exponent > 2 * format.bias + 2) {
        return ~(uint64_t)0;
    }
    const double units = magnitude * pvi_power_of_two(format.mantissa_bits - exponent);
    /* A mantissa that rounds up to the next power of two carries into the exponent. */
    return ((uint64_t)(exponent - lowest) << format.mantissa_bits) +
           (uint32_t)pvi_round(units, rounder);
}

/* Encodes a value as a float. `rounder` is nearest-even or stochastic. Without `saturate`, an
 * overflow gives Inf, or NaN in a format that has no Inf. */
PVI_INLINE pvi_coded pvi_float_encode(pvi_format format, double value, pvi_rounder rounder,
                                      bool saturate) {
    if (isnan(value)) {
        return pvi_make_coded(pvi_float_nan_code(format), true);
    }
    if (format.bits == 64) {
        return pvi_make_coded(pvi_f64_bits(value), isinf(value) != 0);
    }
    if (format.family == PVI_FLOAT_POWER) {
        return pvi_power_encode(format, value, rounder, saturate);
    }
    const uint64_t sign = pvi_f64_bits(value) >> 63 << pvi_top_bit(format);
    const uint64_t code = pvi_float_round_magnitude(format, fabs(value), rounder);
    const uint64_t max_code = pvi_float_max_code(format);
    if (code <= max_code) {
        return pvi_make_coded(code == 0 && format.family == PVI_FLOAT_FNUZ ? 0 : sign | code,
                              false);
    }
    if (saturate) {
        return pvi_make_coded(sign | max_code, true);
    }
    return pvi_make_coded(
        format.family == PVI_FLOAT_IEEE ? sign | (max_code + 1) : pvi_float_nan_code(format), true);
}

#endif
