/* The operations of portable.h in AVX-512 F, BW, DQ and VL. */
#ifndef PVI_CPU_SIMD_AVX512_H
#define PVI_CPU_SIMD_AVX512_H

#define VECTOR_BYTES 64

#include "cpu/simd/x86.h"

static inline __m256i load_256(const uint8_t *from) {
    return _mm256_loadu_si256((const void *)from);
}

static inline vu16 load_u8_as_u16(const uint8_t *from) {
    return (vu16)_mm512_cvtepu8_epi16(load_256(from));
}

static inline vi32 load_u8_as_i32(const uint8_t *from) {
    return (vi32)_mm512_cvtepu8_epi32(load_128(from));
}

static inline vi32 load_u16_as_i32(const uint8_t *from) {
    return (vi32)_mm512_cvtepu16_epi32(load_256(from));
}

static inline vi32 load_i8_as_i32(const uint8_t *from) {
    return (vi32)_mm512_cvtepi8_epi32(load_128(from));
}

static inline vi32 load_i16_as_i32(const uint8_t *from) {
    return (vi32)_mm512_cvtepi16_epi32(load_256(from));
}

static inline __m256i load_swapped_16(const uint8_t *from) {
    const __m128i order = _mm_setr_epi8(1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14);
    return _mm256_shuffle_epi8(load_256(from), _mm256_broadcastsi128_si256(order));
}

static inline vi32 load_u16be_as_i32(const uint8_t *from) {
    return (vi32)_mm512_cvtepu16_epi32(load_swapped_16(from));
}

static inline vi32 load_i16be_as_i32(const uint8_t *from) {
    return (vi32)_mm512_cvtepi16_epi32(load_swapped_16(from));
}

static inline vu8 load_eightfold(const uint8_t *from) {
    const vu64 index = (vu64){0, 1, 2, 3, 4, 5, 6, 7} * 0x0101010101010101U;
    const __m512i bytes = _mm512_set1_epi64((long long)*(const any_u64 *)from);
    return (vu8)_mm512_shuffle_epi8(bytes, (__m512i)index);
}

static inline vi16 pack_i32(vi32 a, vi32 b) {
    return (vi16)_mm512_packs_epi32((__m512i)a, (__m512i)b);
}

static inline vi8 pack_i16(vi16 a, vi16 b) {
    return (vi8)_mm512_packs_epi16((__m512i)a, (__m512i)b);
}

static inline vu8 order_halves(vu8 packed) {
    return (vu8)_mm512_permutexvar_epi64((__m512i)(vi64){0, 2, 4, 6, 1, 3, 5, 7}, (__m512i)packed);
}

static inline vu8 order_quarters(vu8 packed) {
    const vi32 order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (vu8)_mm512_permutexvar_epi32((__m512i)order, (__m512i)packed);
}

