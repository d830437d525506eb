/* From f32 to codes, with the scaling that most often comes before. Four vectors go at a time, so
 * that they can fill one vector of bytes. */
#ifndef PVI_CPU_KERNELS_ENCODE_H
#define PVI_CPU_KERNELS_ENCODE_H

#include "cpu/kernels/halves.h"
#include "cpu/kernels/reals.h"

typedef struct encoder {
    vf32 low; /* for a minifloat, its smallest normal value */
    vf32 high;
    int32_t low_code;
    int32_t high_code;
    int32_t to_rounder; /* the rest are for a minifloat */
    int spare_bits;
    uint8_t sign_bit;
    uint8_t nan_code;
    bool has_minus_zero;
} encoder;

static inline encoder minifloat_encoder(pvi_format format, bool saturate) {
    /* The code after the largest is Inf, or else NaN. */
    const int32_t top_code = (int32_t)pvi_float_max_code(format) + !saturate;
    const int dropped_bits = 23 - format.mantissa_bits;
    const int32_t excess = ((128 - format.bias + dropped_bits) << format.mantissa_bits) + 128;
    return (encoder){
        .low = (vf32)splat_i32((128 - format.bias) << 23),
        .high = (vf32)splat_i32((top_code << dropped_bits) + ((127 - format.bias) << 23)),
        .to_rounder = (dropped_bits << 23) + 0x10000 - excess,
        .spare_bits = 7 - format.mantissa_bits,
        .sign_bit = (uint8_t)((uint64_t)1 << pvi_top_bit(format)),
        .nan_code = (uint8_t)pvi_float_nan_code(format),
        .has_minus_zero = format.family != PVI_FLOAT_FNUZ,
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
                     .low_code = (int32_t)args->low,
                     .high_code = (int32_t)args->high};
}

/* The code of the magnitude, less 128, shifted left by the spare bits. Adding a rounder, whose last
 * place is the minifloat's, leaves the rounded mantissa in the sum's low half and the exponent in
 * its high half. The rounder's own low half takes off the excess of the two. */
static inline vi32 minifloat_size(vf32 value, const encoder *how) {
    const vf32 size = min_f32((vf32)((vi32)value & INT32_MAX), how->high);
    const vi32 rounder = ((vi32)max_f32(size, how->low) & 0x7f800000) + how->to_rounder;
    return multiply_add_pairs((vi16)(size + (vf32)rounder),
                              (vi16)splat_i32(0x10000 + (1 << how->spare_bits)));
}

/* Signs and NaN are dealt with in bytes, where a vector holds four times as many. */
SPECIALIZED vu8 encode_minifloats(const vf32 *value, const encoder *how) {
    const vi16 first = pack_i32(minifloat_size(value[0], how), minifloat_size(value[1], how));
    const vi16 second = pack_i32(minifloat_size(value[2], how), minifloat_size(value[3], how));
    const vu8 size = (vu8)pack_i16(first >> how->spare_bits, second >> how->spare_bits) ^ 0x80;
    const vi8 signs = pack_i16(pack_i32((vi32)value[0], (vi32)value[1]),
                               pack_i32((vi32)value[2], (vi32)value[3]));
    vu8 sign = (vu8)(signs < 0) & how->sign_bit;
    if (__builtin_expect(!how->has_minus_zero, 0)) {
        sign &= (vu8)(size != 0);
    }
    const vu8 codes = order_quarters(size | sign);
    if (__builtin_expect(
            low_bits((vu8)is_nan_f32((value[0] + value[1]) + (value[2] + value[3]))) == 0, 1)) {
        return codes;
    }
    const vu8 is_nan = (vu8)narrow_i32_twice(is_nan_f32(value[0]), is_nan_f32(value[1]),
                                             is_nan_f32(value[2]), is_nan_f32(value[3]));
    return (is_nan & how->nan_code) | (~is_nan & codes);
}

