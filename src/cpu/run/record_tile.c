/* The kernels take whole records, one after another. So a row that ends inside a record is spread
 * out to whole ones first, and closed up afterwards. */
#include "cpu/run/record_tile.h"

static int64_t record_count(const pvi_record_tile *tile) {
    return tile->rows * tile->row_records;
}

static bool has_whole_records(const pvi_record_tile *tile) {
    return tile->row_values == tile->row_records * tile->tables->record.length;
}

/* Whether the shuffle touches exactly the tile, on both sides. */
static bool is_exact(const pvi_record_tile *tile) {
    const pvi_bit_shuffle *shuffle = &tile->tables->shuffle;
    return has_whole_records(tile) && record_count(tile) >= shuffle->cell_units &&
           !shuffle->overshoots;
}

static void shuffle(const pvi_record_tile *tile, pvi_shuffle_run run) {
    const pvi_bit_shuffle *bits = &tile->tables->shuffle;
    run.units = pvi_max(record_count(tile), bits->cell_units);
    run.ahead =
        tile->tables->record.is_scaled ? (pvi_prefetch_cursor){(uintptr_t)tile, 0} : tile->ahead;
    tile->kernels->shuffle_bits(&run, bits);
}

int64_t pvi_tile_prefetches(const pvi_record_tile *tile) {
    const pvi_record_tables *tables = tile->tables;
    if (tables->record.is_scaled) {
        return tile->rows * tile->row_values / PVI_SHORT_RECORD << tables->encodes;
    }
    const int64_t vector_units = tables->shuffle.cell_units * tile->kernels->f32_lanes / 4;
    return pvi_quotient(record_count(tile), vector_units) * tables->shuffle.move_count;
}

/* Copies the tile's rows, and returns `out`. A row is as long as the shorter pitch. */
static uint8_t *change_pitch(const pvi_record_tile *tile, uint8_t *out, int64_t out_pitch,
                             const uint8_t *in, int64_t in_pitch) {
    const int64_t row_bytes = pvi_min(out_pitch, in_pitch);
    if (out_pitch == in_pitch) {
        return memcpy(out, in, (size_t)(tile->rows * row_bytes));
    }
    tile->kernels->copy_rows(&(pvi_rows){out, in, out_pitch, in_pitch, tile->rows}, row_bytes);
    return out;
}

static int64_t spread_row_bytes(const pvi_record_tile *tile) {
    return tile->row_records * tile->tables->record.bytes;
}

static int64_t spread_lane_bytes(const pvi_record_tile *tile) {
    return tile->row_records * tile->tables->record.length * tile->tables->record.lane_bytes;
}

static int64_t row_lane_bytes(const pvi_record_tile *tile) {
    return tile->row_values * tile->tables->record.lane_bytes;
}

/* ---- Decoding ---- */

bool pvi_decodes_in_place(const pvi_record_tile *tile) {
    return tile->tables->record.is_scaled || is_exact(tile);
}

/* A cell of inner scales is one record, so their shuffle never overshoots. */
static void decode_scaled(const pvi_record_tile *tile, const uint8_t *bytes,
                          pvi_record_target target) {
    const pvi_record_tables *tables = tile->tables;
    uint8_t *inner = pvi_has_inner_scales(&tables->record.scaled) ? tile->buffers->bytes[1] : NULL;
    if (inner) {
        shuffle(tile, (pvi_shuffle_run){.out = inner, .in = bytes});
    }
    tile->kernels->decode_scaled(&(pvi_scaled_tile){
        target.data, bytes, inner, &tables->record, &tables->strips, tile->buffers->strip_scales,
        record_count(tile), target.kind, target.streams, tile->ahead});
}

const uint8_t *pvi_decode_tile(const pvi_record_tile *tile, const uint8_t *bytes,
                               pvi_record_target target) {
    pvi_record_buffers *buffers = tile->buffers;
    uint8_t *lanes = target.data ? target.data : buffers->lanes[0];
    if (tile->tables->record.is_scaled) {
        target.data = lanes;
        decode_scaled(tile, bytes, target);
        return lanes;
    }
    if (!is_exact(tile)) {
        bytes =
            change_pitch(tile, buffers->bytes[2], spread_row_bytes(tile), bytes, tile->row_bytes);
    }
    shuffle(tile, target.streams
                      ? (pvi_shuffle_run){.out = buffers->lanes[0], .in = bytes, .sink = lanes}
                      : (pvi_shuffle_run){.out = lanes, .in = bytes});
    return has_whole_records(tile) || tile->rows == 1
               ? lanes
               : change_pitch(tile, buffers->lanes[1], row_lane_bytes(tile), lanes,
                              spread_lane_bytes(tile));
}

/* ---- Encoding ---- */

