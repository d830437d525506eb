/* The operations of portable.h in AVX2, FMA and F16C. */
#ifndef PVI_CPU_SIMD_AVX2_H
#define PVI_CPU_SIMD_AVX2_H

#define VECTOR_BYTES 32

#include "cpu/simd/x86.h"

static inline vu16 load_u8_as_u16(const uint8_t *from) {
    return (vu16)_mm256_cvtepu8_epi16(load_128(from));
}

static inline vi32 load_u8_as_i32(const uint8_t *from) {
    return (vi32)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
}

static inline vi32 load_u16_as_i32(const uint8_t *from) {
    return (vi32)_mm256_cvtepu16_epi32(load_128(from));
}

static inline vi32 load_i8_as_i32(const uint8_t *from) {
    return (vi32)_mm256_cvtepi8_epi32(_mm_loadu_si64(from));
}

static inline vi32 load_i16_as_i32(const uint8_t *from) {
    return (vi32)_mm256_cvtepi16_epi32(load_128(from));
}

/* One shuffle both swaps and widens. `index` gives the bytes of the first lane, and `step` what
 * each further lane adds to that. */
static inline vi32 load_shuffled_16(const uint8_t *from, uint32_t index, uint32_t step) {
    const vu32 indices = (vu32){0, 1, 2, 3, 4, 5, 6, 7} * step + index;
    return (vi32)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_128(from)), (__m256i)indices);
}

static inline vi32 load_u16be_as_i32(const uint8_t *from) {
    return load_shuffled_16(from, 0x80800001, 0x00000202);
}

static inline vi32 load_i16be_as_i32(const uint8_t *from) {
    return load_shuffled_16(from, 0x00018080, 0x02020000) >> 16;
}

static inline vu8 load_eightfold(const uint8_t *from) {
    const vu64 index = (vu64){0, 1, 2, 3} * 0x0101010101010101U;
    const __m256i bytes = _mm256_set1_epi32((int)*(const any_u32 *)from);
    return (vu8)_mm256_shuffle_epi8(bytes, (__m256i)index);
}

static inline vi16 pack_i32(vi32 a, vi32 b) {
    return (vi16)_mm256_packs_epi32((__m256i)a, (__m256i)b);
}

static inline vi8 pack_i16(vi16 a, vi16 b) {
    return (vi8)_mm256_packs_epi16((__m256i)a, (__m256i)b);
}

static inline vu8 order_halves(vu8 packed) {
    return (vu8)_mm256_permute4x64_epi64((__m256i)packed, 0xd8);
}

static inline vu8 order_quarters(vu8 packed) {
    return (vu8)_mm256_permutevar8x32_epi32((__m256i)packed,
                                            (__m256i)(vi32){0, 4, 1, 5, 2, 6, 3, 7});
}

static inline vi32 multiply_add_pairs(vi16 a, vi16 b) {
    return (vi32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

static inline uint64_t low_bits(vu8 bytes) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)((vu16)bytes << 7));
}

static inline bool any_set(vi8 mask) {
    return _mm256_movemask_epi8((__m256i)mask) != 0;
}

static inline vu8 load_segments(const uint8_t *from, int64_t pitch) {
    return (vu8)_mm256_set_m128i(load_128(from + pitch), load_128(from));
}

static inline vu8 broadcast_segment(const uint8_t *from) {
    return (vu8)_mm256_broadcastsi128_si256(load_128(from));
}

static inline void store_segments(uint8_t *to, int64_t pitch, vu8 value) {
    store_segment(to, (segment)_mm256_castsi256_si128((__m256i)value));
    store_segment(to + pitch, (segment)_mm256_extracti128_si256((__m256i)value, 1));
}

SPECIALIZED segment extract_segment(vu8 value, int place) {
    return (segment)(place == 0 ? _mm256_castsi256_si128((__m256i)value)
                                : _mm256_extracti128_si256((__m256i)value, 1));
}