/* Less 128. Half way from 2^-127 to the next power is a subnormal. */
static inline vi32 power_code(vf32 value, const encoder *how) {
    const vu32 nearest = ((vu32)value + 0x400000) >> 23 & (vu32)((vi32)value >= 0x600000);
    const vu32 code = clamp_u32(nearest, (vu32){0}, (vu32)splat_i32(how->high_code));
    return ((vi32)code | (is_nan_f32(value) & 255)) - 128;
}

/* Codes as signed numbers, for narrowing with saturation: unsigned ones are moved down by half
 * their lane's range.  */
SPECIALIZED vi32 encode_vector(vf32 value, int kind, const encoder *how) {
    const vf32 number = (vf32)((vi32)value & ~is_nan_f32(value));
    switch (kind) {
    case PVI_LANE_U8:
    case PVI_LANE_U16:
        return round_to_i32(min_f32(max_f32(value, how->low), how->high)) -
               (kind == PVI_LANE_U8 ? 0x80 : 0x8000);

    case PVI_LANE_I32:
        return round_to_i32(min_f32(max_f32(number, how->low), how->high));
    case PVI_LANE_POWER:
        return power_code(value, how);
    default:
        return value < 0;
    }
}

/* The narrowing saturates, so only a range below the lane's takes a clamp. */
SPECIALIZED void encode_signed(uint8_t *out, const vf32 *value, int kind, const encoder *how) {
    vi32 whole[4];
    round_four(whole, value);
    if (kind == PVI_LANE_I8) {
        vu8 codes = (vu8)narrow_i32_twice(whole[0], whole[1], whole[2], whole[3]);
        if (how->low_code != INT8_MIN) {
            codes = clamp_u8(codes ^ 0x80, (vu8){0} + (uint8_t)(how->low_code + 0x80),
                             (vu8){0} + (uint8_t)(how->high_code + 0x80)) ^
                    0x80;
        }
        store(out, codes);
        return;
    }
    for (int64_t j = 0; j < 2; j++) {
        vu16 codes = (vu16)narrow_i32(whole[2 * j], whole[2 * j + 1]);
        if (how->low_code != INT16_MIN) {
            codes = clamp_u16(codes ^ 0x8000, (vu16){0} + (uint16_t)(how->low_code + 0x8000),
                              (vu16){0} + (uint16_t)(how->high_code + 0x8000)) ^
                    0x8000;
        }
        store(out + j * BYTES, (vu8)codes);
    }
}

SPECIALIZED vu8 encode_u16(vf32 a, vf32 b, const encoder *how) {
    return (vu8)((vu16)narrow_i32(encode_vector(a, PVI_LANE_U16, how),
                                  encode_vector(b, PVI_LANE_U16, how)) ^
                 0x8000);
}

SPECIALIZED void encode_four(uint8_t *out, int64_t i, const vf32 *value, int kind,
                             const encoder *how) {
    if (kind == PVI_LANE_I32) {
        for (int64_t j = 0; j < 4; j++) {
            store(out + 4 * i + j * BYTES, (vu8)encode_vector(value[j], kind, how));
        }
    } else if (kind == PVI_LANE_MINIFLOAT) {
        store(out + i, encode_minifloats(value, how));
    } else if (kind == PVI_LANE_F16 || kind == PVI_LANE_BF16) {
        store_two_reals(out, i, value[0], value[1], kind);
        store_two_reals(out, i + 2 * LANES, value[2], value[3], kind);
    } else if (kind == PVI_LANE_I8 || kind == PVI_LANE_I16) {
        encode_signed(out + (kind == PVI_LANE_I8 ? i : 2 * i), value, kind, how);
    } else if (kind == PVI_LANE_U16) {
        store(out + 2 * i, encode_u16(value[0], value[1], how));
        store(out + 2 * i + BYTES, encode_u16(value[2], value[3], how));
    } else {
        const vi8 codes = narrow_i32_twice(
            encode_vector(value[0], kind, how), encode_vector(value[1], kind, how),
            encode_vector(value[2], kind, how), encode_vector(value[3], kind, how));
        store(out + i, kind == PVI_LANE_SIGN ? (vu8)codes + 1 : (vu8)codes ^ 0x80);
    }
}

