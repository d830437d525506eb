/* Integer arithmetic: small helpers, and sums and products that report overflow. */
#ifndef PVI_BASE_INTEGERS_H
#define PVI_BASE_INTEGERS_H

#include "base/portable.h"

PVI_INLINE int64_t pvi_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

PVI_INLINE int64_t pvi_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

PVI_INLINE int64_t pvi_abs(int64_t a) {
    return a < 0 ? -a : a;
}

/* Divides and rounds up, for a >= 0 and b > 0. It cannot overflow. */
PVI_INLINE int64_t pvi_ceil_div(int64_t a, int64_t b) {
    return a == 0 ? 0 : (a - 1) / b + 1;
}

PVI_INLINE int64_t pvi_round_up(int64_t a, int64_t multiple) {
    return pvi_ceil_div(a, multiple) * multiple;
}

/* The remainder in 0..b-1, whatever the sign of a. */
PVI_INLINE int64_t pvi_modulo(int64_t a, int64_t b) {
    const int64_t rest = a % b;
    return rest < 0 ? rest + b : rest;
}

PVI_INLINE bool pvi_is_power_of_two(int64_t a) {
    return a > 0 && (a & (a - 1)) == 0;
}

/* The logarithm of a positive number, rounded down. */
PVI_CONSTEXPR int pvi_log2(int64_t a) {
    int log = 0;
    while (a >> log > 1) {
        log++;
    }
    return log;
}

/* The largest power of two that divides `a`, up to `most`, which is one. */
PVI_INLINE int64_t pvi_alignment_of(int64_t a, int64_t most) {
    return (a | most) & -(a | most);
}

/* A mask of the low `bits` bits, where `bits` is 0 to 64. */
PVI_INLINE uint64_t pvi_mask(int bits) {
    return bits >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << bits) - 1;
}

#ifndef __CUDACC_RTC__

/* These two return false on overflow. */
static inline bool pvi_add_fits(int64_t a, int64_t b, int64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool pvi_mul_fits(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

#endif

#endif
