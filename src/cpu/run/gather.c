/* Shuffles the periods whose loads stay within what may be read, and reads those at the ends one
 * code at a time. */
#include "cpu/run/gather.h"

#include "cpu/tuning.h"

/* Reads codes one at a time, from the start of period `from_period` up to code `count`. */
static void read_singly(const pvi_pattern *pattern, const pvi_period *period,
                        const pvi_source *source, uint8_t *out, int64_t bit, int64_t from_period,
                        int64_t count) {
    const int lane_log2 = pvi_lane_log2(source->format.bits);
    for (int64_t number = from_period; number * period->length < count; number++) {
        const int64_t start = number * period->length;
        const int64_t period_bit = bit + number * period->bytes * 8;
        for (int64_t i = 0; i < pvi_min(period->length, count - start); i++) {
            const uint64_t code =
                pvi_load_code(source->data, period_bit + pattern->offset[i], source->format);
            memcpy(out + ((start + i) << lane_log2), &code, sizeof code);
        }
    }
}

static bool may_read_period(const pvi_period *period, pvi_bounds bounds, int64_t first_byte,
                            int64_t number) {
    const int64_t byte = first_byte + number * period->bytes;
    return byte + period->first_byte >= bounds.first && byte + period->end_byte <= bounds.end;
}

static const pvi_shuffle_set *shuffles_for(pvi_gatherer *gatherer, int64_t bit) {
    if (pvi_shuffle_set_has(&gatherer->pattern->shuffles, bit)) {
        return &gatherer->pattern->shuffles;
    }
    pvi_shuffle_set *cache = &gatherer->unscheduled;
    if (!pvi_shuffle_set_has(cache, bit)) {
        if (pvi_shuffle_set_is_full(cache)) {
            pvi_shuffle_set_clear(cache);
        }
        pvi_shuffle_set_add(cache, gatherer->pattern, bit);
    }
    return cache;
}

/* Shuffles `count` periods of each set. */
static inline void shuffle_periods(const pvi_gatherer *gatherer, const pvi_shuffle_set *set,
                                   const pvi_period *period, pvi_rows periods,
                                   const pvi_row_sets *sets) {
    const int lane_log2 = pvi_lane_log2(gatherer->pattern->format.bits);
    uint8_t *out = periods.out;
    periods.out_pitch = (int64_t)period->length << lane_log2;
    periods.in_pitch = period->bytes;
    const pvi_shuffle *masks = &set->masks[period->first_shuffle];
    for (const pvi_shuffle *end = masks + period->shuffle_count; masks < end;
         masks += masks->loads) {
        periods.out = out + (masks->first_lane << lane_log2);
        gatherer->kernels->gather(&periods, sets, masks);
    }
}

/* The bits that a row spans, counted from its first record. */
static pvi_bounds row_span(const pvi_pattern *pattern, int64_t records) {
    const int64_t extent_bits = (records - 1) * pattern->record_step;
    return (pvi_bounds){pattern->record_first + pvi_min(extent_bits, 0),
                        pattern->record_end + pvi_max(extent_bits, 0)};
}

static const pvi_row_sets one_set = {.count = 1};

void pvi_gather(pvi_gatherer *gatherer, const pvi_source *source, uint8_t *out, int64_t bit,
                int64_t records) {
    const pvi_pattern *pattern = gatherer->pattern;
    const pvi_shuffle_set *set = shuffles_for(gatherer, bit);
    const pvi_period *period = &set->period[bit & 7];
    const int lane_log2 = pvi_lane_log2(source->format.bits);
    const int64_t length = period->length;
    const int64_t count = records * pattern->record_count;
    const pvi_bounds span = row_span(pattern, records);
    const pvi_bounds bounds = pvi_source_bounds(source, bit + span.first, bit + span.end);
    int64_t first = 0;
    int64_t end = period->shuffle_count > 0 ? pvi_quotient(count + length - 1, length) : 0;
    while (first < end && !may_read_period(period, bounds, bit >> 3, first)) {
        first++;
    }
    while (first < end && !may_read_period(period, bounds, bit >> 3, end - 1)) {
        end--;
    }
    if (first > 0) {
        read_singly(pattern, period, source, out, bit, 0, pvi_min(first * length, count));
    }
    if (first < end) {
        shuffle_periods(gatherer, set, period,
                        (pvi_rows){.out = out + (first * length << lane_log2),
                                   .in = source->data + ((bit >> 3) + first * period->bytes),
                                   .count = end - first},
                        &one_set);
    }
    if (end * length < count) {
        read_singly(pattern, period, source, out, bit, end, count);
    }
}

/* The bytes that the loads for a row may touch, counted from the byte of its first record. The last
 * period goes beyond the row. */
static pvi_bounds row_loads(const pvi_pattern *pattern, pvi_bounds span) {
    const int64_t codes = pvi_max(pattern->shortest_period, PVI_SEGMENT_BYTES);
    const int64_t excess = pvi_quotient(codes, pattern->record_count) * pattern->record_step;
    return (pvi_bounds){(span.first + pvi_min(excess, 0)) >> 3,
                        ((span.end + pvi_max(excess, 0) + 7) >> 3) + PVI_SEGMENT_BYTES};
}

/* What a row writes past its end, the next must overwrite. So rows go together only if they start
 * at the same bit, and their period is one segment. */
static int64_t rows_for_one_call(const pvi_shuffle_set *set, const pvi_period *period,
                                 int64_t step) {
    if (period->shuffle_count == 0) {
        return 0;
    }
    const bool is_one_segment = set->masks[period->first_shuffle].loads == period->shuffle_count;
    return step % 8 == 0 && is_one_segment ? PVI_TUNE_GATHERED_ROWS : 1;
}

void pvi_gather_rows(pvi_gatherer *gatherer, const pvi_source *source, uint8_t *out,
                     const pvi_gathered_rows *rows) {
    const pvi_pattern *pattern = gatherer->pattern;
    const int64_t count = rows->records * pattern->record_count;
    const int64_t row_bytes = count << pvi_lane_log2(source->format.bits);
    const pvi_bounds span = row_span(pattern, rows->records);
    const pvi_loaded_rows loaded = {rows->step,
                                    {(span.first + 7) >> 3, (span.end + 7) >> 3},
                                    row_loads(pattern, span),
                                    rows->ahead_bytes};
    pvi_row_sets sets = {1, row_bytes, rows->step >> 3, 0, 0};
    for (int64_t row = 0; row < rows->count; row += sets.count, out += sets.count * row_bytes) {
        const int64_t bit = rows->bit + row * rows->step;
        const pvi_shuffle_set *set = shuffles_for(gatherer, bit);
        const pvi_period *period = &set->period[bit & 7];
        const int64_t most = pvi_min(rows_for_one_call(set, period, rows->step), rows->count - row);
        sets.count = pvi_rows_to_load(source, &loaded, bit, most);
        if (sets.count > 0) {
            const pvi_rows periods = {.out = out,
                                      .in = source->data + (bit >> 3),
                                      .count =
                                          pvi_quotient(count + period->length - 1, period->length)};
            shuffle_periods(gatherer, set, period, periods, &sets);
        } else {
            pvi_gather(gatherer, source, out, bit, rows->records);
            sets.count = 1;
        }
    }
}
