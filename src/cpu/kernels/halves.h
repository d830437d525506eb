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

SPECIALIZED int64_t float_bytes(int kind) {
    return kind == PVI_LANE_F32 ? 4 : 2;
}

static inline vu8 narrow_to_bf16(vf32 a, vf32 b, bool may_have_nan) {
    const vi16 codes = narrow_i32(bf16_codes(a), bf16_codes(b));
    if (__builtin_expect(may_have_nan, 0)) {
        const vi16 is_nan = narrow_i32(is_nan_f32(a), is_nan_f32(b));
        return (vu8)((codes & ~is_nan) | (is_nan & 0x7fff));
    }
    return (vu8)codes;
}

/* Stores two or four vectors. */
SPECIALIZED void store_floats(uint8_t *out, const vf32 *value, int64_t count, int kind,
                              bool streams) {
    const bool may_have_nan =
        kind == PVI_LANE_BF16 && has_nan(value[0], value[1], value[count - 2], value[count - 1]);
    const int64_t vectors = count * float_bytes(kind) / 4;
    vu8 codes[4];
    for (int64_t j = 0; j < vectors; j++) {
        codes[j] = kind == PVI_LANE_F32 ? (vu8)value[j]
                   : kind == PVI_LANE_F16
                       ? narrow_to_f16(value[2 * j], value[2 * j + 1])
                       : narrow_to_bf16(value[2 * j], value[2 * j + 1], may_have_nan);
    }
    store_results(out, codes, vectors, streams);
}

SPECIALIZED void store_four_floats(uint8_t *out, int64_t i, const vf32 *value, int kind,
                                   bool streams) {
    if (kind == PVI_LANE_F16 && !streams) {
        for (int64_t j = 0; j < 4; j++) {
            store_f16(out + 2 * (i + j * LANES), value[j]);
        }
    } else {
        store_floats(out + i * float_bytes(kind), value, 4, kind, streams);
    }
}

#endif
