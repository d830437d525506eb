/* The stage that encodes f32 lanes as codes, rounding to nearest even. It also applies a scale,
 * since that most often comes before. It takes four vectors at a time, which narrow to one vector
 * of bytes. */
#ifndef PVI_CPU_KERNELS_ENCODE_H
#define PVI_CPU_KERNELS_ENCODE_H

#include "cpu/kernels/e2m1.h"
#include "cpu/kernels/floats.h"
#include "cpu/kernels/halves.h"
#include "cpu/kernels/minifloats.h"

/* The range of the destination's type, as floats and as codes. */
typedef struct encoder {
    vf32 low;
    vf32 high;
    int32_t low_code;
    int32_t high_code;
} encoder;

SPECIALIZED encoder encoder_for(const pvi_float_args *args, int kind) {
    if (kind > PVI_LANE_I32) {
        return (encoder){.high_code = args->saturate ? 254 : 255};
    }
    return (encoder){.low = splat_f32((float)args->low),
                     .high = splat_f32((float)args->high),
                     .low_code = (int32_t)args->low,
                     .high_code = (int32_t)args->high};
}

/* Returns the nearest e8m0 codes, minus 128. The tie between 2^-127 and the next power is an f32
 * subnormal, and so needs a comparison of its own. */
static inline vi32 power_code(vf32 value, const encoder *how) {
    const vu32 nearest = ((vu32)value + 0x400000) >> 23 & (vu32)((vi32)value >= 0x600000);
    const vu32 code = clamp_u32(nearest, (vu32){0}, (vu32)splat_i32(how->high_code));
    return ((vi32)code | (is_nan_f32(value) & 255)) - 128;
}

/* Returns the codes as signed numbers, ready for narrowing with signed saturation. Unsigned codes
 * are therefore moved down by half their lane's range. */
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

/* Encodes signed integers. Narrowing saturates by itself, so a clamp is needed only where the
 * type's range is smaller than the lane's. */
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

/* Encodes bytes with a small whole zero point, which is added after the rounding, in 16-bit
 * lanes. */
SPECIALIZED vu8 encode_with_small_zero_point(const vf32 *value, pvi_broadcast zero_point, int64_t i,
                                             int kind, const encoder *how) {
    const uint16_t middle = kind == PVI_LANE_U8 ? 0x80 : 0;
    vi32 whole[4];
    vf32 zero[4];
    vi16 sum[2];
    round_four(whole, value);
    param_four_f32(zero, zero_point, i);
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
        store_four_floats(out, i, value, kind, streams);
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
    store_results(out + size * i, codes, size, streams);
}

/* The variants of the encoder's loop. The first two need one scale for each vector, and no zero
 * point. */
typedef enum scaling {
    SCALING_PRODUCT,
    SCALING_QUOTIENT,
    SCALING_ANY,
    SCALING_SMALL_ZERO_POINT /* The scale may be of any kind. */
} scaling;

