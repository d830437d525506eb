/* The two laws of ITU-T G.711, on the scale of 16-bit samples.
 *
 * Under its inverted bits, a code is a tiny float: a sign that is set for a sample that is not
 * negative, 3 bits of exponent and 4 of mantissa. Compressing truncates the one's complement of a
 * negative sample, as the reference codec of G.191 does. Expanding gives the middle of the step. */
#ifndef PVI_CODEC_G711_H
#define PVI_CODEC_G711_H

#include "codec/record.h"

/* The mu-law compresses a magnitude plus its bias, so that none is subnormal. */
enum {
    PVI_MU_BIAS = 132,
    PVI_MU_INVERTED = 0x7f,
    PVI_A_INVERTED = 0x55,
    PVI_A_LEAST_NORMAL = 256
};

/* These are the bits of an f32, shifted to leave 4 of mantissa, at a code's exponent of 0. */
enum {
    PVI_LAW_SHIFT = 19,
    PVI_LAW_ORIGIN = (127 + 7) << 4
};

/* `middle` is the middle of the step over 64, if the code is normal. All the arithmetic is exact.
 */
PVI_INLINE int32_t pvi_expand(int law, uint32_t code) {
    const uint32_t inverted = law == PVI_MU_LAW ? PVI_MU_INVERTED : PVI_A_INVERTED;
    const float middle = pvi_bits_f32((code << PVI_LAW_SHIFT & 0x7fU << PVI_LAW_SHIFT) ^
                                      (0x40040000U | inverted << PVI_LAW_SHIFT));
    const float magnitude = law == PVI_MU_LAW
                                ? middle - PVI_MU_BIAS / 64.0F
                                : fminf(middle, fmaf(middle, 2, PVI_A_LEAST_NORMAL / -64.0F));
    const float factor = pvi_bits_f32((code << 24 & 0x80000000U) ^ pvi_f32_bits(-64));
    return (int32_t)(pvi_f32_bits(fmaf(magnitude, factor, 0x1.8p23F)) - pvi_f32_bits(0x1.8p23F));
}

PVI_INLINE uint32_t pvi_compress(int law, int32_t sample) {
    const int32_t biased = (sample ^ (sample >> 31)) + (law == PVI_MU_LAW ? PVI_MU_BIAS : 0);
    const float magnitude = pvi_bits_f32(0x4b000000U + (uint32_t)biased) - 0x1p23F;
    const int32_t normal = (int32_t)(pvi_f32_bits(magnitude) >> PVI_LAW_SHIFT) - PVI_LAW_ORIGIN;
    const int32_t plain = law == PVI_MU_LAW             ? (normal < 0x7f ? normal : 0x7f)
                          : biased < PVI_A_LEAST_NORMAL ? biased >> 4
                                                        : normal;
    return (uint32_t)(plain | (~sample >> 8 & 0x80)) ^
           (law == PVI_MU_LAW ? PVI_MU_INVERTED : PVI_A_INVERTED);
}

#endif
