#include "cpu/pattern.h"

enum {
    NO_BYTE = 0x80,
    MAX_STEP_BITS = 1 << 24 /* keeps the offsets within 32 bits */
};

/* How many of at most `count` codes from `first` on lie in one window, and where that starts. */
static int64_t fill_window(const pvi_pattern *pattern, int skip, int bits, int64_t first,
                           int64_t count, int64_t *window_byte) {
    int64_t low = INT32_MAX;
    int64_t high = INT32_MIN;
    for (int64_t i = 0; i < count; i++) {
        const int64_t bit = skip + pattern->offset[first + i];
        low = pvi_min(low, bit >> 3);
        high = pvi_max(high, (bit + bits - 1) >> 3);
        if (high - low >= PVI_SEGMENT_BYTES) {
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

static void add_whole_bytes(pvi_shuffle *piece, pvi_format format, int lane, int bit) {
    const int bytes = (format.bits + 7) / 8;
    for (int i = 0; i < bytes; i++) {
        piece->shuffle[0][(lane << pvi_lane_log2(format.bits)) + i] =
            byte_place(format, bit, bytes - 1 - i);
    }
}

static void add_field(pvi_shuffle *piece, pvi_format format, int lane, int bit) {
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

/* Sets which of the cheaper ways the piece can take. */
static void classify(pvi_shuffle *piece, pvi_format format, const int32_t *offsets, int64_t count,
                     int skip) {
    const int first_bit = (skip + offsets[0]) & 7;
    bool same_place = true;
    for (int lane = 0; lane < count; lane++) {
        same_place &= ((skip + offsets[lane]) & 7) == first_bit;
    }
    const int bits_after = 8 - first_bit - format.bits;
    piece->whole_bytes = same_place && first_bit == 0 && format.bits % 8 == 0;
    piece->shift = (int8_t)(!same_place || bits_after < 0 ? -1
                            : format.big_endian           ? bits_after
                                                          : first_bit);
}

static bool add_piece(pvi_pattern *pattern, int skip, pvi_format format, int64_t first,
                      int64_t count) {
    pvi_phase *phase = &pattern->phase[skip];
    pvi_shuffle *piece = &pattern->piece[phase->first_piece + phase->piece_count++];
    *piece = (pvi_shuffle){.first_lane = (int32_t)first, .bits = format.bits};
    memset(piece->shuffle, NO_BYTE, sizeof piece->shuffle);
    classify(piece, format, pattern->offset + first, count, skip);
    if (fill_window(pattern, skip, format.bits, first, count, &piece->offset_bytes) < count ||
        (!piece->whole_bytes && format.bits > 32)) {
        return false;
    }
    const bool moves_bytes = piece->whole_bytes || piece->shift >= 0;
    for (int lane = 0; lane < count; lane++) {
        const int64_t bit = skip + pattern->offset[first + lane] - 8 * piece->offset_bytes;
        (moves_bytes ? add_whole_bytes : add_field)(piece, format, lane, (int)bit);
    }
    phase->first_byte = (int32_t)pvi_min(phase->first_byte, piece->offset_bytes);
    phase->end_byte = (int32_t)pvi_max(phase->end_byte, piece->offset_bytes + PVI_SEGMENT_BYTES);
    return true;
}

/* Each piece is run over all periods before the next, so only a lone one may have spare lanes:
 * what it writes to them, the next period overwrites. */
static bool add_pieces(pvi_pattern *pattern, int skip, pvi_format format) {
    const int64_t lanes = PVI_SEGMENT_BYTES >> pvi_lane_log2(format.bits);
    int64_t window_byte = 0;
    const int64_t fitting = fill_window(pattern, skip, format.bits, 0, lanes, &window_byte);
    const int64_t period =
        pvi_max(fitting / pattern->shortest_period, 1) * pattern->shortest_period;
    pattern->phase[skip].period = (int32_t)period;
    pattern->phase[skip].period_bytes =
        (int32_t)(period / pattern->record_count * pattern->record_step / 8);
    if (period <= lanes) {
        return period > 1 && add_piece(pattern, skip, format, 0, period);
    }
    bool fits = period <= lanes * PVI_MAX_PIECES;
    for (int64_t first = 0; fits && first < period; first += lanes) {
        fits = add_piece(pattern, skip, format, pvi_min(first, period - lanes), lanes);
    }
    return fits;
}

/* Rows may start at any bit in turn, so the pieces are kept while there is room. */
static void learn_phase(pvi_pattern *pattern, int skip, pvi_format format) {
    if (pattern->piece_count > PVI_MAX_PIECES) {
        pattern->piece_count = 0;
        pattern->known_phases = 0;
    }
    pvi_phase *phase = &pattern->phase[skip];
    *phase = (pvi_phase){
        .first_byte = INT32_MAX, .end_byte = INT32_MIN, .first_piece = pattern->piece_count};
    if (!add_pieces(pattern, skip, format)) {
        phase->piece_count = 0;
    }
    pattern->piece_count += phase->piece_count;
    pattern->known_phases |= 1U << skip;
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
    repeat_offsets(pattern, step, pvi_max(pattern->shortest_period, PVI_SEGMENT_BYTES));
    pattern->piece_count = 0;
    pattern->known_phases = 0;
    learn_phase(pattern, (int)(bit & 7), source->format);
    return pattern->piece_count > 0;
}

/* The codes from the start of a period up to code `count`. */
static void read_singly(const pvi_pattern *pattern, const pvi_source *source, uint8_t *out,
                        int64_t bit, int64_t from_period, int64_t count) {
    const pvi_phase *phase = &pattern->phase[bit & 7];
    const int lane_log2 = pvi_lane_log2(source->format.bits);
    for (int64_t number = from_period; number * phase->period < count; number++) {
        const int64_t start = number * phase->period;
        const int64_t period_bit = bit + number * phase->period_bytes * 8;
        for (int64_t i = 0; i < pvi_min(phase->period, count - start); i++) {
            const uint64_t code =
                pvi_load_code(source->data, period_bit + pattern->offset[i], source->format);
            memcpy(out + ((start + i) << lane_log2), &code, sizeof code);
        }
    }
}

static bool may_read_period(const pvi_phase *phase, pvi_bounds bounds, int64_t first_byte,
                            int64_t number) {
    const int64_t byte = first_byte + number * phase->period_bytes;
    return byte + phase->first_byte >= bounds.first && byte + phase->end_byte <= bounds.end;
}

void pvi_pattern_read(pvi_pattern *pattern, const pvi_kernels *kernels, const pvi_source *source,
                      uint8_t *out, int64_t bit, int64_t records) {
    if (!(pattern->known_phases >> (bit & 7) & 1)) {
        learn_phase(pattern, (int)(bit & 7), source->format);
    }
    const pvi_phase *phase = &pattern->phase[bit & 7];
    const int lane_log2 = pvi_lane_log2(source->format.bits);
    const int64_t period = phase->period;
    const int64_t count = records * pattern->record_count;
    const int64_t reach = (records - 1) * pattern->record_step;
    const pvi_bounds bounds =
        pvi_source_bounds(source, bit + pattern->record_first + pvi_min(reach, 0),
                          bit + pattern->record_end + pvi_max(reach, 0));
    int64_t first = 0;
    int64_t end = phase->piece_count > 0 ? pvi_quotient(count + period - 1, period) : 0;
    while (first < end && !may_read_period(phase, bounds, bit >> 3, first)) {
        first++;
    }
    while (first < end && !may_read_period(phase, bounds, bit >> 3, end - 1)) {
        end--;
    }
    if (first > 0) {
        read_singly(pattern, source, out, bit, 0, pvi_min(first * period, count));
    }
    for (int i = 0; first < end && i < phase->piece_count; i++) {
        const pvi_shuffle *piece = &pattern->piece[phase->first_piece + i];
        const pvi_rows rows = {
            .out = out + ((first * period + piece->first_lane) << lane_log2),
            .in = source->data + ((bit >> 3) + first * phase->period_bytes + piece->offset_bytes),
            .out_pitch = period << lane_log2,
            .in_pitch = phase->period_bytes,
            .count = end - first,
        };
        kernels->gather(&rows, piece);
    }
    if (end * period < count) {
        read_singly(pattern, source, out, bit, end, count);
    }
}
