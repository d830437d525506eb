/* The kernels that sum dense codes of 1 or 2 bits. They count how many codes have the low bit, the
 * high bit and both, which tells how often each code occurs. The codes get their values only at the
 * end, so levels and a missing value cost nothing. */
#ifndef PVI_CPU_KERNELS_SUM_BITS_H
#define PVI_CPU_KERNELS_SUM_BITS_H

#include "cpu/kernels/sum_bytes.h"

/* Makes summaries of counts. On entry `count` has those of all codes, and `low`, `high` and `sum`
 * those with the low bit, the high bit and both. This is pvi_summary_of_counts() in vectors. */
static void summarize_counts(pvi_summaries *out, int64_t first, int64_t count,
                             const pvi_sum_rules *rules) {
    for (int64_t i = first; i < first + count; i += DOUBLES) {
        const summary_vector in = load_summaries(out, i);
        const vf64 only_high = in.high - in.sum;
        const vf64 counts[4] = {in.count - in.low - only_high, in.low - in.sum, only_high, in.sum};
        summary_vector made = {.low = splat_f64(INFINITY), .high = splat_f64(-INFINITY)};
        vf64 most = {0};
#pragma GCC unroll 4
        for (int code = 0; code < 4; code++) {
            const vf64 value = splat_f64(rules->values[code]);
            if (!isnan(rules->values[code])) {
                const vf64 present = (vf64)((vi64)value | (counts[code] == 0));
                made.low = min_f64(present, made.low);
                made.high = max_f64(present, made.high);
                made.centre = select_f64(counts[code] > most, value, made.centre);
                most = max_f64(most, counts[code]);
            }
        }
#pragma GCC unroll 4
        for (int code = 0; code < 4; code++) {
            const vf64 step = (double)rules->values[code] - made.centre;
            if (!isnan(rules->values[code])) {
                made.count += counts[code];
                made.sum += counts[code] * step;
                made.squares += counts[code] * step * step;
            }
        }
        store_summaries(out, i, made);
    }
}

/* ---- Runs ---- */

enum {
    /* A run's three counts share a word, with this many bits each. */
    COUNT_BITS = 21,
    /* A nibble can count the low or the high bits of this many vectors, and a byte any bits of this
     * many. */
    NIBBLE_VECTORS = 3,
    BYTE_VECTORS = 30
};

/* What a nibble adds to the counts: its low and its high bits in the two nibbles of `apart`, and in
 * `both` its codes with both. Codes of one bit are counted in the second alone. */
typedef struct nibble_tables {
    vu8 apart;
    vu8 both;
} nibble_tables;

typedef struct bit_counts {
    vu8 apart;
    vu8 low;
    vu8 high;
    vu8 both;
} bit_counts;

