/* From f32 to codes, with the scaling that most often comes before. Four vectors go at a time, so
 * that they can fill one vector of bytes. */
#ifndef PVI_CPU_KERNELS_ENCODE_H
#define PVI_CPU_KERNELS_ENCODE_H

#include "cpu/kernels/e2m1.h"
#include "cpu/kernels/halves.h"
#include "cpu/kernels/minifloats.h"
#include "cpu/kernels/reals.h"

typedef struct encoder {
    vf32 low;
    vf32 high;
    int32_t low_code;
    int32_t high_code;
} encoder;

SPECIALIZED encoder encoder_for(const pvi_real_args *args, int kind) {
    if (kind > PVI_LANE_I32) {
        return (encoder){.high_code = args->saturate ? 254 : 255};
    }
    return (encoder){.low = splat_f32((float)args->low),
                     .high = splat_f32((float)args->high),
                     .low_code = (int32_t)args->low,
                     .high_code = (int32_t)args->high};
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
SPECIALIZED void encode_signed(vu8 *codes, const vf32 *value, int kind, const encoder *how) {
    vi32 whole[4];
    round_four(whole, value);
    if (kind == PVI_LANE_I8) {
        codes[0] = (vu8)narrow_i32_twice(whole[0], whole[1], whole[2], whole[3]);
        if (how->low_code != INT8_MIN) {
            codes[0] = clamp_u8(codes[0] ^ 0x80, (vu8){0} + (uint8_t)(how->low_code + 0x80),
                                (vu8){0} + (uint8_t)(how->high_code + 0x80)) ^
                       0x80;
        }
        return;
    }
    for (int64_t j = 0; j < 2; j++) {
        vu16 pair = (vu16)narrow_i32(whole[2 * j], whole[2 * j + 1]);
        if (how->low_code != INT16_MIN) {
            pair = clamp_u16(pair ^ 0x8000, (vu16){0} + (uint16_t)(how->low_code + 0x8000),
                             (vu16){0} + (uint16_t)(how->high_code + 0x8000)) ^
                   0x8000;
        }
        codes[j] = (vu8)pair;
    }
}

/* Bytes about a small whole zero point, which is added after the rounding, in lanes of 16 bits. */
SPECIALIZED vu8 encode_about_small(const vf32 *value, pvi_spread zero_point, int64_t i, int kind,
                                   const encoder *how) {
    const uint16_t middle = kind == PVI_LANE_U8 ? 0x80 : 0;
    vi32 whole[4];
    vf32 zero[4];
    vi16 sum[2];
    round_four(whole, value);
    spread_four_f32(zero, zero_point, i);
    for (int64_t j = 0; j < 2; j++) {
        const vi16 move = pack_i32(round_to_i32(zero[2 * j]), round_to_i32(zero[2 * j + 1]));
        sum[j] =
            add_saturating(pack_i32(whole[2 * j], whole[2 * j + 1]), (vi16)((vu16)move - middle));
    }
    const uint8_t lift = (uint8_t)(0x80 - middle);
    const vu8 lifted = order_quarters((vu8)pack_i16(sum[0], sum[1])) ^ 0x80;
    return clamp_u8(lifted, (vu8){0} + (uint8_t)(how->low_code + lift),
                    (vu8){0} + (uint8_t)(how->high_code + lift)) ^
           lift;
}

SPECIALIZED vu8 encode_u16(vf32 a, vf32 b, const encoder *how) {
    return (vu8)((vu16)narrow_i32(encode_vector(a, PVI_LANE_U16, how),
                                  encode_vector(b, PVI_LANE_U16, how)) ^
                 0x8000);
}

SPECIALIZED void encode_four(uint8_t *out, int64_t i, const vf32 *value, int kind,
                             const encoder *how, bool streams) {
    if (kind == PVI_LANE_F16 || kind == PVI_LANE_BF16) {
        put_four_reals(out, i, value, kind, streams);
        return;
    }
    const int64_t size =
        kind == PVI_LANE_I32 ? 4 : 1 + (kind == PVI_LANE_U16 || kind == PVI_LANE_I16);
    vu8 codes[4];
    if (kind == PVI_LANE_I32) {
        for (int64_t j = 0; j < 4; j++) {
            codes[j] = (vu8)encode_vector(value[j], kind, how);
        }
    } else if (kind == PVI_LANE_I8 || kind == PVI_LANE_I16) {
        encode_signed(codes, value, kind, how);
    } else if (kind == PVI_LANE_U16) {
        codes[0] = encode_u16(value[0], value[1], how);
        codes[1] = encode_u16(value[2], value[3], how);
    } else {
        const vu8 moved = (vu8)narrow_i32_twice(
            encode_vector(value[0], kind, how), encode_vector(value[1], kind, how),
            encode_vector(value[2], kind, how), encode_vector(value[3], kind, how));
        codes[0] = kind == PVI_LANE_SIGN ? moved + 1 : moved ^ 0x80;
    }
    put_vectors(out + size * i, codes, size, streams);
}

/* The first two are for a scale that granules share, and no zero point. */
typedef enum scaling {
    SCALING_PRODUCT,
    SCALING_QUOTIENT,
    SCALING_ANY,
    SCALING_SMALL_ZERO_POINT /* with any scale */
} scaling;

SPECIALIZED void scale_four(vf32 *value, const uint8_t *in, int64_t i, pvi_spread scale,
                            bool divide, int reals, scaling way) {
    vf32 factor[4];
    if (way >= SCALING_ANY) {
        spread_four_f32(factor, scale, i);
    } else {
        shared_four_f32(factor, scale, i);
    }
    for (int64_t j = 0; j < 4; j++) {
        value[j] = load_reals(in, i + j * LANES, reals);
        if (reals == PVI_LANE_F32) {
            keep_order();
        }
    }
    if (divide) {
        for (int64_t j = 0; j < 4; j++) {
            value[j] /= factor[j];
        }
    } else {
        for (int64_t j = 0; j < 4; j++) {
            value[j] *= factor[j];
        }
    }
}

SPECIALIZED void encode_scaled(uint8_t *out, const uint8_t *in, int64_t count,
                               const pvi_stage *stage, int kind, int reals, scaling way) {
    const encoder how = encoder_for(&stage->real, kind);
    const pvi_spread scale = *stage->real.scale;
    const pvi_spread zero_point = *stage->real.add;
    const bool divide = way >= SCALING_ANY ? stage->real.divide : way == SCALING_QUOTIENT;
    const bool has_zero_point =
        way == SCALING_ANY && pvi_takes_zero_point(kind) && stage->real.has_zero_point;
    const bool streams = stage->streams;
    pvi_ahead ahead = stage->ahead;
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        vf32 value[4];
        prefetch_lines(&ahead, WINDOWS);
        scale_four(value, in, i, scale, divide, reals, way);
        if (way == SCALING_SMALL_ZERO_POINT) {
            put(out + i, encode_about_small(value, zero_point, i, kind, &how), streams);
            continue;
        }
        if (has_zero_point) {
            vf32 zero[4];
            spread_four_f32(zero, zero_point, i);
            for (int64_t j = 0; j < 4; j++) {
                value[j] = round_about_f32(value[j], zero[j], PV_ROUND_EVEN, NULL, 0);
            }
        }
        encode_four(out, i, value, kind, &how, streams);
    }
}

