/* The kernels for stochastic rounding: generating its random numbers, and rounding to the values of
 * a float format. */
#ifndef PVI_CPU_KERNELS_STOCHASTIC_H
#define PVI_CPU_KERNELS_STOCHASTIC_H

#include "cpu/kernels/floats.h"

/* Returns the two cross terms of a 64-bit product. Their low 32 bits belong in the product's high
 * half. */
static inline vu64 cross_products(vu64 a, uint64_t b) {
    return multiply_low_halves(a >> 32, (vu64){0} + b) +
           multiply_low_halves(a, (vu64){0} + (b >> 32));
}

/* Computes pvi_mix() in each lane, but for its last step, which does not change the high bits that
 * pvi_random() keeps. */
static inline vu64 mix_lanes(vu64 state) {
    static const uint64_t factors[] = {0xbf58476d1ce4e5b9U, 0x94d049bb133111ebU};
    for (int i = 0; i < 2; i++) {
        state ^= state >> (i == 0 ? 30 : 27);
        state = multiply_low_halves(state, (vu64){0} + factors[i]) +
                (cross_products(state, factors[i]) << 32);
    }
    return state;
}

static void fill_randoms(float *out, uint64_t key, uint64_t first, uint64_t step, int64_t count) {
    int64_t i = 0;
    if (SEGMENTS > 1 && count >= LANES) { /* With narrower vectors, scalar code is faster. */
        vu64 even = {0};
        for (uint64_t lane = 0; lane < LANES / 2; lane++) {
            even[lane] = pvi_random_skip(key, first + 2 * lane * step + 1);
        }
        for (; i + LANES <= count; i += LANES, even += pvi_random_skip(0, LANES * step)) {
            const vu64 odd = mix_lanes(even + pvi_random_skip(0, step)) & ~(uint64_t)UINT32_MAX;
            const vu32 randoms = (vu32)(mix_lanes(even) >> 32 | odd) >> (32 - PVI_RANDOM_BITS);
            store(out + i, (vu8) __builtin_convertvector((vi32)randoms, vf32));
        }
    }
    for (; i < count; i++) {
        out[i] = (float)(int32_t)pvi_random(key, first + (uint64_t)i * step);
    }
}

/* Rounds to bf16. The low half of an f32 is the fraction to be dropped, and it carries if it is
 * above the top 16 bits of the random number. */
static void round_to_bf16(any_f32 *out, const any_f32 *in, int64_t count, const float *randoms) {
    for (int64_t i = 0; i < count; i += LANES) {
        const vf32 value = (vf32)load(in + i);
        const vu32 top = (vu32)round_to_i32((vf32)load(randoms + i)) >> (PVI_RANDOM_BITS - 16);
        const vu32 rounded = ((vu32)value + 0xffff - top) & 0xffff0000;
        store(out + i, (vu8)((vi32)rounded | is_nan_f32(value)));
    }
}

/* This cannot round to e8m0, since f32 does not hold the inverses of that type's smallest
 * spacings. */
static void round_to_format_f32(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const pvi_format format = stage->floats.format;
    const float *randoms = stage->floats.randoms;
    if (format.kind == PV_KIND_BF16) {
        round_to_bf16(out, in, count, randoms);
        return;
    }
    const vf32 smallest = splat_f32((float)pvi_power_of_two(1 - format.bias));
    const float last_place = (float)pvi_power_of_two(-format.mantissa_bits);
    for (int64_t i = 0; i < count; i += LANES) {
        const vf32 value = (vf32)load((const any_f32 *)in + i);
        const vf32 power = (vf32)((vi32)value & 0x7f800000);
        const vf32 spacing = min_f32(max_f32(power, smallest), splat_f32(0x1p64F)) * last_place;
        const vf32 inverse = (vf32)((254 << 23) - (vi32)spacing);
        const vf32 units = round_vector_f32(value * inverse, PV_ROUND_STOCHASTIC, randoms, i);
        store((any_f32 *)out + i, (vu8)(units * spacing));
    }
}

static void round_to_format_f64(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const pvi_format format = stage->floats.format;
    const float *randoms = stage->floats.randoms;
    /* e8m0 has no subnormals, but the power below its lowest may still round up to that. */
    const int lowest = format.family == PVI_FLOAT_POWER ? -format.bias - 1 : 1 - format.bias;
    const vf64 smallest = splat_f64(pvi_power_of_two(lowest));
    const double last_place = pvi_power_of_two(-format.mantissa_bits);
    for (int64_t i = 0; i < count; i += BYTES / 8) {
        const vf64 value = (vf64)load((const any_f64 *)in + i);
        const vf64 power = (vf64)((vi64)value & (int64_t)0x7ff << 52);
        const vf64 spacing = min_f64(max_f64(power, smallest), splat_f64(0x1p200)) * last_place;
        const vf64 inverse = (vf64)(((int64_t)2046 << 52) - (vi64)spacing);
        const vf64 units = round_vector_f64(value * inverse, PV_ROUND_STOCHASTIC, randoms, i);
        store((any_f64 *)out + i, (vu8)(units * spacing));
    }
}

#endif
