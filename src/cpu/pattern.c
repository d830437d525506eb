#include "cpu/pattern.h"

enum {
    NO_BYTE = 0x80,
    MAX_STEP_BITS = 1 << 24 /* keeps the offsets within 32 bits */
};

/* How many of at most `count` codes from `first` on lie in one window, and where that starts. */
static int64_t fill_window(const pvi_pattern *pattern, int bits, int64_t first, int64_t count,
                           int64_t *window_byte) {
    int64_t low = INT32_MAX;
    int64_t high = INT32_MIN;
    for (int64_t i = 0; i < count; i++) {
        const int64_t bit = pattern->phase + pattern->offset[first + i];
        low = pvi_min(low, bit >> 3);
        high = pvi_max(high, (bit + bits - 1) >> 3);
        if (high - low >= PVI_WINDOW_BYTES) {
            return i;
        }
        *window_byte = low;
    }
    return count;
}

/* The place in the window of byte `rank` of a code, counted from its most significant. */
static uint8_t byte_place(pvi_format format, int bit, int rank) {
    const int bytes = (bit % 8 + format.bits + 7) / 8;
    return (uint8_t)(rank >= bytes ? NO_BYTE
                                   : bit / 8 + (format.big_endian ? rank : bytes - 1 - rank));
}

static void add_whole_bytes(pvi_piece *piece, pvi_format format, int lane, int bit) {
    const int bytes = format.bits / 8;
    for (int i = 0; i < bytes; i++) {
        piece->shuffle[0][(lane << pvi_lane_log2(format.bits)) + i] =
            byte_place(format, bit, bytes - 1 - i);
    }
}

static void add_field(pvi_piece *piece, pvi_format format, int lane, int bit) {
    const int field_bytes = format.bits > 16 ? 4 : 2;
    const int half = format.bits <= 8 ? lane % 2 : 0;
    const int place = format.bits <= 8 ? lane - half : lane * field_bytes;
    const int unused_high_bits = (format.big_endian ? bit : -bit - format.bits) & 7;
    for (int rank = 0; rank < field_bytes; rank++) {
        piece->shuffle[half][place + field_bytes - 1 - rank] = byte_place(format, bit, rank);
    }
    piece->factor[half][place] = (uint8_t)(1U << unused_high_bits);
    if (format.bits > 8) {
        piece->shuffle[1][place] = byte_place(format, bit, field_bytes);
        piece->factor[1][place] = piece->factor[0][place];
        piece->spills |= piece->shuffle[1][place] != NO_BYTE;
    }
}

static bool add_piece(pvi_pattern *pattern, pvi_format format, int64_t first, int64_t count) {
    pvi_piece *piece = &pattern->piece[pattern->piece_count];
    *piece = (pvi_piece){.first_lane = (int32_t)first, .bits = format.bits};
    memset(piece->shuffle, NO_BYTE, sizeof piece->shuffle);
    if (fill_window(pattern, format.bits, first, count, &piece->offset_bytes) < count) {
        return false;
    }
    int stray_bits = format.bits;
    for (int lane = 0; lane < count; lane++) {
        stray_bits |= pattern->phase + pattern->offset[first + lane];
    }
    piece->whole_bytes = stray_bits % 8 == 0;
    if (!piece->whole_bytes && format.bits > 32) {
        return false;
    }
    for (int lane = 0; lane < count; lane++) {
        const int64_t bit =
            pattern->phase + pattern->offset[first + lane] - 8 * piece->offset_bytes;
        (piece->whole_bytes ? add_whole_bytes : add_field)(piece, format, lane, (int)bit);
    }
    pattern->touched.first = pvi_min(pattern->touched.first, piece->offset_bytes);
    pattern->touched.end = pvi_max(pattern->touched.end, piece->offset_bytes + PVI_WINDOW_BYTES);
    pattern->piece_count++;
    return true;
}

/* Each piece is run over all periods before the next, so only a lone one may have spare lanes:
 * what it writes to them, the next period overwrites. */
static bool add_pieces(pvi_pattern *pattern, pvi_format format) {
    const int64_t lanes = PVI_WINDOW_BYTES >> pvi_lane_log2(format.bits);
    int64_t window_byte = 0;
    const int64_t fitting = fill_window(pattern, format.bits, 0, lanes, &window_byte);
    pattern->period = pvi_max(fitting / pattern->shortest_period, 1) * pattern->shortest_period;
    if (pattern->period <= lanes) {
        return pattern->period > 1 && add_piece(pattern, format, 0, pattern->period);
    }
    bool fits = pattern->period <= lanes * PVI_MAX_PIECES;
    for (int64_t first = 0; fits && first < pattern->period; first += lanes) {
        fits = add_piece(pattern, format, pvi_min(first, pattern->period - lanes), lanes);
    }
    return fits;
}

