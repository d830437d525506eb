/* Shuffles the periods whose loads stay within what may be read, and reads those at the ends one
 * code at a time. */
#include "cpu/run/gather.h"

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

void pvi_gather(pvi_gatherer *gatherer, const pvi_source *source, uint8_t *out, int64_t bit,
                int64_t records) {
    const pvi_pattern *pattern = gatherer->pattern;
    const pvi_shuffle_set *set = shuffles_for(gatherer, bit);
    const pvi_period *period = &set->period[bit & 7];
    const int lane_log2 = pvi_lane_log2(source->format.bits);
    const int64_t length = period->length;
    const int64_t count = records * pattern->record_count;
    const int64_t extent_bits = (records - 1) * pattern->record_step;
    const pvi_bounds bounds =
        pvi_source_bounds(source, bit + pattern->record_first + pvi_min(extent_bits, 0),
                          bit + pattern->record_end + pvi_max(extent_bits, 0));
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
    for (int i = 0; first < end && i < period->shuffle_count;) {
        const pvi_shuffle *masks = &set->masks[period->first_shuffle + i];
        const pvi_rows rows = {
            .out = out + ((first * length + masks->first_lane) << lane_log2),
            .in = source->data + ((bit >> 3) + first * period->bytes),
            .out_pitch = length << lane_log2,
            .in_pitch = period->bytes,
            .count = end - first,
        };
        gatherer->kernels->gather(&rows, masks);
        i += masks->loads;
    }
    if (end * length < count) {
        read_singly(pattern, period, source, out, bit, end, count);
    }
}