/* Spread over the loop, these keep the memory busy without ever filling its queue. */
SPECIALIZED void prefetch_four(uintptr_t ahead, int64_t i, int reals) {
    const int64_t size = reals == PVI_LANE_F32 ? 4 : 2;
    for (int64_t line = 0; line < size * 4 * LANES; line += PVI_LINE_BYTES) {
        pvi_prefetch_line(ahead + (uintptr_t)(size * i + line));
    }
}

SPECIALIZED void scale_four(vf32 *value, const uint8_t *in, int64_t i, pvi_spread scale,
                            bool divide, int reals) {
    for (int64_t j = 0; j < 4; j++) {
        value[j] = load_reals(in, i + j * LANES, reals);
    }
    for (int64_t j = 0; divide && j < 4; j++) {
        value[j] /= granule_at_f32(scale, i, j * LANES);
    }
    for (int64_t j = 0; !divide && j < 4; j++) {
        value[j] *= granule_at_f32(scale, i, j * LANES);
    }
}

/* The scaling runs one step ahead. Otherwise all that waits for a division fills the scheduler. */
SPECIALIZED void encode_scaled(uint8_t *out, const uint8_t *in, int64_t count,
                               const pvi_real_args *args, const encoder *how, int kind, int reals) {
    const pvi_spread scale = *args->scale;
    const pvi_spread zero_point = *args->add;
    const bool divide = args->divide;
    const bool has_zero_point = pvi_takes_zero_point(kind) && args->has_zero_point;
    const uintptr_t ahead = (uintptr_t)in + (uintptr_t)args->ahead_bytes;
    const int64_t last = (count - 1) & -(4 * LANES);
    vf32 next[4];
    scale_four(next, in, 0, scale, divide, reals);
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        vf32 value[4] = {next[0], next[1], next[2], next[3]};
        prefetch_four(ahead, i, reals);
        scale_four(next, in, pvi_min(i + 4 * LANES, last), scale, divide, reals);
        for (int64_t j = 0; has_zero_point && j < 4; j++) {
            value[j] = round_about_f32(value[j], granule_at_f32(zero_point, i, j * LANES),
                                       PV_ROUND_EVEN, NULL, 0);
        }
        encode_four(out, i, value, kind, how);
    }
}

/* The same for f32 in the cache times one number, which is short enough that the rest would show.
 */
SPECIALIZED void encode_products(uint8_t *out, const uint8_t *in, int64_t count,
                                 const pvi_real_args *args, const encoder *how, int kind) {
    const vf32 factor = spread_at_f32(*args->scale, 0);

    for (int64_t i = 0; i < count; i += 4 * LANES) {
        vf32 value[4];

        for (int64_t j = 0; j < 4; j++) {
            value[j] = load_reals(in, i + j * LANES, PVI_LANE_F32) * factor;
        }
        encode_four(out, i, value, kind, how);
    }
}

SPECIALIZED void encode_as(uint8_t *out, const uint8_t *in, int64_t count,
                           const pvi_real_args *args, int kind) {
    const encoder how = encoder_for(args, kind);
    if (pvi_takes_halves(kind) && args->reals == PVI_LANE_F16) {
        encode_scaled(out, in, count, args, &how, kind, PVI_LANE_F16);
    } else if (pvi_takes_halves(kind) && args->reals == PVI_LANE_BF16) {
        encode_scaled(out, in, count, args, &how, kind, PVI_LANE_BF16);
    } else if (args->divide || args->has_zero_point || args->ahead_bytes != 0 ||
               args->scale->shift != PVI_UNIFORM_SHIFT) {
        encode_scaled(out, in, count, args, &how, kind, PVI_LANE_F32);
    } else {
        encode_products(out, in, count, args, &how, kind);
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
