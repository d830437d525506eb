/* The kernels that join many summaries at once, and compute their statistics. They are the
 * functions of codec/summary.h in vectors. */
#ifndef PVI_CPU_KERNELS_SUMMARIES_H
#define PVI_CPU_KERNELS_SUMMARIES_H

#include "cpu/kernels/floats.h"
#include "cpu/kernels/sum_prefetch.h"

#define DOUBLES (BYTES / 8)

typedef struct summary_vector {
    vf64 low;
    vf64 high;
    vf64 count;
    vf64 centre;
    vf64 sum;
    vf64 squares;
} summary_vector;

/* A step of a reduction across lanes. It moves the second unit of the vector to the first, and with
 * units of 8 bytes or more it exchanges each two neighbours. */
SPECIALIZED vu8 swap_units(vu8 value, int unit_bytes) {
    return unit_bytes >= 8 ? swap_long_units(value, unit_bytes)
                           : (vu8)((vu64)value >> (8 * unit_bytes & 63));
}

static inline vf64 select_f64(vi64 mask, vf64 yes, vf64 no) {
    return (vf64)select_i64(mask, (vi64)yes, (vi64)no);
}

static inline vf64 magnitude_f64(vf64 value) {
    return (vf64)((vi64)value & INT64_MAX);
}

SPECIALIZED summary_vector load_summaries(const pvi_summaries *from, int64_t i) {
    return (summary_vector){(vf64)load(from->low + i),   (vf64)load(from->high + i),
                            (vf64)load(from->count + i), (vf64)load(from->centre + i),
                            (vf64)load(from->sum + i),   (vf64)load(from->squares + i)};
}

SPECIALIZED void store_summaries(pvi_summaries *to, int64_t i, summary_vector summary) {
    store(to->low + i, (vu8)summary.low);
    store(to->high + i, (vu8)summary.high);
    store(to->count + i, (vu8)summary.count);
    store(to->centre + i, (vu8)summary.centre);
    store(to->sum + i, (vu8)summary.sum);
    store(to->squares + i, (vu8)summary.squares);
}

SPECIALIZED summary_vector summaries_about(summary_vector summary, vf64 centre) {
    const vf64 step = summary.centre - centre;
    const vf64 sum = summary.sum + summary.count * step;
    summary.squares += step * (summary.sum + sum);
    summary.sum = sum;
    summary.centre = centre;
    return summary;
}

/* The point of a range that is nearest to 0. */
static inline vf64 least_magnitude(vf64 low, vf64 high) {
    return min_f64(max_f64(low, splat_f64(0)), high);
}

/* Gives an empty summary sums of 0 about another's centre, so that joining it changes nothing. */
SPECIALIZED summary_vector zero_if_empty(summary_vector summary, vf64 other_centre) {
    const vi64 counts = summary.count != 0;
    summary.centre = select_f64(counts, summary.centre, other_centre);
    summary.sum = (vf64)((vi64)summary.sum & counts);
    summary.squares = (vf64)((vi64)summary.squares & counts);
    return summary;
}

static void join_summaries(pvi_summaries *to, int64_t to_first, const pvi_summaries *from,
                           int64_t first, int64_t count, bool is_whole) {
    for (int64_t i = 0; i < count; i += DOUBLES) {
        const summary_vector old = load_summaries(to, to_first + i);
        summary_vector b = zero_if_empty(load_summaries(from, first + i), old.centre);
        summary_vector a = zero_if_empty(old, b.centre);
        const vf64 total = a.count + b.count;
        vf64 mean = a.centre + (a.sum + b.sum + b.count * (b.centre - a.centre)) / total;
        mean = is_whole ? rint_f64(mean) : mean;
        a = summaries_about(a, mean);
        b = summaries_about(b, mean);
        const vi64 wanted = first_lanes_f64(count - i);
        store_summaries(to, to_first + i,
                        (summary_vector){select_f64(wanted, min_f64(a.low, b.low), old.low),
                                         select_f64(wanted, max_f64(a.high, b.high), old.high),
                                         select_f64(wanted, total, old.count),
                                         select_f64(wanted, mean, old.centre),
                                         select_f64(wanted, a.sum + b.sum, old.sum),
                                         select_f64(wanted, a.squares + b.squares, old.squares)});
    }
}

SPECIALIZED vf64 means_of(summary_vector summary, bool is_whole) {
    if (!is_whole) {
        return summary.centre + summary.sum / summary.count;
    }
    const vf64 total = summary.centre * summary.count;
    const vi64 is_exact = magnitude_f64(total) < 0x1p52;
    return (vf64)((vi64)summary.centre & ~is_exact) +
           ((vf64)((vi64)total & is_exact) + summary.sum) / summary.count;
}

SPECIALIZED vf64 deviations_of(summary_vector summary, bool is_whole) {
    const vf64 share = 1 / summary.count;
    if (is_whole) {
        summary.centre = splat_f64(0);
        summary = summaries_about(summary, rint_f64(summary.sum * share));
    }
    const vf64 variance = (summary.squares - summary.sum * (summary.sum * share)) / summary.count;
    return sqrt_f64(min_f64(max_f64(splat_f64(0), variance), splat_f64(INFINITY)));
}

SPECIALIZED void statistics_as(double *out, const pvi_summaries *from, int64_t count, int statistic,
                               bool is_whole) {
    const vf64 nan = splat_f64(NAN);
    for (int64_t i = 0; i < count; i += DOUBLES) {
        const summary_vector summary = load_summaries(from, i);
        /* An empty summary has both infinities, and so gets NaN. */
        const vi64 has_high = magnitude_f64(summary.high) == INFINITY;
        const vi64 has_inf = (magnitude_f64(summary.low) == INFINITY) | has_high;
        vf64 value;
        if (statistic == PVI_MEAN) {
            value = select_f64(has_inf, summary.low + summary.high, means_of(summary, is_whole));
            value = select_f64(is_nan_f64(value), nan, value);
        } else if (statistic == PVI_STD) {
            value = select_f64(has_inf, nan, deviations_of(summary, is_whole));
        } else {
            /* Adding 0 turns -0 into 0. */
            value = select_f64(summary.count == 0, nan,
                               (statistic == PVI_MIN ? summary.low : summary.high) + 0.0);
        }
        store(out + i, (vu8)value);
    }
}

static void statistics_of(double *out, const pvi_summaries *from, int64_t count, int statistic,
                          bool is_whole) {
    if (statistic == PVI_COUNT) {
        memcpy(out, from->count, (size_t)count * sizeof *out);
    } else if (statistic == PVI_MEAN) {
        statistics_as(out, from, count, PVI_MEAN, is_whole);
    } else if (statistic == PVI_STD) {
        statistics_as(out, from, count, PVI_STD, is_whole);
    } else {
        statistics_as(out, from, count, statistic == PVI_MIN ? PVI_MIN : PVI_MAX, false);
    }
}

/* Ends a call of a kernel that adds columns. */
static inline void count_rows(pvi_column_sums *sums, const pvi_code_rows *rows) {
    sums->rows += rows->count;
    sums->length = rows->length;
}

#endif
