/* The methods of reading a tile: in its own order, or through one of three transposes. */
#include "cpu/run/reader.h"

static pvi_gatherer *gatherer_of(pvi_reader *reader) {
    return reader->schedule->pattern_depth > 0 ? &reader->gatherer : NULL;
}

/* If the kernel's padding would pass what may be read, the last codes go through a copy. */
static void unpack_dense(const pvi_kernels *kernels, const pvi_source *source, uint8_t *out,
                         int64_t bit, int64_t count) {
    const int bits = source->format.bits;
    const uint8_t *in = source->data + (bit >> 3);
    const int64_t done =
        pvi_source_allows_padding(source, bit, count) ? count : count & -PVI_UNROLL;
    kernels->unpack(out, in, done, source->format);
    if (done < count) {
        uint8_t tail[PVI_UNROLL * 4 / 8] = {0};
        memcpy(tail, in + done * bits / 8, (size_t)((count - done) * bits + 7) / 8);
        kernels->unpack(out + done, tail, count - done, source->format);
    }
}

/* Reads `count` codes that lie `step` bits apart. The gatherer, if there is one, has the pattern
 * for that step. */
static void read_strided(const pvi_kernels *kernels, const pvi_source *source,
                         pvi_gatherer *gatherer, uint8_t *out, int64_t bit, int64_t step,
                         int64_t count) {
    if (step == source->format.bits && pvi_has_unpack_kernel(source->format) && bit % 8 == 0) {
        unpack_dense(kernels, source, out, bit, count);
    } else if (gatherer) {
        pvi_gather(gatherer, source, out, bit, count);
    } else {
        pvi_source_read_each(source, out, bit, step, count);
    }
}

static void copy_runs(const pvi_reader *reader, int64_t bit, const int64_t *extent, uint8_t *out) {
    const pvi_runs runs =
        pvi_runs_of(&reader->schedule->layout, extent, reader->source.format.bits);
    pvi_rows rows = {NULL, NULL, pvi_lane_bytes(reader->schedule, runs.length), runs.step / 8,
                     runs.count};
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, &reader->schedule->layout, extent, runs.depth, bit);
    do {
        rows.in = reader->source.data + (at.bit >> 3);
        rows.out = out;
        reader->kernels->copy_rows(&rows, rows.out_pitch);
        out += rows.out_pitch * rows.count;
    } while (pvi_dim_walk_next(&at));
}

/* Reads a tile in the order of its lanes. The pattern covers the first `depth` dimensions, which
 * may be none. */
static void read_in_order(pvi_reader *reader, int64_t bit, const int64_t *extent, uint8_t *out,
                          int depth) {
    if (depth == 0 && pvi_runs_are_lanes(reader->schedule)) {
        copy_runs(reader, bit, extent, out);
        return;
    }
    pvi_gatherer *gatherer = depth > 0 ? &reader->gatherer : NULL;
    const pvi_dim *top = &reader->schedule->layout.dim[pvi_max(depth - 1, 0)];
    const int64_t count = pvi_dim_extent(top, extent);
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, &reader->schedule->layout, extent, (int)pvi_max(depth, 1), bit);
    do {
        if (depth > 1) {
            pvi_gather(gatherer, &reader->source, out, at.bit, count);
        } else {
            read_strided(reader->kernels, &reader->source, gatherer, out, at.bit, top->step, count);
        }
        out += pvi_lane_bytes(reader->schedule,
                              depth > 1 ? count * gatherer->pattern->record_count : count);
    } while (pvi_dim_walk_next(&at));
}

/* A tile's dimensions up to the column dimension, seen as a matrix of units. */
typedef struct unit_matrix {
    int64_t rows;
    int64_t columns;
    int64_t column_step;
    int64_t offsets[PVI_MAX_TRANSPOSE_ROWS];
} unit_matrix;

/* Lists the offset of each row from the first, in bits shifted right by `shift`. */
static void list_rows(unit_matrix *matrix, const pvi_reader *reader, const int64_t *extent,
                      int shift) {
    const int first = reader->schedule->unit > 1 ? 1 : 0;
    const int64_t step = reader->schedule->layout.dim[first].step >> shift;
    const int64_t length = pvi_dim_extent(&reader->schedule->layout.dim[first], extent);
    int64_t *next = matrix->offsets;
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, &reader->schedule->layout, extent, first + 1, 0);
    at.end = reader->schedule->column_dim;
    do {
#pragma GCC unroll 4
        for (int64_t i = 0, offset = at.bit >> shift; i < length; i++, offset += step) {
            *next++ = offset;
        }
    } while (pvi_dim_walk_next(&at));
    matrix->rows = next - matrix->offsets;
}

