/* The vector operations in plain C, for any processor. This file defines their meaning. */
#ifndef PVI_CPU_SIMD_PORTABLE_H
#define PVI_CPU_SIMD_PORTABLE_H

#define VECTOR_BYTES 16
#define SPECIAL_LOOPS 0

#include "cpu/simd/one_segment.h"

/* Marks an operation that builds its result lane by lane in memory. If it were inlined, each use
 * would take stack space of its own, and a kernel some kilobytes. */
#define OUT_OF_LINE __attribute__((noinline, const)) static

/* ---- Loads that widen each lane. They read no more than they use. ---- */

static inline vu16 load_u8_as_u16(const uint8_t *from) {
    vu16 widened = {0};
    for (int i = 0; i < 2 * LANES; i++) {
        widened[i] = from[i];
    }
    return widened;
}

static inline vi32 load_u8_as_i32(const uint8_t *from) {
    vi32 widened = {0};
    for (int i = 0; i < LANES; i++) {
        widened[i] = from[i];
    }
    return widened;
}

static inline vi32 load_u16_as_i32(const uint8_t *from) {
    vi32 widened = {0};
    for (int i = 0; i < LANES; i++) {
        widened[i] = ((const any_u16 *)from)[i];
    }
    return widened;
}

static inline vi32 load_i8_as_i32(const uint8_t *from) {
    return (load_u8_as_i32(from) ^ 0x80) - 0x80;
}

static inline vi32 load_i16_as_i32(const uint8_t *from) {
    return (load_u16_as_i32(from) ^ 0x8000) - 0x8000;
}

static inline vi32 load_u16be_as_i32(const uint8_t *from) {
    const vi32 swapped = load_u16_as_i32(from);
    return (swapped & 0xff) << 8 | swapped >> 8;
}

static inline vi32 load_i16be_as_i32(const uint8_t *from) {
    return (load_u16be_as_i32(from) ^ 0x8000) - 0x8000;
}

/* Loads BYTES / 8 bytes, and repeats each eight times. */
static inline vu8 load_eightfold(const uint8_t *from) {
    vu64 widened = {0};
    for (int i = 0; i < BYTES / 8; i++) {
        widened[i] = from[i] * 0x0101010101010101U;
    }
    return (vu8)widened;
}

/* ---- Narrowing with signed saturation. Each segment holds a's lanes, and then b's. ---- */

OUT_OF_LINE vi16 pack_i32(vi32 a, vi32 b) {
    vi16 narrow = {0};
    for (int i = 0; i < LANES; i++) {
        narrow[i] = (int16_t)pvi_max(pvi_min(a[i], INT16_MAX), INT16_MIN);
        narrow[LANES + i] = (int16_t)pvi_max(pvi_min(b[i], INT16_MAX), INT16_MIN);
    }
    return narrow;
}

OUT_OF_LINE vi8 pack_i16(vi16 a, vi16 b) {
    vi8 narrow = {0};
    for (int i = 0; i < 2 * LANES; i++) {
        narrow[i] = (int8_t)pvi_max(pvi_min(a[i], INT8_MAX), INT8_MIN);
        narrow[2 * LANES + i] = (int8_t)pvi_max(pvi_min(b[i], INT8_MAX), INT8_MIN);
    }
    return narrow;
}

/* These two restore the order of lanes that were packed once, and twice. */
static inline vu8 order_halves(vu8 packed) {
    return packed;
}

static inline vu8 order_quarters(vu8 packed) {
    return packed;
}

/* Multiplies lanes, and adds each two neighbouring products. The sums must not overflow. */
static inline vi32 multiply_add_pairs(vi16 a, vi16 b) {
    vi32 sum = {0};
    for (int i = 0; i < LANES; i++) {
        sum[i] = a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
    }
    return sum;
}

/* Returns a mask whose bit i is the lowest bit of byte i. */
static inline uint64_t low_bits(vu8 bytes) {
    uint64_t bits = 0;
    for (int i = 0; i < BYTES / 8; i++) {
        bits |= (((vu64)bytes)[i] & 0x0101010101010101U) * 0x0102040810204080U >> 56 << 8 * i;
    }
    return bits;
}

/* Whether any lane of a mask is set. Each must be all ones or zero. */
static inline bool any_set(vi8 mask) {
    return (((vi64)mask)[0] | ((vi64)mask)[1]) != 0;
}

/* ---- Shuffles within 128-bit segments. one_segment.h has more. ---- */

/* Picks a byte for each index below 16, and 0 for one whose top bit is set. The result for other
 * indices differs between processors. */