static inline vi32 multiply_add_pairs(vi16 a, vi16 b) {
    return (vi32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

static inline uint64_t low_bits(vu8 bytes) {
    return _mm512_test_epi8_mask((__m512i)bytes, _mm512_set1_epi8(1));
}

static inline bool any_set(vi8 mask) {
    return _mm512_movepi8_mask((__m512i)mask) != 0;
}

static inline vu8 broadcast_segment(const uint8_t *from) {
    return (vu8)_mm512_broadcast_i32x4(load_128(from));
}

static inline vu8 load_segments(const uint8_t *from, int64_t pitch) {
    __m512i value = (__m512i)broadcast_segment(from);
    value = _mm512_inserti32x4(value, load_128(from + pitch), 1);
    value = _mm512_inserti32x4(value, load_128(from + 2 * pitch), 2);
    return (vu8)_mm512_inserti32x4(value, load_128(from + 3 * pitch), 3);
}

static inline void store_segments(uint8_t *to, int64_t pitch, vu8 value) {
    _mm_storeu_si128((void *)to, _mm512_castsi512_si128((__m512i)value));
    _mm_storeu_ps((void *)(to + pitch), _mm512_extractf32x4_ps((__m512)value, 1));
    _mm_storeu_ps((void *)(to + 2 * pitch), _mm512_extractf32x4_ps((__m512)value, 2));
    _mm_storeu_ps((void *)(to + 3 * pitch), _mm512_extractf32x4_ps((__m512)value, 3));
}

SPECIALIZED segment extract_segment(vu8 value, int place) {
    return (segment)(place == 0   ? _mm512_castsi512_si128((__m512i)value)
                     : place == 1 ? _mm512_extracti32x4_epi32((__m512i)value, 1)
                     : place == 2 ? _mm512_extracti32x4_epi32((__m512i)value, 2)
                                  : _mm512_extracti32x4_epi32((__m512i)value, 3));
}

static inline vu8 join_segments(const segment *parts) {
    __m512i value = _mm512_broadcast_i32x4((__m128i)parts[0]);
    value = _mm512_inserti32x4(value, (__m128i)parts[1], 1);
    value = _mm512_inserti32x4(value, (__m128i)parts[2], 2);
    return (vu8)_mm512_inserti32x4(value, (__m128i)parts[3], 3);
}

SPECIALIZED vu8 zip_low(vu8 a, vu8 b, int unit_bytes) {
    return (vu8)(unit_bytes == 1   ? _mm512_unpacklo_epi8((__m512i)a, (__m512i)b)
                 : unit_bytes == 2 ? _mm512_unpacklo_epi16((__m512i)a, (__m512i)b)
                 : unit_bytes == 4 ? _mm512_unpacklo_epi32((__m512i)a, (__m512i)b)
                                   : _mm512_unpacklo_epi64((__m512i)a, (__m512i)b));
}

SPECIALIZED vu8 zip_high(vu8 a, vu8 b, int unit_bytes) {
    return (vu8)(unit_bytes == 1   ? _mm512_unpackhi_epi8((__m512i)a, (__m512i)b)
                 : unit_bytes == 2 ? _mm512_unpackhi_epi16((__m512i)a, (__m512i)b)
                 : unit_bytes == 4 ? _mm512_unpackhi_epi32((__m512i)a, (__m512i)b)
                                   : _mm512_unpackhi_epi64((__m512i)a, (__m512i)b));
}

static inline vu8 shuffle(vu8 bytes, vu8 index) {
    return (vu8)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)index);
}

static inline vi32 permute_i32(vi32 lanes, vi32 index) {
    return (vi32)_mm512_permutexvar_epi32((__m512i)index, (__m512i)lanes);
}

static inline vi32 choose_by_sign(vi32 mask, vi32 yes, vi32 no) {
    return (vi32)_mm512_ternarylogic_epi32((__m512i)(mask >> 31), (__m512i)yes, (__m512i)no, 0xca);
}

static inline vu8 min_u8(vu8 a, vu8 b) {
    return (vu8)_mm512_min_epu8((__m512i)a, (__m512i)b);
}

static inline vu8 clamp_u8(vu8 value, vu8 low, vu8 high) {
    return (vu8)_mm512_min_epu8(_mm512_max_epu8((__m512i)value, (__m512i)low), (__m512i)high);
}

static inline vu16 clamp_u16(vu16 value, vu16 low, vu16 high) {
    return (vu16)_mm512_min_epu16(_mm512_max_epu16((__m512i)value, (__m512i)low), (__m512i)high);
}

static inline vu32 clamp_u32(vu32 value, vu32 low, vu32 high) {
    return (vu32)_mm512_min_epu32(_mm512_max_epu32((__m512i)value, (__m512i)low), (__m512i)high);
}

static inline vf32 min_f32(vf32 a, vf32 b) {
    return _mm512_min_ps(a, b);
}

static inline vf32 max_f32(vf32 a, vf32 b) {
    return _mm512_max_ps(a, b);
}

static inline vf64 min_f64(vf64 a, vf64 b) {
    return _mm512_min_pd(a, b);
}

static inline vf64 max_f64(vf64 a, vf64 b) {
    return _mm512_max_pd(a, b);
}