static inline vu8 join_segments(const segment *parts) {
    return (vu8)_mm256_set_m128i((__m128i)parts[1], (__m128i)parts[0]);
}

SPECIALIZED vu8 zip_low(vu8 a, vu8 b, int unit_bytes) {
    return (vu8)(unit_bytes == 1   ? _mm256_unpacklo_epi8((__m256i)a, (__m256i)b)
                 : unit_bytes == 2 ? _mm256_unpacklo_epi16((__m256i)a, (__m256i)b)
                 : unit_bytes == 4 ? _mm256_unpacklo_epi32((__m256i)a, (__m256i)b)
                                   : _mm256_unpacklo_epi64((__m256i)a, (__m256i)b));
}

SPECIALIZED vu8 zip_high(vu8 a, vu8 b, int unit_bytes) {
    return (vu8)(unit_bytes == 1   ? _mm256_unpackhi_epi8((__m256i)a, (__m256i)b)
                 : unit_bytes == 2 ? _mm256_unpackhi_epi16((__m256i)a, (__m256i)b)
                 : unit_bytes == 4 ? _mm256_unpackhi_epi32((__m256i)a, (__m256i)b)
                                   : _mm256_unpackhi_epi64((__m256i)a, (__m256i)b));
}

static inline vu8 shuffle(vu8 bytes, vu8 index) {
    return (vu8)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)index);
}

static inline vi32 permute_i32(vi32 lanes, vi32 index) {
    return (vi32)_mm256_permutevar8x32_epi32((__m256i)lanes, (__m256i)index);
}

static inline vi32 choose_by_sign(vi32 mask, vi32 yes, vi32 no) {
    return (vi32)_mm256_blendv_ps((__m256)no, (__m256)yes, (__m256)mask);
}

