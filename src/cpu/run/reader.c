/* Reads a tile in the order of its lanes, unless it is to be transposed or joined. */
#include "cpu/run/reader.h"

#include "cpu/run/joiner.h"
#include "cpu/run/transposer.h"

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

static inline void read_series(pvi_reader *reader, const pvi_source *source, bool has_pattern,
                               uint8_t *out, int64_t bit, int64_t step, int64_t count) {
    if (step == source->format.bits && pvi_has_unpack_kernel(source->format) && bit % 8 == 0) {
        unpack_dense(reader->kernels, source, out, bit, count);
    } else if (has_pattern) {
        pvi_gather(&reader->gatherer, source, out, bit, count);
    } else {
        pvi_source_read_each(source, out, bit, step, count);
    }
}

void pvi_read_series(pvi_reader *reader, uint8_t *out, int64_t bit, int64_t step, int64_t count) {
    read_series(reader, &reader->source, reader->schedule->pattern_depth > 0, out, bit, step,
                count);
}

void pvi_unpack_buffer(pvi_reader *reader, uint8_t *out, const uint8_t *codes, int64_t step,
                       int64_t count) {
    const pvi_source buffer = {
        codes, reader->source.format, true, {0, count * pvi_abs(step) / 8 + PVI_UNROLL}};
    read_series(reader, &buffer, reader->schedule->pattern_depth > 0, out,
                step < 0 ? (1 - count) * step : 0, step, count);
}

static void copy_runs(const pvi_reader *reader, int64_t bit, const int64_t *extent, uint8_t *out) {
    const pvi_layout *layout = &reader->schedule->layout;
    const pvi_runs runs = pvi_runs_of(layout, extent, reader->source.format.bits);
    const pvi_series series = pvi_series_of(layout, extent, runs.depth);
    pvi_rows rows = {NULL, NULL, pvi_lane_bytes(reader->schedule, runs.length), runs.step / 8,
                     runs.count};
    const pvi_row_sets sets = {series.count, rows.out_pitch * rows.count, series.step / 8, 0,
                               reader->ahead.last_bytes};
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, layout, extent, runs.depth + 1, bit);
    do {
        rows.in = reader->source.data + (at.bit >> 3);
        rows.out = out;
        reader->kernels->copy_row_sets(&rows, &sets, rows.out_pitch);
        out += sets.out_pitch * sets.count;
    } while (pvi_dim_walk_next(&at));
}

/* The pattern covers the first `depth` dimensions, and the tile has more. */
static void gather_rows(pvi_reader *reader, int64_t bit, const int64_t *extent, uint8_t *out,
                        int depth) {
    const pvi_layout *layout = &reader->schedule->layout;
    const pvi_series series = pvi_series_of(layout, extent, depth);
    pvi_gathered_rows rows = {0, pvi_dim_extent(&layout->dim[depth - 1], extent), series.count,
                              series.step, reader->ahead.last_bytes};
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, layout, extent, depth + 1, bit);
    do {
        rows.bit = at.bit;
        pvi_gather_rows(&reader->gatherer, &reader->source, out, &rows);
        out += pvi_lane_bytes(reader->schedule,
                              rows.count * rows.records * reader->schedule->pattern.record_count);
    } while (pvi_dim_walk_next(&at));
}

static void read_each_series(pvi_reader *reader, int64_t bit, const int64_t *extent, uint8_t *out,
                             bool has_pattern) {
    const pvi_layout *layout = &reader->schedule->layout;
    const int64_t count = pvi_dim_extent(layout->dim, extent);
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, layout, extent, 1, bit);
    do {
        read_series(reader, &reader->source, has_pattern, out, at.bit, layout->dim->step, count);
        out += pvi_lane_bytes(reader->schedule, count);
    } while (pvi_dim_walk_next(&at));
}

/* The pattern covers the first `depth` dimensions, which may be none. */
static void read_in_order(pvi_reader *reader, int64_t bit, const int64_t *extent, uint8_t *out,
                          int depth) {
    const pvi_layout *layout = &reader->schedule->layout;
    if (depth == 0 && pvi_runs_are_lanes(reader->schedule)) {
        copy_runs(reader, bit, extent, out);
    } else if (depth == 0 || layout->rank == 1) {
        read_each_series(reader, bit, extent, out, depth > 0);
    } else if (depth < layout->rank) {
        gather_rows(reader, bit, extent, out, depth);
    } else {
        pvi_gather(&reader->gatherer, &reader->source, out, bit,
                   pvi_dim_extent(&layout->dim[depth - 1], extent));
    }
}

const uint8_t *pvi_read(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                        uint8_t *out, uint8_t *scratch) {
    if (reader->schedule->is_lanes) {
        const uint8_t *lanes = reader->source.data + (bit >> 3);
        if (reader->schedule->may_point && pvi_source_allows_padding(&reader->source, bit, count)) {
            return lanes;
        }
        memcpy(out, lanes, (size_t)pvi_lane_bytes(reader->schedule, count));
    } else if (reader->schedule->joins_runs) {
        pvi_read_joined(reader, bit, extent, count, out, scratch);
    } else if (reader->schedule->column_dim == 0) {
        read_in_order(reader, bit, extent, out, reader->schedule->pattern_depth);
    } else if (!pvi_read_transposed(reader, bit, extent, count, out, scratch)) {
        read_in_order(reader, bit, extent, out, 0);
    }
    return out;
}
