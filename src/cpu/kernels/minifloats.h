/* Converts vectors between f32 and minifloats: the signed floats of at most 8 bits. */
#ifndef PVI_CPU_KERNELS_MINIFLOATS_H
#define PVI_CPU_KERNELS_MINIFLOATS_H

#include "cpu/kernels/narrow.h"

/* ---- Decoding ---- */

typedef struct minifloat_decoder {
    int32_t sign_bit;
    int32_t max_code;
    int32_t lone_nan; /* The code of -0 where that is NaN, and otherwise -1. */
    int32_t rebias;
    int to_sign;
    int to_mantissa;
    float smallest_normal;
    float from_f16; /* This and the rest serve the fast path through f16. */
    int to_f16_sign;
    int spare_exponent_bits;
    uint16_t f16_mask;
    int8_t max_f16_code;
} minifloat_decoder;

static inline minifloat_decoder minifloat_decoder_for(pvi_format format) {
    const int32_t sign_bit = 1 << (format.bits - 1);
    const int spare_exponent_bits = 6 - format.bits + format.mantissa_bits;
    return (minifloat_decoder){
        .sign_bit = sign_bit,
        .max_code = (int32_t)pvi_float_max_code(format),
        .lone_nan = format.family == PVI_FLOAT_FNUZ ? sign_bit : -1,
        .rebias = (127 - format.bias) << 23,
        .to_sign = 32 - format.bits,
        .to_mantissa = 23 - format.mantissa_bits,
        .smallest_normal = pvi_bits_f32((uint32_t)(128 - format.bias) << 23),
        .from_f16 = pvi_bits_f32((uint32_t)(127 + 15 - format.bias) << 23),
        .to_f16_sign = 16 - format.bits,
        .spare_exponent_bits = spare_exponent_bits,
        .f16_mask = (uint16_t)(0x8000 | 0x7fff >> spare_exponent_bits),
        .max_f16_code =
            (int8_t)pvi_min((int64_t)pvi_float_max_code(format), (31 << format.mantissa_bits) - 1),
    };
}

/* Decodes any code. A subnormal that is read as if it were normal comes out too large, and the
 * second operand of the minimum corrects it. No f32 subnormal arises, which some processors are
 * slow with. */
static inline vf32 decode_minifloat(vi32 code, const minifloat_decoder *how) {
    const vi32 magnitude = code & (how->sign_bit - 1);
    const vf32 normal = (vf32)((magnitude << how->to_mantissa) + how->rebias);
    const vi32 value = (vi32)min_f32(normal, normal + normal - how->smallest_normal);
    const vi32 sign = (vi32)((vu32)(code ^ magnitude) << how->to_sign);
    return (vf32)(value | sign | ((magnitude > how->max_code) & 0x7f800000) |
                  (code == how->lone_nan));
}

/* Decodes one vector of codes into four of f32. With its fields moved to those of an f16, a code
 * that is finite as an f16 differs from its value by a power of two, even a subnormal one. So the
 * f16 conversion instruction does most of the work. */
SPECIALIZED void decode_minifloats(vf32 *value, const uint8_t *in, const minifloat_decoder *how) {
    const vu8 codes = load(in);
    const vi8 unusual = ((vi8)(codes & (uint8_t)(how->sign_bit - 1)) > how->max_f16_code) |
                        ((codes == (uint8_t)how->lone_nan) & (int8_t) - (how->lone_nan > 0));
    if (__builtin_expect(any_set(unusual), 0)) {
        for (int64_t j = 0; j < 4; j++) {
            value[j] = decode_minifloat(load_u8_as_i32(in + j * LANES), how);
        }
        return;
    }
    vi16 halves[2];
    for (int64_t j = 0; j < 2; j++) {
        const vi16 at_top = (vi16)(load_u8_as_u16(in + j * BYTES / 2) << how->to_f16_sign);
        halves[j] = at_top >> how->spare_exponent_bits & (int16_t)how->f16_mask;
    }
    for (int64_t j = 0; j < 4; j++) {
        value[j] = load_f16((const uint8_t *)halves + j * BYTES / 2) * how->from_f16;
    }
}

