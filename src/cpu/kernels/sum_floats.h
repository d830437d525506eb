/* The kernels that sum floats, and 16-bit integers as floats. They take the least and the greatest
 * in the lanes' own type, and the sums in f64.
 *
 * They first try a quick loop, which leaves nothing out. If its sum shows that it met a NaN, a
 * careful loop goes over the same values again, from the cache. */
#ifndef PVI_CPU_KERNELS_SUM_FLOATS_H
#define PVI_CPU_KERNELS_SUM_FLOATS_H

#include "cpu/kernels/halves.h"
#include "cpu/kernels/summaries.h"

/* A vector is of f64 for that kind, and otherwise of f32. Such a vector is passed as its bytes. */

SPECIALIZED int64_t items_of(int kind) {
    return kind == PVI_SUM_F64 ? DOUBLES : LANES;
}

SPECIALIZED int64_t halves_of(int kind) {
    return kind == PVI_SUM_F64 ? 1 : 2;
}

SPECIALIZED int64_t code_bytes_of(int kind) {
    return kind == PVI_SUM_F64 ? 8 : kind == PVI_SUM_F32 ? 4 : 2;
}

/* Sums of 16-bit values and of their squares are exact in f64 wherever the values are close enough
 * to each other for that to matter. So they are taken from 0, and centred only afterwards. */
SPECIALIZED bool needs_centre(int kind) {
    return code_bytes_of(kind) > 2;
}

SPECIALIZED vu8 load_values(const uint8_t *in, int kind) {
    if (kind == PVI_SUM_U16 || kind == PVI_SUM_I16) {
        const vi32 whole = kind == PVI_SUM_U16 ? load_u16_as_i32(in) : load_i16_as_i32(in);
        return (vu8) __builtin_convertvector(whole, vf32);
    }
    return kind == PVI_SUM_F16    ? (vu8)load_f16(in)
           : kind == PVI_SUM_BF16 ? (vu8)load_bf16(in)
                                  : load(in);
}

SPECIALIZED vu8 splat_value(double value, int kind) {
    return kind == PVI_SUM_F64 ? (vu8)splat_f64(value) : (vu8)splat_f32((float)value);
}

SPECIALIZED double first_value(vu8 values, int kind) {
    return kind == PVI_SUM_F64 ? ((vf64)values)[0] : ((vf32)values)[0];
}

/* These two pass over a NaN in `a`. */
SPECIALIZED vu8 lesser_values(vu8 a, vu8 b, int kind) {
    return kind == PVI_SUM_F64 ? (vu8)min_f64((vf64)a, (vf64)b) : (vu8)min_f32((vf32)a, (vf32)b);
}

SPECIALIZED vu8 greater_values(vu8 a, vu8 b, int kind) {
    return kind == PVI_SUM_F64 ? (vu8)max_f64((vf64)a, (vf64)b) : (vu8)max_f32((vf32)a, (vf32)b);
}

SPECIALIZED vu8 equal_values(vu8 a, vu8 b, int kind) {
    return kind == PVI_SUM_F64 ? (vu8)((vf64)a == (vf64)b) : (vu8)((vf32)a == (vf32)b);
}

SPECIALIZED vf64 wide_half(vu8 values, int half, int kind) {
    return kind == PVI_SUM_F64 ? (vf64)values : widen_half((vf32)values, half);
}

/* All ones, which is a NaN, in the lanes from `count` on. */
SPECIALIZED vu8 lanes_from(int64_t count, int kind) {
    return ~(kind == PVI_SUM_F64 ? (vu8)first_lanes_f64(count) : (vu8)first_lanes_f32(count));
}

/* What is kept for each lane. The counts are integers of the lanes' width. */
typedef struct lane_sums {
    vu8 low;
    vu8 high;
    vu8 count;
    vu8 centre;
    vf64 sum[2];
    vf64 squares[2];
} lane_sums;

/* Vectors that lie `stride` bytes apart. */
typedef struct vector_strip {
    const uint8_t *first;
    int64_t stride;
    int64_t count;
    bool is_run; /* They follow each other. */
    uintptr_t lookahead;
} vector_strip;

