/* The operations of portable.h in 64-bit Arm's NEON. */
#ifndef PVI_CPU_SIMD_NEON_H
#define PVI_CPU_SIMD_NEON_H

#define VECTOR_BYTES 16

#include "cpu/simd/one_segment.h"

#include <arm_neon.h>

static inline vu16 load_u8_as_u16(const uint8_t *from) {
    return (vu16)vmovl_u8(vld1_u8(from));
}

static inline uint8x8_t load_four_bytes(const uint8_t *from) {
    return vreinterpret_u8_u32(vdup_n_u32(*(const any_u32 *)from));
}

static inline vi32 load_u8_as_i32(const uint8_t *from) {
    return (vi32)vmovl_u16(vget_low_u16(vmovl_u8(load_four_bytes(from))));
}

static inline vi32 load_u16_as_i32(const uint8_t *from) {
    return (vi32)vmovl_u16(vreinterpret_u16_u8(vld1_u8(from)));
}

static inline vi32 load_i8_as_i32(const uint8_t *from) {
    return (vi32)vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_u8(load_four_bytes(from)))));
}

static inline vi32 load_i16_as_i32(const uint8_t *from) {
    return (vi32)vmovl_s16(vreinterpret_s16_u8(vld1_u8(from)));
}

static inline vi32 load_u16be_as_i32(const uint8_t *from) {
    return (vi32)vmovl_u16(vreinterpret_u16_u8(vrev16_u8(vld1_u8(from))));
}

static inline vi32 load_i16be_as_i32(const uint8_t *from) {
    return (vi32)vmovl_s16(vreinterpret_s16_u8(vrev16_u8(vld1_u8(from))));
}

static inline vu8 load_eightfold(const uint8_t *from) {
    return (vu8)vcombine_u8(vdup_n_u8(from[0]), vdup_n_u8(from[1]));
}

static inline vi16 pack_i32(vi32 a, vi32 b) {
    return (vi16)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
}

static inline vi8 pack_i16(vi16 a, vi16 b) {
    return (vi8)vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b);
}

static inline vu8 order_halves(vu8 packed) {
    return packed;
}

static inline vu8 order_quarters(vu8 packed) {
    return packed;
}

static inline vi32 multiply_add_pairs(vi16 a, vi16 b) {
    const int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return (vi32)vpaddq_s32(low, vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}

static inline uint64_t low_bits(vu8 bytes) {
    const vu8 place = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
    const uint8x16_t bits = (uint8x16_t)((bytes & 1) << place);
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

static inline bool any_set(vi8 mask) {
    return vmaxvq_u8((uint8x16_t)mask) != 0;
}

static inline segment shuffle_segment(segment bytes, segment index) {
    return (segment)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)index);
}

static inline vu8 shuffle(vu8 bytes, vu8 index) {
    return shuffle_segment(bytes, index);
}

static inline vi32 permute_i32(vi32 lanes, vi32 index) {
    return (vi32)shuffle((vu8)lanes, (vu8)((index & 3) * 0x04040404 + 0x03020100));
}

static inline vi32 choose_by_sign(vi32 mask, vi32 yes, vi32 no) {
    return select_i32(mask >> 31, yes, no);
}

static inline vu8 min_u8(vu8 a, vu8 b) {
    return (vu8)vminq_u8((uint8x16_t)a, (uint8x16_t)b);
}

static inline vu8 clamp_u8(vu8 value, vu8 low, vu8 high) {
    return (vu8)vminq_u8(vmaxq_u8((uint8x16_t)value, (uint8x16_t)low), (uint8x16_t)high);
}

static inline vu16 clamp_u16(vu16 value, vu16 low, vu16 high) {
    return (vu16)vminq_u16(vmaxq_u16((uint16x8_t)value, (uint16x8_t)low), (uint16x8_t)high);
}

static inline vu32 clamp_u32(vu32 value, vu32 low, vu32 high) {
    return (vu32)vminq_u32(vmaxq_u32((uint32x4_t)value, (uint32x4_t)low), (uint32x4_t)high);
}

/* NEON's own minimum and maximum treat NaN differently from portable.h. */
static inline vf32 min_f32(vf32 a, vf32 b) {
    return (vf32)select_i32(a < b, (vi32)a, (vi32)b);
}

