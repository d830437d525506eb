/* Sees a tile's dimensions up to the column dimension as a matrix of units, lists its rows, and
 * transposes each such matrix of the tile. */
#include "cpu/run/transposer.h"

#include "cpu/tuning.h"

typedef struct matrix {
    const int64_t *extent; /* The tile's. */
    int64_t bit;
    int64_t rows;
    pvi_columns columns;
    pvi_columns in_group;
} matrix;

/* ---- The rows ---- */

/* Whether the list holds a matrix's rows. If those are many, it may go on beyond them. */
static bool is_listed(const pvi_reader *reader, const matrix *from, int skip) {
    const pvi_dim *dims = reader->schedule->layout.dim;
    const int top = pvi_rows_end(reader->schedule) - 1;
    bool is = reader->listed_skip == skip;
    for (int i = 0; is && i <= top; i++) {
        const int64_t extent = from->extent[dims[i].axis];
        is = i == top && from->rows >= PVI_UNROLL ? extent <= reader->listed_extent[dims[i].axis]
                                                  : extent == reader->listed_extent[dims[i].axis];
    }
    return is;
}

/* Lists the rows of a matrix whose first starts `skip` bits into a byte. Most matrices have the
 * same rows as the one before. */
static const pvi_row_list *list_rows(pvi_reader *reader, const matrix *from, int skip) {
    pvi_row_list *list = &reader->rows;
    list->count = from->rows;
    if (is_listed(reader, from, skip)) {
        return list;
    }
    const int64_t *extent = from->extent;
    reader->listed_skip = skip;
    memcpy(reader->listed_extent, extent, sizeof reader->listed_extent);
    const pvi_layout *layout = &reader->schedule->layout;
    const int first = reader->schedule->unit > 1 ? 1 : 0;
    const int64_t step = layout->dim[first].step;
    const int64_t length = pvi_dim_extent(&layout->dim[first], extent);
    int64_t count = 0;
    int64_t highest = 0;
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, layout, extent, first + 1, skip);
    at.end = pvi_rows_end(reader->schedule);
    do {
        for (int64_t i = 0, bit = at.bit; i < length; i++, bit += step) {
            list->offset[count + i] = bit >> 3;
        }
        uint16_t low_bits = (uint16_t)at.bit;
        for (int64_t i = 0; i < length; i++, low_bits += (uint16_t)step) {
            list->low_bits[count + i] = low_bits;
        }
        count += length;
        highest = pvi_max(highest, at.bit + pvi_max((length - 1) * step, 0));
    } while (pvi_dim_walk_next(&at));
    list->highest = highest >> 3;
    for (; count < PVI_UNROLL; count++) {
        list->offset[count] = list->offset[count - 1];
        list->low_bits[count] = list->low_bits[count - 1];
    }
    return list;
}

/* ---- One matrix ---- */

static void transpose_bits(pvi_reader *reader, const matrix *from, pvi_format format,
                           uint8_t *out) {
    pvi_columns in_group = from->in_group;
    int64_t lowest = from->bit + pvi_min((from->columns.count - 1) * from->columns.step, 0);
    if (in_group.step < 0) {
        lowest += (in_group.count - 1) * in_group.step;
        out += (in_group.count - 1) * in_group.out_pitch;
        in_group = (pvi_columns){in_group.count, -in_group.step, -in_group.out_pitch};
    }
    const pvi_bit_matrix bits = {
        .data = reader->source.data + (lowest >> 3),
        .rows = list_rows(reader, from, (int)(lowest & 7)),
        .groups = from->columns,
        .in_group = in_group,
        .end_byte = reader->source.span.end - (lowest >> 3),
        .has_gaps = !reader->source.gapless,
        .ahead = reader->ahead,
        .format = format,
    };
    reader->kernels->transpose_bits(out, &bits);
}

/* Leaves the units as they lie in memory. It takes a series of matrices, which may be small. */
static void transpose_bytes(pvi_reader *reader, const matrix *from, pvi_columns series,
                            int unit_bytes, uint8_t *out) {
    const pvi_columns columns = from->columns;
    const int64_t flipped_columns = columns.step < 0 ? columns.count - 1 : 0;
    pvi_matrix units = {
        .offsets = list_rows(reader, from, 0)->offset,
        .rows = from->rows,
        .columns = columns.count,
        .out_pitch = columns.step < 0 ? -columns.out_pitch : columns.out_pitch,
        .ahead = reader->ahead,
    };
    for (int64_t i = 0; i < series.count; i++) {
        units.in = reader->source.data +
                   (((from->bit + i * series.step) >> 3) - flipped_columns * unit_bytes);
        reader->kernels->transpose(out + i * series.out_pitch + flipped_columns * columns.out_pitch,
                                   &units, unit_bytes);
    }
}

