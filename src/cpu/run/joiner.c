/* Puts packed rows end to end in a buffer, so that one series goes through them all. If they run
 * backward, so does that. */
#include "cpu/run/joiner.h"

#include "cpu/tuning.h"

/* Copies exactly the bytes of a row to where more may be loaded, and its bits from there. */
__attribute__((noinline)) static void join_carefully(const pvi_reader *reader, pvi_bit_rows row) {
    uint8_t bytes[PVI_LINE_BYTES + 1 + 8] = {0};
    const uint8_t *in = row.in + (row.in_bit >> 3);
    row.in = bytes;
    row.in_bit &= 7;
    row.count = 1;
    for (int64_t left = row.bits; left > 0; left -= row.bits, row.out_bit += row.bits) {
        row.bits = pvi_min(left, 8 * (int64_t)PVI_LINE_BYTES);
        memcpy(bytes, in, (size_t)(row.in_bit + row.bits + 7) / 8);
        reader->kernels->copy_bit_rows(&row, reader->source.format.big_endian);
        in += row.bits / 8;
    }
}

static void join_rows(const pvi_reader *reader, pvi_bit_rows rows) {
    const int64_t bytes = (rows.bits + 7) / 8;
    const pvi_loaded_rows loaded = {
        rows.in_step, {0, bytes}, {0, bytes + 1 + 8}, reader->ahead.last_bytes};
    for (int64_t left = rows.count; left > 0; left -= rows.count) {
        rows.count = pvi_rows_to_load(&reader->source, &loaded, rows.in_bit,
                                      pvi_min(left, PVI_TUNE_JOINED_ROWS));
        if (rows.count > 0) {
            reader->kernels->copy_bit_rows(&rows, reader->source.format.big_endian);
        } else {
            join_carefully(reader, rows);
            rows.count = 1;
        }
        rows.in_bit += rows.count * rows.in_step;
        rows.out_bit += rows.count * rows.out_step;
    }
}

void pvi_read_joined(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                     uint8_t *out, uint8_t *scratch) {
    const pvi_layout *layout = &reader->schedule->layout;
    const pvi_series codes = pvi_series_of(layout, extent, 0);
    const pvi_series series = pvi_series_of(layout, extent, 1);
    const int64_t extent_bits = (codes.count - 1) * codes.step;
    const int64_t first = codes.step < 0 ? (1 - count) * codes.step : 0;
    pvi_bit_rows rows = {.out = scratch,
                         .in = reader->source.data,
                         .out_bit = first + pvi_min(extent_bits, 0),
                         .out_step = codes.count * codes.step,
                         .in_step = series.step,
                         .bits = pvi_abs(extent_bits) + reader->source.format.bits,
                         .count = series.count};
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, layout, extent, 2, bit + pvi_min(extent_bits, 0));
    do {
        rows.in_bit = at.bit;
        join_rows(reader, rows);
        rows.out_bit += rows.count * rows.out_step;
    } while (pvi_dim_walk_next(&at));
    pvi_unpack_buffer(reader, out, scratch, codes.step, count);
}
