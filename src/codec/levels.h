/* Codebooks. With pv_options.levels, a code is an index into a table of values, as in NF4.
 * Promoting looks the value up, and quantizing finds the nearest one. */
#ifndef PVI_CODEC_LEVELS_H
#define PVI_CODEC_LEVELS_H

#include "base/portable.h"

enum {
    PVI_MAX_LEVELS = 256
};

/* A codebook. For promoting, `value` is indexed by the code. For quantizing it is sorted and has no
 * repeats, and `code` holds each value's code. */
typedef struct pvi_levels {
    float value[PVI_MAX_LEVELS];
    uint8_t code[PVI_MAX_LEVELS];
} pvi_levels;

/* Sorts `count` levels for quantizing, and returns how many distinct values there are. A NaN
 * stands for a code that must not be chosen. */
int pvi_levels_sort(pvi_levels *sorted, const float *levels, int count);

/* Whether each of `count` sorted levels has its position for a code. */
bool pvi_codes_are_ranks(const pvi_levels *sorted, int count);

/* Whether `value` is above the exact midpoint of two levels. Their sum can be inexact even in f64,
 * so its error is recovered (Knuth's two-sum) to decide an apparent tie. */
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

/* The largest f32 that is not above the midpoint of two levels. An f32 is above the midpoint
 * exactly if it is above this threshold, so a kernel needs only one comparison. */
PVI_INLINE float pvi_level_threshold(float low, float high) {
    const float nearest = (float)(((double)low + high) / 2);
    if (!pvi_above_midpoint(nearest, low, high)) {
        return nearest;
    }
    const uint32_t bits = pvi_f32_bits(nearest);
    return pvi_bits_f32(nearest > 0 ? bits - 1 : (bits | 0x80000000U) + 1);
}

/* Even levels need no search. A value's *position* is (value - first threshold) * gain in f32,
 * which never falls as the value rises. That of threshold i is within this margin of i. */
#define PVI_LEVEL_MARGIN 0x1p-13F

PVI_INLINE float pvi_level_gain(float first_threshold, float last_threshold, int threshold_count) {
    return (float)(threshold_count - 1) / (last_threshold - first_threshold);
}

/* Returns the gain of `count` sorted levels; or 0 if they are not even, or too few to be worth it.
 */
float pvi_even_level_gain(const float *sorted, int count);

#endif
