/* The stage that decodes lanes to f32. It also subtracts a zero point and multiplies by a scale,
 * since those most often follow. */
#ifndef PVI_CPU_KERNELS_DECODE_H
#define PVI_CPU_KERNELS_DECODE_H

#include "cpu/kernels/floats.h"
#include "cpu/kernels/halves.h"
#include "cpu/kernels/minifloats.h"

SPECIALIZED vf32 decode_vector(const uint8_t *in, int64_t i, int kind) {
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
        return load_floats(in, i, kind);
    default: {
        /* An e8m0 code is the exponent field. Setting the top mantissa bit as well turns code 0
         * into 2^-127, and code 255 into NaN. */
        const vi32 code = load_u8_as_i32(in + i);
        return (vf32)(code << 23 | (((code == 0) | (code == 255)) & 0x400000));
    }
    }
}

/* How the parameters vary from lane to lane. Each case gets a loop of its own. */
typedef enum decode_params {
    DECODE_UNIFORM,
    DECODE_SCALE_BLOCKS, /* Each vector has one scale, and all have one zero point. */
    DECODE_ANY
} decode_params;

SPECIALIZED void decode_with(uint8_t *out, const uint8_t *in, int64_t count, const pvi_stage *stage,
                             int kind, int float_kind, decode_params params) {
    const pvi_float_args *args = &stage->floats;
    const minifloat_decoder minifloat =
        kind == PVI_LANE_MINIFLOAT ? minifloat_decoder_for(args->format) : (minifloat_decoder){0};
    const pvi_broadcast subtract = args->subtract;
    const pvi_broadcast scale = args->scale;
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    vf32 zero[4];
    vf32 factor[4];
    for (int64_t j = 0; j < 4; j++) {
        zero[j] = broadcast_at_f32(subtract, 0);
        factor[j] = broadcast_at_f32(scale, 0);
    }
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        vf32 value[4];
        prefetch_lines(&ahead, SEGMENTS);
        if (params == DECODE_ANY) {
            param_four_f32(zero, subtract, i);
            param_four_f32(factor, scale, i);
        } else if (params == DECODE_SCALE_BLOCKS) {
            broadcast_four_f32(factor, scale, i);
        }
        if (kind == PVI_LANE_MINIFLOAT) {
            decode_minifloats(value, in + i, &minifloat);
        }
        for (int64_t j = 0; j < 4; j++) {
            value[j] =
                kind == PVI_LANE_MINIFLOAT ? value[j] : decode_vector(in, i + j * LANES, kind);
            value[j] = (value[j] - zero[j]) * factor[j];
        }
        store_four_floats(out, i, value, float_kind, streams);
    }
}

/* The loop for a stage that is_plain_product(). */
SPECIALIZED void decode_products(uint8_t *out, const uint8_t *in, int64_t count, vf32 factor,
                                 int kind, int float_kind) {
    for (int64_t i = 0; i < count; i += 4 * LANES) {
        vf32 value[4];
        for (int64_t j = 0; j < 4; j++) {
            value[j] = decode_vector(in, i + j * LANES, kind) * factor;
        }
        store_four_floats(out, i, value, float_kind, false);
    }
}

SPECIALIZED void decode_products_to(uint8_t *out, const uint8_t *in, int64_t count,
                                    const pvi_stage *stage, int float_kind) {
    const int kind = stage->floats.kind;
    const vf32 factor = broadcast_at_f32(stage->floats.scale, 0);
    if (kind == PVI_LANE_U8) {
        decode_products(out, in, count, factor, PVI_LANE_U8, float_kind);
    } else if (kind == PVI_LANE_I8) {
        decode_products(out, in, count, factor, PVI_LANE_I8, float_kind);
    } else if (kind == PVI_LANE_U16) {
        decode_products(out, in, count, factor, PVI_LANE_U16, float_kind);
    } else {
        decode_products(out, in, count, factor, PVI_LANE_I16, float_kind);
    }
}

SPECIALIZED void decode_to(uint8_t *out, const uint8_t *in, int64_t count, const pvi_stage *stage,
                           int kind, int float_kind) {
    const bool has_one_zero = SPECIAL_LOOPS && stage->floats.subtract.shift == PVI_UNIFORM_SHIFT;
    if (has_one_zero && stage->floats.scale.shift == PVI_UNIFORM_SHIFT) {
        decode_with(out, in, count, stage, kind, float_kind, DECODE_UNIFORM);
    } else if (pvi_takes_halves(kind) && has_one_zero && stage->floats.scale.shift != 0) {
        decode_with(out, in, count, stage, kind, float_kind, DECODE_SCALE_BLOCKS);
    } else {
        decode_with(out, in, count, stage, kind, float_kind, DECODE_ANY);
    }
}

SPECIALIZED void decode_as(uint8_t *out, const uint8_t *in, int64_t count, const pvi_stage *stage,
                           int kind) {
    if (!pvi_gives_halves(kind) || stage->floats.float_kind == PVI_LANE_F32) {
        decode_to(out, in, count, stage, kind, PVI_LANE_F32);
    } else if (stage->floats.float_kind == PVI_LANE_F16) {
        decode_to(out, in, count, stage, kind, PVI_LANE_F16);
    } else {
        decode_to(out, in, count, stage, kind, PVI_LANE_BF16);
    }
}

__attribute__((noinline)) static void decode_any(void *out, const void *in, int64_t count,
                                                 const pvi_stage *stage) {
    switch (stage->floats.kind) {
    case PVI_LANE_U8:
        decode_as(out, in, count, stage, PVI_LANE_U8);
        break;
    case PVI_LANE_I8:
        decode_as(out, in, count, stage, PVI_LANE_I8);
        break;
    case PVI_LANE_U16:
        decode_as(out, in, count, stage, PVI_LANE_U16);
        break;
    case PVI_LANE_I16:
        decode_as(out, in, count, stage, PVI_LANE_I16);
        break;
    case PVI_LANE_I32:
        decode_as(out, in, count, stage, PVI_LANE_I32);
        break;
    case PVI_LANE_F16:
        decode_as(out, in, count, stage, PVI_LANE_F16);
        break;
    case PVI_LANE_BF16:
        decode_as(out, in, count, stage, PVI_LANE_BF16);
        break;
    case PVI_LANE_MINIFLOAT:
        decode_as(out, in, count, stage, PVI_LANE_MINIFLOAT);
        break;
    default:
        decode_as(out, in, count, stage, PVI_LANE_POWER);
    }
}

/* The simplest cases are tested first, so that a small call does not pay for the large stack frame
 * of decode_any(). */
static void decode(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    if (stage->floats.kind > PVI_LANE_I16 || stage->floats.float_kind == PVI_LANE_BF16 ||
        !is_plain_product(stage)) {
        decode_any(out, in, count, stage);
    } else if (stage->floats.float_kind == PVI_LANE_F32) {
        decode_products_to(out, in, count, stage, PVI_LANE_F32);
    } else {
        decode_products_to(out, in, count, stage, PVI_LANE_F16);
    }
}

#endif