SPECIALIZED void prefetch_for_strip(vector_strip strip, const uint8_t *in, int count) {
    if (strip.is_run) {
        prefetch_for_run(in, count * strip.stride, strip.lookahead);
        return;
    }
    for (int k = 0; k < count; k++) {
        pvi_prefetch_to_l1((uintptr_t)(in + k * strip.stride) + strip.lookahead);
    }
}

SPECIALIZED lane_sums empty_lanes(int kind) {
    return (lane_sums){.low = splat_value(INFINITY, kind), .high = splat_value(-INFINITY, kind)};
}

SPECIALIZED void add_to_sums(vf64 *sum, vf64 *squares, vf64 step) {
    *sum += step;
    *squares = multiply_add_f64(step, step, *squares);
}

/* Adds the values that were loaded from `from`, as f64. Those of f32 are quicker to load again. */
SPECIALIZED void add_halves(vf64 *sum, vf64 *squares, const uint8_t *from, vu8 values,
                            const vf64 *centre, int kind) {
    for (int half = 0; half < halves_of(kind); half++) {
        const vf64 value = kind == PVI_SUM_F32 ? load_f32_as_f64(from + half * BYTES / 2)
                                               : wide_half(values, half, kind);
        add_to_sums(&sum[half], &squares[half], needs_centre(kind) ? value - centre[half] : value);
    }
}

/* Adds a strip and returns true, or returns false and changes nothing if it holds a NaN. Every
 * other vector has sums of its own, which halves the wait for the one before. */
SPECIALIZED bool add_quickly(lane_sums *sums, vector_strip strip, int kind) {
    vu8 low = sums->low;
    vu8 high = sums->high;
    vf64 sum[2][2] = {{{0}}};
    vf64 squares[2][2] = {{{0}}};
    const vf64 centre[2] = {wide_half(sums->centre, 0, kind), wide_half(sums->centre, 1, kind)};
    const uint8_t *in = strip.first;
    int64_t left = strip.count;
#pragma GCC unroll 2
    for (int taken = 2; taken > 0; taken--) {
        for (; left >= taken; left -= taken, in += taken * strip.stride) {
            vu8 values[2];
#pragma GCC unroll 2
            for (int k = 0; k < taken; k++) {
                const uint8_t *from = in + k * strip.stride;
                values[k] = load_values(from, kind);
                add_halves(sum[k], squares[k], from, values[k], centre, kind);
            }
            prefetch_for_strip(strip, in, taken);
            low = lesser_values(taken == 2 ? lesser_values(values[0], values[1], kind) : values[0],
                                low, kind);
            high = greater_values(
                taken == 2 ? greater_values(values[0], values[1], kind) : values[0], high, kind);
        }
    }
    const vf64 total[2] = {sum[0][0] + sum[1][0], sum[0][1] + sum[1][1]};
    if (any_set((vi8)is_nan_f64(total[0] + total[1]))) {
        return false;
    }
    sums->low = low;
    sums->high = high;
    sums->count = kind == PVI_SUM_F64 ? (vu8)((vi64)sums->count + strip.count)
                                      : (vu8)((vi32)sums->count + (int32_t)strip.count);
    for (int half = 0; half < halves_of(kind); half++) {
        sums->sum[half] += total[half];
        sums->squares[half] += squares[0][half] + squares[1][half];
    }
    return true;
}

/* What the careful loops leave out. */
typedef struct blanking {
    vu8 missing;
    vu8 blanks; /* All ones in the lanes that are left out whatever they hold. */
} blanking;

SPECIALIZED vu8 load_or_nan(const uint8_t *in, const blanking *how, int kind) {
    const vu8 values = load_values(in, kind);
    return values | equal_values(values, how->missing, kind) | how->blanks;
}

