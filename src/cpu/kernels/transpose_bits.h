/* The kernel that transposes packed codes, whose rows may start at any bit.
 *
 * It takes a band of as many rows as a vector has bytes, loads 16 bytes of each, and transposes
 * those into 16 byte planes. The planes are shifted so that all rows start at bit 0, and then a
 * column is a bit field of one plane or of a few. So the cost of finding and loading a row is
 * shared by all its codes in those 16 bytes. */
#ifndef PVI_CPU_KERNELS_TRANSPOSE_BITS_H
#define PVI_CPU_KERNELS_TRANSPOSE_BITS_H

#include "cpu/kernels/streaming.h"
#include "cpu/kernels/transpose.h"

enum {
    USABLE_PLANES = PVI_SEGMENT_BYTES - 1 /* The shift needs the plane after each. */
};

typedef struct row_band {
    const uint8_t *start[BYTES]; /* The byte with each row's lowest code. */
    vu8 skip;                    /* The bits of that byte before the code. */
    bool is_near_end;            /* A whole load might touch forbidden bytes. */
} row_band;

static inline int64_t row_span_bits(const pvi_bit_matrix *matrix) {
    return (matrix->columns - 1) * pvi_abs(matrix->step) + matrix->format.bits;
}

/* Locates the rows of a band. Where the matrix has too few, its last row is repeated. */
static inline void find_band(row_band *band, const pvi_bit_matrix *matrix, int64_t first_row) {
    const int64_t lowest = matrix->bit + pvi_min((matrix->columns - 1) * matrix->step, 0);
    const int64_t sure_bytes = (row_span_bits(matrix) + 7) / 8;
    const int64_t *offsets = matrix->offsets + first_row;
    const int64_t last = matrix->rows - 1 - first_row;
    const uint8_t *data = matrix->data;
    int64_t highest = INT64_MIN;
    for (int64_t i = 0; i < BYTES; i++) {
        const int64_t bit = lowest + offsets[pvi_min(i, last)];
        band->start[i] = data + (bit >> 3);
        ((uint8_t *)&band->skip)[i] = (uint8_t)bit;
        highest = pvi_max(highest, bit);
    }
    band->is_near_end = (highest >> 3) + sure_bytes + USABLE_PLANES > matrix->end_byte;
    for (int64_t i = 0; matrix->has_gaps && i < BYTES; i++) {
        band->is_near_end |=
            ((uintptr_t)band->start[i] + (uintptr_t)sure_bytes - 1) % PVI_PAGE_BYTES >=
            PVI_PAGE_BYTES - USABLE_PLANES;
    }
    for (int64_t i = 0; matrix->ahead_bytes != 0 && i < BYTES; i++) {
        pvi_prefetch_row(band->start[i], matrix->ahead_bytes, sure_bytes);
    }
    band->skip &= 7;
}

/* Loads 16 bytes of each row from `first_byte` on, but reads only the rows' own bytes. */
__attribute__((noinline)) static void load_near_end(vu8 *segments, const row_band *band,
                                                    int64_t first_byte, int64_t span_bits) {
    memset(segments, 0, PVI_SEGMENT_BYTES * sizeof *segments);
    for (int64_t i = 0; i < BYTES; i++) {
        const int64_t bytes = (band->skip[i] + span_bits + 7) / 8 - first_byte;
        memcpy((uint8_t *)&segments[i % PVI_SEGMENT_BYTES] + (i & -PVI_SEGMENT_BYTES),
               band->start[i] + first_byte, (size_t)pvi_min(bytes, PVI_SEGMENT_BYTES));
    }
}

static inline void load_planes(vu8 *planes, const row_band *band, int64_t first_byte,
                               int64_t span_bits) {
    vu8 segments[PVI_SEGMENT_BYTES];
    if (band->is_near_end) {
        load_near_end(planes, band, first_byte, span_bits);
        memcpy(segments, planes, sizeof segments);
    } else {
#pragma GCC unroll 16
        for (int64_t i = 0; i < PVI_SEGMENT_BYTES; i++) {
            segment parts[SEGMENTS];
            for (int64_t k = 0; k < SEGMENTS; k++) {
                parts[k] = load_segment(band->start[i + k * PVI_SEGMENT_BYTES] + first_byte);
            }
            segments[i] = join_segments(parts);
        }
    }
    interleave(segments, PVI_SEGMENT_BYTES, 1);
#pragma GCC unroll 16
    for (int64_t i = 0; i < PVI_SEGMENT_BYTES; i++) {
        planes[i] = segments[i];
    }
}