static inline vf32 max_f32(vf32 a, vf32 b) {
    return (vf32)select_i32(a > b, (vi32)a, (vi32)b);
}

static inline vf64 min_f64(vf64 a, vf64 b) {
    return (vf64)select_i64(a < b, (vi64)a, (vi64)b);
}

static inline vf64 max_f64(vf64 a, vf64 b) {
    return (vf64)select_i64(a > b, (vi64)a, (vi64)b);
}

static inline vf32 rint_f32(vf32 value) {
    return (vf32)vrndnq_f32((float32x4_t)value);
}

static inline vf64 rint_f64(vf64 value) {
    return (vf64)vrndnq_f64((float64x2_t)value);
}

static inline vf32 floor_f32(vf32 value) {
    return (vf32)vrndmq_f32((float32x4_t)value);
}

static inline vf64 floor_f64(vf64 value) {
    return (vf64)vrndmq_f64((float64x2_t)value);
}

static inline vi32 round_to_i32(vf32 value) {
    return (vi32)vcvtnq_s32_f32((float32x4_t)value);
}

static inline void round_four(vi32 *whole, const vf32 *value) {
    for (int i = 0; i < 4; i++) {
        whole[i] = round_to_i32(value[i]);
    }
}

static inline float largest_f32(vf32 value) {
    return vmaxvq_f32((float32x4_t)value);
}

static inline vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

static inline vi16 add_saturating(vi16 a, vi16 b) {
    return (vi16)vqaddq_s16((int16x8_t)a, (int16x8_t)b);
}

static inline vu16 multiply_high_u16(vu16 a, vu16 b) {
    const uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    const uint32x4_t high = vmull_high_u16((uint16x8_t)a, (uint16x8_t)b);
    return (vu16)vuzp2q_u16(vreinterpretq_u16_u32(low), vreinterpretq_u16_u32(high));
}

static inline vu64 multiply_low_halves(vu64 a, vu64 b) {
    return (vu64)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
}

static inline vi8 min_i8(vi8 a, vi8 b) {
    return (vi8)vminq_s8((int8x16_t)a, (int8x16_t)b);
}

static inline vi16 max_i16(vi16 a, vi16 b) {
    return (vi16)vmaxq_s16((int16x8_t)a, (int16x8_t)b);
}

static inline vf32 exact_product_plus(vf32 a, vf32 b, vf32 c) {
    return (vf32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

/* NEON's own maximum propagates a NaN. */
static inline bool has_nan(vf32 a, vf32 b, vf32 c, vf32 d) {
    return isnan(vmaxvq_f32(vmaxq_f32(vmaxq_f32((float32x4_t)a, (float32x4_t)b),
                                      vmaxq_f32((float32x4_t)c, (float32x4_t)d))));
}

static inline vf32 load_bf16(const uint8_t *from) {
    return (vf32)vshll_n_u16(vreinterpret_u16_u8(vld1_u8(from)), 16);
}

static inline vf32 load_f16(const uint8_t *from) {
    return (vf32)vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

static inline vu8 narrow_to_f16(vf32 a, vf32 b) {
    return (vu8)vcvt_high_f16_f32(vcvt_f16_f32((float32x4_t)a), (float32x4_t)b);
}

static inline void store_f16(uint8_t *to, vf32 value) {
    vst1_u8(to, vreinterpret_u8_f16(vcvt_f16_f32((float32x4_t)value)));
}

static inline vu8 max_u8(vu8 a, vu8 b) {
    return (vu8)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b);
}

static inline vu64 sum_eight_bytes(vu8 bytes) {
    return (vu64)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)bytes)));
}

SPECIALIZED vf64 widen_half(vf32 value, int half) {
    return (vf64)(half == 0 ? vcvt_f64_f32(vget_low_f32((float32x4_t)value))
                            : vcvt_high_f64_f32((float32x4_t)value));
}

static inline vf64 load_f32_as_f64(const uint8_t *from) {
    return (vf64)vcvt_f64_f32(vreinterpret_f32_u8(vld1_u8(from)));
}

static inline vf64 multiply_add_f64(vf64 a, vf64 b, vf64 c) {
    return (vf64)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
}

static inline vf64 sqrt_f64(vf64 value) {
    return (vf64)vsqrtq_f64((float64x2_t)value);
}

#endif
