/* Covers each cache line of a period's results with as few loads as it can. */
#include "cpu/schedule/swizzle.h"

enum {
    NO_BYTE = 0x80
};

/* The offset in src of each byte of a line, and the set of those that have one. */
typedef struct line_bytes {
    int64_t source[PVI_LINE_BYTES];
    uint64_t wanted;
    int64_t segment_lowest[PVI_LINE_SEGMENTS];
    int64_t lowest;
    int64_t highest;
} line_bytes;

/* Shifted words are loaded whole. */
static int64_t load_offset(const pvi_swizzle_schedule *swizzle, int64_t byte) {
    return swizzle->words.mask != 0 ? byte & ~(int64_t)1 : byte;
}

/* These two set the shuffles of loads that follow each other from `first` on. They return false if
 * some byte is not in a load that can give it. */
static bool try_dense(pvi_swizzle_line *line, const line_bytes *bytes, int64_t first,
                      int64_t loads) {
    memset(line->shuffle, NO_BYTE, sizeof line->shuffle);
    for (uint64_t left = bytes->wanted; left != 0; left &= left - 1) {
        const int i = __builtin_ctzll(left);
        const uint64_t place = (uint64_t)(bytes->source[i] - first);
        const uint64_t number =
            place / PVI_SEGMENT_BYTES - (uint64_t)(i / PVI_SEGMENT_BYTES * loads);
        if (number >= (uint64_t)loads) {
            return false;
        }
        line->shuffle[number][i] = place % PVI_SEGMENT_BYTES;
    }
    line->shape = PVI_LOADS_DENSE;
    return true;
}

static bool try_packed(pvi_swizzle_line *line, const line_bytes *bytes, int64_t first,
                       int64_t loads, int vector_bytes) {
    const int piece_log2 = pvi_log2(PVI_SEGMENT_BYTES) - pvi_log2(loads);
    const int segments_log2 = pvi_log2(vector_bytes / PVI_SEGMENT_BYTES);
    memset(line->shuffle, NO_BYTE, sizeof line->shuffle);
    for (uint64_t left = bytes->wanted; left != 0; left &= left - 1) {
        const int i = __builtin_ctzll(left);
        const uint64_t place = (uint64_t)(bytes->source[i] - first);
        if (place / PVI_SEGMENT_BYTES != (uint64_t)i >> piece_log2) {
            return false;
        }
        const int number = (i & (vector_bytes - 1)) >> piece_log2 >> segments_log2;
        const int segment_start = (int)place & (vector_bytes - 1) & -PVI_SEGMENT_BYTES;
        line->shuffle[number][(i & -vector_bytes) + segment_start + (number << piece_log2) +
                              (i & ((1 << piece_log2) - 1))] = place % PVI_SEGMENT_BYTES;
    }
    line->shape = PVI_LOADS_PACKED;
    return true;
}

/* Covers `count` segments from `first` on with loads that they share. Each starts at the lowest
 * byte that is left. Returns how many it takes, or one more than `most`. */
static int cover_segments(pvi_swizzle_line *line, const pvi_swizzle_schedule *swizzle,
                          const line_bytes *bytes, int first, int count, int most) {
    uint64_t left = bytes->wanted & pvi_mask(count * PVI_SEGMENT_BYTES)
                                        << first * PVI_SEGMENT_BYTES;
    int64_t lowest = bytes->segment_lowest[first];
    lowest = pvi_min(lowest, bytes->segment_lowest[first + count - 1]);
    int loads = 0;
    for (int number = 0; number < most; number++) {
        const int64_t offset = load_offset(swizzle, left != 0 ? lowest : bytes->lowest);
        loads += left != 0;
        lowest = INT64_MAX;
        for (uint64_t rest = left; rest != 0; rest &= rest - 1) {
            const int i = __builtin_ctzll(rest);
            if (bytes->source[i] - offset < PVI_SEGMENT_BYTES) {
                line->shuffle[number][i] = (uint8_t)(bytes->source[i] - offset);
                left ^= (uint64_t)1 << i;
            } else {
                lowest = pvi_min(lowest, bytes->source[i]);
            }
        }
        line->offset[number][first] = line->offset[number][first + count - 1] = offset;
    }
    return left == 0 ? loads : most + 1;
}

static bool try_shape(pvi_swizzle_line *line, const pvi_swizzle_schedule *swizzle,
                      const line_bytes *bytes, pvi_load_shape shape, int most) {
    const int count = shape == PVI_LOADS_PAIRED ? 2 : 1;
    memset(line->shuffle, NO_BYTE, sizeof line->shuffle);
    line->shape = shape;
    line->loads = 1;
    for (int first = 0; first < PVI_LINE_SEGMENTS && line->loads <= most; first += count) {
        line->loads =
            (int)pvi_max(line->loads, cover_segments(line, swizzle, bytes, first, count, most));
    }
    return line->loads <= most;
}

