/* Scaled records, such as GGUF's blocks: narrow codes, stored with one or two levels of scale.
 *
 * The codes come in *strips* of 16, which share a scale and an offset. A value is
 *
 *     (scale * inner scale) * code + offset
 *
 * in f32, where the code has had its zero taken off, or has been looked up. With inner scales the
 * offset is -(stored offset * inner minimum). Each product is exact, so a kernel may fuse the sum.
 *
 * Encoding has the arithmetic of ggml's reference quantizers, and so gives their bytes. */
#ifndef PVI_CODEC_SCALED_H
#define PVI_CODEC_SCALED_H

#include "base/integers.h"

#include <math.h>

enum {
    PVI_STRIP_CODES = 16,
    PVI_STRIP_DIGITS = 4, /* The binary digits of a strip's number. */
    PVI_MAX_STRIPS = 1 << PVI_STRIP_DIGITS,
    PVI_SCALED_LEVELS = 16,

    /* A record is short or long. Only a long one has inner scales, and an offset only with those.
     * Its high plane has a stride of 8, and a short one's of 1. Its rule is PVI_ABS_MAX, or none.
     */
    PVI_SHORT_RECORD = 2 * PVI_STRIP_CODES,
    PVI_LONG_RECORD = PVI_MAX_STRIPS * PVI_STRIP_CODES
};

/* A bit field that each strip has, or each code. Strip 0 has it at `first`, and each binary digit
 * of a strip's number adds its step. A strip's codes have it `stride` bits apart, which is 8, or 1
 * for a field of one bit. No field crosses from one byte into the next. */
typedef struct pvi_plane {
    uint16_t first;
    uint8_t bits; /* 0 for a plane that is absent. */
    uint8_t stride;
    uint16_t step[PVI_STRIP_DIGITS];
} pvi_plane;

/* An integer of at most 8 bits. Less its zero, modulo 256, it is a signed byte. */
typedef struct pvi_planes {
    pvi_plane low;
    pvi_plane high;
    uint16_t zero;
} pvi_planes;

/* How encoding chooses a record's scale. */
enum pvi_scale_rule {
    PVI_NO_RULE,
    PVI_SIGNED_MAX,  /* The value of the largest magnitude gets the lowest code. */
    PVI_ABS_MAX,     /* That magnitude gets the highest. */
    PVI_MIN_TO_MAX,  /* The least value is the offset, and the greatest gets the highest code. */
    PVI_POWER_OF_TWO /* As in MX: the scale is one byte, and the codes are those of e2m1. */
};

typedef struct pvi_scaled_layout {
    pvi_planes code;
    pvi_planes inner_scale;
    pvi_planes inner_minimum;
    uint16_t scale_byte;  /* Where the scale is: an f16, unless the rule says otherwise. */
    uint16_t offset_byte; /* Where the offset is, an f16; or 0 if there is none. */
    uint8_t rule;
    bool has_levels;
    int8_t levels[PVI_SCALED_LEVELS];
} pvi_scaled_layout;

PVI_INLINE bool pvi_has_inner_scales(const pvi_scaled_layout *layout) {
    return layout->inner_scale.low.bits != 0;
}

PVI_INLINE uint32_t pvi_plane_bit(const pvi_plane *plane, uint32_t strip) {
    uint32_t bit = plane->first;
    for (int digit = 0; digit < PVI_STRIP_DIGITS; digit++) {
        bit += (strip >> digit & 1) * plane->step[digit];
    }
    return bit;
}

/* The scale that a byte stands for under PVI_POWER_OF_TWO: 2^(byte - 128), as the levels are twice
 * the values of e2m1. */
PVI_INLINE float pvi_power_scale(uint32_t byte) {
    return pvi_bits_f32(byte < 2 ? 0x00200000U << byte : (byte - 1) << 23);
}

/* ---- Encoding ---- */

#define PVI_LOG2_OF_E 1.442695F
#define PVI_LARGEST_F32 0x1.fffffep127F
#define PVI_F16_OVERFLOW 65520.0F /* The least magnitude that rounds to Inf. */

/* What the rule needs of a record's values. NaN is left out, and of equal ones the first is kept,
 * which settles a sign. */
typedef struct pvi_extremes {
    float least; /* Only PVI_MIN_TO_MAX has this. The other rules compare magnitudes. */
    float greatest;
} pvi_extremes;

PVI_INLINE pvi_extremes pvi_no_extremes(int rule) {
    const pvi_extremes none = {PVI_LARGEST_F32, rule == PVI_MIN_TO_MAX ? -PVI_LARGEST_F32 : 0};
    return none;
}

PVI_INLINE pvi_extremes pvi_join_extremes(int rule, pvi_extremes first, pvi_extremes next) {
    if (rule == PVI_MIN_TO_MAX) {
        first.least = next.least < first.least ? next.least : first.least;
        first.greatest = next.greatest > first.greatest ? next.greatest : first.greatest;
    } else if (fabsf(next.greatest) > fabsf(first.greatest)) {
        first.greatest = next.greatest;
    }
    return first;
}

