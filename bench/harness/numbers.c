/* Decodes and rounds the element types for the check, without the library. */
#include "harness/numbers.h"

#include <float.h>
#include <math.h>

typedef struct float_type {
    int mantissa_bits;
    int bias;
    double highest;
} float_type;

static const float_type float_types[] = {
    [PV_KIND_F16] = {10, 15, 65504},    [PV_KIND_BF16] = {7, 127, 0x1.fep127},
    [PV_KIND_F32] = {23, 127, FLT_MAX}, [PV_KIND_F64] = {52, 1023, DBL_MAX},
    [PV_KIND_E4M3FN] = {3, 7, 448},     [PV_KIND_E5M2] = {2, 15, 57344},
    [PV_KIND_E4M3FNUZ] = {3, 8, 240},   [PV_KIND_E5M2FNUZ] = {2, 16, 57344},
    [PV_KIND_E2M3] = {3, 1, 7.5},       [PV_KIND_E3M2] = {2, 3, 28},
    [PV_KIND_E2M1] = {1, 1, 6},         [PV_KIND_E8M0] = {0, 127, 0x1p127},
};

static int width_of(pv_dtype dtype) {
    return pv_dtype_bits(pv_dtype_component(dtype));
}

static double float_of_code(pv_dtype dtype, uint64_t code) {
    const float_type type = float_types[pv_dtype_kind(dtype)];
    if (pv_dtype_kind(dtype) == PV_KIND_E8M0) {
        return ldexp(1, (int)code - type.bias);
    }
    const uint64_t sign = (uint64_t)1 << (width_of(dtype) - 1);
    const uint64_t one = (uint64_t)1 << type.mantissa_bits;
    const int exponent = (int)((code & (sign - 1)) >> type.mantissa_bits);
    const uint64_t mantissa = (code & (one - 1)) | (exponent ? one : 0);
    double size =
        ldexp((double)mantissa, (exponent ? exponent : 1) - type.bias - type.mantissa_bits);
    if (size > type.highest) {
        size = mantissa == one ? INFINITY : NAN;
    }
    return code & sign ? -size : size;
}

double value_of_code(pv_dtype dtype, uint64_t code) {
    if (!pv_dtype_is_integer(dtype)) {
        return float_of_code(dtype, code);
    }
    if (pv_dtype_kind(dtype) == PV_KIND_UINT) {
        return (double)code;
    }
    if (width_of(dtype) == 1) {
        return code ? 1 : -1;
    }
    return (double)code - ((double)code > highest_value(dtype) ? ldexp(1, width_of(dtype)) : 0);
}

double highest_value(pv_dtype dtype) {
    if (!pv_dtype_is_integer(dtype)) {
        return float_types[pv_dtype_kind(dtype)].highest;
    }
    return ldexp(1, width_of(dtype) - (pv_dtype_kind(dtype) == PV_KIND_INT)) - 1;
}

double lowest_value(pv_dtype dtype) {
    if (pv_dtype_kind(dtype) == PV_KIND_UINT) {
        return 0;
    }
    return -highest_value(dtype) - pv_dtype_is_integer(dtype);
}

double round_whole(double value, int32_t rounding) {
    switch (rounding) {
    case PV_ROUND_AWAY:
        return round(value);
    case PV_ROUND_ZERO:
        return trunc(value);
    case PV_ROUND_DOWN:
        return floor(value);
    case PV_ROUND_UP:
        return ceil(value);
    default:
        return nearbyint(value);
    }
}

double round_float(pv_dtype dtype, double value, int32_t rounding) {
    const float_type type = float_types[pv_dtype_kind(dtype)];
    if (value != 0 && isfinite(value)) {
        const int unit = (int)max_i64(ilogb(value), 1 - type.bias) - type.mantissa_bits;
        value = ldexp(round_whole(ldexp(value, -unit), rounding), unit);
    }
    if (fabs(value) > type.highest) {
        return copysign(width_of(dtype) <= 8 ? type.highest : INFINITY, value);
    }
    return value;
}
