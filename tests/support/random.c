#include "support/random.h"

#include <math.h>

#include <string.h>

/* SplitMix64. */
uint64_t pvt_bits(pvt_rng *rng) {
    uint64_t bits = rng->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

pvt_rng pvt_rng_for(uint64_t seed, uint64_t number) {
    pvt_rng rng = {seed};
    rng.state = pvt_bits(&rng) + number;
    rng.state = pvt_bits(&rng);
    return rng;
}

int64_t pvt_between(pvt_rng *rng, int64_t low, int64_t high) {
    return low + (int64_t)(pvt_bits(rng) % ((uint64_t)(high - low) + 1));
}

double pvt_fraction(pvt_rng *rng) {
    return (double)(pvt_bits(rng) >> 11) * 0x1p-53;
}

int64_t pvt_size_between(pvt_rng *rng, int64_t low, int64_t high) {
    return (int64_t)((double)low * pow((double)(high + 1) / (double)low, pvt_fraction(rng)));
}

bool pvt_chance(pvt_rng *rng, int percent) {
    return pvt_between(rng, 0, 99) < percent;
}

void pvt_random_bytes(pvt_rng *rng, void *data, int64_t size_bytes) {
    uint8_t *bytes = data;
    int64_t done = 0;
    for (; done + 8 <= size_bytes; done += 8) {
        const uint64_t bits = pvt_bits(rng);
        memcpy(bytes + done, &bits, 8);
    }
    for (; done < size_bytes; done++) {
        bytes[done] = (uint8_t)pvt_bits(rng);
    }
}
