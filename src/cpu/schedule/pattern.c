/* Works out the shuffle masks of a pattern. `skip` is the bit of its byte that a period starts at.
 */
#include "cpu/schedule/pattern.h"

enum {
    NO_BYTE = 0x80,
    MAX_STEP_BITS = 1 << 24 /* This keeps the offsets within 32 bits. */
};

/* Returns the shuffle index of byte `rank` of a code, counting from its most significant. */
static uint8_t byte_place(pvi_format format, int bit, int rank) {
    const int bytes = (bit % 8 + format.bits + 7) / 8;
    return (uint8_t)(rank >= bytes ? NO_BYTE
                                   : bit / 8 + (format.big_endian ? rank : bytes - 1 - rank));
}

static void add_whole_bytes(pvi_shuffle *masks, pvi_format format, int lane, int bit) {
    const int bytes = (format.bits + 7) / 8;
    for (int i = 0; i < bytes; i++) {
        masks->shuffle[0][(lane << pvi_lane_log2(format.bits)) + i] =
            byte_place(format, bit, bytes - 1 - i);
    }
}

static void add_field(pvi_shuffle *masks, pvi_format format, int lane, int bit) {
    const int field_bytes = format.bits > 16 ? 4 : 2;
    const int half = format.bits <= 8 ? lane % 2 : 0;
    const int place = format.bits <= 8 ? lane - half : lane * field_bytes;
    const int unused_high_bits = (format.big_endian ? bit : -bit - format.bits) & 7;
    for (int rank = 0; rank < field_bytes; rank++) {
        masks->shuffle[half][place + field_bytes - 1 - rank] = byte_place(format, bit, rank);
    }
    masks->factor[half][place] = (uint8_t)(1U << unused_high_bits);
    if (format.bits > 8) {
        masks->shuffle[1][place] = byte_place(format, bit, field_bytes);
        masks->factor[1][place] = masks->factor[0][place];
        masks->spills |= masks->shuffle[1][place] != NO_BYTE;
    }
}

/* Finds whether the codes are whole bytes, or all lie alike within single bytes, since those need
 * less work. */
static void classify(pvi_shuffle *masks, pvi_format format, const int32_t *offsets, int64_t count,
                     int skip) {
    const int first_bit = (skip + offsets[0]) & 7;
    bool same_place = true;
    for (int lane = 0; lane < count; lane++) {
        same_place &= ((skip + offsets[lane]) & 7) == first_bit;
    }
    const int bits_after = 8 - first_bit - format.bits;
    masks->whole_bytes = same_place && first_bit == 0 && format.bits % 8 == 0;
    masks->shift = (int8_t)(!same_place || bits_after < 0 ? -1
                            : format.big_endian           ? bits_after
                                                          : first_bit);
}

/* Makes the shuffle for the lowest of the lanes that are `left`, and all others that its load
 * holds. Returns the lanes that remain. */
static uint32_t add_load(pvi_shuffle *masks, pvi_format format, const int32_t *offsets, int skip,
                         uint32_t left) {
    masks->offset_bytes = INT32_MAX;
    for (uint32_t rest = left; rest != 0; rest &= rest - 1) {
        masks->offset_bytes =
            pvi_min(masks->offset_bytes, (skip + offsets[__builtin_ctz(rest)]) >> 3);
    }
    const bool moves_bytes = masks->whole_bytes || masks->shift >= 0;
    for (uint32_t rest = left; rest != 0; rest &= rest - 1) {
        const int lane = __builtin_ctz(rest);
        const int64_t bit = skip + offsets[lane] - 8 * masks->offset_bytes;
        if (bit + format.bits <= 8 * (int64_t)PVI_SEGMENT_BYTES) {
            (moves_bytes ? add_whole_bytes : add_field)(masks, format, lane, (int)bit);
            left &= ~(1U << lane);
        }
    }
    return left;
}