static inline segment shuffle_segment(segment bytes, segment index) {
    segment picked = {0};
    for (int i = 0; i < PVI_SEGMENT_BYTES; i++) {
        picked[i] = bytes[index[i] & 15];
    }
    return picked & (segment)(index < 0x80);
}

/* Does the same within each segment of a vector. */
static inline vu8 shuffle(vu8 bytes, vu8 index) {
    return shuffle_segment(bytes, index);
}

/* ---- Unsigned lanes. ---- */

/* Each lane gets the one that the low bits of its index name, from anywhere in the vector. */
static inline vi32 permute_i32(vi32 lanes, vi32 index) {
    vi32 result = {0};
    for (int i = 0; i < LANES; i++) {
        result[i] = lanes[index[i] & (LANES - 1)];
    }
    return result;
}

/* select_i32() by the top bit of each lane of the mask. */
static inline vi32 choose_by_sign(vi32 mask, vi32 yes, vi32 no) {
    return select_i32(mask >> 31, yes, no);
}

static inline vu8 min_u8(vu8 a, vu8 b) {
    return a ^ ((a ^ b) & (vu8)(a > b));
}

static inline vu8 clamp_u8(vu8 value, vu8 low, vu8 high) {
    value ^= (value ^ low) & (vu8)(value < low);
    return value ^ ((value ^ high) & (vu8)(value > high));
}

static inline vu16 clamp_u16(vu16 value, vu16 low, vu16 high) {
    value ^= (value ^ low) & (vu16)(value < low);
    return value ^ ((value ^ high) & (vu16)(value > high));
}

static inline vu32 clamp_u32(vu32 value, vu32 low, vu32 high) {
    value ^= (value ^ low) & (vu32)(value < low);
    return value ^ ((value ^ high) & (vu32)(value > high));
}

/* Returns the high halves of the products. */
static inline vu16 multiply_high_u16(vu16 a, vu16 b) {
    vu16 high = {0};
    for (int i = 0; i < 2 * LANES; i++) {
        high[i] = (uint16_t)((uint32_t)a[i] * b[i] >> 16);
    }
    return high;
}

static inline vu64 multiply_low_halves(vu64 a, vu64 b) {
    return (a & UINT32_MAX) * (b & UINT32_MAX);
}

/* ---- Signed lanes. ---- */

static inline vi8 min_i8(vi8 a, vi8 b) {
    return a ^ ((a ^ b) & (a > b));
}

static inline vi16 max_i16(vi16 a, vi16 b) {
    return a ^ ((a ^ b) & (a < b));
}

static inline vi32 max_i32(vi32 a, vi32 b) {
    return select_i32(a < b, b, a);
}

static inline vi16 add_saturating(vi16 a, vi16 b) {
    const vi16 sum = (vi16)((vu16)a + (vu16)b);
    const vi16 overflows = ((sum ^ a) & (sum ^ b)) < 0;
    return (sum & ~overflows) | (((a < 0) ^ INT16_MAX) & overflows);
}

/* ---- Floats. Where a comparison has a NaN, min and max give `b`. ---- */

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

/* Rounds to nearest even. A sum with 2^23 has no bits left for a fraction. */
static inline vf32 rint_f32(vf32 value) {
    const vi32 sign = (vi32)value & INT32_MIN;
    const vf32 magnitude = (vf32)((vi32)value ^ sign);
    return (vf32)(select_i32(magnitude < 0x1p23F, (vi32)(magnitude + 0x1p23F - 0x1p23F),
                             (vi32)magnitude) |
                  sign);
}

static inline vf64 rint_f64(vf64 value) {
    const vi64 sign = (vi64)value & INT64_MIN;
    const vf64 magnitude = (vf64)((vi64)value ^ sign);
    return (
        vf64)(select_i64(magnitude < 0x1p52, (vi64)(magnitude + 0x1p52 - 0x1p52), (vi64)magnitude) |
              sign);
}

static inline vf32 floor_f32(vf32 value) {
    const vf32 nearest = rint_f32(value);
    return nearest - (vf32)((nearest > value) & (vi32)splat_f32(1));
}

static inline vf64 floor_f64(vf64 value) {
    const vf64 nearest = rint_f64(value);
    return nearest - (vf64)((nearest > value) & (vi64)splat_f64(1));
}

/* Rounds to nearest even. The values must be below 2^31 and not NaN; one below -2^31 gives
 * INT32_MIN. */