/* Copies `size` bytes to each record, from places a pitch apart. */
static void store_in_records(const pvi_record_tile *tile, uint8_t *bytes, const void *from,
                             int64_t pitch, int64_t size) {
    tile->kernels->copy_rows(
        &(pvi_rows){bytes, from, tile->tables->record.bytes, pitch, record_count(tile)}, size);
}

static int64_t encode_scaled(const pvi_record_tile *tile, uint8_t *bytes, const uint8_t *lanes) {
    const pvi_record *record = &tile->tables->record;
    const pvi_scaled_layout *layout = &record->scaled;
    pvi_stored_scales *scales = &tile->buffers->scales;
    uint8_t *codes = tile->buffers->lanes[1];
    const int64_t clipped = tile->kernels->encode_scaled(
        &(pvi_scaling_tile){codes, scales, lanes, record, record_count(tile), tile->ahead});
    shuffle(tile, (pvi_shuffle_run){.out = bytes, .in = codes});
    store_in_records(tile, bytes + layout->scale_byte, scales->scale, 2,
                     layout->rule == PVI_POWER_OF_TWO ? 1 : 2);
    if (layout->offset_byte) {
        store_in_records(tile, bytes + layout->offset_byte, scales->offset, 2, 2);
    }
    if (layout->code.high.bits != 0) {
        store_in_records(tile, bytes + layout->code.high.first / 8, scales->high_bits,
                         PVI_SHORT_RECORD / 8, PVI_SHORT_RECORD / 8);
    }
    return clipped;
}

/* The lanes of absent values become 0, which sets no bit and is never clipped. */
static int64_t encode_plain(const pvi_record_tile *tile, uint8_t *bytes, const uint8_t *lanes,
                            bool counts) {
    const pvi_record_tables *tables = tile->tables;
    const pvi_record *record = &tables->record;
    const int64_t lane_bytes = tile->rows * spread_lane_bytes(tile);
    uint8_t *changed = tile->buffers->lanes[1];
    int64_t clipped = 0;
    if (!is_exact(tile)) {
        lanes = change_pitch(tile, memset(tile->buffers->lanes[0], 0, (size_t)lane_bytes),
                             spread_lane_bytes(tile), lanes, row_lane_bytes(tile));
    }
    if (record->is_mixed) {
        tile->kernels->saturate_lanes(changed, lanes, lane_bytes, &tables->bounds,
                                      record->lane_bytes);
        clipped = counts ? tile->kernels->count_saturated(changed, lanes, lane_bytes, record) : 0;
        lanes = changed;
    } else if (record->law != PVI_LINEAR) {
        tile->kernels->compress_samples(changed, lanes, lane_bytes, record->law);
        lanes = changed;
    }
    shuffle(tile, (pvi_shuffle_run){.out = bytes, .in = lanes});
    return clipped;
}

/* Keeps the bits of the values that each row's last record lacks. */
static void keep_absent_values(const pvi_record_tile *tile, uint8_t *bytes, const uint8_t *old) {
    const pvi_record *record = &tile->tables->record;
    const int64_t last = (tile->row_records - 1) * record->bytes;
    uint8_t kept[PVI_MAX_RECORD_BYTES];
    pvi_find_gaps(kept, record, (int)(tile->row_values % record->length));
    for (int64_t row = 0, first = last; row < tile->rows; row++, first += spread_row_bytes(tile)) {
        for (int64_t i = 0; i < tile->row_bytes - last; i++) {
            bytes[first + i] |= old[first + i] & kept[i];
        }
    }
}

const uint8_t *pvi_encode_tile(const pvi_record_tile *tile, const uint8_t *lanes,
                               const uint8_t *old, uint64_t *clipped) {
    const pvi_record_tables *tables = tile->tables;
    const int64_t pitch = spread_row_bytes(tile);
    uint8_t *bytes = tile->buffers->bytes[0];
    uint8_t *spare = tile->buffers->bytes[1];
    const int64_t count = tables->record.is_scaled
                              ? encode_scaled(tile, bytes, lanes)
                              : encode_plain(tile, bytes, lanes, clipped != NULL);
    if (clipped) {
        *clipped += (uint64_t)count;
    }
    if (!old) {
        return bytes;
    }
    if (pitch != tile->row_bytes) {
        old = change_pitch(tile, spare, pitch, old, tile->row_bytes);
    }
    if (tables->record.has_gaps) {
        tile->kernels->keep_bits(bytes, old, tile->rows * pitch, &tables->gaps);
    }
    if (!has_whole_records(tile)) {
        keep_absent_values(tile, bytes, old);
    }
    return pitch == tile->row_bytes || tile->rows == 1
               ? bytes
               : change_pitch(tile, spare, tile->row_bytes, bytes, pitch);
}