static void set_phase(pvi_pattern *pattern, pvi_format format, int phase) {
    pattern->phase = phase;
    pattern->piece_count = 0;
    pattern->touched = (pvi_bounds){INT32_MAX, INT32_MIN};
    if (!add_pieces(pattern, format)) {
        pattern->piece_count = 0;
    }
    pattern->period_bytes = pattern->period / pattern->record_count * pattern->record_step / 8;
}

/* Repeats the offsets so far, `step` bits on each time, until there are `count`. */
static void repeat_offsets(pvi_pattern *pattern, int64_t step, int64_t count) {
    for (int64_t i = pattern->offset_count; i < count; i++) {
        pattern->offset[i] = (int32_t)(pattern->offset[i - pattern->offset_count] + step);
    }
    pattern->offset_count = count;
}

bool pvi_pattern_init(pvi_pattern *pattern, const pvi_source *source, const pvi_level *levels,
                      int depth, int64_t bit) {
    const int64_t max_step = source->gapless ? MAX_STEP_BITS : 8 * (PVI_PAGE_BYTES - 1);
    pattern->offset[0] = 0;
    pattern->offset_count = 1;
    pattern->record_first = 0;
    pattern->record_end = source->format.bits;
    for (const pvi_level *level = levels; level < levels + depth - 1; level++) {
        const int64_t count = pattern->offset_count * level->size;
        if (!level->whole || count > PVI_MAX_PERIOD || pvi_abs(level->step) > max_step) {
            return false;
        }
        repeat_offsets(pattern, level->step, count);
        *(level->step < 0 ? &pattern->record_first : &pattern->record_end) +=
            (level->size - 1) * level->step;
    }
    const int64_t step = pattern->record_step = levels[depth - 1].step;
    pattern->record_count = pattern->offset_count;
    pattern->shortest_period = pattern->record_count * 8 >> __builtin_ctzll((uint64_t)step | 8);
    if (pattern->shortest_period > PVI_MAX_PERIOD || pvi_abs(step) > max_step) {
        return false;
    }
    repeat_offsets(pattern, step, pvi_max(pattern->shortest_period, PVI_WINDOW_BYTES));
    set_phase(pattern, source->format, (int)(bit & 7));
    return pattern->piece_count > 0;
}

/* Codes `first` to `end`, the first of which starts a period. */
static void read_singly(const pvi_pattern *pattern, const pvi_source *source, uint8_t *out,
                        int64_t bit, int64_t first, int64_t end) {
    const int lane_log2 = pvi_lane_log2(source->format.bits);
    for (int64_t start = first; start < end; start += pattern->period) {
        const int64_t period_bit = bit + start / pattern->period * pattern->period_bytes * 8;
        for (int64_t i = 0; i < pvi_min(pattern->period, end - start); i++) {
            const uint64_t code =
                pvi_load_code(source->data, period_bit + pattern->offset[i], source->format);
            memcpy(out + ((start + i) << lane_log2), &code, sizeof code);
        }
    }
}

static bool may_read_period(const pvi_pattern *pattern, pvi_bounds bounds, int64_t first_byte,
                            int64_t number) {
    const int64_t byte = first_byte + number * pattern->period_bytes;
    return byte + pattern->touched.first >= bounds.first &&
           byte + pattern->touched.end <= bounds.end;
}

void pvi_pattern_read(pvi_pattern *pattern, const pvi_kernels *kernels, const pvi_source *source,
                      uint8_t *out, int64_t bit, int64_t records) {
    if ((bit & 7) != pattern->phase) {
        set_phase(pattern, source->format, (int)(bit & 7));
    }
    const int lane_log2 = pvi_lane_log2(source->format.bits);
    const int64_t count = records * pattern->record_count;
    const int64_t reach = (records - 1) * pattern->record_step;
    const pvi_bounds bounds =
        pvi_source_bounds(source, bit + pattern->record_first + pvi_min(reach, 0),
                          bit + pattern->record_end + pvi_max(reach, 0));
    int64_t first = 0;
    int64_t end = pattern->piece_count > 0 ? pvi_ceil_div(count, pattern->period) : 0;
    while (first < end && !may_read_period(pattern, bounds, bit >> 3, first)) {
        first++;
    }
    while (first < end && !may_read_period(pattern, bounds, bit >> 3, end - 1)) {
        end--;
    }
    read_singly(pattern, source, out, bit, 0, pvi_min(first * pattern->period, count));
    for (int i = 0; first < end && i < pattern->piece_count; i++) {
        const pvi_piece *piece = &pattern->piece[i];
        const pvi_rows rows = {
            .out = out + ((first * pattern->period + piece->first_lane) << lane_log2),
            .in = source->data + ((bit >> 3) + first * pattern->period_bytes + piece->offset_bytes),
            .out_pitch = pattern->period << lane_log2,
            .in_pitch = pattern->period_bytes,
            .count = end - first,
        };
        kernels->gather(&rows, piece);
    }
    read_singly(pattern, source, out, bit, end * pattern->period, count);
}