SPECIALIZED void widen_carefully(lane_sums *sums, vector_strip strip, const blanking *how,
                                 bool skips_infinity, int kind) {
    const vu8 zero = {0};
    for (int64_t i = 0; i < strip.count; i++) {
        const uint8_t *in = strip.first + i * strip.stride;
        vu8 values = load_or_nan(in, how, kind);
        prefetch_for_strip(strip, in, 1);
        if (skips_infinity) {
            /* x * 0 + x turns Inf into NaN. */
            values = kind == PVI_SUM_F64
                         ? (vu8)multiply_add_f64((vf64)values, (vf64)zero, (vf64)values)
                         : (vu8)exact_product_plus((vf32)values, (vf32)zero, (vf32)values);
        }
        sums->low = lesser_values(values, sums->low, kind);
        sums->high = greater_values(values, sums->high, kind);
    }
}

/* A value that is left out is replaced by the centre, which adds nothing. Returns whether there was
 * one. */
SPECIALIZED bool sum_carefully(lane_sums *sums, vector_strip strip, const blanking *how, int kind) {
    const vf64 centre[2] = {wide_half(sums->centre, 0, kind), wide_half(sums->centre, 1, kind)};
    vu8 all_count = ~(vu8){0};
    for (int64_t i = 0; i < strip.count; i++) {
        vu8 values = load_or_nan(strip.first + i * strip.stride, how, kind);
        const vu8 counts = equal_values(values, values, kind);
        values =
            needs_centre(kind) ? (values & counts) | (sums->centre & ~counts) : values & counts;
        all_count &= counts;
        sums->count = kind == PVI_SUM_F64 ? (vu8)((vi64)sums->count - (vi64)counts)
                                          : (vu8)((vi32)sums->count - (vi32)counts);
        for (int half = 0; half < halves_of(kind); half++) {
            const vf64 value = wide_half(values, half, kind);
            add_to_sums(&sums->sum[half], &sums->squares[half],
                        needs_centre(kind) ? value - centre[half] : value);
        }
    }
    return any_set((vi8)~all_count);
}

/* The point of each lane's range that is nearest to 0, or 0 if that is not finite. */
SPECIALIZED vu8 centre_within(vu8 low, vu8 high, int kind) {
    const vu8 centre = lesser_values(greater_values(low, (vu8){0}, kind), high, kind);
    return centre & ~(equal_values(centre, splat_value(INFINITY, kind), kind) |
                      equal_values(centre, splat_value(-INFINITY, kind), kind));
}

/* Centres the summaries of sums that were taken from 0. */
static void centre_summaries(pvi_summaries *out, int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; i += DOUBLES) {
        summary_vector summary = load_summaries(out, i);
        summary.centre = splat_f64(0);
        store_summaries(out, i,
                        summaries_about(summary, least_magnitude(summary.low, summary.high)));
    }
}

/* ---- Runs ---- */

/* Gives the first lane the least and the greatest of all. */
SPECIALIZED void gather_range(lane_sums *sums, int kind) {
    const int64_t lane_bytes = BYTES / items_of(kind);
#pragma GCC unroll 4
    for (int unit = BYTES / 2; unit >= lane_bytes; unit /= 2) {
        sums->low = lesser_values(swap_units(sums->low, unit), sums->low, kind);
        sums->high = greater_values(swap_units(sums->high, unit), sums->high, kind);
    }
}

/* The sum of the lanes of `a` in the first lane, and that of `b` in the second. */
static inline vf64 total_both(vf64 a, vf64 b) {
    vf64 both = (vf64)zip_low((vu8)a, (vu8)b, 8) + (vf64)zip_high((vu8)a, (vu8)b, 8);
#pragma GCC unroll 2
    for (int unit = BYTES / 2; unit >= PVI_SEGMENT_BYTES; unit /= 2) {
        both += (vf64)swap_units((vu8)both, unit);
    }
    return both;
}

/* It adds 32-bit lanes, which suits wider counts too. */
static inline int32_t total_count(vu8 counts) {
#pragma GCC unroll 4
    for (int unit = BYTES / 2; unit >= 4; unit /= 2) {
        counts = (vu8)((vi32)counts + (vi32)swap_units(counts, unit));
    }
    return ((vi32)counts)[0];
}

