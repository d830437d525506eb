/* The kernels that sum integers of at most 8 bits, one to a byte. Flipping its sign bit makes a
 * signed code unsigned, and the summary's centre makes up for that. */
#ifndef PVI_CPU_KERNELS_SUM_BYTES_H
#define PVI_CPU_KERNELS_SUM_BYTES_H

#include "cpu/kernels/summaries.h"

/* All ones in the first `count` bytes, which is at most a vector. */
static inline vu8 first_bytes(int64_t count) {
    vi8 place = {0};
    for (int i = 0; i < BYTES; i++) {
        place[i] = (int8_t)i;
    }
    return (vu8)(place < (int8_t)count);
}

static inline uint64_t total_u64(vu64 lanes) {
#pragma GCC unroll 3
    for (int unit = BYTES / 2; unit >= 8; unit /= 2) {
        lanes += (vu64)swap_units((vu8)lanes, unit);
    }
    return lanes[0];
}

/* The squares of the low and of the high byte of each 16-bit lane, added in pairs. */
static inline vi32 low_squares(vu8 bytes) {
    const vi16 low = (vi16)bytes & 0xff;
    return multiply_add_pairs(low, low);
}

static inline vi32 high_squares(vu8 bytes) {
    const vi16 high = (vi16)((vu16)bytes >> 8);
    return multiply_add_pairs(high, high);
}

/* ---- Runs ---- */

typedef struct run_of_bytes {
    vu8 low;
    vu8 high;
    vu64 sum;
    vi32 squares;
} run_of_bytes;

static inline void add_bytes(run_of_bytes *run, vu8 bytes, vu8 wanted) {
    run->low = min_u8(run->low, bytes | ~wanted);
    bytes &= wanted;
    run->high = max_u8(run->high, bytes);
    run->sum += sum_eight_bytes(bytes);
    run->squares += low_squares(bytes) + high_squares(bytes);
}

static inline void store_run_of_bytes(pvi_summaries *out, int64_t i, run_of_bytes run, int sign) {
    /* The least byte and the inverse of the greatest are found together. */
    vu8 ends = min_u8(zip_low(run.low, ~run.high, 1), zip_high(run.low, ~run.high, 1));
#pragma GCC unroll 5
    for (int unit = BYTES / 2; unit >= 2; unit /= 2) {
        ends = min_u8(ends, swap_units(ends, unit));
    }
    const vu64 squares = (vu64)(run.squares + (vi32)((vu64)run.squares << 32)) >> 32;
    const uint64_t totals = total_u64(run.sum | squares << 32);
    out->low[i] = ends[0] - sign;
    out->high[i] = 255 - ends[1] - sign;
    out->centre[i] = -sign;
    out->sum[i] = (uint32_t)totals;
    out->squares[i] = (uint32_t)(totals >> 32);
}

static void byte_runs(pvi_summaries *out, int64_t first, const pvi_code_rows *rows,
                      const pvi_sum_rules *rules) {
    const pvi_code_rows held = *rows;
    const uint8_t sign = rules->sign;
    const int64_t whole = held.length & -BYTES;
    const vu8 tail = first_bytes(held.length - whole);
    const uintptr_t lookahead = run_lookahead(rows, 8);
    const uint8_t *in = held.data + held.start / 8;
    for (int64_t row = 0; row < held.count; row++, in += held.pitch / 8) {
        run_of_bytes run = {.low = ~(vu8){0}};
        int64_t i = 0;
        for (; i + PVI_LINE_BYTES <= whole; i += PVI_LINE_BYTES) {
            prefetch_for_run(in + i, PVI_LINE_BYTES, lookahead);
            for (int64_t j = 0; j < PVI_LINE_BYTES; j += BYTES) {
                add_bytes(&run, load(in + i + j) ^ sign, ~(vu8){0});
            }
        }
        prefetch_for_run(in + i, PVI_LINE_BYTES, lookahead);
        for (; i < whole; i += BYTES) {
            add_bytes(&run, load(in + i) ^ sign, ~(vu8){0});
        }
        add_bytes(&run, load(in + whole) ^ sign, tail);
        store_run_of_bytes(out, first + row, run, sign);
        out->count[first + row] = (double)held.length;
    }
}

/* ---- Columns ---- */

/* The sums of a vector of columns. Lane l of the first of the four, in each segment, is for that
 * segment's column 2 * l, and that of the second for the next. The other two are for the columns
 * from 8 on. */
