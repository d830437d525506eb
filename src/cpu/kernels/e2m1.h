/* Encodes f16 or bf16 as e2m1 where every scale is a power of two, as in MXFP4.
 *
 * Such a scale only moves the exponent, and the thresholds between e2m1's eight magnitudes all lie
 * on quarters of a binade. So the source's codes can stay in 16-bit integer lanes: a subtraction
 * and a shift give the number of a value's quarter, counted from an origin that depends on the
 * scale, and a byte shuffle looks up the e2m1 code of that quarter. */
#ifndef PVI_CPU_KERNELS_E2M1_H
#define PVI_CPU_KERNELS_E2M1_H

#include "cpu/kernels/streaming.h"

enum {
    MAX_ORIGINS = 512,
    /* Quarters are counted from 0.625, so that those up to the value 5 index a table of 16. The
     * threshold of code 1, at 0.25, lies this many quarters below the table. */
    QUARTERS_BELOW_TABLE = 5
};

/* Finds for each scale the source code from which quarters are counted, and stores it in both
 * halves of a word. Returns false unless every scale is a power of two that leaves 0.25 among the
 * source's normal values. */
SPECIALIZED bool find_origins(int32_t *origins, const any_u32 *scales, int64_t count, bool divide,
                              int mantissa_bits) {
    const int32_t bias = (1 << (14 - mantissa_bits)) - 1;
    const int32_t to_origin = ((QUARTERS_BELOW_TABLE - 1) << (mantissa_bits - 2)) + 1;
    uint32_t stray_bits = 0;
    for (int64_t i = 0; i < count; i++) {
        const int32_t power = (int32_t)(scales[i] >> 23 & 0xff) - 127;
        const uint32_t field = (uint32_t)((divide ? power : -power) - 2 + bias);
        stray_bits |= (scales[i] & 0x807fffff) | (field - 1 >= (uint32_t)(2 * bias - 5));
        origins[i] = (int32_t)(((field << mantissa_bits) + (uint32_t)to_origin) * 0x10001);
    }
    return stray_bits == 0;
}

/* Returns the number of each magnitude's quarter. Adding the top mantissa bit makes a tie pass its
 * threshold only where that leads to an even code. */
SPECIALIZED vi16 quarter_of(vi16 magnitude, vi16 origin, int mantissa_bits) {
    const vu16 passed =
        (vu16)magnitude + ((vu16)magnitude >> (mantissa_bits - 1) & 1) - (vu16)origin;
    return (vi16)passed >> (mantissa_bits - 2);
}

/* Returns the codes of two vectors in the order that pack_i16() leaves them. */
SPECIALIZED vu8 e2m1_codes(vi16 a, vi16 b, vi16 origin, int mantissa_bits) {
    static const uint8_t above_one[PVI_SEGMENT_BYTES] = {0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6};
    const vi8 quarter = pack_i16(quarter_of(a & 0x7fff, origin, mantissa_bits),
                                 quarter_of(b & 0x7fff, origin, mantissa_bits));
    const vu8 magnitude =
        shuffle(broadcast_segment(above_one), (vu8)min_i8(quarter, (vi8){0} + 13)) -
        (vu8)(quarter > -QUARTERS_BELOW_TABLE);
    return magnitude | ((vu8)(pack_i16(a, b) < 0) & 8);
}

/* Encodes the lanes, and returns the largest source magnitudes so that the caller can detect Inf
 * and NaN. With `by_segments`, each 16 lanes have a scale of their own. */
SPECIALIZED vi16 encode_from_origins(uint8_t *out, const uint8_t *in, int64_t count,
                                     const int32_t *origins, int shift, pvi_prefetch_cursor ahead,
                                     int mantissa_bits, bool by_segments) {
    const int64_t pitch = 2 * (int64_t)PVI_SEGMENT_BYTES;
    vi16 largest = {0};
    ahead.step_bytes *= SEGMENTS / ((SEGMENTS + 1) / 2); /* The source is 16 bits wide, not 32. */
    for (int64_t i = 0; i < count; i += BYTES, in += 2 * BYTES) {
        segment parts[SEGMENTS];
        for (int64_t k = 0; k < SEGMENTS; k++) {
            parts[k] =
                extract_segment((vu8)splat_i32(origins[(i + k * PVI_MAX_F32_LANES) >> shift]), 0);
        }
        const vu8 origin = by_segments ? join_segments(parts) : (vu8)splat_i32(origins[i >> shift]);
        const vi16 a = (vi16)(by_segments ? load_segments(in, pitch) : load(in));
        const vi16 b =
            (vi16)(by_segments ? load_segments(in + PVI_SEGMENT_BYTES, pitch) : load(in + BYTES));
        const vu8 codes = e2m1_codes(a, b, (vi16)origin, mantissa_bits);
        prefetch_lines(&ahead, (SEGMENTS + 1) / 2);
        largest = max_i16(largest, max_i16(a & 0x7fff, b & 0x7fff));
        store(out + i, by_segments ? codes : order_halves(codes));
    }
    return largest;
}

/* Returns false if a scale is no power of two, or the source has Inf or NaN. The general encoder
 * must then write all the lanes. */
SPECIALIZED bool encode_e2m1_by_powers(uint8_t *out, const uint8_t *in, int64_t count,
                                       const pvi_stage *stage, int float_kind) {
    const int mantissa_bits = float_kind == PVI_LANE_F16 ? 10 : 7;
    const int16_t max_code = (int16_t)(0x7fff - (1 << mantissa_bits));
    const pvi_broadcast scale = stage->floats.scale;
    const int64_t scale_count = ((count - 1) >> scale.shift) + 1;
    int32_t origins[MAX_ORIGINS + SEGMENTS];
    if (scale_count > MAX_ORIGINS ||
        !find_origins(origins, scale.values, scale_count, stage->floats.divide, mantissa_bits)) {
        return false;
    }
    memset(origins + scale_count, 0, SEGMENTS * sizeof *origins);
    const vi16 largest = BYTES >> scale.shift > 1
                             ? encode_from_origins(out, in, count, origins, scale.shift,
                                                   stage->ahead, mantissa_bits, true)
                             : encode_from_origins(out, in, count, origins, scale.shift,
                                                   stage->ahead, mantissa_bits, false);
    return !any_set((vi8)(largest > max_code));
}

#endif
