/* The scalar reference for reductions. A summary is what a reduction keeps of a set of values.
 * Values are added to one, summaries are joined, and statistics and scales are computed from the
 * result. */
#ifndef PVI_CODEC_SUMMARY_H
#define PVI_CODEC_SUMMARY_H

#include "codec/integer_codes.h"

/* The sums are taken from a centre that lies among the values, so they lose nothing to a large
 * mean. The centre of whole numbers is whole, which keeps their sums exact below 2^53. With a
 * count of 0, the other members mean nothing. */
typedef struct __attribute__((aligned(16))) pvi_summary {
    int64_t low; /* These two are keys: see pvi_key_of(). */
    int64_t high;
    double count;
    double centre;
    double sum;     /* Of value - centre. */
    double squares; /* Of the squares of that. */
} pvi_summary;

/* The keys of values are integers in the same order, so that minima and maxima are exact in every
 * type. Both zeros have the key 0. */
PVI_INLINE int64_t pvi_key_of(double value) {
    const int64_t magnitude = (int64_t)(pvi_f64_bits(value) << 1 >> 1);
    return value < 0 ? -magnitude : magnitude;
}

PVI_INLINE double pvi_value_of_key(int64_t key) {
    return key < 0 ? -pvi_bits_f64((uint64_t)-key) : pvi_bits_f64((uint64_t)key);
}

/* Whether the format is i64 or u64, whose values a double does not hold. Their keys are their
 * codes, with the top bit flipped for u64. */
PVI_INLINE bool pvi_is_long_integer(pvi_format format) {
    return format.bits == 64 && !pvi_is_float(format);
}

PVI_INLINE uint64_t pvi_long_key_flip(pvi_format format) {
    return format.family == PVI_UNSIGNED ? (uint64_t)1 << 63 : 0;
}

/* The summary of one value, which is empty for NaN. */
PVI_INLINE pvi_summary pvi_summary_of_value(double value) {
    const pvi_summary one = {
        pvi_key_of(value), pvi_key_of(value), isnan(value) ? 0.0 : 1.0, value, 0, 0};
    return one;
}

/* The same for an i64 or u64. Its high bits are the centre, and its low bits the sum. */
PVI_INLINE pvi_summary pvi_summary_of_long(pvi_format format, uint64_t code) {
    const pvi_integer value = pvi_integer_decode(format, code);
    const uint64_t rest = value.magnitude >> 53 != 0 ? value.magnitude & 0x7ff : 0;
    const double sign = value.negative ? -1 : 1;
    const int64_t key = (int64_t)(code ^ pvi_long_key_flip(format));
    const pvi_summary one = {key,
                             key,
                             1,
                             sign * (double)(value.magnitude - rest),
                             sign * (double)rest,
                             (double)(rest * rest)};
    return one;
}

/* Takes the sums from another centre. */
PVI_INLINE pvi_summary pvi_summary_about(pvi_summary summary, double centre) {
    const double step = summary.centre - centre;
    const double sum = summary.sum + summary.count * step;
    summary.squares += step * (summary.sum + sum);
    summary.sum = sum;
    summary.centre = centre;
    return summary;
}

/* Joins two summaries and keeps the first one's centre, which takes no division. That centre may be
 * an outlier, and rounding errors then grow with the count, so this is for short runs of values. */
PVI_INLINE pvi_summary pvi_summary_extend(pvi_summary a, pvi_summary b) {
    if (a.count == 0 || b.count == 0) {
        return a.count == 0 ? b : a;
    }
    b = pvi_summary_about(b, a.centre);
    a.low = pvi_min(a.low, b.low);
    a.high = pvi_max(a.high, b.high);
    a.count += b.count;
    a.sum += b.sum;
    a.squares += b.squares;
    return a;
}

/* Moves the centre to the mean. */
PVI_INLINE pvi_summary pvi_summary_centred(pvi_summary summary, bool is_whole) {
    const double mean = summary.centre + summary.sum / summary.count;
    return summary.count == 0 ? summary : pvi_summary_about(summary, is_whole ? rint(mean) : mean);
}

/* Joins two summaries about their common mean. */
PVI_INLINE pvi_summary pvi_summary_join(pvi_summary a, pvi_summary b, bool is_whole) {
    if (a.count == 0 || b.count == 0) {
        return a.count == 0 ? b : a;
    }
    const double mean =
        a.centre + (a.sum + b.sum + b.count * (b.centre - a.centre)) / (a.count + b.count);
    return pvi_summary_extend(pvi_summary_about(a, is_whole ? rint(mean) : mean), b);
}

/* The summary of `kinds` values, of which each occurs so many times. NaN is not counted. The most
 * frequent is the centre. */