/* Rounding to a minifloat is one long chain, whose waiting links would fill the processor's
 * scheduler. So three steps are under way at once. This stops short of the last two steps, and of
 * any NaN, and returns how many lanes are done. */
SPECIALIZED int64_t overlap_minifloats(uint8_t *out, const uint8_t *in, int64_t count,
                                       const pvi_stage *stage, pvi_ahead *ahead, int reals,
                                       scaling way) {
    const minifloat_encoder how = minifloat_encoder_for(stage->real.format, stage->real.saturate);
    const pvi_spread scale = *stage->real.scale;
    const bool divide = way == SCALING_QUOTIENT;
    const bool streams = stage->streams;
    vf32 value[4];
    scale_four(value, in, 0, scale, divide, reals, way);
    if (count <= 8 * LANES || has_nan(value[0], value[1], value[2], value[3])) {
        return 0;
    }
    minifloat_draft draft = draft_minifloats(value, &how);
    scale_four(value, in, 4 * LANES, scale, divide, reals, way);
    int64_t i = 0;
    for (; i + 8 * LANES < count && !has_nan(value[0], value[1], value[2], value[3]);
         i += 4 * LANES) {
        prefetch_lines(ahead, WINDOWS);
        put(out + i, finish_minifloats(draft, &how), streams);
        draft = draft_minifloats(value, &how);
        scale_four(value, in, i + 8 * LANES, scale, divide, reals, way);
    }
    return i;
}

