/* From f16 or bf16 to e2m1, where every scale is a power of two, as in MXFP4. Such a scale only
 * moves the exponent, and the eight magnitudes part at quarters of a binade. So the codes stay in
 * lanes of 16 bits, and a table gives the result for the number of their quarter. */
#ifndef PVI_CPU_KERNELS_E2M1_H
#define PVI_CPU_KERNELS_E2M1_H

#include "cpu/kernels/traffic.h"

enum {
    MAX_ORIGINS = 512,
    /* Quarters count from 0.625, so that those up to 5 index a table. Code 1 starts at 0.25. */
    QUARTERS_BELOW_TABLE = 5
};

/* For each scale, the source's code at which the quarters' count starts, in both halves of a word.
 * Returns false unless all are powers of two that leave 0.25 among the source's normal values. */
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

/* With its first mantissa bit added, a tie passes its mark only where that leads to an even code.
 */
SPECIALIZED vi16 quarter_of(vi16 size, vi16 origin, int mantissa_bits) {
    const vu16 passed = (vu16)size + ((vu16)size >> (mantissa_bits - 1) & 1) - (vu16)origin;
    return (vi16)passed >> (mantissa_bits - 2);
}

/* Packed, and so in order only within windows. */
SPECIALIZED vu8 e2m1_codes(vi16 a, vi16 b, vi16 origin, int mantissa_bits) {
    static const uint8_t above_one[PVI_WINDOW_BYTES] = {0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6};
    const vi8 quarter = pack_i16(quarter_of(a & 0x7fff, origin, mantissa_bits),
                                 quarter_of(b & 0x7fff, origin, mantissa_bits));
    const vu8 size = shuffle(repeat_window(above_one), (vu8)min_i8(quarter, (vi8){0} + 13)) -
                     (vu8)(quarter > -QUARTERS_BELOW_TABLE);
    return size | ((vu8)(pack_i16(a, b) < 0) & 8);
}

/* Returns the largest magnitudes. With `by_windows`, each granule has a scale of its own. */
SPECIALIZED vi16 encode_from_origins(uint8_t *out, const uint8_t *in, int64_t count,
                                     const int32_t *origins, int shift, pvi_ahead ahead,
                                     int mantissa_bits, bool by_windows) {
    const int64_t pitch = 2 * (int64_t)PVI_WINDOW_BYTES;
    vi16 largest = {0};
    ahead.step_bytes *= WINDOWS / ((WINDOWS + 1) / 2); /* halves fill half as many lines */
    for (int64_t i = 0; i < count; i += BYTES, in += 2 * BYTES) {
        window parts[WINDOWS];
        for (int64_t k = 0; k < WINDOWS; k++) {
            parts[k] = window_of((vu8)splat_i32(origins[(i + k * PVI_GRANULE) >> shift]), 0);
        }
        const vu8 origin = by_windows ? join_windows(parts) : (vu8)splat_i32(origins[i >> shift]);
        const vi16 a = (vi16)(by_windows ? load_windows(in, pitch) : load(in));
        const vi16 b =
            (vi16)(by_windows ? load_windows(in + PVI_WINDOW_BYTES, pitch) : load(in + BYTES));
        const vu8 codes = e2m1_codes(a, b, (vi16)origin, mantissa_bits);
        prefetch_lines(&ahead, (WINDOWS + 1) / 2);
        largest = max_i16(largest, max_i16(a & 0x7fff, b & 0x7fff));
        store(out + i, by_windows ? codes : order_halves(codes));
    }
    return largest;
}

/* Returns false, with the lanes still to be written, for other scales or if there is Inf or NaN. */
SPECIALIZED bool encode_e2m1_by_powers(uint8_t *out, const uint8_t *in, int64_t count,
                                       const pvi_stage *stage, int reals) {
    const int mantissa_bits = reals == PVI_LANE_F16 ? 10 : 7;
    const int16_t max_code = (int16_t)(0x7fff - (1 << mantissa_bits));
    const pvi_spread scale = *stage->real.scale;
    const int64_t scale_count = ((count - 1) >> scale.shift) + 1;
    int32_t origins[MAX_ORIGINS + WINDOWS];
    if (scale_count > MAX_ORIGINS ||
        !find_origins(origins, scale.values, scale_count, stage->real.divide, mantissa_bits)) {
        return false;
    }
    memset(origins + scale_count, 0, WINDOWS * sizeof *origins);
    const vi16 largest = BYTES >> scale.shift > 1
                             ? encode_from_origins(out, in, count, origins, scale.shift,
                                                   stage->ahead, mantissa_bits, true)
                             : encode_from_origins(out, in, count, origins, scale.shift,
                                                   stage->ahead, mantissa_bits, false);
    return !any_set((vi8)(largest > max_code));
}

#endif