PVI_INLINE pvi_summary pvi_summary_of_counts(const double *counts, const float *values, int kinds) {
    float low = INFINITY;
    float high = -INFINITY;
    float centre = 0;
    double most = 0;
    for (int i = 0; i < kinds; i++) {
        const double count = isnan(values[i]) ? 0 : counts[i];
        low = count != 0 && values[i] < low ? values[i] : low;
        high = count != 0 && values[i] > high ? values[i] : high;
        centre = count > most ? values[i] : centre;
        most = count > most ? count : most;
    }
    pvi_summary summary = {pvi_key_of(low), pvi_key_of(high), 0, centre, 0, 0};
    for (int i = 0; i < kinds; i++) {
        const double step = (double)values[i] - centre;
        if (!isnan(values[i])) {
            summary.count += counts[i];
            summary.sum += counts[i] * step;
            summary.squares += counts[i] * step * step;
        }
    }
    return summary;
}

/* ---- Statistics ---- */

/* These are in the order of pv_stats. */
enum pvi_statistic {
    PVI_MIN,
    PVI_MAX,
    PVI_MEAN,
    PVI_STD,
    PVI_COUNT,
    PVI_STATISTICS
};

/* `low` and `high` are the summary's least and greatest values. */
PVI_INLINE double pvi_mean_of(pvi_summary summary, double low, double high, bool is_whole) {
    if (isinf(low) || isinf(high)) {
        return low + high;
    }
    /* An exact total is rounded only once. */
    const double total = summary.centre * summary.count;
    return is_whole && fabs(total) < 0x1p52 ? (total + summary.sum) / summary.count
                                            : summary.centre + summary.sum / summary.count;
}

PVI_INLINE double pvi_deviation_of(pvi_summary summary, double low, double high, bool is_whole) {
    if (isinf(low) || isinf(high)) {
        return NAN;
    }
    const double share = 1 / summary.count;
    if (is_whole) {
        /* A long integer's centre is too coarse to move, and the result does not depend on it. */
        summary.centre = 0;
        summary = pvi_summary_about(summary, rint(summary.sum * share));
    }
    const double variance = (summary.squares - summary.sum * (summary.sum * share)) / summary.count;
    /* Finite values give NaN only where their squares have overflowed. */
    return variance >= 0 ? sqrt(variance) : variance < 0 ? 0 : INFINITY;
}

/* Encodes a value as pv_convert() does with no options. */
PVI_INLINE uint64_t pvi_encode_value(pvi_format to, double value) {
    const pvi_rounder nearest = {PV_ROUND_EVEN, 0};
    if (pvi_is_float(to)) {
        return pvi_float_encode(to, value, nearest, to.bits <= 8).code;
    }
    if (to.family == PVI_SIGN) {
        return !(value < 0);
    }
    return isnan(value) ? 0 : pvi_whole_encode(to, rint(value), false).code;
}

/* The integer that a key of i64 or u64 stands for. */
PVI_INLINE pvi_integer pvi_integer_of_key(pvi_format from, int64_t key) {
    return pvi_integer_decode(from, (uint64_t)key ^ pvi_long_key_flip(from));
}

/* The value of a key among values of the format `from`, rounded to f64. */
PVI_INLINE double pvi_value_among(pvi_format from, int64_t key) {
    return pvi_is_long_integer(from) ? pvi_integer_to_double(pvi_integer_of_key(from, key), true)
                                     : pvi_value_of_key(key);
}

/* A statistic of values of the format `from`, in f64. */
PVI_INLINE double pvi_statistic_value(int statistic, pvi_summary summary, pvi_format from,
                                      bool is_whole) {
    if (statistic == PVI_COUNT || summary.count == 0) {
        return statistic == PVI_COUNT ? summary.count : NAN;
    }
    const double low = pvi_value_among(from, summary.low);
    const double high = pvi_value_among(from, summary.high);
    if (statistic == PVI_MIN || statistic == PVI_MAX) {
        return statistic == PVI_MIN ? low : high;
    }
    return statistic == PVI_MEAN ? pvi_mean_of(summary, low, high, is_whole)
                                 : pvi_deviation_of(summary, low, high, is_whole);
}

/* The same as a code of the format `to`. An extreme of i64 or u64 does not pass through f64. */
PVI_INLINE uint64_t pvi_statistic_code(int statistic, pvi_summary summary, pvi_format from,
                                       bool is_whole, pvi_format to) {
    if (statistic > PVI_MAX || summary.count == 0 || !pvi_is_long_integer(from)) {
        return pvi_encode_value(to, pvi_statistic_value(statistic, summary, from, is_whole));
    }
    const pvi_integer extreme =
        pvi_integer_of_key(from, statistic == PVI_MIN ? summary.low : summary.high);
    return pvi_is_float(to) ? pvi_encode_value(to, pvi_integer_to_double(extreme, to.bits == 64))
                            : pvi_integer_encode(to, extreme, false).code;
}

#endif
