#include "cpu/reader.h"

enum {
    MIN_BIT_TILE_ROWS = 8,
    SHORT_SLICE_COUNT = 128,
    LONG_RUN_BYTES = 32 /* of lanes: such a run is not worth joining with the next */
};

static int64_t lane_bytes(const pvi_reader *reader, int64_t count) {
    return count << pvi_lane_log2(reader->source.format.bits);
}

/* ---- Choosing a way ---- */

static bool has_plain_rows(const pvi_reader *reader) {
    return reader->layout.on_bytes && pvi_is_lane_format(reader->source.format);
}

static bool steps_are_bytes(const pvi_layout *layout, const pvi_operand *operand,
                            const pvi_grid *grid, int64_t unit) {
    int64_t stray_bits = operand->start;
    for (int axis = unit > 1 ? layout->level[0].axis + 1 : 0; axis < grid->rank; axis++) {
        stray_bits |= operand->step[axis];
    }
    return (stray_bits & 7) == 0;
}

/* Finds a level along which units are dense, with few enough rows below it. */
static int find_column_level(const pvi_layout *layout, int64_t unit, int64_t unit_bits) {
    int64_t rows = 1;
    for (int i = unit > 1 ? 1 : 0; i < layout->rank && rows <= PVI_MAX_TILE_ROWS; i++) {
        if (pvi_abs(layout->level[i].step) == unit_bits && rows > 1) {
            return i;
        }
        rows *= layout->level[i].size;
    }
    return 0;
}

static bool choose_tiles(pvi_reader *reader, const pvi_operand *operand, const pvi_grid *grid) {
    const pvi_layout *layout = &reader->layout;
    const int bits = operand->format.bits;
    const int64_t unit = layout->level[0].step == bits ? layout->level[0].size : 1;
    const int64_t unit_bytes = lane_bytes(reader, unit);
    if (!pvi_is_power_of_two(unit) || unit_bytes > PVI_SEGMENT_BYTES ||
        (unit > 1 && !layout->level[0].whole)) {
        return false;
    }
    const int level = find_column_level(layout, unit, unit * bits);
    const bool is_raw = pvi_is_power_of_two(bits) && unit * bits >= 8 &&
                        steps_are_bytes(layout, operand, grid, unit);
    if (level == 0 || layout->level[level].size * unit_bytes < PVI_SEGMENT_BYTES ||
        (!is_raw && unit > 1 && layout->level[level].step < 0) ||
        (is_raw && layout->level[level].size * unit * bits / 8 < PVI_SEGMENT_BYTES)) {
        return false;
    }
    reader->tiles = is_raw ? PVI_TILES_RAW : PVI_TILES_UNPACKED;
    reader->unit = unit;
    reader->column_level = level;
    const pvi_level line = {.step = is_raw || layout->level[level].step > 0 ? bits : -bits};
    reader->pattern_depth =
        !has_plain_rows(reader) && pvi_pattern_init(&reader->pattern, &reader->source, &line, 1, 0);
    return true;
}

static void try_bit_tiles(pvi_reader *reader) {
    const pvi_layout *layout = &reader->layout;
    int64_t most = 0;
    int64_t rows = layout->level[0].size;
    for (int i = 1; i < layout->rank && rows <= PVI_MAX_TILE_ROWS; i++) {
        const int64_t columns =
            pvi_bit_transpose_columns(layout->level[i].step, layout->level[i].size);
        if (rows >= MIN_BIT_TILE_ROWS && columns > most) {
            most = columns;
            reader->column_level = i;
            reader->tiles = PVI_TILES_BITS;
            reader->unit = 1;
        }
        rows *= layout->level[i].size;
    }
}

static void choose_pattern(pvi_reader *reader, int64_t bit) {
    const pvi_layout *layout = &reader->layout;
    const bool has_long_runs = layout->level[0].step == reader->source.format.bits &&
                               lane_bytes(reader, layout->level[0].size) >= LONG_RUN_BYTES;
    if (has_long_runs && has_plain_rows(reader)) {
        return;
    }
    int depth = layout->rank;
    while (depth > 0 &&
           !pvi_pattern_init(&reader->pattern, &reader->source, layout->level, depth, bit)) {
        depth--;
    }
    reader->pattern_depth = depth;
}

/* Whether a box would be read in so many small pieces that their set-up is most of the work. */
static bool has_short_slices(const pvi_reader *reader) {
    const pvi_level *level = reader->layout.level;
    int64_t count = reader->pattern_depth > 0 ? level->size : 1;
    for (int i = 1; i < reader->pattern_depth; i++) {
        count *= level[i].size;
    }
    return count < SHORT_SLICE_COUNT;
}

static void choose_way(pvi_reader *reader, const pvi_operand *operand, const pvi_grid *grid) {
    const bool has_tiles = choose_tiles(reader, operand, grid);
    if (!has_tiles) {
        choose_pattern(reader, operand->start);
    }
    if (pvi_suits_bit_transpose(operand->format) &&
        (has_tiles ? reader->tiles == PVI_TILES_UNPACKED : has_short_slices(reader))) {
        try_bit_tiles(reader);
    }
}