/* A run is whole vectors, and perhaps a last one with blanks. */
typedef struct float_run {
    vector_strip body;
    vector_strip tail;
    blanking of_body;
    blanking of_tail;
} float_run;

SPECIALIZED void widen_by_run(lane_sums *sums, const float_run *run, bool skips_infinity,
                              int kind) {
    widen_carefully(sums, run->body, &run->of_body, skips_infinity, kind);
    widen_carefully(sums, run->tail, &run->of_tail, skips_infinity, kind);
    gather_range(sums, kind);
}

/* Returns whether the next run should try the quick loop. */
SPECIALIZED bool sum_run(lane_sums *sums, const float_run *run, bool is_quick, int kind) {
    if (is_quick && needs_centre(kind)) {
        sums->centre = splat_value(first_value(load(run->body.first), kind), kind);
    }
    if (is_quick && add_quickly(sums, run->body, kind)) {
        widen_carefully(sums, run->tail, &run->of_tail, false, kind);
        (void)sum_carefully(sums, run->tail, &run->of_tail, kind);
        gather_range(sums, kind);
        return true;
    }
    widen_by_run(sums, run, false, kind);
    sums->centre = splat_value(first_value(centre_within(sums->low, sums->high, kind), kind), kind);
    (void)sum_carefully(sums, run->tail, &run->of_tail, kind);
    return !sum_carefully(sums, run->body, &run->of_body, kind);
}

SPECIALIZED void float_runs(pvi_summaries *out, int64_t first, const pvi_code_rows *rows,
                            const pvi_sum_rules *rules, int kind) {
    const int64_t stride = items_of(kind) * code_bytes_of(kind);
    const int64_t vectors = rows->length / items_of(kind);
    const int64_t rest = rows->length % items_of(kind);
    const vu8 missing = splat_value(rules->missing, kind);
    const bool measures = rules->measures;
    const bool may_be_quick = isnan(rules->missing) && vectors > 0;
    const int64_t end = first + rows->count;
    const int64_t pitch = rows->pitch / 8;
    const uintptr_t lookahead = run_lookahead(rows, rules->bits);
    float_run run = {{rows->data + rows->start / 8, stride, vectors, true, lookahead},
                     {NULL, stride, rest != 0, true, lookahead},
                     {missing, {0}},
                     {missing, lanes_from(rest, kind)}};
    bool is_quick = true;
    for (int64_t i = first; i < end; i++, run.body.first += pitch) {
        lane_sums sums = empty_lanes(kind);
        run.tail.first = run.body.first + vectors * stride;
        if (measures) {
            is_quick = sum_run(&sums, &run, is_quick && may_be_quick, kind);
            const vf64 totals =
                total_both(sums.sum[0] + sums.sum[1], sums.squares[0] + sums.squares[1]);
            out->count[i] = total_count(sums.count);
            out->centre[i] = first_value(sums.centre, kind);
            out->sum[i] = totals[0];
            out->squares[i] = totals[1];
        } else {
            widen_by_run(&sums, &run, true, kind);
        }
        out->low[i] = first_value(sums.low, kind);
        out->high[i] = first_value(sums.high, kind);
    }
    if (measures && !needs_centre(kind)) {
        centre_summaries(out, first, rows->count);
    }
}

/* ---- Columns ---- */

/* Returns whether the next strip should try the quick loop. A lane with no value yet has the centre
 * NaN, so that the quick loop fails on it. */
SPECIALIZED bool sum_column_strip(lane_sums *sums, vector_strip strip, const blanking *how,
                                  bool is_quick, int kind) {
    if (is_quick && add_quickly(sums, strip, kind)) {
        return true;
    }
    lane_sums held = *sums;
    widen_carefully(&held, strip, how, false, kind);
    const vu8 is_set = equal_values(held.centre, held.centre, kind);
    held.centre = (held.centre & is_set) | (centre_within(held.low, held.high, kind) & ~is_set);
    const bool left_out = sum_carefully(&held, strip, how, kind);
    held.centre |=
        kind == PVI_SUM_F64 ? (vu8)((vi64)held.count == 0) : (vu8)((vi32)held.count == 0);
    *sums = held;
    return !left_out;
}

