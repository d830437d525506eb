/* Loads and stores vectors of f32 that lie in memory as f32, f16 or bf16. Weights are quantized
 * from the 16-bit floats and promoted to them, and a separate stage for that conversion would take
 * a third of the time. */
#ifndef PVI_CPU_KERNELS_HALVES_H
#define PVI_CPU_KERNELS_HALVES_H

#include "cpu/kernels/narrow.h"
#include "cpu/kernels/streaming.h"

SPECIALIZED vf32 load_floats(const uint8_t *in, int64_t i, int kind) {
    if (kind == PVI_LANE_F32) {
        return (vf32)load(in + 4 * i);
    }
    return kind == PVI_LANE_F16 ? load_f16(in + 2 * i) : load_bf16(in + 2 * i);
}

static inline vi32 bf16_codes(vf32 value) {
    return (vi32)((vu32)value + 0x7fff + ((vu32)value >> 16 & 1)) >> 16;
}

SPECIALIZED void store_four_bf16(uint8_t *out, const vf32 *value, bool streams) {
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
    store_results(out, codes, 2, streams);
}

SPECIALIZED void store_four_floats(uint8_t *out, int64_t i, const vf32 *value, int kind,
                                   bool streams) {
    if (kind == PVI_LANE_F32) {
        const vu8 codes[4] = {(vu8)value[0], (vu8)value[1], (vu8)value[2], (vu8)value[3]};
        store_results(out + 4 * i, codes, 4, streams);
    } else if (kind == PVI_LANE_BF16) {
        store_four_bf16(out + 2 * i, value, streams);
    } else if (streams) {
        for (int64_t j = 0; j < 4; j++) {
            store_result_f16(out + 2 * (i + j * LANES), value[j], true);
        }
    } else {
        for (int64_t j = 0; j < 4; j++) {
            store_result_f16(out + 2 * (i + j * LANES), value[j], false);
        }
    }
}

#endif