/* Shifts each row by its own number of skipped bits. With no variable shift of 16-bit lanes, a
 * multiplication brings the wanted 8 bits to the top of each. */
static inline void align_planes(vu8 *planes, int64_t count, vu8 skip, bool big_endian) {
    const vu8 powers =
        broadcast_segment((const uint8_t[PVI_SEGMENT_BYTES]){1, 2, 4, 8, 16, 32, 64, 128});
    const vu8 factor = shuffle(powers, big_endian ? skip : 7 - skip);
    const vu16 low_factor = (vu16)zip_low(factor, (vu8){0}, 1) << (big_endian ? 0 : 1);
    const vu16 high_factor = (vu16)zip_high(factor, (vu8){0}, 1) << (big_endian ? 0 : 1);
    for (int64_t i = 0; i < count; i++) {
        const vu8 low = planes[i + big_endian];
        const vu8 high = planes[i + !big_endian];
        planes[i] = (vu8)pack_i16((vi16)((vu16)zip_low(low, high, 1) * low_factor) >> 8,
                                  (vi16)((vu16)zip_high(low, high, 1) * high_factor) >> 8);
    }
}

/* Extracts from every row the field of at most 8 bits that starts at `bit`. */
SPECIALIZED vu8 field_of_planes(const vu8 *planes, int64_t bit, int bits, bool big_endian) {
    const int64_t lowest = big_endian ? bit + bits - 1 : bit;
    const int down = (int)((big_endian ? ~lowest : lowest) & 7);
    vu8 field = (vu8)((vu16)planes[lowest >> 3] >> down);
    if (down + bits > 8) {
        const vu8 above = (vu8)((vu16)planes[(lowest >> 3) + (big_endian ? -1 : 1)] << (8 - down));
        field = above ^ ((above ^ field) & (uint8_t)(0xff >> down));
    }
    return field & (uint8_t)pvi_mask(bits);
}

SPECIALIZED void store_column(uint8_t *out, const vu8 *planes, int64_t bit, int bits,
                              bool two_bytes, bool big_endian) {
    if (!two_bytes) {
        store(out, field_of_planes(planes, bit, bits, big_endian));
        return;
    }
    vu8 halves[2] = {field_of_planes(planes, big_endian ? bit + bits - 8 : bit, 8, big_endian),
                     field_of_planes(planes, big_endian ? bit : bit + 8, bits - 8, big_endian)};
    interleave(halves, 2, 1);
    store_in_segment_order(out, halves, 2, false);
}

/* Writes the columns of a band in order, so that what one writes past its last row is overwritten
 * by the next. */
SPECIALIZED void transpose_band(uint8_t *out, const pvi_bit_matrix *matrix, const row_band *band,
                                bool two_bytes, bool big_endian) {
    const int bits = matrix->format.bits;
    const int64_t step = matrix->step;
    const int64_t span_bits = row_span_bits(matrix);
    const int64_t out_pitch = matrix->rows << two_bytes;
    const bool is_aligned = !any_set(band->skip != 0);
    const int64_t usable = USABLE_PLANES + is_aligned;
    vu8 planes[PVI_SEGMENT_BYTES];
    int64_t bit = step < 0 ? span_bits - bits : 0;
    while (bit >= 0 && bit + bits <= span_bits) {
        const int64_t first_byte = step < 0 ? pvi_max((bit + bits + 7) / 8 - usable, 0) : bit / 8;
        const int64_t room_bits = pvi_min(8 * usable, span_bits - 8 * first_byte);
        load_planes(planes, band, first_byte, span_bits);
        if (!is_aligned) {
            align_planes(planes, (room_bits + 7) / 8, band->skip, big_endian);
        }
        int64_t place = bit - 8 * first_byte;
        for (; (uint64_t)place <= (uint64_t)(room_bits - bits); place += step, out += out_pitch) {
            store_column(out, planes, place, bits, two_bytes, big_endian);
        }
        bit = place + 8 * first_byte;
    }
}

static void transpose_bits(uint8_t *out, const pvi_bit_matrix *matrix) {
    const bool two_bytes = matrix->format.bits > 8;
    for (int64_t next_row = 0; next_row < matrix->rows; next_row += BYTES) {
        const int64_t row = pvi_max(pvi_min(next_row, matrix->rows - BYTES), 0);
        row_band band;
        find_band(&band, matrix, row);
        if (two_bytes) {
            transpose_band(out + 2 * row, matrix, &band, true, matrix->format.big_endian);
        } else if (matrix->format.big_endian) {
            transpose_band(out + row, matrix, &band, false, true);
        } else {
            transpose_band(out + row, matrix, &band, false, false);
        }
    }
}

#endif