/* ---- Encoding ---- */

typedef struct minifloat_encoder {
    vf32 smallest_normal;
    vf32 to_magic;
    int spare_bits;
    uint8_t top_code;
    uint8_t sign_bit;
    uint8_t nan_code;
    bool has_minus_zero;
} minifloat_encoder;

static inline minifloat_encoder minifloat_encoder_for(pvi_format format, bool saturate) {
    const int dropped_bits = 23 - format.mantissa_bits;
    const int32_t excess = ((128 - format.bias + dropped_bits) << format.mantissa_bits) + 128;
    return (minifloat_encoder){
        .smallest_normal = (vf32)splat_i32((128 - format.bias) << 23),
        .to_magic = (vf32)splat_i32(((127 + dropped_bits) << 23) + 0x10000 - excess),
        .spare_bits = 7 - format.mantissa_bits,
        /* The code after the largest value's is Inf, or NaN if the type has no Inf. */
        .top_code = (uint8_t)(pvi_float_max_code(format) + !saturate),
        .sign_bit = (uint8_t)((uint64_t)1 << pvi_top_bit(format)),
        .nan_code = (uint8_t)pvi_float_nan_code(format),
        .has_minus_zero = format.family != PVI_FLOAT_FNUZ,
    };
}

/* Returns the code of each magnitude, minus 128 and shifted left by the spare bits. It adds a magic
 * number whose last place is the minifloat's, which leaves the rounded mantissa in the low half of
 * the sum and the exponent in its high half. The magic number's own low half cancels their biases.
 * A value beyond the format's range gives a code beyond it too, even where the sum is Inf. */
static inline vi32 minifloat_magnitude(vf32 value, const minifloat_encoder *how) {
    const vf32 magnitude = (vf32)((vi32)value & INT32_MAX);
    const vf32 power = (vf32)max_i32((vi32)value & 0x7f800000, (vi32)how->smallest_normal);
    return multiply_add_pairs((vi16)exact_product_plus(power, how->to_magic, magnitude),
                              (vi16)splat_i32(0x10000 + (1 << how->spare_bits)));
}

/* Four vectors half way to their codes, in the order that packing leaves them. */
typedef struct minifloat_partial {
    vi16 magnitudes[2];
    vi8 signs;
} minifloat_partial;

SPECIALIZED minifloat_partial begin_minifloats(const vf32 *value, const minifloat_encoder *how) {
    return (minifloat_partial){
        {pack_i32(minifloat_magnitude(value[0], how), minifloat_magnitude(value[1], how)),
         pack_i32(minifloat_magnitude(value[2], how), minifloat_magnitude(value[3], how))},
        pack_i16(pack_i32((vi32)value[0], (vi32)value[1]),
                 pack_i32((vi32)value[2], (vi32)value[3]))};
}

/* Finishes the codes. It clamps them and adds their signs as bytes, of which a vector holds four
 * times as many. */
SPECIALIZED vu8 finish_minifloats(minifloat_partial partial, const minifloat_encoder *how) {
    const vi8 moved = pack_i16(partial.magnitudes[0] >> how->spare_bits,
                               partial.magnitudes[1] >> how->spare_bits);
    const vu8 magnitude = min_u8((vu8)moved ^ 0x80, (vu8){0} + how->top_code);
    vu8 sign = (vu8)(partial.signs < 0) & how->sign_bit;
    if (__builtin_expect(!how->has_minus_zero, 0)) {
        sign &= (vu8)(magnitude != 0);
    }
    return order_quarters(magnitude | sign);
}

SPECIALIZED vu8 encode_minifloats(const vf32 *value, const minifloat_encoder *how) {
    const vu8 codes = finish_minifloats(begin_minifloats(value, how), how);
    if (__builtin_expect(!has_nan(value[0], value[1], value[2], value[3]), 1)) {
        return codes;
    }
    const vu8 is_nan = (vu8)narrow_i32_twice(is_nan_f32(value[0]), is_nan_f32(value[1]),
                                             is_nan_f32(value[2]), is_nan_f32(value[3]));
    return (is_nan & how->nan_code) | (~is_nan & codes);
}

#endif
