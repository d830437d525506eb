/* The stages to and from f64. Most are plain loops, which compilers vectorize as far as the
 * instruction set lets them. */
#ifndef PVI_CPU_KERNELS_F64_H
#define PVI_CPU_KERNELS_F64_H

#include "cpu/kernels/floats.h"

static void widen(void *restrict out, const void *restrict in, int64_t count,
                  const pvi_stage *stage) {
    (void)stage;
    for (int64_t i = 0; i < pvi_padded_count(count); i++) {
        ((any_f64 *)out)[i] = ((const any_f32 *)in)[i];
    }
}

static void narrow(void *restrict out, const void *restrict in, int64_t count,
                   const pvi_stage *stage) {
    (void)stage;
    for (int64_t i = 0; i < pvi_padded_count(count); i++) {
        ((any_f32 *)out)[i] = (float)((const any_f64 *)in)[i];
    }
}

/* Rounds to odd at 13 significant bits, so that a later rounding to 16 bits or fewer is the only
 * one that counts. That is two bits more than f16 has, and few enough that f32 holds them down to
 * the smallest bf16. */
static void narrow_to_odd(void *restrict out, const void *restrict in, int64_t count,
                          const pvi_stage *stage) {
    (void)stage;
    const uint64_t dropped = pvi_mask(40);
    for (int64_t i = 0; i < pvi_padded_count(count); i++) {
        const uint64_t bits = ((const any_u64 *)in)[i];
        ((any_f32 *)out)[i] = (float)pvi_bits_f64((bits | ((bits & dropped) + dropped)) & ~dropped);
    }
}

static void integer_32_to_f64(any_f64 *restrict out, const any_u32 *restrict in, int64_t count,
                              bool is_signed) {
    const uint32_t flip = is_signed ? 0 : 0x80000000U;
    for (int64_t i = 0; i < pvi_padded_count(count); i++) {
        out[i] = (double)(int32_t)(in[i] ^ flip) + flip;
    }
}

static void integer_to_f64(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const pvi_format format = stage->floats.format;
    const bool is_signed = format.family == PVI_SIGNED;
    if (format.bits <= 32) {
        integer_32_to_f64(out, in, count, is_signed);
        return;
    }
    const uint64_t folded = stage->floats.last ? 0 : 0x7ff;
    const uint64_t lowest_exact = is_signed ? -((uint64_t)1 << 53) : 0;
    const uint64_t exact_count = (uint64_t)1 << (is_signed ? 54 : 53);
    for (int64_t i = 0; i < count; i++) {
        /* This rounds to odd as pvi_integer_to_double() does, which comes to the same in two's
         * complement. */
        uint64_t code = ((const any_u64 *)in)[i];
        code = code - lowest_exact < exact_count ? code
                                                 : (code | ((code & folded) + folded)) & ~folded;
        /* The halves are exact, so their sum rounds once. */
        const int64_t high = is_signed ? (int64_t)code >> 32 : (int64_t)(code >> 32);
        ((any_f64 *)out)[i] = (double)high * 0x1p32 + (double)(uint32_t)code;
    }
}

static void f64_to_sign(uint8_t *restrict out, const any_f64 *restrict in, int64_t count) {
    for (int64_t i = 0; i < pvi_padded_count(count); i++) {
        out[i] = !(in[i] < 0);
    }
}

/* Adding the magic number rounds each value, and leaves the integer in the low bits of the sum. */
static void f64_to_integer_32(any_u32 *restrict out, const any_f64 *restrict in, int64_t count,
                              double low, double high) {
    for (int64_t first = 0; first < count; first += LANES) {
        uint64_t words[LANES];
        for (int64_t i = 0; i < LANES; i += LANES / 2) {
            vf64 value = (vf64)load(in + first + i);
            value = (vf64)((vi64)value & ~is_nan_f64(value));
            value = min_f64(max_f64(value, splat_f64(low)), splat_f64(high));
            store(words + i, (vu8)(value + 0x1.8p52));
        }
        for (int64_t i = 0; i < LANES; i++) {
            out[first + i] = (uint32_t)words[i];
        }
    }
}

static void f64_to_integer_64(any_u64 *out, const any_f64 *in, int64_t count, double low,
                              double high) {
    const bool is_signed = low < 0;
    const uint64_t low_code = !is_signed ? 0 : ((uint64_t)1 << 63) + (low > -0x1p63);
    const uint64_t high_code = pvi_mask(is_signed ? 63 : 64);
    for (int64_t i = 0; i < count; i++) {
        const double whole = rint(in[i]);
        if (whole >= low && whole <= high) {
            out[i] = is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
        } else {
            out[i] = (whole < low ? low_code : 0) | (whole > high ? high_code : 0);
        }
    }
}

static void f64_to_integer(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const pvi_float_args *args = &stage->floats;
    if (args->format.family == PVI_SIGN) {
        f64_to_sign(out, in, count);
    } else if (args->format.bits <= 32) {
        f64_to_integer_32(out, in, count, args->low, args->high);
    } else {
        f64_to_integer_64(out, in, count, args->low, args->high);
    }
}

#endif
