/* From codes to f32, with the arithmetic that most often follows. */
#ifndef PVI_CPU_KERNELS_DECODE_H
#define PVI_CPU_KERNELS_DECODE_H

#include "cpu/kernels/halves.h"
#include "cpu/kernels/reals.h"

typedef struct minifloat_decoder {
    int32_t sign_bit;
    int32_t max_code;
    int32_t lone_nan; /* the code of -0 where that is NaN, else no code */
    int32_t rebias;
    int to_sign;
    int to_mantissa;
    float smallest_normal;
} minifloat_decoder;

static inline minifloat_decoder minifloat_decoder_for(pvi_format format) {
    const int32_t sign_bit = 1 << (format.bits - 1);
    return (minifloat_decoder){
        .sign_bit = sign_bit,
        .max_code = (int32_t)pvi_float_max_code(format),
        .lone_nan = format.family == PVI_FLOAT_FNUZ ? sign_bit : -1,
        .rebias = (127 - format.bias) << 23,
        .to_sign = 32 - format.bits,
        .to_mantissa = 23 - format.mantissa_bits,
        .smallest_normal = pvi_bits_f32((uint32_t)(128 - format.bias) << 23),
    };
}

/* A subnormal that is read as if it were normal is too large, and the second form puts it right.
 * No f32 subnormal arises, which some processors are slow with. */
static inline vf32 decode_minifloat(vi32 code, const minifloat_decoder *how) {
    const vi32 size = code & (how->sign_bit - 1);
    const vf32 normal = (vf32)((size << how->to_mantissa) + how->rebias);
    const vi32 value = (vi32)min_f32(normal, normal + normal - how->smallest_normal);
    const vi32 sign = (vi32)((vu32)(code ^ size) << how->to_sign);
    return (vf32)(value | sign | ((size > how->max_code) & 0x7f800000) | (code == how->lone_nan));
}

SPECIALIZED vf32 decode_vector(const uint8_t *in, int64_t i, int kind,
                               const minifloat_decoder *minifloat) {
    switch (kind) {
    case PVI_LANE_U8:
        return __builtin_convertvector(load_u8_as_i32(in + i), vf32);
    case PVI_LANE_I8:
        return __builtin_convertvector(load_i8_as_i32(in + i), vf32);
    case PVI_LANE_U16:
        return __builtin_convertvector(load_u16_as_i32(in + 2 * i), vf32);
    case PVI_LANE_I16:
        return __builtin_convertvector(load_i16_as_i32(in + 2 * i), vf32);
    case PVI_LANE_I32:
        return __builtin_convertvector((vi32)load(in + 4 * i), vf32);
    case PVI_LANE_F16:
    case PVI_LANE_BF16:
        return load_reals(in, i, kind);
    case PVI_LANE_MINIFLOAT:
        return decode_minifloat(load_u8_as_i32(in + i), minifloat);
    default: {
        /* The top bit of the mantissa makes 2^-127 of code 0, and NaN of code 255. */
        const vi32 code = load_u8_as_i32(in + i);
        return (vf32)(code << 23 | (((code == 0) | (code == 255)) & 0x400000));
    }
    }
}

SPECIALIZED void decode_to(uint8_t *out, const uint8_t *in, int64_t count,
                           const pvi_real_args *args, int kind, int reals) {
    const minifloat_decoder minifloat =
        kind == PVI_LANE_MINIFLOAT ? minifloat_decoder_for(args->format) : (minifloat_decoder){0};
    const pvi_spread subtract = *args->subtract;
    const pvi_spread scale = *args->scale;
    const vf32 zero = spread_at_f32(subtract, 0);
    const vf32 factor = spread_at_f32(scale, 0);

    vf32 value[4];
    if (subtract.shift == PVI_UNIFORM_SHIFT && scale.shift == PVI_UNIFORM_SHIFT) {
        for (int64_t i = 0; i < count; i += 4 * LANES) {
            for (int64_t j = 0; j < 4; j++) {
                value[j] = (decode_vector(in, i + j * LANES, kind, &minifloat) - zero) * factor;
            }
            store_two_reals(out, i, value[0], value[1], reals);
            store_two_reals(out, i + 2 * LANES, value[2], value[3], reals);
        }
        return;
    }
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        for (int64_t j = 0; j < 4; j++) {
            value[j] = decode_vector(in, i + j * LANES, kind, &minifloat) -
                       granule_at_f32(subtract, i, j * LANES);
            value[j] *= granule_at_f32(scale, i, j * LANES);
        }
        store_two_reals(out, i, value[0], value[1], reals);
        store_two_reals(out, i + 2 * LANES, value[2], value[3], reals);
    }
}

SPECIALIZED void decode_as(uint8_t *out, const uint8_t *in, int64_t count,
                           const pvi_real_args *args, int kind) {
    if (!pvi_takes_halves(kind) || args->reals == PVI_LANE_F32) {
        decode_to(out, in, count, args, kind, PVI_LANE_F32);
    } else if (args->reals == PVI_LANE_F16) {
        decode_to(out, in, count, args, kind, PVI_LANE_F16);
    } else {
        decode_to(out, in, count, args, kind, PVI_LANE_BF16);
    }
}

static void decode(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    switch (stage->real.kind) {
    case PVI_LANE_U8:
        decode_as(out, in, count, &stage->real, PVI_LANE_U8);
        break;
    case PVI_LANE_I8:
        decode_as(out, in, count, &stage->real, PVI_LANE_I8);
        break;
    case PVI_LANE_U16:
        decode_as(out, in, count, &stage->real, PVI_LANE_U16);
        break;
    case PVI_LANE_I16:
        decode_as(out, in, count, &stage->real, PVI_LANE_I16);
        break;
    case PVI_LANE_I32:
        decode_as(out, in, count, &stage->real, PVI_LANE_I32);
        break;
    case PVI_LANE_F16:
        decode_as(out, in, count, &stage->real, PVI_LANE_F16);
        break;
    case PVI_LANE_BF16:
        decode_as(out, in, count, &stage->real, PVI_LANE_BF16);
        break;
    case PVI_LANE_MINIFLOAT:
        decode_as(out, in, count, &stage->real, PVI_LANE_MINIFLOAT);
        break;
    default:
        decode_as(out, in, count, &stage->real, PVI_LANE_POWER);
    }
}

#endif