static inline nibble_tables nibble_tables_for(int bits) {
    static const uint8_t apart[] = {0x00, 0x01, 0x10, 0x11, 0x01, 0x02, 0x11, 0x12,
                                    0x10, 0x11, 0x20, 0x21, 0x11, 0x12, 0x21, 0x22};
    static const uint8_t both[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 2};
    static const uint8_t ones[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return (nibble_tables){broadcast_segment(apart), broadcast_segment(bits == 2 ? both : ones)};
}

static inline void count_nibbles(bit_counts *counts, vu8 codes, const nibble_tables *tables) {
    const vu8 low = codes & 15;
    const vu8 high = (vu8)((vu16)codes >> 4) & 15;
    counts->apart += shuffle(tables->apart, low) + shuffle(tables->apart, high);
    counts->both += shuffle(tables->both, low) + shuffle(tables->both, high);
}

static inline void spill_nibbles(bit_counts *counts) {
    counts->low += counts->apart & 15;
    counts->high += (vu8)((vu16)counts->apart >> 4) & 15;
    counts->apart = (vu8){0};
}

static inline vu64 spill_bytes(bit_counts *counts) {
    const vu64 totals = sum_eight_bytes(counts->low) | sum_eight_bytes(counts->high) << COUNT_BITS |
                        sum_eight_bytes(counts->both) << 2 * COUNT_BITS;
    *counts = (bit_counts){0};
    return totals;
}

/* All ones in the first `count` bits, which is less than a vector. */
static inline vu8 first_bits(int64_t count) {
    return first_bytes(count >> 3) |
           (first_bytes((count >> 3) + 1) & (uint8_t)pvi_mask((int)(count & 7)));
}

/* Counts the bits from `skip`, which is within the first byte, up to `end`. */
static inline uint64_t count_run(const uint8_t *in, int64_t skip, int64_t end,
                                 const nibble_tables *tables, uintptr_t lookahead) {
    bit_counts counts = {0};
    vu64 totals = {0};
    vu8 wanted = ~(vu8)(vu64){pvi_mask((int)skip)};
    int64_t left = (end - 1) / (8 * BYTES);
    for (int64_t held = 0; left >= NIBBLE_VECTORS; left -= NIBBLE_VECTORS) {
#pragma GCC unroll 3
        for (int k = 0; k < NIBBLE_VECTORS; k++, in += BYTES) {
            prefetch_for_run(in, BYTES, lookahead);
            count_nibbles(&counts, k == 0 ? load(in) & wanted : load(in), tables);
        }
        wanted = ~(vu8){0};
        spill_nibbles(&counts);
        held += NIBBLE_VECTORS;
        if (held == BYTE_VECTORS) {
            totals += spill_bytes(&counts);
            held = 0;
        }
    }
    for (; left > 0; left--, in += BYTES) {
        prefetch_for_run(in, BYTES, lookahead);
        count_nibbles(&counts, load(in) & wanted, tables);
        wanted = ~(vu8){0};
    }
    prefetch_for_run(in, BYTES, lookahead);
    count_nibbles(&counts, load(in) & wanted & first_bits((end - 1) % (8 * BYTES) + 1), tables);
    spill_nibbles(&counts);
    return total_u64(totals + spill_bytes(&counts));
}

static void bit_runs(pvi_summaries *out, int64_t first, const pvi_code_rows *rows,
                     const pvi_sum_rules *rules) {
    const pvi_code_rows held = *rows;
    const int bits = rules->bits;
    const nibble_tables tables = nibble_tables_for(bits);
    const uintptr_t lookahead = run_lookahead(rows, bits);
    int64_t bit = held.start;
    for (int64_t i = first; i < first + held.count; i++, bit += held.pitch) {
        const uint64_t totals = count_run(held.data + (bit >> 3), bit & 7,
                                          (bit & 7) + held.length * bits, &tables, lookahead);
        const int32_t both = (int32_t)(totals >> 2 * COUNT_BITS);
        out->count[i] = (double)held.length;
        out->low[i] = bits == 2 ? (int32_t)(totals & pvi_mask(COUNT_BITS)) : both;
        out->high[i] = bits == 2 ? (int32_t)(totals >> COUNT_BITS & pvi_mask(COUNT_BITS)) : 0;
        out->sum[i] = bits == 2 ? both : 0;
    }
    summarize_counts(out, first, held.count, rules);
}

/* ---- Columns. Two neighbouring codes of one bit are counted as one of two. ---- */

/* The counts of a vector of columns: of low bits, high bits and both. Lane l of vector k is for
 * column 8 * l + k. */
typedef struct pair_counts {
    vu16 of[3][8];
} pair_counts;

typedef struct bit_strip {
    const uint8_t *data;
    int64_t bit;
    int64_t pitch;
    uintptr_t lookahead;
} bit_strip;

SPECIALIZED vu16 next_row(bit_strip *strip, bool on_bytes) {
    const uint8_t *in = strip->data + (strip->bit >> 3);
    const int64_t skip = strip->bit & 7;
    strip->bit += strip->pitch;
    pvi_prefetch_to_l1((uintptr_t)in + strip->lookahead);
    return on_bytes ? (vu16)load(in)
                    : (vu16)((vu64)load(in) >> skip | (vu64)load(in + 1) << (8 - skip));
}

/* Three rows are counted in fields of 2 bits, and those are added to nibbles. */
SPECIALIZED void count_few_rows(vu16 nibbles[3][2], bit_strip *strip, int rows, bool on_bytes) {
    vu16 fields[3] = {{0}};
#pragma GCC unroll 3
    for (int row = 0; row < rows; row++) {
        const vu16 codes = next_row(strip, on_bytes);
        const vu16 high = codes >> 1 & 0x5555;
        fields[0] += codes & 0x5555;
        fields[1] += high;
        fields[2] += codes & high;
    }
#pragma GCC unroll 3
    for (int kind = 0; kind < 3; kind++) {
        nibbles[kind][0] += fields[kind] & 0x3333;
        nibbles[kind][1] += fields[kind] >> 2 & 0x3333;
    }
}

SPECIALIZED void count_strip(pair_counts *counts, bit_strip strip, int64_t rows, bool on_bytes) {
    _Static_assert(PVI_PANEL_ROWS <= 15, "a nibble counts the rows of a panel");
    vu16 nibbles[3][2] = {{{0}}};
    for (; rows >= 3; rows -= 3) {
        count_few_rows(nibbles, &strip, 3, on_bytes);
    }
    for (; rows > 0; rows--) {
        count_few_rows(nibbles, &strip, 1, on_bytes);
    }
#pragma GCC unroll 3
    for (int kind = 0; kind < 3; kind++) {
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) {
            counts->of[kind][k] += nibbles[kind][k & 1] >> 4 * (k >> 1) & 15;
        }
    }
}

