/* Loading and storing f32 as itself, as f16 or as bf16. Weights are quantized from these and
 * promoted to them, and a pass of its own for that would take a third of the time. */
#ifndef PVI_CPU_KERNELS_HALVES_H
#define PVI_CPU_KERNELS_HALVES_H

#include "cpu/kernels/narrow.h"
#include "cpu/kernels/traffic.h"

SPECIALIZED vf32 load_reals(const uint8_t *in, int64_t i, int kind) {
    if (kind == PVI_LANE_F32) {
        return (vf32)load(in + 4 * i);
    }
    return kind == PVI_LANE_F16 ? load_f16(in + 2 * i) : load_bf16(in + 2 * i);
}

static inline vi32 bf16_codes(vf32 value) {
    return (vi32)((vu32)value + 0x7fff + ((vu32)value >> 16 & 1)) >> 16;
}

SPECIALIZED void put_four_bf16(uint8_t *out, const vf32 *value, bool streams) {
    vu8 codes[2];
    for (int64_t j = 0; j < 2; j++) {
        codes[j] = (vu8)narrow_i32(bf16_codes(value[2 * j]), bf16_codes(value[2 * j + 1]));
    }
    if (__builtin_expect(has_nan(value[0], value[1], value[2], value[3]), 0)) {
        for (int64_t j = 0; j < 2; j++) {
            const vi16 is_nan = narrow_i32(is_nan_f32(value[2 * j]), is_nan_f32(value[2 * j + 1]));
            codes[j] = (vu8)(((vi16)codes[j] & ~is_nan) | (is_nan & 0x7fff));
        }
    }
    put_vectors(out, codes, 2, streams);
}

SPECIALIZED void put_four_reals(uint8_t *out, int64_t i, const vf32 *value, int kind,
                                bool streams) {
    if (kind == PVI_LANE_F32) {
        const vu8 codes[4] = {(vu8)value[0], (vu8)value[1], (vu8)value[2], (vu8)value[3]};
        put_vectors(out + 4 * i, codes, 4, streams);
    } else if (kind == PVI_LANE_BF16) {
        put_four_bf16(out + 2 * i, value, streams);
    } else if (streams) {
        for (int64_t j = 0; j < 4; j++) {
            put_f16(out + 2 * (i + j * LANES), value[j], true);
        }
    } else {
        for (int64_t j = 0; j < 4; j++) {
            put_f16(out + 2 * (i + j * LANES), value[j], false);
        }
    }
}

#endif
