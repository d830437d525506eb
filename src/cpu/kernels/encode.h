/* From f32 to codes, with the scaling that most often comes before. Four vectors go at a time, so
 * that they can fill one vector of bytes. */
#ifndef PVI_CPU_KERNELS_ENCODE_H
#define PVI_CPU_KERNELS_ENCODE_H

#include "cpu/kernels/reals.h"

typedef struct encoder {
    vf32 low; /* for a minifloat, its smallest normal value */
    vf32 high;
    int32_t low_code;
    int32_t high_code; /* for a minifloat, the last that is not NaN */
    int32_t rebias;
    int dropped_bits;
    uint8_t sign_bit;
    uint8_t nan_code;
    uint8_t signed_zero; /* all ones if there is a -0 */
} encoder;

static inline encoder minifloat_encoder(pvi_format format, bool saturate) {
    const int32_t max_code = (int32_t)pvi_float_max_code(format);
    const int32_t top_code = saturate ? max_code : max_code + 1;
    const int dropped_bits = 23 - format.mantissa_bits;
    return (encoder){
        .low = (vf32)splat_i32((128 - format.bias) << 23),
        .high = (vf32)splat_i32((top_code << dropped_bits) + ((127 - format.bias) << 23)),
        .high_code = format.family == PVI_FLOAT_IEEE ? top_code : max_code,
        .rebias = ((128 - format.bias) << format.mantissa_bits) + 128,
        .dropped_bits = dropped_bits,
        .sign_bit = (uint8_t)(1U << (format.bits - 1)),
        .nan_code = (uint8_t)pvi_float_nan_code(format),
        .signed_zero = format.family == PVI_FLOAT_FNUZ ? 0 : 0xff,
    };
}

SPECIALIZED encoder encoder_for(const pvi_real_args *args, int kind) {
    if (kind == PVI_LANE_MINIFLOAT) {
        return minifloat_encoder(args->format, args->saturate);
    }
    if (kind > PVI_LANE_I32) {
        return (encoder){.high_code = args->saturate ? 254 : 255};
    }
    return (encoder){.low = splat_f32((float)args->low),
                     .high = splat_f32((float)args->high),
                     .low_code = (int32_t)args->low};
}

/* The code of the magnitude, less 128; far above 127 for a NaN. The sum with a larger power of two
 * rounds the mantissa and leaves it in the low bits. */
static inline vi32 minifloat_size(vf32 value, const encoder *how) {
    const vf32 size = min_f32(how->high, (vf32)((vi32)value & INT32_MAX));
    const vu32 power = (vu32)max_f32(how->low, size) & 0x7f800000;
    const vi32 units = (vi32)(size + (vf32)(power + ((uint32_t)how->dropped_bits << 23))) & 0xff;
    return units + (vi32)(power >> how->dropped_bits) - how->rebias;
}

/* Signs and NaN are dealt with in bytes, where a vector holds four times as many. */
static inline vu8 finish_minifloats(vi8 sizes, const vf32 *value, const encoder *how) {
    const vi8 signs =
        narrow_i32_twice((vi32)value[0], (vi32)value[1], (vi32)value[2], (vi32)value[3]);
    const vu8 size = (vu8)sizes ^ 0x80;
    const vu8 sign = (vu8)(signs < 0) & how->sign_bit & ((vu8)(size != 0) | how->signed_zero);
    const vu8 is_nan = (vu8)(sizes > (int8_t)(how->high_code - 128));
    return (is_nan & how->nan_code) | (~is_nan & (size | sign));
}

/* Less 128. Half way from 2^-127 to the next power is a subnormal. */
static inline vi32 power_code(vf32 value, const encoder *how) {
    const vu32 nearest = ((vu32)value + 0x400000) >> 23 & (vu32)((vi32)value >= 0x600000);
    const vu32 code = clamp_u32(nearest, (vu32){0}, (vu32)splat_i32(how->high_code));
    return ((vi32)code | (is_nan_f32(value) & 255)) - 128;
}

/* Codes as signed numbers, for narrowing with saturation: unsigned ones are moved down by half
 * their lane's range. Short signed ones get their lower limit afterwards. */
SPECIALIZED vi32 encode_vector(vf32 value, int kind, const encoder *how) {
    const vf32 number = (vf32)((vi32)value & ~is_nan_f32(value));
    switch (kind) {
    case PVI_LANE_U8:
    case PVI_LANE_U16:
        return round_to_i32(min_f32(max_f32(value, how->low), how->high)) -
               (kind == PVI_LANE_U8 ? 0x80 : 0x8000);
    case PVI_LANE_I8:
    case PVI_LANE_I16:
        return round_to_i32(min_f32(number, how->high));
    case PVI_LANE_I32:
        return round_to_i32(min_f32(max_f32(number, how->low), how->high));
    case PVI_LANE_BF16: {
        const vi32 rounded = (vi32)((vu32)value + 0x7fff + ((vu32)value >> 16 & 1)) >> 16;
        return select_i32(is_nan_f32(value), splat_i32(0x7fff), rounded);
    }
    case PVI_LANE_MINIFLOAT:
        return minifloat_size(value, how);
    case PVI_LANE_POWER:
        return power_code(value, how);
    default:
        return value < 0;
    }
}