typedef struct byte_sums {
    vu8 low;
    vu8 high;
    vi32 sum[4];
    vi32 squares[4];
} byte_sums;

/* The sums of a few rows, which fit 16 bits. `pairs` adds whole lanes, so it has the even columns'
 * sums plus 256 times the odd ones'. */
typedef struct panel_sums {
    vu16 pairs;
    vu16 odd;
    vi32 squares[4];
} panel_sums;

static inline void add_two_rows(panel_sums *panel, vu8 a, vu8 b) {
    panel->pairs += (vu16)a + (vu16)b;
    panel->odd += ((vu16)a >> 8) + ((vu16)b >> 8);
    const vu8 first = zip_low(a, b, 2);
    const vu8 second = zip_high(a, b, 2);
    panel->squares[0] += low_squares(first);
    panel->squares[1] += high_squares(first);
    panel->squares[2] += low_squares(second);
    panel->squares[3] += high_squares(second);
}

static inline void add_byte_strip(byte_sums *sums, const uint8_t *in, int64_t pitch, int64_t rows,
                                  uint8_t sign, uintptr_t lookahead) {
    panel_sums panel = {0};
    vu8 low = sums->low;
    vu8 high = sums->high;
    for (; rows >= 2; rows -= 2, in += 2 * pitch) {
        const vu8 a = load(in) ^ sign;
        const vu8 b = load(in + pitch) ^ sign;
        pvi_prefetch_to_l1((uintptr_t)in + lookahead);
        pvi_prefetch_to_l1((uintptr_t)(in + pitch) + lookahead);
        low = min_u8(low, min_u8(a, b));
        high = max_u8(high, max_u8(a, b));
        add_two_rows(&panel, a, b);
    }
    if (rows != 0) {
        const vu8 last = load(in) ^ sign;
        pvi_prefetch_to_l1((uintptr_t)in + lookahead);
        low = min_u8(low, last);
        high = max_u8(high, last);
        add_two_rows(&panel, last, (vu8){0});
    }
    sums->low = low;
    sums->high = high;
    const vu8 sum[2] = {(vu8)(panel.pairs - (panel.odd << 8)), (vu8)panel.odd};
#pragma GCC unroll 2
    for (int odd = 0; odd < 2; odd++) {
        sums->sum[odd] += (vi32)zip_low(sum[odd], (vu8){0}, 2);
        sums->sum[2 + odd] += (vi32)zip_high(sum[odd], (vu8){0}, 2);
        sums->squares[odd] += panel.squares[odd];
        sums->squares[2 + odd] += panel.squares[2 + odd];
    }
}

static void byte_columns(pvi_column_sums *columns, const pvi_code_rows *rows,
                         const pvi_sum_rules *rules) {
    const pvi_code_rows held = *rows;
    byte_sums *all = (void *)columns->bytes;
    const int64_t vectors = pvi_ceil_div(held.length, BYTES);
    for (int64_t j = 0; columns->rows == 0 && j < vectors; j++) {
        all[j] = (byte_sums){.low = ~(vu8){0}};
    }
    for (int64_t j = 0; j < vectors; j++) {
        add_byte_strip(&all[j], held.data + held.start / 8 + j * BYTES, held.pitch / 8, held.count,
                       rules->sign, column_lookahead(&held, j * BYTES, 8));
    }
    count_rows(columns, rows);
}

static void summarize_byte_columns(pvi_summaries *out, const pvi_column_sums *columns,
                                   const pvi_sum_rules *rules) {
    const int sign = rules->sign;
    const double count = (double)columns->rows;
    const byte_sums *sums = (const void *)columns->bytes;
    for (int64_t first = 0; first < columns->length; first += BYTES, sums++) {
        for (int64_t j = 0; j < BYTES; j++) {
            const int64_t which = (j >> 2 & 2) + (j & 1);
            const int64_t lane = (j >> 4 << 2) + (j >> 1 & 3);
            out->sum[first + j] = sums->sum[which][lane];
            out->squares[first + j] = sums->squares[which][lane];
        }
        for (int64_t j = 0; j < BYTES; j++) {
            out->low[first + j] = sums->low[j] - sign;
            out->high[first + j] = sums->high[j] - sign;
            out->count[first + j] = count;
            out->centre[first + j] = -sign;
        }
    }
}

#endif