static void bit_columns(pvi_column_sums *columns, const pvi_code_rows *rows,
                        const pvi_sum_rules *rules) {
    const pvi_code_rows held = *rows;
    pair_counts *all = (void *)columns->bytes;
    const int64_t vectors = pvi_ceil_div(held.length * rules->bits, 8 * BYTES);
    if (columns->rows == 0) {
        memset(all, 0, (size_t)vectors * sizeof *all);
    }
    for (int64_t j = 0; j < vectors; j++) {
        const bit_strip strip = {held.data + j * BYTES, held.start, held.pitch,
                                 column_lookahead(&held, j * BYTES, rules->bits)};
        if (SPECIAL_LOOPS && ((held.start | held.pitch) & 7) == 0) {
            count_strip(&all[j], strip, held.count, true);
        } else {
            count_strip(&all[j], strip, held.count, false);
        }
    }
    count_rows(columns, rows);
}

/* Copies the counts of one kind into an array, `spacing` entries apart. */
SPECIALIZED void place_counts(double *out, const pvi_column_sums *columns, int kind,
                              int64_t spacing) {
    const pair_counts *counts = (const void *)columns->bytes;
    for (int64_t i = 0; i < columns->length; counts++) {
        for (int64_t lane = 0; lane < BYTES / 2 && i < columns->length; lane++, i += 8 * spacing) {
#pragma GCC unroll 8
            for (int64_t k = 0; k < 8; k++) {
                out[i + k * spacing] = counts->of[kind][k][lane];
            }
        }
    }
}

static void summarize_bit_columns(pvi_summaries *out, const pvi_column_sums *columns,
                                  const pvi_sum_rules *rules) {
    const double count = (double)columns->rows;
    for (int64_t i = 0; i < columns->length; i += DOUBLES) {
        store_summaries(out, i, (summary_vector){.count = splat_f64(count)});
    }
    if (rules->bits == 2) {
        place_counts(out->low, columns, 0, 1);
        place_counts(out->high, columns, 1, 1);
        place_counts(out->sum, columns, 2, 1);
    } else {
        place_counts(out->low, columns, 0, 2);
        place_counts(out->low + 1, columns, 1, 2);
    }
    summarize_counts(out, 0, columns->length, rules);
}

#endif