/* Transposes the bytes as they lie in memory, and unpacks them afterwards. */
static void transpose_bytes(pvi_reader *reader, const unit_matrix *matrix, pvi_dim_walk *at,
                            int64_t count, uint8_t *out, uint8_t *scratch) {
    const pvi_format format = reader->source.format;
    const int unit_bytes = (int)(reader->schedule->unit * format.bits / 8);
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
    } while (pvi_dim_walk_next(at));
    if (!pvi_is_lane_format(format)) {
        const pvi_source dense = {scratch, format, true, {0, next - scratch + PVI_UNROLL}};
        read_strided(reader->kernels, &dense, gatherer_of(reader), out, 0, format.bits, count);
    }
}

/* Unpacks each row, or all at once if they follow each other, and transposes the lanes. */
static void transpose_lanes(pvi_reader *reader, const unit_matrix *matrix, pvi_dim_walk *at,
                            uint8_t *out, uint8_t *scratch) {
    const int unit_bytes = (int)pvi_lane_bytes(reader->schedule, reader->schedule->unit);
    const int64_t row_bits = matrix->columns * matrix->column_step;
    int64_t lane_offsets[PVI_MAX_TRANSPOSE_ROWS];
    int64_t together = matrix->rows;
    for (int64_t row = 0; row < matrix->rows; row++) {
        lane_offsets[row] = row * matrix->columns * unit_bytes;
        together = matrix->offsets[row] == row * row_bits ? together : 1;
    }
    do {
        for (int64_t row = 0; row < matrix->rows; row += together) {
            pvi_prefetch_row(reader->source.data + ((at->bit + matrix->offsets[row]) >> 3),
                             reader->ahead_bytes, together * row_bits / 8);
            read_strided(reader->kernels, &reader->source, gatherer_of(reader),
                         scratch + lane_offsets[row], at->bit + matrix->offsets[row],
                         matrix->column_step / reader->schedule->unit,
                         together * matrix->columns * reader->schedule->unit);
        }
        pvi_rows rows = {NULL, scratch, matrix->rows * unit_bytes, 0, matrix->rows};
        rows.out = out;
        reader->kernels->transpose(&rows, lane_offsets, matrix->columns, unit_bytes);
        out += matrix->columns * rows.out_pitch;
    } while (pvi_dim_walk_next(at));
}

static void transpose_bits(const pvi_reader *reader, const unit_matrix *matrix, pvi_dim_walk *at,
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
        out += pvi_lane_bytes(reader->schedule, matrix->rows * matrix->columns);
    } while (pvi_dim_walk_next(at));
}

/* Returns false, with nothing read, if a tile at the edge is too small for the kernel. It is not
 * inlined, so that other methods do not pay for its large frame. */
__attribute__((noinline)) static bool read_transposed(pvi_reader *reader, int64_t bit,
                                                      const int64_t *extent, int64_t count,
                                                      uint8_t *out, uint8_t *scratch) {
    const pvi_dim *dim = &reader->schedule->layout.dim[reader->schedule->column_dim];
    const bool moves_bytes = reader->schedule->method == PVI_TRANSPOSE_BYTES;
    const int64_t unit_bytes = moves_bytes
                                   ? reader->schedule->unit * reader->source.format.bits / 8
                                   : pvi_lane_bytes(reader->schedule, reader->schedule->unit);
    unit_matrix matrix;
    matrix.columns = pvi_dim_extent(dim, extent);
    matrix.column_step = dim->step;
    list_rows(&matrix, reader, extent, moves_bytes ? 3 : 0);
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, &reader->schedule->layout, extent, reader->schedule->column_dim + 1,
                       bit);
    if (reader->schedule->method == PVI_TRANSPOSE_BITS) {
        transpose_bits(reader, &matrix, &at, out);
    } else if (matrix.columns * unit_bytes < PVI_SEGMENT_BYTES ||
               (moves_bytes && dim->step < 0 && matrix.rows * unit_bytes < PVI_SEGMENT_BYTES)) {
        return false;
    } else if (moves_bytes) {
        transpose_bytes(reader, &matrix, &at, count, out, scratch);
    } else {
        transpose_lanes(reader, &matrix, &at, out, scratch);
    }
    return true;
}

const uint8_t *pvi_read(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                        uint8_t *out, uint8_t *scratch) {
    if (reader->schedule->is_lanes) {
        const uint8_t *lanes = reader->source.data + (bit >> 3);
        if (reader->schedule->may_point && pvi_source_allows_padding(&reader->source, bit, count)) {
            return lanes;
        }
        memcpy(out, lanes, (size_t)pvi_lane_bytes(reader->schedule, count));
    } else if (reader->schedule->column_dim == 0) {
        read_in_order(reader, bit, extent, out, reader->schedule->pattern_depth);
    } else if (!read_transposed(reader, bit, extent, count, out, scratch)) {
        read_in_order(reader, bit, extent, out, 0);
    }
    return out;
}