SPECIALIZED void scale_four(vf32 *value, const uint8_t *in, int64_t i, pvi_broadcast scale,
                            bool divide, int float_kind, scaling variant) {
    vf32 factor[4];
    if (variant >= SCALING_ANY) {
        param_four_f32(factor, scale, i);
    } else {
        broadcast_four_f32(factor, scale, i);
    }
    for (int64_t j = 0; j < 4; j++) {
        value[j] = load_floats(in, i + j * LANES, float_kind);
        if (float_kind == PVI_LANE_F32) {
            compiler_barrier();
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
                               const pvi_stage *stage, int kind, int float_kind, scaling variant) {
    const encoder how = encoder_for(&stage->floats, kind);
    const pvi_broadcast scale = stage->floats.scale;
    const pvi_broadcast zero_point = stage->floats.add;
    const bool divide = variant >= SCALING_ANY ? stage->floats.divide : variant == SCALING_QUOTIENT;
    const bool has_zero_point =
        variant == SCALING_ANY && pvi_takes_zero_point(kind) && stage->floats.has_zero_point;
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        vf32 value[4];
        prefetch_lines(&ahead, SEGMENTS);
        scale_four(value, in, i, scale, divide, float_kind, variant);
        if (variant == SCALING_SMALL_ZERO_POINT) {
            store_result(out + i, encode_with_small_zero_point(value, zero_point, i, kind, &how),
                         streams);
            continue;
        }
        if (has_zero_point) {
            vf32 zero[4];
            param_four_f32(zero, zero_point, i);
            for (int64_t j = 0; j < 4; j++) {
                value[j] = round_with_zero_point_f32(value[j], zero[j], PV_ROUND_EVEN, NULL, 0);
            }
        }
        encode_four(out, i, value, kind, &how, streams);
    }
}

/* The software-pipelined loop for minifloats. Rounding to one is a long dependency chain that would
 * fill the processor's scheduler, so three iterations are in flight at once. The loop stops before
 * the last two iterations and before any NaN, and returns how many lanes are done. */
SPECIALIZED int64_t encode_minifloats_pipelined(uint8_t *out, const uint8_t *in, int64_t count,
                                                const pvi_stage *stage, pvi_prefetch_cursor *ahead,
                                                int float_kind, scaling variant) {
    const minifloat_encoder how =
        minifloat_encoder_for(stage->floats.format, stage->floats.saturate);
    const pvi_broadcast scale = stage->floats.scale;
    const bool divide = variant == SCALING_QUOTIENT;
    const bool streams = stage->streams;
    vf32 value[4];
    scale_four(value, in, 0, scale, divide, float_kind, variant);
    if (count <= 8 * LANES || has_nan(value[0], value[1], value[2], value[3])) {
        return 0;
    }
    minifloat_partial partial = begin_minifloats(value, &how);
    scale_four(value, in, 4 * LANES, scale, divide, float_kind, variant);
    int64_t i = 0;
    for (; i + 8 * LANES < count && !has_nan(value[0], value[1], value[2], value[3]);
         i += 4 * LANES) {
        prefetch_lines(ahead, SEGMENTS);
        store_result(out + i, finish_minifloats(partial, &how), streams);
        partial = begin_minifloats(value, &how);
        scale_four(value, in, i + 8 * LANES, scale, divide, float_kind, variant);
    }
    return i;
}

SPECIALIZED void encode_minifloat_lanes(uint8_t *out, const uint8_t *in, int64_t count,
                                        const pvi_stage *stage, int float_kind) {
    const minifloat_encoder how =
        minifloat_encoder_for(stage->floats.format, stage->floats.saturate);
    const pvi_broadcast scale = stage->floats.scale;
    const bool divide = stage->floats.divide;
    pvi_prefetch_cursor ahead = stage->ahead;
    int64_t i = 0;
    if (float_kind != PVI_LANE_F32 && scale.shift != 0 &&
        stage->floats.format.kind == PV_KIND_E2M1 &&
        encode_e2m1_by_powers(out, in, count, stage, float_kind)) {
        return;
    }
    const bool may_overlap = SPECIAL_LOOPS && scale.shift != 0;
    if (may_overlap && divide) {
        i = encode_minifloats_pipelined(out, in, count, stage, &ahead, float_kind,
                                        SCALING_QUOTIENT);
    } else if (may_overlap) {
        i = encode_minifloats_pipelined(out, in, count, stage, &ahead, float_kind, SCALING_PRODUCT);
    }
    for (; i < count; i += 4 * LANES) {
        vf32 value[4];
        prefetch_lines(&ahead, SEGMENTS);
        scale_four(value, in, i, scale, divide, float_kind, SCALING_ANY);
        store_result(out + i, encode_minifloats(value, &how), stage->streams);
    }
}

/* The loop for a stage that is_plain_product(). */
SPECIALIZED void encode_products(uint8_t *out, const uint8_t *in, int64_t count,
                                 const pvi_stage *stage, int kind) {
    const encoder how = encoder_for(&stage->floats, kind);
    const vf32 factor = broadcast_at_f32(stage->floats.scale, 0);
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        vf32 value[4];
        for (int64_t j = 0; j < 4; j++) {
            value[j] = load_floats(in, i + j * LANES, PVI_LANE_F32) * factor;
        }
        encode_four(out, i, value, kind, &how, false);
    }
}

SPECIALIZED void encode_from(uint8_t *out, const uint8_t *in, int64_t count, const pvi_stage *stage,
                             int kind, int float_kind) {
    const bool is_special = SPECIAL_LOOPS && kind != PVI_LANE_POWER;
    if (kind == PVI_LANE_MINIFLOAT) {
        encode_minifloat_lanes(out, in, count, stage, float_kind);
    } else if (is_special && kind <= PVI_LANE_I16 && float_kind == PVI_LANE_F32 &&
               is_plain_product(stage)) {
        encode_products(out, in, count, stage, kind);
    } else if (is_special && pvi_takes_zero_point(kind) && stage->floats.zero_point_is_small) {
        encode_scaled(out, in, count, stage, kind, float_kind, SCALING_SMALL_ZERO_POINT);
    } else if (!is_special || stage->floats.has_zero_point || stage->floats.scale.shift == 0) {
        encode_scaled(out, in, count, stage, kind, float_kind, SCALING_ANY);
    } else if (stage->floats.divide) {
        encode_scaled(out, in, count, stage, kind, float_kind, SCALING_QUOTIENT);
    } else {
        encode_scaled(out, in, count, stage, kind, float_kind, SCALING_PRODUCT);
    }
}

SPECIALIZED void encode_as(uint8_t *out, const uint8_t *in, int64_t count, const pvi_stage *stage,
                           int kind) {
    if (!pvi_encodes_halves(kind) || stage->floats.float_kind == PVI_LANE_F32) {
        encode_from(out, in, count, stage, kind, PVI_LANE_F32);
    } else if (stage->floats.float_kind == PVI_LANE_F16) {
        encode_from(out, in, count, stage, kind, PVI_LANE_F16);
    } else {
        encode_from(out, in, count, stage, kind, PVI_LANE_BF16);
    }
}

static void encode(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    switch (stage->floats.kind) {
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