SPECIALIZED vu8 finish_bytes(vi8 codes, const vf32 *value, int kind, const encoder *how) {
    if (kind == PVI_LANE_I8) {
        const vu8 low = (vu8){0} + (uint8_t)(how->low_code + 0x80);
        return clamp_u8((vu8)codes ^ 0x80, low, ~(vu8){0}) ^ 0x80;
    }
    if (kind == PVI_LANE_MINIFLOAT) {
        return finish_minifloats(codes, value, how);
    }
    return kind == PVI_LANE_SIGN ? (vu8)codes + 1 : (vu8)codes ^ 0x80;
}

SPECIALIZED vu16 encode_pair(vf32 a, vf32 b, int kind, const encoder *how) {
    if (kind == PVI_LANE_F16) {
        return (vu16)narrow_to_f16(a, b);
    }
    const vu16 codes = (vu16)narrow_i32(encode_vector(a, kind, how), encode_vector(b, kind, how));
    if (kind == PVI_LANE_I16) {
        const vu16 low = (vu16){0} + (uint16_t)(how->low_code + 0x8000);
        return clamp_u16(codes ^ 0x8000, low, ~(vu16){0}) ^ 0x8000;
    }
    return kind == PVI_LANE_U16 ? codes ^ 0x8000 : codes;
}

SPECIALIZED void encode_four(uint8_t *out, int64_t i, const vf32 *value, int kind,
                             const encoder *how) {
    if (kind == PVI_LANE_I32) {
        for (int64_t j = 0; j < 4; j++) {
            store(out + 4 * i + j * BYTES, (vu8)encode_vector(value[j], kind, how));
        }
    } else if (kind >= PVI_LANE_U16 && kind <= PVI_LANE_BF16) {
        store(out + 2 * i, (vu8)encode_pair(value[0], value[1], kind, how));
        store(out + 2 * i + BYTES, (vu8)encode_pair(value[2], value[3], kind, how));
    } else {
        const vi8 codes = narrow_i32_twice(
            encode_vector(value[0], kind, how), encode_vector(value[1], kind, how),
            encode_vector(value[2], kind, how), encode_vector(value[3], kind, how));
        store(out + i, finish_bytes(codes, value, kind, how));
    }
}

SPECIALIZED void encode_as(uint8_t *out, const any_f32 *in, int64_t count,
                           const pvi_real_args *args, int kind) {
    const encoder how = encoder_for(args, kind);
    const pvi_spread scale = *args->scale;
    vf32 value[4];
    if (args->divide) {
        for (int64_t i = 0; i < count; i += 4 * LANES) {
            for (int64_t j = 0; j < 4; j++) {
                value[j] = (vf32)load(in + i + j * LANES) / granule_at_f32(scale, i, j * LANES);
            }
            encode_four(out, i, value, kind, &how);
        }
        return;
    }
    const vf32 factor = spread_at_f32(scale, 0);
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        for (int64_t j = 0; j < 4; j++) {
            value[j] = (vf32)load(in + i + j * LANES) * factor;
        }
        encode_four(out, i, value, kind, &how);
    }
}

static void encode(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    switch (stage->real.kind) {
    case PVI_LANE_U8:
        encode_as(out, in, count, &stage->real, PVI_LANE_U8);
        break;
    case PVI_LANE_I8:
        encode_as(out, in, count, &stage->real, PVI_LANE_I8);
        break;
    case PVI_LANE_U16:
        encode_as(out, in, count, &stage->real, PVI_LANE_U16);
        break;
    case PVI_LANE_I16:
        encode_as(out, in, count, &stage->real, PVI_LANE_I16);
        break;
    case PVI_LANE_I32:
        encode_as(out, in, count, &stage->real, PVI_LANE_I32);
        break;
    case PVI_LANE_F16:
        encode_as(out, in, count, &stage->real, PVI_LANE_F16);
        break;
    case PVI_LANE_BF16:
        encode_as(out, in, count, &stage->real, PVI_LANE_BF16);
        break;
    case PVI_LANE_MINIFLOAT:
        encode_as(out, in, count, &stage->real, PVI_LANE_MINIFLOAT);
        break;
    case PVI_LANE_POWER:
        encode_as(out, in, count, &stage->real, PVI_LANE_POWER);
        break;
    default:
        encode_as(out, in, count, &stage->real, PVI_LANE_SIGN);
    }
}

#endif