static inline vf32 rint_f32(vf32 value) {
    return _mm512_roundscale_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

static inline vf64 rint_f64(vf64 value) {
    return _mm512_roundscale_pd(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

static inline vf32 floor_f32(vf32 value) {
    return _mm512_roundscale_ps(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

static inline vf64 floor_f64(vf64 value) {
    return _mm512_roundscale_pd(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

static inline vi32 round_to_i32(vf32 value) {
    return (vi32)_mm512_cvtps_epi32(value);
}

/* The instruction gives INT32_MIN for a value that it cannot convert, which is rare and corrected
 * afterwards. */
static inline void round_four(vi32 *whole, const vf32 *value) {
    for (int i = 0; i < 4; i++) {
        whole[i] = round_to_i32(value[i]);
    }
    const __m512i lowest = _mm512_min_epi32(_mm512_min_epi32((__m512i)whole[0], (__m512i)whole[1]),
                                            _mm512_min_epi32((__m512i)whole[2], (__m512i)whole[3]));
    if (__builtin_expect(_mm512_cmpeq_epi32_mask(lowest, _mm512_set1_epi32(INT32_MIN)) != 0, 0)) {
        for (int i = 0; i < 4; i++) {
            whole[i] = (whole[i] ^ (value[i] >= 0x1p31F)) & ~is_nan_f32(value[i]);
        }
    }
}

static inline float largest_f32(vf32 value) {
    return _mm512_reduce_max_ps(value);
}

static inline vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

static inline vi16 add_saturating(vi16 a, vi16 b) {
    return (vi16)_mm512_adds_epi16((__m512i)a, (__m512i)b);
}

static inline vu16 multiply_high_u16(vu16 a, vu16 b) {
    return (vu16)_mm512_mulhi_epu16((__m512i)a, (__m512i)b);
}

static inline vu64 multiply_low_halves(vu64 a, vu64 b) {
    return (vu64)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

static inline vi8 min_i8(vi8 a, vi8 b) {
    return (vi8)_mm512_min_epi8((__m512i)a, (__m512i)b);
}

static inline vi16 max_i16(vi16 a, vi16 b) {
    return (vi16)_mm512_max_epi16((__m512i)a, (__m512i)b);
}

static inline vf32 exact_product_plus(vf32 a, vf32 b, vf32 c) {
    return _mm512_fmadd_ps(a, b, c);
}

static inline bool has_nan(vf32 a, vf32 b, vf32 c, vf32 d) {
    return (_mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q) | _mm512_cmp_ps_mask(c, d, _CMP_UNORD_Q)) != 0;
}

static inline vf32 load_bf16(const uint8_t *from) {
    return (vf32)((vu32)load_u16_as_i32(from) << 16);
}

static inline vf32 load_f16(const uint8_t *from) {
    return _mm512_cvtph_ps(load_256(from));
}

static inline void store_f16(uint8_t *to, vf32 value) {
    _mm256_storeu_si256((void *)to, _mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

static inline vu8 narrow_to_f16(vf32 a, vf32 b) {
    return (vu8)_mm512_inserti64x4(
        _mm512_castsi256_si512(_mm512_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT)),
        _mm512_cvtps_ph(b, _MM_FROUND_TO_NEAREST_INT), 1);
}

static inline void stream_by_segments(uint8_t *to, vu8 value) {
    if ((uintptr_t)to % BYTES == 0) {
        _mm512_stream_si512((void *)to, (__m512i)value);
        return;
    }
    stream_segment(to, (segment)_mm512_castsi512_si128((__m512i)value));
    stream_segment(to + 16, (segment)_mm512_extracti32x4_epi32((__m512i)value, 1));
    stream_segment(to + 32, (segment)_mm512_extracti32x4_epi32((__m512i)value, 2));
    stream_segment(to + 48, (segment)_mm512_extracti32x4_epi32((__m512i)value, 3));
}

static inline void stream(uint8_t *to, vu8 value) {
    _mm512_stream_si512((void *)to, (__m512i)value);
}

static inline vu8 max_u8(vu8 a, vu8 b) {
    return (vu8)_mm512_max_epu8((__m512i)a, (__m512i)b);
}

static inline vu64 sum_eight_bytes(vu8 bytes) {
    return (vu64)_mm512_sad_epu8((__m512i)bytes, _mm512_setzero_si512());
}

SPECIALIZED vf64 widen_half(vf32 value, int half) {
    return _mm512_cvtps_pd(half == 0 ? _mm512_castps512_ps256(value)
                                     : _mm512_extractf32x8_ps(value, 1));
}

static inline vf64 load_f32_as_f64(const uint8_t *from) {
    return _mm512_cvtps_pd((__m256)_mm256_loadu_si256((const void *)from));
}

static inline vf64 multiply_add_f64(vf64 a, vf64 b, vf64 c) {
    return _mm512_fmadd_pd(a, b, c);
}

static inline vf64 sqrt_f64(vf64 value) {
    return _mm512_sqrt_pd(value);
}

SPECIALIZED vu8 swap_long_units(vu8 value, int unit_bytes) {
    return (vu8)(unit_bytes == 8    ? _mm512_shuffle_epi32((__m512i)value, 0x4e)
                 : unit_bytes == 16 ? _mm512_shuffle_i64x2((__m512i)value, (__m512i)value, 0xb1)
                                    : _mm512_shuffle_i64x2((__m512i)value, (__m512i)value, 0x4e));
}

#endif
