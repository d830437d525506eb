/* Codes that stand for the entries of a table. */
#ifndef PVI_CODEC_LEVELS_H
#define PVI_CODEC_LEVELS_H

#include "base/portable.h"

enum {
    PVI_MAX_LEVELS = 256
};

/* For promoting, `value` is indexed by the code. For quantizing it rises strictly, and `code`
 * holds each value's code. */
typedef struct pvi_levels {
    float value[PVI_MAX_LEVELS];
    uint8_t code[PVI_MAX_LEVELS];
} pvi_levels;

/* Sorts `count` levels for quantizing, and returns how many differ. */
int pvi_levels_sort(pvi_levels *sorted, const float *levels, int count);

/* Whether `value` is above the exact midpoint of two levels. Their sum can be inexact even in f64,
 * so its error is recovered (Knuth's two-sum) to settle an apparent tie. */
PVI_INLINE bool pvi_above_midpoint(double value, double low, double high) {
    const double sum = low + high;
    if (2 * value != sum) {
        return 2 * value > sum;
    }
    const double high_part = sum - low;
    return (low - (sum - high_part)) + (high - high_part) < 0;
}

/* The position of the nearest of `count` sorted levels; the lower at a tie. */
PVI_INLINE int pvi_nearest_level(const float *sorted, int count, double value) {
    int first = 0;
    for (int last = count - 1; first < last;) {
        const int middle = (first + last) / 2;
        if (pvi_above_midpoint(value, sorted[middle], sorted[middle + 1])) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return first;
}

/* The largest f32 that is not above the midpoint: an f32 is above one if it is above the other. */
PVI_INLINE float pvi_level_threshold(float low, float high) {
    const float nearest = (float)(((double)low + high) / 2);
    if (!pvi_above_midpoint(nearest, low, high)) {
        return nearest;
    }
    const uint32_t bits = pvi_f32_bits(nearest);
    return pvi_bits_f32(nearest > 0 ? bits - 1 : (bits | 0x80000000U) + 1);
}

#endif
