/* The kernel that transposes packed codes, whose rows may start at any bit, and short rows of
 * bytes.
 *
 * It takes a band of as many rows as a vector has bytes, loads 16 bytes of each, and transposes
 * those into 16 byte planes. The planes are shifted so that all rows start at bit 0, and then a
 * column is a bit field of one plane or of a few. So the cost of finding and loading a row is
 * shared by all its codes in those 16 bytes. */
#ifndef PVI_CPU_KERNELS_TRANSPOSE_BITS_H
#define PVI_CPU_KERNELS_TRANSPOSE_BITS_H

#include "cpu/kernels/narrow.h"
#include "cpu/kernels/streaming.h"
#include "cpu/kernels/transpose.h"

enum {
    USABLE_PLANES = PVI_SEGMENT_BYTES - 1 /* The shift needs the plane after each. */
};

typedef struct row_band {
    vu8 skip;               /* The bits of each row's first byte before its lowest code. */
    const int64_t *offsets; /* Of those bytes. */
    bool is_near_end;       /* A whole load might touch forbidden bytes. */
} row_band;

static inline int64_t group_bits(const pvi_bit_matrix *matrix) {
    return (matrix->in_group.count - 1) * matrix->in_group.step + matrix->format.bits;
}

static inline int64_t row_span_bits(const pvi_bit_matrix *matrix) {
    return (matrix->groups.count - 1) * pvi_abs(matrix->groups.step) + group_bits(matrix);
}

static inline row_band find_band(const pvi_bit_matrix *matrix, int64_t first_row) {
    const int64_t sure_bytes = (row_span_bits(matrix) + 7) / 8;
    const uint16_t last = (uint16_t)((uintptr_t)matrix->data + (uintptr_t)sure_bytes - 1);
    vu16 bits[2];
    vi16 ends_page = {0};
    for (int64_t i = 0; i < 2; i++) {
        bits[i] = (vu16)load(matrix->rows->low_bits + first_row + i * BYTES / 2);
        ends_page |=
            (vi16)(((bits[i] >> 3) + last) % PVI_PAGE_BYTES) >= PVI_PAGE_BYTES - USABLE_PLANES;
    }
    return (row_band){(vu8)narrow_i16((vi16)(bits[0] & 7), (vi16)(bits[1] & 7)),
                      matrix->rows->offset + first_row,
                      matrix->rows->highest + sure_bytes + USABLE_PLANES > matrix->end_byte ||
                          (matrix->has_gaps && any_set((vi8)ends_page))};
}

static inline void prefetch_band(const pvi_bit_matrix *matrix, const row_band *band) {
    const uintptr_t data = (uintptr_t)matrix->data;
    if (matrix->ahead.first_bytes != 0) {
        prefetch_in_rows(data + (uintptr_t)matrix->ahead.first_bytes, band->offsets, BYTES);
    }
    for (int64_t i = row_span_bits(matrix) / 8; matrix->ahead.last_bytes != 0 && i >= 0;
         i -= PVI_LINE_BYTES) {
        prefetch_in_rows(data + (uintptr_t)(matrix->ahead.last_bytes + i), band->offsets, BYTES);
    }
}

/* Loads 16 bytes of each row from `first_byte` on, or fewer where those are not all allowed. */
__attribute__((noinline)) static void load_near_end(vu8 *segments, const pvi_bit_matrix *matrix,
                                                    const row_band *band, int64_t first_byte) {
    const int64_t span_bits = row_span_bits(matrix);
    for (int64_t i = 0; i < BYTES; i++) {
        uint8_t *out = (uint8_t *)&segments[i % PVI_SEGMENT_BYTES] + (i & -PVI_SEGMENT_BYTES);
        const int64_t offset = band->offsets[i] + first_byte;
        const uint8_t *in = matrix->data + offset;
        if (offset + PVI_SEGMENT_BYTES <= matrix->end_byte &&
            (uintptr_t)in % PVI_PAGE_BYTES <= PVI_PAGE_BYTES - PVI_SEGMENT_BYTES) {
            store_segment(out, load_segment(in));
        } else {
            const int64_t own_bytes = (band->skip[i] + span_bits + 7) / 8 - first_byte;
            store_segment(out, (segment){0});
            memcpy(out, in, (size_t)pvi_min(own_bytes, PVI_SEGMENT_BYTES));
        }
    }
}

static inline void load_planes(vu8 *planes, const pvi_bit_matrix *matrix, const row_band *band,
                               int64_t first_byte) {
    vu8 segments[PVI_SEGMENT_BYTES];
    if (band->is_near_end) {
        load_near_end(planes, matrix, band, first_byte);
        memcpy(segments, planes, sizeof segments);
    } else {
#pragma GCC unroll 16
        for (int64_t i = 0; i < PVI_SEGMENT_BYTES; i++) {
            segments[i] = load_stacked(matrix->data + first_byte, band->offsets + i,
                                       PVI_SEGMENT_BYTES, SEGMENTS);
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
    const int64_t step = matrix->groups.step;
    const int64_t out_pitch = matrix->groups.out_pitch;
    const pvi_columns in_group = matrix->in_group;
    const int64_t width = group_bits(matrix);
    const int64_t span_bits = row_span_bits(matrix);
    const bool is_aligned = !any_set(band->skip != 0);
    const int64_t usable = USABLE_PLANES + is_aligned;
    vu8 planes[PVI_SEGMENT_BYTES];
    int64_t bit = step < 0 ? span_bits - width : 0;
    while (bit >= 0 && bit + width <= span_bits) {
        const int64_t first_byte = step < 0 ? pvi_max((bit + width + 7) / 8 - usable, 0) : bit / 8;
        const int64_t room_bits = pvi_min(8 * usable, span_bits - 8 * first_byte);
        load_planes(planes, matrix, band, first_byte);
        if (!is_aligned) {
            align_planes(planes, (room_bits + 7) / 8, band->skip, big_endian);
        }
        const int64_t first = bit - 8 * first_byte;
        int64_t place = 0;
        uint8_t *next = NULL;
        for (int64_t i = 0; i < in_group.count; i++) {
            const uint64_t lowest = (uint64_t)(i * in_group.step);
            next = out + i * in_group.out_pitch;
            for (place = first + (int64_t)lowest;
                 (uint64_t)place - lowest <= (uint64_t)(room_bits - width);
                 place += step, next += out_pitch) {
                store_column(next, planes, place, bits, two_bytes, big_endian);
            }
        }
        out = next - (in_group.count - 1) * in_group.out_pitch;
        bit = place - (width - bits) + 8 * first_byte;
    }
}

static void transpose_bits(uint8_t *out, const pvi_bit_matrix *matrix) {
    const bool two_bytes = matrix->format.bits > 8;
    const int64_t rows = matrix->rows->count;
    for (int64_t next_row = 0; next_row < rows; next_row += BYTES) {
        const int64_t row = pvi_max(pvi_min(next_row, rows - BYTES), 0);
        const row_band band = find_band(matrix, row);
        prefetch_band(matrix, &band);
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
