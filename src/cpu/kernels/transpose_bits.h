/* Transposing codes at any bit. A window from each of a vector's worth of rows is transposed as
 * bytes, into planes. Those are shifted so that all rows start alike, and then a column is a field
 * of one plane or of a few. So the cost of a row is shared by all its codes in the window. */
#ifndef PVI_CPU_KERNELS_TRANSPOSE_BITS_H
#define PVI_CPU_KERNELS_TRANSPOSE_BITS_H

#include "cpu/kernels/traffic.h"
#include "cpu/kernels/transpose.h"

enum {
    USABLE_PLANES = PVI_WINDOW_BYTES - 1 /* the shift takes from the next one */
};

typedef struct row_band {
    const uint8_t *start[BYTES]; /* of each row's lowest code */
    vu8 skip;                    /* the bits of that byte before it */
    bool is_near_end;            /* a window may reach what must not be read */
} row_band;

static inline int64_t row_span_bits(const pvi_bit_tile *tile) {
    return (tile->columns - 1) * pvi_abs(tile->step) + tile->format.bits;
}

/* Past the tile's last row, that one is repeated. */
static inline void find_band(row_band *band, const pvi_bit_tile *tile, int64_t first_row) {
    const int64_t lowest = tile->bit + pvi_min((tile->columns - 1) * tile->step, 0);
    const int64_t sure_bytes = (row_span_bits(tile) + 7) / 8;
    const int64_t *offsets = tile->offsets + first_row;
    const int64_t last = tile->rows - 1 - first_row;
    const uint8_t *data = tile->data;
    int64_t highest = INT64_MIN;
    for (int64_t i = 0; i < BYTES; i++) {
        const int64_t bit = lowest + offsets[pvi_min(i, last)];
        band->start[i] = data + (bit >> 3);
        ((uint8_t *)&band->skip)[i] = (uint8_t)bit;
        highest = pvi_max(highest, bit);
    }
    band->is_near_end = (highest >> 3) + sure_bytes + USABLE_PLANES > tile->end_byte;
    for (int64_t i = 0; tile->has_gaps && i < BYTES; i++) {
        band->is_near_end |=
            ((uintptr_t)band->start[i] + (uintptr_t)sure_bytes - 1) % PVI_PAGE_BYTES >=
            PVI_PAGE_BYTES - USABLE_PLANES;
    }
    for (int64_t i = 0; tile->ahead_bytes != 0 && i < BYTES; i++) {
        pvi_prefetch_row(band->start[i], tile->ahead_bytes, sure_bytes);
    }
    band->skip &= 7;
}

/* The windows from `first_byte` of each row on, of which only the rows' own bytes are read. */
__attribute__((noinline)) static void load_near_end(vu8 *windows, const row_band *band,
                                                    int64_t first_byte, int64_t span_bits) {
    memset(windows, 0, PVI_WINDOW_BYTES * sizeof *windows);
    for (int64_t i = 0; i < BYTES; i++) {
        const int64_t bytes = (band->skip[i] + span_bits + 7) / 8 - first_byte;
        memcpy((uint8_t *)&windows[i % PVI_WINDOW_BYTES] + (i & -PVI_WINDOW_BYTES),
               band->start[i] + first_byte, (size_t)pvi_min(bytes, PVI_WINDOW_BYTES));
    }
}

static inline void load_planes(vu8 *planes, const row_band *band, int64_t first_byte,
                               int64_t span_bits) {
    vu8 windows[PVI_WINDOW_BYTES];
    if (band->is_near_end) {
        load_near_end(planes, band, first_byte, span_bits);
        memcpy(windows, planes, sizeof windows);
    } else {
#pragma GCC unroll 16
        for (int64_t i = 0; i < PVI_WINDOW_BYTES; i++) {
            window parts[WINDOWS];
            for (int64_t k = 0; k < WINDOWS; k++) {
                parts[k] = load_window(band->start[i + k * PVI_WINDOW_BYTES] + first_byte);
            }
            windows[i] = join_windows(parts);
        }
    }
    interleave(windows, PVI_WINDOW_BYTES, 1);
#pragma GCC unroll 16
    for (int64_t i = 0; i < PVI_WINDOW_BYTES; i++) {
        planes[i] = windows[i];
    }
}

/* Drops each row's skipped bits. A product brings the wanted byte of two to the top. */
static inline void align_planes(vu8 *planes, int64_t count, vu8 skip, bool big_endian) {
    const vu8 powers =
        repeat_window((const uint8_t[PVI_WINDOW_BYTES]){1, 2, 4, 8, 16, 32, 64, 128});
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

/* The field of at most 8 bits that starts at `bit` of every row. */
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

SPECIALIZED void put_column(uint8_t *out, const vu8 *planes, int64_t bit, int bits, bool is_wide,
                            bool big_endian) {
    if (!is_wide) {
        store(out, field_of_planes(planes, bit, bits, big_endian));
        return;
    }
    vu8 halves[2] = {field_of_planes(planes, big_endian ? bit + bits - 8 : bit, 8, big_endian),
                     field_of_planes(planes, big_endian ? bit : bit + 8, bits - 8, big_endian)};
    interleave(halves, 2, 1);
    put_by_window(out, halves, 2, false);
}

/* The columns go in order, so that what one writes past its rows, the next overwrites. */
SPECIALIZED void transpose_band(uint8_t *out, const pvi_bit_tile *tile, const row_band *band,
                                bool is_wide, bool big_endian) {
    const int bits = tile->format.bits;
    const int64_t step = tile->step;
    const int64_t span_bits = row_span_bits(tile);
    const int64_t out_pitch = tile->rows << is_wide;
    const bool is_aligned = !any_set(band->skip != 0);
    const int64_t usable = USABLE_PLANES + is_aligned;
    vu8 planes[PVI_WINDOW_BYTES];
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
            put_column(out, planes, place, bits, is_wide, big_endian);
        }
        bit = place + 8 * first_byte;
    }
}

static void transpose_bits(uint8_t *out, const pvi_bit_tile *tile) {
    const bool is_wide = tile->format.bits > 8;
    for (int64_t next_row = 0; next_row < tile->rows; next_row += BYTES) {
        const int64_t row = pvi_max(pvi_min(next_row, tile->rows - BYTES), 0);
        row_band band;
        find_band(&band, tile, row);
        if (is_wide) {
            transpose_band(out + 2 * row, tile, &band, true, tile->format.big_endian);
        } else if (tile->format.big_endian) {
            transpose_band(out + row, tile, &band, false, true);
        } else {
            transpose_band(out + row, tile, &band, false, false);
        }
    }
}

#endif