/* The numbers of one rule and width. */
typedef struct pvi_quantizer {
    int32_t rule;
    int32_t zero;
    int32_t top;   /* The highest code. */
    float divisor; /* The scale is an extreme, or the range, over this. */
} pvi_quantizer;

PVI_INLINE pvi_quantizer pvi_quantizer_of(const pvi_scaled_layout *layout) {
    const int32_t top = (1 << (layout->code.low.bits + layout->code.high.bits)) - 1;
    const int32_t divisor = layout->rule == PVI_SIGNED_MAX ? -layout->code.zero
                            : layout->rule == PVI_ABS_MAX  ? top / 2
                                                           : top;
    const pvi_quantizer quantizer = {layout->rule, layout->code.zero, top, (float)divisor};
    return quantizer;
}

/* A code is rounded from (value - offset) * gain. The gain comes from the scale before that is
 * rounded to f16. */
typedef struct pvi_record_scale {
    float scale; /* Under PVI_POWER_OF_TWO, the byte to store. */
    float offset;
    float gain;
} pvi_record_scale;

enum {
    PVI_LARGEST_POWER = 253
};

/* ggml takes the floor of a logarithm in f32, which is whole for a magnitude just below a power of
 * two. Near 1 the logarithm is its tangent, so one sum rounds in the same way. */
PVI_INLINE pvi_record_scale pvi_power_for(float magnitude) {
    const uint32_t bits = pvi_f32_bits(magnitude < PVI_LARGEST_F32 ? magnitude : PVI_LARGEST_F32);
    const float fraction = pvi_bits_f32((bits & 0x7fffff) | 0x3f000000);
    const float exponent =
        floorf((float)((int32_t)(bits >> 23) - 126) + (fraction - 1) * PVI_LOG2_OF_E);
    const float byte = exponent > -125 ? exponent + 125 : 0;
    const pvi_record_scale power = {byte, 0, pvi_bits_f32((uint32_t)(254 - (int32_t)byte) << 23)};
    return power;
}

PVI_INLINE pvi_record_scale pvi_record_scale_for(pvi_quantizer quantizer, pvi_extremes extremes) {
    if (quantizer.rule == PVI_POWER_OF_TWO) {
        return pvi_power_for(fabsf(extremes.greatest));
    }
    const float offset = quantizer.rule == PVI_MIN_TO_MAX ? extremes.least : 0;
    const float span =
        quantizer.rule == PVI_ABS_MAX ? fabsf(extremes.greatest) : extremes.greatest - offset;
    const float scale = span / quantizer.divisor;
    const pvi_record_scale found = {scale, offset, scale != 0 ? 1 / scale : 0};
    return found;
}

/* Adding this to a magnitude, and truncating, rounds a tie away from zero. */
#define PVI_NEARLY_HALF 0x1.fffffep-2F

/* The nearest code of e2m1, and at a tie the smaller magnitude. It is never that of -0, nor one
 * that would decode to Inf. */
PVI_INLINE int32_t pvi_nearest_e2m1(float value, float power) {
    const float size = fabsf(value);
    const int32_t code = (size > 0.25F) + (size > 0.75F) + (size > 1.25F) + (size > 1.75F) +
                         (size > 2.5F) +
                         (power < PVI_LARGEST_POWER ? (size > 3.5F) + (size > 5) : 0);
    return value < -0.25F ? code + 8 : code;
}

/* A product that is not finite gives the integer 0, as it does in ggml on x86. */
PVI_INLINE int32_t pvi_scaled_code(pvi_quantizer quantizer, pvi_record_scale scale, float value) {
    const float product = (value - scale.offset) * scale.gain;
    if (quantizer.rule == PVI_POWER_OF_TWO) {
        return pvi_nearest_e2m1(product, scale.scale);
    }
    const bool is_finite = fabsf(product) <= PVI_LARGEST_F32;
    if (quantizer.rule == PVI_ABS_MAX) {
        return (is_finite ? (int32_t)(product + copysignf(PVI_NEARLY_HALF, product)) : 0) +
               quantizer.zero;
    }
    const int32_t code = is_finite ? (int32_t)(product + ((float)quantizer.zero + 0.5F)) : 0;
    return code < quantizer.top ? code : quantizer.top;
}

/* Whether f16 cannot hold the scale or the offset. */
PVI_INLINE bool pvi_scale_overflows(pvi_record_scale scale) {
    return !(fabsf(scale.scale) < PVI_F16_OVERFLOW && fabsf(scale.offset) < PVI_F16_OVERFLOW);
}

/* A value counts as clipped if it is not finite, or will not decode to a finite one. */
PVI_INLINE bool pvi_scaled_is_clipped(pvi_record_scale scale, float value) {
    return pvi_scale_overflows(scale) || !(fabsf(value) <= PVI_LARGEST_F32);
}

#endif