void pvi_reader_init(pvi_reader *reader, const pvi_kernels *kernels, const pvi_plan *plan, int role,
                     const pvi_grid *grid, bool prepare) {
    const pvi_operand *operand = &plan->operand[role];
    reader->kernels = kernels;
    /* With an empty span, nothing is read but the codes themselves. */
    reader->source = (pvi_source){operand->data, operand->format, false, {INT64_MAX, INT64_MIN}};
    pvi_layout_init(&reader->layout, operand, grid);
    reader->is_lanes = reader->layout.rank == 1 && has_plain_rows(reader) &&
                       reader->layout.level[0].step == operand->format.bits;
    reader->may_point = true;
    reader->ahead_bytes = 0;
    reader->column_level = 0;
    reader->pattern_depth = 0;
    if (prepare) {
        pvi_source_measure(&reader->source, plan, role);
        if (!reader->is_lanes) {
            choose_way(reader, operand, grid);
        }
    }
}

/* ---- Reading ---- */

/* `count` codes, `step` bits apart. The pattern, if there is one, is for that step. */
static void read_line(const pvi_kernels *kernels, const pvi_source *source, pvi_pattern *pattern,
                      uint8_t *out, int64_t bit, int64_t step, int64_t count) {
    const int bits = source->format.bits;
    if (step == bits && bits <= 4 && bits != 3 && bit % 8 == 0) {
        const int64_t done =
            pvi_source_has_groups(source, bit, count) ? count : count & -PVI_UNROLL;
        kernels->unpack(out, source->data + (bit >> 3), done, source->format);
        out += done;
        bit += done * bits;
        count -= done;
    }
    if (count > 0 && pattern) {
        pvi_pattern_read(pattern, kernels, source, out, bit, count);
    } else if (count > 0) {
        pvi_source_read_each(source, out, bit, step, count);
    }
}

static void read_plain_rows(const pvi_reader *reader, int64_t bit, const int64_t *extent,
                            uint8_t *out) {
    const pvi_runs runs = pvi_runs_of(&reader->layout, extent, reader->source.format.bits);
    pvi_rows rows = {NULL, NULL, lane_bytes(reader, runs.length), runs.step / 8, runs.count};
    pvi_slices at;
    pvi_slices_begin(&at, &reader->layout, extent, runs.depth, bit);
    do {
        rows.in = reader->source.data + (at.bit >> 3);
        rows.out = out;
        reader->kernels->copy_rows(&rows, rows.out_pitch);
        out += rows.out_pitch * rows.count;
    } while (pvi_slices_next(&at));
}

/* With a depth of 0 it does not use the pattern. */
static void read_slices(pvi_reader *reader, int64_t bit, const int64_t *extent, uint8_t *out,
                        int depth) {
    if (depth == 0 && has_plain_rows(reader)) {
        read_plain_rows(reader, bit, extent, out);
        return;
    }
    pvi_pattern *pattern = depth > 0 ? &reader->pattern : NULL;
    const pvi_level *top = &reader->layout.level[pvi_max(depth - 1, 0)];
    const int64_t count = pvi_level_extent(top, extent);
    pvi_slices at;
    pvi_slices_begin(&at, &reader->layout, extent, (int)pvi_max(depth, 1), bit);
    do {
        if (depth > 1) {
            pvi_pattern_read(pattern, reader->kernels, &reader->source, out, at.bit, count);
        } else {
            read_line(reader->kernels, &reader->source, pattern, out, at.bit, top->step, count);
        }
        out += lane_bytes(reader, depth > 1 ? count * pattern->record_count : count);
    } while (pvi_slices_next(&at));
}

/* The levels of a box up to its column level, as a matrix of units. */
typedef struct tile {
    int64_t rows;
    int64_t columns;
    int64_t column_step;
    int64_t offsets[PVI_MAX_TILE_ROWS];
} tile;

/* The offsets come in bits, shifted right by `shift`. */
static void list_rows(tile *matrix, const pvi_reader *reader, const int64_t *extent, int shift) {
    const int first = reader->unit > 1 ? 1 : 0;
    const int64_t step = reader->layout.level[first].step >> shift;
    const int64_t length = pvi_level_extent(&reader->layout.level[first], extent);
    int64_t *next = matrix->offsets;
    pvi_slices at;
    pvi_slices_begin(&at, &reader->layout, extent, first + 1, 0);
    at.end = reader->column_level;
    do {
#pragma GCC unroll 4
        for (int64_t i = 0, offset = at.bit >> shift; i < length; i++, offset += step) {
            *next++ = offset;
        }
    } while (pvi_slices_next(&at));
    matrix->rows = next - matrix->offsets;
}