static inline vi32 round_to_i32(vf32 value) {
    return __builtin_convertvector(rint_f32(max_f32(value, splat_f32(-0x1p31F))), vi32);
}

/* Rounds four vectors of any values to nearest even. NaN gives 0, and a value beyond 2^30 gives
 * some number that is at least 2^30 in magnitude. */
static inline void round_four(vi32 *whole, const vf32 *value) {
    for (int i = 0; i < 4; i++) {
        const vf32 number = (vf32)((vi32)value[i] & ~is_nan_f32(value[i]));
        whole[i] = round_to_i32(min_f32(number, splat_f32(0x1p30F)));
    }
}

/* Returns the largest lane. None may be NaN. */
static inline float largest_f32(vf32 value) {
    float largest = value[0];
    for (int i = 1; i < LANES; i++) {
        largest = value[i] > largest ? value[i] : largest;
    }
    return largest;
}

/* Computes a * b + c for a product that needs no rounding, so that fusing it changes nothing. */
static inline vf32 exact_product_plus(vf32 a, vf32 b, vf32 c) {
    return a * b + c;
}

static inline bool has_nan(vf32 a, vf32 b, vf32 c, vf32 d) {
    return any_set((vi8)(is_nan_f32(a) | is_nan_f32(b) | is_nan_f32(c) | is_nan_f32(d)));
}

static inline vf32 load_bf16(const uint8_t *from) {
    return (vf32)((vu32)load_u16_as_i32(from) << 16);
}

static inline vf32 load_f16(const uint8_t *from) {
    const vu32 code = (vu32)load_u16_as_i32(from);
    const vu32 magnitude = (code & 0x7fff) << 13;
    const vu32 special = (vu32)(magnitude >= 0x7c00 << 13) & 0x7f800000;
    return (vf32)((vu32)((vf32)magnitude * 0x1p112F) | special | (code & 0x8000) << 16);
}

/* Rounds to f16. Adding a magic number leaves the rounded mantissa in the low bits of the sum. */
static inline vi32 f16_codes(vf32 value) {
    const vf32 magnitude = min_f32((vf32)((vi32)value & INT32_MAX), splat_f32(0x1p16F));
    const vi32 power = (vi32)max_f32(magnitude, splat_f32(0x1p-14F)) & 0x7f800000;
    const vi32 units = (vi32)(magnitude + (vf32)(power + (13 << 23))) & 0xfff;
    const vi32 code = (units + (power >> 13) - (113 << 10)) | ((vi32)value >> 16 & ~0x7fff);
    return select_i32(is_nan_f32(value), splat_i32(0x7fff), code);
}

static inline void store_f16(uint8_t *to, vf32 value) {
    const vi32 codes = f16_codes(value);
    for (int i = 0; i < LANES; i++) {
        ((any_u16 *)to)[i] = (uint16_t)codes[i];
    }
}

/* The codes of two vectors, in order. */
static inline vu8 narrow_to_f16(vf32 a, vf32 b) {
    uint8_t codes[VECTOR_BYTES];
    store_f16(codes, a);
    store_f16(codes + BYTES / 2, b);
    return load(codes);
}

/* ---- For sums. ---- */

static inline vu8 max_u8(vu8 a, vu8 b) {
    return a ^ ((a ^ b) & (vu8)(a < b));
}

/* Adds up the bytes of each 64-bit lane. */
static inline vu64 sum_eight_bytes(vu8 bytes) {
    const vu64 pairs = (vu64)(((vu16)bytes & 0xff) + ((vu16)bytes >> 8));
    return pairs * 0x0001000100010001U >> 48;
}

/* Converts the first or the second half of the lanes to f64. */
SPECIALIZED vf64 widen_half(vf32 value, int half) {
    return (vf64){value[2 * half], value[2 * half + 1]};
}

/* Loads half a vector of f32. */
static inline vf64 load_f32_as_f64(const uint8_t *from) {
    return (vf64){((const any_f32 *)from)[0], ((const any_f32 *)from)[1]};
}

/* Computes a * b + c, which rounds once where the processor can do that and otherwise twice. */
static inline vf64 multiply_add_f64(vf64 a, vf64 b, vf64 c) {
    return a * b + c;
}

static inline vf64 sqrt_f64(vf64 value) {
    return (vf64){sqrt(value[0]), sqrt(value[1])};
}

/* An instruction set with non-temporal stores also defines VECTOR_STREAMS, and with it
 * stream_fence(), stream() for an address that is aligned to a vector, and stream_segment() and
 * stream_by_segments() for one that is aligned to 16 bytes. */

#endif
