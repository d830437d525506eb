/* Loading and storing f32 as itself, as f16 or as bf16. Weights are quantized from these and
 * promoted to them, and a pass of its own for that would take a third of the time. */
#ifndef PVI_CPU_KERNELS_HALVES_H
#define PVI_CPU_KERNELS_HALVES_H

#include "cpu/kernels/narrow.h"

SPECIALIZED vf32 load_reals(const uint8_t *in, int64_t i, int kind) {
    if (kind == PVI_LANE_F32) {
        return (vf32)load(in + 4 * i);
    }
    return kind == PVI_LANE_F16 ? load_f16(in + 2 * i)
                                : (vf32)((vu32)load_u16_as_i32(in + 2 * i) << 16);
}

static inline vi32 bf16_codes(vf32 value) {
    const vi32 rounded = (vi32)((vu32)value + 0x7fff + ((vu32)value >> 16 & 1)) >> 16;
    return select_i32(is_nan_f32(value), splat_i32(0x7fff), rounded);
}

SPECIALIZED void store_two_reals(uint8_t *out, int64_t i, vf32 a, vf32 b, int kind) {
    if (kind == PVI_LANE_F32) {
        store(out + 4 * i, (vu8)a);
        store(out + 4 * i + BYTES, (vu8)b);
    } else if (kind == PVI_LANE_F16) {
        store_f16(out + 2 * i, a);
        store_f16(out + 2 * i + BYTES / 2, b);
    } else {
        store(out + 2 * i, (vu8)narrow_i32(bf16_codes(a), bf16_codes(b)));
    }
}

#endif