/* Unpacks each row, or all at once if they follow each other, and transposes the lanes. */
static void transpose_lanes(pvi_reader *reader, const matrix *from, int unit_bytes, uint8_t *out,
                            uint8_t *scratch) {
    const pvi_row_list *list = list_rows(reader, from, (int)(from->bit & 7));
    const int64_t unit = reader->schedule->unit;
    const int64_t row_bits = from->columns.count * from->columns.step;
    int64_t lane_offsets[PVI_MAX_TRANSPOSE_ROWS];
    for (int64_t row = 0, offset = 0; row < list->count;
         row++, offset += from->columns.count * unit_bytes) {
        lane_offsets[row] = offset;
    }
    for (int64_t row = list->count; row < PVI_SEGMENT_BYTES; row++) {
        lane_offsets[row] = lane_offsets[row - 1];
    }
    const int row_dim = unit > 1 ? 1 : 0;
    const bool follow = reader->schedule->column_dim == row_dim + 1 &&
                        reader->schedule->layout.dim[row_dim].step == row_bits;
    const int64_t together = follow ? list->count : 1;
    for (int64_t row = 0; row < list->count; row += together) {
        const int64_t bit = (from->bit & -8) + pvi_row_bit(list, row);
        const int64_t span_bits = together * row_bits;
        pvi_prefetch_beyond(reader->source.data + ((bit + pvi_min(span_bits, 0)) >> 3),
                            pvi_abs(span_bits) / 8 + 1, reader->ahead);
        pvi_read_series(reader, scratch + lane_offsets[row], bit, from->columns.step / unit,
                        together * from->columns.count * unit);
    }
    const pvi_matrix lanes = {.in = scratch,
                              .offsets = lane_offsets,
                              .rows = list->count,
                              .columns = from->columns.count,
                              .out_pitch = from->columns.out_pitch};
    reader->kernels->transpose(out, &lanes, unit_bytes);
}

/* ---- A tile ---- */

static bool suits_kernels(const pvi_reader *reader, const matrix *first, int unit_bytes) {
    const pvi_read_schedule *schedule = reader->schedule;
    const bool has_short_rows = first->columns.count * unit_bytes < PVI_SEGMENT_BYTES;
    /* The kernels write past a short column, so the one after it must be written later. */
    switch (schedule->method) {
    case PVI_TRANSPOSE_BITS:
        return schedule->group_dim == 0 || first->rows >= 4 * (int64_t)reader->kernels->f32_lanes;
    case PVI_TRANSPOSE_LANES:
        return !has_short_rows;
    default:
        return has_short_rows
                   ? unit_bytes <= 2 && first->columns.count >= PVI_TUNE_MIN_SHORT_COLUMNS
                   : first->columns.step > 0 || first->columns.out_pitch >= PVI_SEGMENT_BYTES;
    }
}

bool pvi_read_transposed(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                         uint8_t *out, uint8_t *scratch) {
    const pvi_read_schedule *schedule = reader->schedule;
    const pvi_layout *layout = &schedule->layout;
    const bool moves_bytes = schedule->method == PVI_TRANSPOSE_BYTES;
    const int unit_bytes = (int)(moves_bytes ? schedule->unit * schedule->format.bits / 8
                                             : pvi_lane_bytes(schedule, schedule->unit));
    matrix from = {.extent = extent, .rows = 1, .in_group = {.count = 1}};
    int64_t other_extent[PVI_MAX_AXES];
    pvi_columns other[PVI_MAX_AXES];
    other[0] = (pvi_columns){.count = 1};
    int other_count = 0;
    int64_t pitch = unit_bytes;
    for (int i = schedule->unit > 1; i < layout->rank; i++) {
        const pvi_columns along = {pvi_dim_extent(&layout->dim[i], extent), layout->dim[i].step,
                                   pitch};
        pitch *= along.count;
        if (i < pvi_rows_end(schedule)) {
            from.rows *= along.count;
        } else if (i == schedule->column_dim || i == schedule->group_dim) {
            *(i == schedule->column_dim ? &from.columns : &from.in_group) = along;
        } else {
            other_extent[other_count] = along.count;
            other[other_count++] = along;
        }
    }
    if (!suits_kernels(reader, &from, unit_bytes)) {
        return false;
    }
    const bool unpacks = moves_bytes && !pvi_is_lane_format(schedule->format);
    const bool takes_series = moves_bytes && from.columns.count * unit_bytes >= PVI_SEGMENT_BYTES;
    int64_t index[PVI_MAX_AXES] = {0};
    do {
        uint8_t *next = unpacks ? scratch : out;
        from.bit = bit;
        for (int i = 0; i < other_count; i++) {
            from.bit += index[i] * other[i].step;
            next += index[i] * other[i].out_pitch;
        }
        if (takes_series) {
            transpose_bytes(reader, &from, other[0], unit_bytes, next);
        } else if (moves_bytes) {
            transpose_bits(reader, &from, pvi_format_of(pv_uint(8 * unit_bytes)), next);
        } else if (schedule->method == PVI_TRANSPOSE_BITS) {
            transpose_bits(reader, &from, schedule->format, next);
        } else {
            transpose_lanes(reader, &from, unit_bytes, next, scratch);
        }
    } while (pvi_next_index(index, other_extent, takes_series, other_count));
    if (unpacks) {
        pvi_unpack_buffer(reader, out, scratch, schedule->format.bits, count);
    }
    return true;
}