SPECIALIZED void encode_minifloat_lanes(uint8_t *out, const uint8_t *in, int64_t count,
                                        const pvi_stage *stage, int reals) {
    const minifloat_encoder how = minifloat_encoder_for(stage->real.format, stage->real.saturate);
    const pvi_spread scale = *stage->real.scale;
    const bool divide = stage->real.divide;
    pvi_ahead ahead = stage->ahead;
    int64_t i = 0;
    if (reals != PVI_LANE_F32 && scale.shift != 0 && stage->real.format.kind == PV_KIND_E2M1 &&
        encode_e2m1_by_powers(out, in, count, stage, reals)) {
        return;
    }
    const bool may_overlap = SPECIAL_LOOPS && scale.shift != 0;
    if (may_overlap && divide) {
        i = overlap_minifloats(out, in, count, stage, &ahead, reals, SCALING_QUOTIENT);
    } else if (may_overlap) {
        i = overlap_minifloats(out, in, count, stage, &ahead, reals, SCALING_PRODUCT);
    }
    for (; i < count; i += 4 * LANES) {
        vf32 value[4];
        prefetch_lines(&ahead, WINDOWS);
        scale_four(value, in, i, scale, divide, reals, SCALING_ANY);
        put(out + i, encode_minifloats(value, &how), stage->streams);
    }
}

SPECIALIZED void encode_products(uint8_t *out, const uint8_t *in, int64_t count,
                                 const pvi_stage *stage, int kind) {
    const encoder how = encoder_for(&stage->real, kind);
    const vf32 factor = shared_at_f32(*stage->real.scale, 0);
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        vf32 value[4];
        for (int64_t j = 0; j < 4; j++) {
            value[j] = load_reals(in, i + j * LANES, PVI_LANE_F32) * factor;
        }
        encode_four(out, i, value, kind, &how, false);
    }
}

SPECIALIZED void encode_from(uint8_t *out, const uint8_t *in, int64_t count, const pvi_stage *stage,
                             int kind, int reals) {
    const bool is_special = SPECIAL_LOOPS && kind != PVI_LANE_POWER;
    if (kind == PVI_LANE_MINIFLOAT) {
        encode_minifloat_lanes(out, in, count, stage, reals);
    } else if (is_special && kind <= PVI_LANE_I16 && reals == PVI_LANE_F32 &&
               is_plain_product(stage)) {
        encode_products(out, in, count, stage, kind);
    } else if (is_special && pvi_takes_zero_point(kind) && stage->real.zero_point_is_small) {
        encode_scaled(out, in, count, stage, kind, reals, SCALING_SMALL_ZERO_POINT);
    } else if (!is_special || stage->real.has_zero_point || stage->real.scale->shift == 0) {
        encode_scaled(out, in, count, stage, kind, reals, SCALING_ANY);
    } else if (stage->real.divide) {
        encode_scaled(out, in, count, stage, kind, reals, SCALING_QUOTIENT);
    } else {
        encode_scaled(out, in, count, stage, kind, reals, SCALING_PRODUCT);
    }
}

SPECIALIZED void encode_as(uint8_t *out, const uint8_t *in, int64_t count, const pvi_stage *stage,
                           int kind) {
    if (!pvi_takes_halves(kind) || stage->real.reals == PVI_LANE_F32) {
        encode_from(out, in, count, stage, kind, PVI_LANE_F32);
    } else if (stage->real.reals == PVI_LANE_F16) {
        encode_from(out, in, count, stage, kind, PVI_LANE_F16);
    } else {
        encode_from(out, in, count, stage, kind, PVI_LANE_BF16);
    }
}

static void encode(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    switch (stage->real.kind) {
    case PVI_LANE_U8:
        encode_as(out, in, count, stage, PVI_LANE_U8);
        break;
    case PVI_LANE_I8:
        encode_as(out, in, count, stage, PVI_LANE_I8);
        break;
    case PVI_LANE_U16:
        encode_as(out, in, count, stage, PVI_LANE_U16);
        break;
    case PVI_LANE_I16:
        encode_as(out, in, count, stage, PVI_LANE_I16);
        break;
    case PVI_LANE_I32:
        encode_as(out, in, count, stage, PVI_LANE_I32);
        break;
    case PVI_LANE_F16:
        encode_as(out, in, count, stage, PVI_LANE_F16);
        break;
    case PVI_LANE_BF16:
        encode_as(out, in, count, stage, PVI_LANE_BF16);
        break;
    case PVI_LANE_MINIFLOAT:
        encode_as(out, in, count, stage, PVI_LANE_MINIFLOAT);
        break;
    case PVI_LANE_POWER:
        encode_as(out, in, count, stage, PVI_LANE_POWER);
        break;
    default:
        encode_as(out, in, count, stage, PVI_LANE_SIGN);
    }
}

#endif