/* Transposes the bytes as they lie in memory, and unpacks them afterwards. */
static void read_raw_tiles(pvi_reader *reader, const tile *matrix, pvi_slices *at, int64_t count,
                           uint8_t *out, uint8_t *scratch) {
    const pvi_format format = reader->source.format;
    const int unit_bytes = (int)(reader->unit * format.bits / 8);
    const int64_t pitch = matrix->rows * unit_bytes;
    const int64_t flipped_columns = matrix->column_step < 0 ? matrix->columns - 1 : 0;
    uint8_t *next = pvi_is_lane_format(format) ? out : scratch;
    do {
        const pvi_rows rows = {
            .out = next + flipped_columns * pitch,
            .in = reader->source.data + ((at->bit >> 3) - flipped_columns * unit_bytes),
            .out_pitch = matrix->column_step < 0 ? -pitch : pitch,
            .in_pitch = reader->ahead_bytes,
            .count = matrix->rows,
        };
        reader->kernels->transpose(&rows, matrix->offsets, matrix->columns, unit_bytes);
        next += matrix->columns * pitch;
    } while (pvi_slices_next(at));
    if (!pvi_is_lane_format(format)) {
        const pvi_source dense = {scratch, format, true, {0, next - scratch + PVI_UNROLL}};
        read_line(reader->kernels, &dense, reader->pattern_depth ? &reader->pattern : NULL, out, 0,
                  format.bits, count);
    }
}

/* Unpacks each row, and transposes the lanes. */
static void read_unpacked_tiles(pvi_reader *reader, const tile *matrix, pvi_slices *at,
                                uint8_t *out, uint8_t *scratch) {
    const int unit_bytes = (int)lane_bytes(reader, reader->unit);
    int64_t lane_offsets[PVI_MAX_TILE_ROWS];
    do {
        for (int64_t row = 0; row < matrix->rows; row++) {
            pvi_prefetch_row(reader->source.data + ((at->bit + matrix->offsets[row]) >> 3),
                             reader->ahead_bytes, matrix->columns * matrix->column_step / 8);
            lane_offsets[row] = row * matrix->columns * unit_bytes;
            read_line(reader->kernels, &reader->source,
                      reader->pattern_depth ? &reader->pattern : NULL, scratch + lane_offsets[row],
                      at->bit + matrix->offsets[row], matrix->column_step / reader->unit,
                      matrix->columns * reader->unit);
        }
        pvi_rows rows = {NULL, scratch, matrix->rows * unit_bytes, 0, matrix->rows};
        rows.out = out;
        reader->kernels->transpose(&rows, lane_offsets, matrix->columns, unit_bytes);
        out += matrix->columns * rows.out_pitch;
    } while (pvi_slices_next(at));
}

static void read_bit_tiles(const pvi_reader *reader, const tile *matrix, pvi_slices *at,
                           uint8_t *out) {
    pvi_bit_matrix bits = {
        .data = reader->source.data,
        .offsets = matrix->offsets,
        .rows = matrix->rows,
        .columns = matrix->columns,
        .step = matrix->column_step,
        .end_byte = reader->source.span.end,
        .has_gaps = !reader->source.gapless,
        .ahead_bytes = reader->ahead_bytes,
        .format = reader->source.format,
    };
    do {
        bits.bit = at->bit;
        reader->kernels->transpose_bits(out, &bits);
        out += lane_bytes(reader, matrix->rows * matrix->columns);
    } while (pvi_slices_next(at));
}

/* Returns false for a box that is too small for the kernel. Not inlined, for its large frame. */
__attribute__((noinline)) static bool read_tiles(pvi_reader *reader, int64_t bit,
                                                 const int64_t *extent, int64_t count, uint8_t *out,
                                                 uint8_t *scratch) {
    const pvi_level *level = &reader->layout.level[reader->column_level];
    const bool is_raw = reader->tiles == PVI_TILES_RAW;
    const int64_t unit_bytes =
        is_raw ? reader->unit * reader->source.format.bits / 8 : lane_bytes(reader, reader->unit);
    tile matrix;
    matrix.columns = pvi_level_extent(level, extent);
    matrix.column_step = level->step;
    list_rows(&matrix, reader, extent, is_raw ? 3 : 0);
    pvi_slices at;
    pvi_slices_begin(&at, &reader->layout, extent, reader->column_level + 1, bit);
    if (reader->tiles == PVI_TILES_BITS) {
        read_bit_tiles(reader, &matrix, &at, out);
    } else if (matrix.columns * unit_bytes < PVI_SEGMENT_BYTES ||
               (is_raw && level->step < 0 && matrix.rows * unit_bytes < PVI_SEGMENT_BYTES)) {
        return false;
    } else if (is_raw) {
        read_raw_tiles(reader, &matrix, &at, count, out, scratch);
    } else {
        read_unpacked_tiles(reader, &matrix, &at, out, scratch);
    }
    return true;
}

const uint8_t *pvi_read(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                        uint8_t *out, uint8_t *scratch) {
    if (reader->is_lanes) {
        const uint8_t *lanes = reader->source.data + (bit >> 3);
        if (reader->may_point && pvi_source_has_groups(&reader->source, bit, count)) {
            return lanes;
        }
        memcpy(out, lanes, (size_t)lane_bytes(reader, count));
    } else if (reader->column_level == 0) {
        read_slices(reader, bit, extent, out, reader->pattern_depth);
    } else if (!read_tiles(reader, bit, extent, count, out, scratch)) {
        read_slices(reader, bit, extent, out, 0);
    }
    return out;
}
