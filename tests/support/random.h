/* A seeded generator that gives the same numbers on every machine: `pvt_rng rng = {seed}`. */
#ifndef PVT_RANDOM_H
#define PVT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pvt_rng {
    uint64_t state;
} pvt_rng;

/* A generator for case `number` of a run, independent of the other cases. */
pvt_rng pvt_rng_for(uint64_t seed, uint64_t number);

uint64_t pvt_bits(pvt_rng *rng);

/* From `low` to `high`, both included. */
int64_t pvt_between(pvt_rng *rng, int64_t low, int64_t high);

/* From `low`, which is positive, to `high`, and as likely to fall in one octave as in another. */
int64_t pvt_size_between(pvt_rng *rng, int64_t low, int64_t high);

/* From 0 up to, but without, 1. */
double pvt_fraction(pvt_rng *rng);

bool pvt_chance(pvt_rng *rng, int percent);

void pvt_random_bytes(pvt_rng *rng, void *data, int64_t size_bytes);

/* One element of an array. */
#define PVT_PICK(rng, array)                                                                       \
    ((array)[pvt_between(rng, 0, (int64_t)(sizeof(array) / sizeof((array)[0])) - 1)])

#endif
