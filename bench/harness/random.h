/* Seeded random numbers that are the same on every machine (SplitMix64). */
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* From 0 up to but without 1. */
static inline double random_unit(uint64_t *state) {
    return (double)(random_bits(state) >> 11) * 0x1p-53;
}

static inline int64_t random_below(uint64_t *state, int64_t limit) {
    return (int64_t)(random_unit(state) * (double)limit);
}

/* From `low` to `high`, uniform in the logarithm. */
static inline int64_t random_log_uniform(uint64_t *state, double low, double high) {
    return llround(low * pow(high / low, random_unit(state)));
}

static inline bool random_chance(uint64_t *state, double probability) {
    return random_unit(state) < probability;
}

/* Nearly normal, with mean 0 and deviation 1, but never beyond 3.5. */
static inline double random_bell(uint64_t *state) {
    double sum = -2;
    for (int term = 0; term < 4; term++) {
        sum += random_unit(state);
    }
    return sum * 1.7320508075688772;
}

#endif
