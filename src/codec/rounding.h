/* Rounding to a whole number, and the counter-based random generator behind stochastic rounding. */
#ifndef PVI_CODEC_ROUNDING_H
#define PVI_CODEC_ROUNDING_H

#include "base/portable.h"

#include <pitchview/options.h>

#include <math.h>

enum {
    PVI_RANDOM_BITS = 24
};

/* How to round one value. */
typedef struct pvi_rounder {
    uint32_t mode;   /* A pv_rounding. */
    uint32_t random; /* PVI_RANDOM_BITS random bits, for the stochastic mode. */
} pvi_rounder;

/* SplitMix64's output function. */
PVI_INLINE uint64_t pvi_mix(uint64_t state) {
    state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9U;
    state = (state ^ state >> 27) * 0x94d049bb133111ebU;
    return state ^ state >> 31;
}

/* Advances a key: the result gives at ordinal 0 the random bits that `key` gives at `count`. */
PVI_INLINE uint64_t pvi_random_skip(uint64_t key, uint64_t count) {
    return key + count * 0x9e3779b97f4a7c15U;
}

/* The random bits for one component; `key` is pvi_mix(seed). Users rely on these exact bits, so
 * this function must never change. */
PVI_INLINE uint32_t pvi_random(uint64_t key, uint64_t ordinal) {
    return (uint32_t)(pvi_mix(pvi_random_skip(key, ordinal + 1)) >> (64 - PVI_RANDOM_BITS));
}

PVI_INLINE double pvi_round(double value, pvi_rounder rounder) {
    switch (rounder.mode) {
    case PV_ROUND_EVEN:
        return rint(value);
    case PV_ROUND_ZERO:
        return trunc(value);
    case PV_ROUND_DOWN:
        return floor(value);
    case PV_ROUND_UP:
        return ceil(value);
    default:
        break;
    }
    /* The other modes work on the magnitude, where taking off the whole part is exact. */
    const double whole = floor(fabs(value));
    const double fraction = fabs(value) - whole;
    const bool up = rounder.mode == PV_ROUND_AWAY
                        ? fraction >= 0.5
                        : fraction * (1 << PVI_RANDOM_BITS) > (double)rounder.random;
    return copysign(up ? whole + 1 : whole, value);
}

#endif