SPECIALIZED void float_columns(pvi_column_sums *columns, const pvi_code_rows *rows,
                               const pvi_sum_rules *rules, int kind) {
    lane_sums *all = (void *)columns->bytes;
    const int64_t vectors = pvi_ceil_div(rows->length, items_of(kind));
    for (int64_t j = 0; columns->rows == 0 && j < vectors; j++) {
        all[j] = empty_lanes(kind);
        all[j].centre = ~(vu8){0};
    }
    const blanking how = {splat_value(rules->missing, kind), {0}};
    const bool may_be_quick = isnan(rules->missing);
    const pvi_code_rows held = *rows;
    const int64_t vector_bytes = items_of(kind) * code_bytes_of(kind);
    bool is_quick = columns->rows != 0 && !columns->met_nan;
    for (int64_t j = 0; j < vectors; j++) {
        const vector_strip strip = {
            held.data + held.start / 8 + j * vector_bytes, held.pitch / 8, held.count, false,
            column_lookahead(&held, j * vector_bytes, 8 * (int)code_bytes_of(kind))};
        if (rules->measures) {
            is_quick = sum_column_strip(&all[j], strip, &how,
                                        is_quick && may_be_quick && columns->rows != 0, kind);
        } else {
            lane_sums range = {.low = all[j].low, .high = all[j].high};
            widen_carefully(&range, strip, &how, true, kind);
            all[j].low = range.low;
            all[j].high = range.high;
        }
    }
    columns->met_nan = !is_quick;
    count_rows(columns, rows);
}

SPECIALIZED void summarize_floats(pvi_summaries *out, const pvi_column_sums *columns, int kind) {
    const lane_sums *sums = (const void *)columns->bytes;
    for (int64_t i = 0; i < columns->length; i += items_of(kind), sums++) {
        /* A count is below 2^52, so it goes into the mantissa of that. */
        const vu8 counts = kind == PVI_SUM_F64
                               ? (vu8)((vf64)(sums->count | (vu8)splat_f64(0x1p52)) - 0x1p52)
                               : (vu8) __builtin_convertvector((vi32)sums->count, vf32);
        for (int half = 0; half < halves_of(kind); half++) {
            store_summaries(out, i + half * DOUBLES,
                            (summary_vector){
                                wide_half(sums->low, half, kind), wide_half(sums->high, half, kind),
                                wide_half(counts, half, kind), wide_half(sums->centre, half, kind),
                                sums->sum[half], sums->squares[half]});
        }
    }
    if (!needs_centre(kind)) {
        centre_summaries(out, 0, columns->length);
    }
}

#define FLOAT_SUM_KERNELS(name, kind)                                                              \
    static void name##_runs(pvi_summaries *out, int64_t first, const pvi_code_rows *rows,          \
                            const pvi_sum_rules *rules) {                                          \
        float_runs(out, first, rows, rules, kind);                                                 \
    }                                                                                              \
    static void name##_columns(pvi_column_sums *columns, const pvi_code_rows *rows,                \
                               const pvi_sum_rules *rules) {                                       \
        float_columns(columns, rows, rules, kind);                                                 \
    }

FLOAT_SUM_KERNELS(u16, PVI_SUM_U16)
FLOAT_SUM_KERNELS(i16, PVI_SUM_I16)
FLOAT_SUM_KERNELS(f16, PVI_SUM_F16)
FLOAT_SUM_KERNELS(bf16, PVI_SUM_BF16)
FLOAT_SUM_KERNELS(f32, PVI_SUM_F32)
FLOAT_SUM_KERNELS(f64, PVI_SUM_F64)

static void summarize_float_columns(pvi_summaries *out, const pvi_column_sums *columns,
                                    const pvi_sum_rules *rules) {
    if (rules->bits == 64) {
        summarize_floats(out, columns, PVI_SUM_F64);
    } else if (rules->bits == 32) {
        summarize_floats(out, columns, PVI_SUM_F32);
    } else {
        summarize_floats(out, columns, PVI_SUM_F16);
    }
}

#endif