/* Adds the shuffles for a segment of `count` lanes. */
static bool add_segment(pvi_shuffle_set *set, const pvi_pattern *pattern, int skip, int64_t first,
                        int64_t count) {
    const pvi_format format = pattern->format;
    pvi_period *period = &set->period[skip];
    pvi_shuffle blank = {.first_lane = (int16_t)first, .bits = format.bits};
    memset(blank.shuffle, NO_BYTE, sizeof blank.shuffle);
    classify(&blank, format, pattern->offset + first, count, skip);
    pvi_shuffle *leader = &set->masks[period->first_shuffle + period->shuffle_count];
    pvi_shuffle *masks = leader;
    for (uint32_t left = (uint32_t)pvi_mask((int)count); left != 0; masks++) {
        if (period->shuffle_count++ == PVI_MAX_SHUFFLES ||
            (!blank.whole_bytes && format.bits > 32)) {
            return false;
        }
        *masks = blank;
        left = add_load(masks, format, pattern->offset + first, skip, left);
        leader->loads++;
        leader->spills |= masks->spills;
        period->first_byte = (int32_t)pvi_min(period->first_byte, masks->offset_bytes);
        period->end_byte =
            (int32_t)pvi_max(period->end_byte, masks->offset_bytes + PVI_SEGMENT_BYTES);
    }
    return true;
}

/* Picks the length of a period, and adds its shuffles. Each segment is run over all periods before
 * the next is, so only a lone one may have spare lanes: what it writes to those, the next period
 * overwrites. */
static bool add_shuffles(pvi_shuffle_set *set, const pvi_pattern *pattern, int skip) {
    const int64_t lanes = PVI_SEGMENT_BYTES >> pvi_lane_log2(pattern->format.bits);
    const int64_t length = pvi_max(lanes / pattern->shortest_period, 1) * pattern->shortest_period;
    set->period[skip].length = (int32_t)length;
    set->period[skip].bytes = (int32_t)(length / pattern->record_count * pattern->record_step / 8);
    const int64_t count = pvi_min(length, lanes);
    bool fits = true;
    for (int64_t first = 0; fits && first < length; first += lanes) {
        fits = add_segment(set, pattern, skip, pvi_min(first, length - count), count);
    }
    return fits;
}

void pvi_shuffle_set_add(pvi_shuffle_set *set, const pvi_pattern *pattern, int64_t bit) {
    const int skip = (int)(bit & 7);
    pvi_period *period = &set->period[skip];
    *period = (pvi_period){
        .first_byte = INT32_MAX, .end_byte = INT32_MIN, .first_shuffle = set->shuffle_count};
    if (!add_shuffles(set, pattern, skip)) {
        period->shuffle_count = 0;
    }
    set->shuffle_count += period->shuffle_count;
    set->known |= 1U << skip;
}

/* Repeats the offsets so far, `step` bits on each time, until there are `count`. */
static void repeat_offsets(pvi_pattern *pattern, int64_t step, int64_t count) {
    for (int64_t i = pattern->offset_count; i < count; i++) {
        pattern->offset[i] = (int32_t)(pattern->offset[i - pattern->offset_count] + step);
    }
    pattern->offset_count = count;
}

bool pvi_pattern_init(pvi_pattern *pattern, pvi_format format, bool gapless, const pvi_dim *dims,
                      int depth, int64_t bit) {
    const int64_t max_step = gapless ? MAX_STEP_BITS : 8 * (PVI_PAGE_BYTES - 1);
    pattern->format = format;
    pattern->offset[0] = 0;
    pattern->offset_count = 1;
    pattern->record_first = 0;
    pattern->record_end = format.bits;
    for (const pvi_dim *dim = dims; dim < dims + depth - 1; dim++) {
        const int64_t count = pattern->offset_count * dim->size;
        if (!dim->whole || count > PVI_MAX_PERIOD || pvi_abs(dim->step) > max_step) {
            return false;
        }
        repeat_offsets(pattern, dim->step, count);
        *(dim->step < 0 ? &pattern->record_first : &pattern->record_end) +=
            (dim->size - 1) * dim->step;
    }
    const int64_t step = pattern->record_step = dims[depth - 1].step;
    pattern->record_count = pattern->offset_count;
    pattern->shortest_period = pattern->record_count * 8 >> __builtin_ctzll((uint64_t)step | 8);
    if (pattern->shortest_period > PVI_MAX_PERIOD || pvi_abs(step) > max_step) {
        return false;
    }
    repeat_offsets(pattern, step, pvi_max(pattern->shortest_period, PVI_SEGMENT_BYTES));
    pvi_shuffle_set_clear(&pattern->shuffles);
    pvi_shuffle_set_add(&pattern->shuffles, pattern, bit);
    return pattern->shuffles.shuffle_count > 0;
}