static bool cover_line(pvi_swizzle_line *line, pvi_swizzle_schedule *swizzle,
                       const line_bytes *bytes) {
    const int most = swizzle->words.mask != 0 ? PVI_SHIFTED_LOADS : PVI_SWIZZLE_LOADS;
    const int64_t first = load_offset(swizzle, bytes->lowest);
    const int64_t loads = (bytes->highest - first) / PVI_LINE_BYTES + 1;
    if (loads <= most &&
        ((loads != 3 && (loads == 1 || bytes->wanted == UINT64_MAX) &&
          try_packed(line, bytes, first, loads, 4 * swizzle->kernels->f32_lanes)) ||
         (loads != 1 && try_dense(line, bytes, first, loads)))) {
        memset(line->offset, 0, sizeof line->offset);
        line->offset[0][0] = first;
        line->loads = (int)loads;
        swizzle->excess_bytes =
            pvi_max(swizzle->excess_bytes, first + loads * PVI_LINE_BYTES - 1 - bytes->highest);
        return true;
    }
    swizzle->excess_bytes = pvi_max(swizzle->excess_bytes, PVI_SEGMENT_BYTES - 1);
    /* Two segments can share their loads where each record takes little of each. */
    return (2 * pvi_abs(swizzle->record_step) <= swizzle->record_bytes &&
            try_shape(line, swizzle, bytes, PVI_LOADS_PAIRED, most)) ||
           try_shape(line, swizzle, bytes, PVI_LOADS_APART, most);
}

/* Lists the bytes of a line that starts so far into the period, and sets its fill. */
static void list_bytes(line_bytes *bytes, pvi_swizzle_line *line,
                       const pvi_swizzle_schedule *swizzle, int64_t start) {
    const int64_t record_bytes = swizzle->record_bytes;
    const int64_t step = swizzle->record_step;
    int64_t in_record = start % record_bytes;
    int64_t record_offset = start / record_bytes * step;
    int64_t highest = INT64_MIN;
    uint64_t wanted = 0;
    bytes->lowest = INT64_MAX;
    for (int k = 0, i = 0; k < PVI_LINE_SEGMENTS; k++) {
        int64_t lowest = INT64_MAX;
        for (; i < (k + 1) * PVI_SEGMENT_BYTES; i++) {
            const int64_t source = swizzle->source[in_record];
            line->fill[i] = swizzle->fill[in_record];
            if (source != PVI_CONSTANT_BYTE) {
                bytes->source[i] = record_offset + source;
                wanted |= (uint64_t)1 << i;
                lowest = pvi_min(lowest, record_offset + source);
                highest = pvi_max(highest, record_offset + source);
            }
            if (++in_record == record_bytes) {
                in_record = 0;
                record_offset += step;
            }
        }
        bytes->segment_lowest[k] = lowest;
        bytes->lowest = pvi_min(bytes->lowest, lowest);
    }
    bytes->wanted = wanted;
    bytes->highest = highest;
}

static bool has_lines(const pvi_swizzle_schedule *swizzle) {
    const pvi_swizzle_key *key = &swizzle->lines_key;
    const size_t bytes = (size_t)swizzle->record_bytes;
    return key->kernels == swizzle->kernels && key->record_bytes == swizzle->record_bytes &&
           key->record_step == swizzle->record_step &&
           key->shifts_words == (swizzle->words.mask != 0) &&
           memcmp(key->source, swizzle->source, bytes * sizeof key->source[0]) == 0 &&
           memcmp(key->fill, swizzle->fill, bytes) == 0;
}

static void set_key(pvi_swizzle_key *key, const pvi_swizzle_schedule *swizzle) {
    const size_t bytes = (size_t)swizzle->record_bytes;
    key->kernels = swizzle->kernels;
    key->record_bytes = swizzle->record_bytes;
    key->record_step = swizzle->record_step;
    key->shifts_words = swizzle->words.mask != 0;
    memcpy(key->source, swizzle->source, bytes * sizeof key->source[0]);
    memcpy(key->fill, swizzle->fill, bytes);
}

bool pvi_make_swizzle_lines(pvi_swizzle_schedule *swizzle) {
    if (has_lines(swizzle)) {
        return true;
    }
    swizzle->lines_key.kernels = NULL;
    swizzle->excess_bytes = 0;
    for (int64_t i = 0; i < swizzle->line_count; i++) {
        line_bytes bytes;
        list_bytes(&bytes, &swizzle->line[i], swizzle, i * PVI_LINE_BYTES);
        if (bytes.wanted == 0 || !cover_line(&swizzle->line[i], swizzle, &bytes)) {
            return false;
        }
    }
    if (swizzle->record_bytes <= PVI_SWIZZLE_KEY_BYTES) {
        set_key(&swizzle->lines_key, swizzle);
    }
    return true;
}