static inline vu8 min_u8(vu8 a, vu8 b) {
    return (vu8)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

static inline vu8 clamp_u8(vu8 value, vu8 low, vu8 high) {
    return (vu8)_mm256_min_epu8(_mm256_max_epu8((__m256i)value, (__m256i)low), (__m256i)high);
}

static inline vu16 clamp_u16(vu16 value, vu16 low, vu16 high) {
    return (vu16)_mm256_min_epu16(_mm256_max_epu16((__m256i)value, (__m256i)low), (__m256i)high);
}

static inline vu32 clamp_u32(vu32 value, vu32 low, vu32 high) {
    return (vu32)_mm256_min_epu32(_mm256_max_epu32((__m256i)value, (__m256i)low), (__m256i)high);
}

static inline vf32 min_f32(vf32 a, vf32 b) {
    return _mm256_min_ps(a, b);
}

static inline vf32 max_f32(vf32 a, vf32 b) {
    return _mm256_max_ps(a, b);
}

static inline vf64 min_f64(vf64 a, vf64 b) {
    return _mm256_min_pd(a, b);
}

static inline vf64 max_f64(vf64 a, vf64 b) {
    return _mm256_max_pd(a, b);
}

static inline vf32 rint_f32(vf32 value) {
    return _mm256_round_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

static inline vf64 rint_f64(vf64 value) {
    return _mm256_round_pd(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

static inline vf32 floor_f32(vf32 value) {
    return _mm256_round_ps(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

static inline vf64 floor_f64(vf64 value) {
    return _mm256_round_pd(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

static inline vi32 round_to_i32(vf32 value) {
    return (vi32)_mm256_cvtps_epi32(value);
}

/* The instruction gives INT32_MIN for a value that it cannot convert, which is rare and corrected
 * afterwards. */
static inline void round_four(vi32 *whole, const vf32 *value) {
    for (int i = 0; i < 4; i++) {
        whole[i] = round_to_i32(value[i]);
    }
    const __m256i lowest = _mm256_min_epi32(_mm256_min_epi32((__m256i)whole[0], (__m256i)whole[1]),
                                            _mm256_min_epi32((__m256i)whole[2], (__m256i)whole[3]));
    if (__builtin_expect(_mm256_movemask_epi8((__m256i)((vi32)lowest == INT32_MIN)) != 0, 0)) {
        for (int i = 0; i < 4; i++) {
            whole[i] = (whole[i] ^ (value[i] >= 0x1p31F)) & ~is_nan_f32(value[i]);
        }
    }
}

static inline float largest_f32(vf32 value) {
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(value), _mm256_extractf128_ps(value, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

static inline vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

static inline vi16 add_saturating(vi16 a, vi16 b) {
    return (vi16)_mm256_adds_epi16((__m256i)a, (__m256i)b);
}

static inline vu16 multiply_high_u16(vu16 a, vu16 b) {
    return (vu16)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
}

static inline vu64 multiply_low_halves(vu64 a, vu64 b) {
    return (vu64)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

static inline vi8 min_i8(vi8 a, vi8 b) {
    return (vi8)_mm256_min_epi8((__m256i)a, (__m256i)b);
}

static inline vi16 max_i16(vi16 a, vi16 b) {
    return (vi16)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

static inline vf32 exact_product_plus(vf32 a, vf32 b, vf32 c) {
    return _mm256_fmadd_ps(a, b, c);
}

static inline bool has_nan(vf32 a, vf32 b, vf32 c, vf32 d) {
    return _mm256_movemask_ps(_mm256_or_ps(_mm256_cmp_ps(a, b, _CMP_UNORD_Q),
                                           _mm256_cmp_ps(c, d, _CMP_UNORD_Q))) != 0;
}

static inline vf32 load_bf16(const uint8_t *from) {
    return (vf32)load_shuffled_16(from, 0x01008080, 0x02020000);
}

static inline vf32 load_f16(const uint8_t *from) {
    return _mm256_cvtph_ps(load_128(from));
}

static inline void store_f16(uint8_t *to, vf32 value) {
    store_segment(to, (segment)_mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

static inline vu8 narrow_to_f16(vf32 a, vf32 b) {
    return (vu8)_mm256_set_m128i(_mm256_cvtps_ph(b, _MM_FROUND_TO_NEAREST_INT),
                                 _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

static inline void stream_by_segments(uint8_t *to, vu8 value) {
    if ((uintptr_t)to % BYTES == 0) {
        _mm256_stream_si256((void *)to, (__m256i)value);
        __asm__ volatile("" ::: "memory");
        return;
    }
    stream_segment(to, (segment)_mm256_castsi256_si128((__m256i)value));
    stream_segment(to + 16, (segment)_mm256_extracti128_si256((__m256i)value, 1));
}

static inline void stream(uint8_t *to, vu8 value) {
    _mm256_stream_si256((void *)to, (__m256i)value);
}

static inline vu8 max_u8(vu8 a, vu8 b) {
    return (vu8)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

static inline vu64 sum_eight_bytes(vu8 bytes) {
    return (vu64)_mm256_sad_epu8((__m256i)bytes, _mm256_setzero_si256());
}

SPECIALIZED vf64 widen_half(vf32 value, int half) {
    return _mm256_cvtps_pd((__m128)extract_segment((vu8)value, half));
}

static inline vf64 load_f32_as_f64(const uint8_t *from) {
    return _mm256_cvtps_pd((__m128)load_segment(from));
}

static inline vf64 multiply_add_f64(vf64 a, vf64 b, vf64 c) {
    return _mm256_fmadd_pd(a, b, c);
}

static inline vf64 sqrt_f64(vf64 value) {
    return _mm256_sqrt_pd(value);
}

SPECIALIZED vu8 swap_long_units(vu8 value, int unit_bytes) {
    return (vu8)(unit_bytes == 8 ? _mm256_shuffle_epi32((__m256i)value, 0x4e)
                                 : _mm256_permute4x64_epi64((__m256i)value, 0x4e));
}

#endif
