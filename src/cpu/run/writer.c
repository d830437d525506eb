/* Writes a tile: its lanes are packed into one dense bit stream, and then each run of adjacent
 * codes is moved to its place, as whole bytes where it can be. */
#include "cpu/run/writer.h"

#include "cpu/tuning.h"

void pvi_writer_bind(pvi_writer *writer, const pvi_write_schedule *schedule,
                     const pvi_kernels *kernels, uint8_t *data, bool in_place) {
    const uint64_t first_bit = 8 * (uint64_t)(uintptr_t)data + (uint64_t)schedule->start;
    writer->kernels = kernels;
    writer->layout = &schedule->layout;
    writer->format = schedule->format;
    writer->data = data;
    writer->streams = schedule->may_stream && !in_place;
    writer->is_aligned = writer->streams && schedule->tiles_align_alike &&
                         first_bit % (8 * (uint64_t)PVI_SEGMENT_BYTES) == 0;
    writer->ahead_bytes = 0;
    writer->ahead.per_line = 0;
    writer->held_end = NULL;
    writer->held_bytes = 0;
}

/* ---- Whole bytes ---- */

static void release_held(pvi_writer *writer) {
    if (writer->held_bytes > 0) {
        memcpy(writer->held_end - writer->held_bytes, writer->held, (size_t)writer->held_bytes);
        writer->held_bytes = 0;
    }
}

/* Whole lines get non-temporal stores, and a last partial line is held back. */
static void stream_bytes(pvi_writer *writer, uint8_t *out, const uint8_t *in, int64_t bytes) {
    const int64_t head = pvi_min((int64_t)(-(uintptr_t)out % PVI_LINE_BYTES), bytes);
    if (out == writer->held_end && writer->held_bytes > 0) {
        memcpy(writer->held + writer->held_bytes, in, (size_t)head);
        writer->held_bytes += head;
        writer->held_end += head;
        if (writer->held_bytes < PVI_LINE_BYTES) {
            return;
        }
        writer->kernels->stream(writer->held_end - PVI_LINE_BYTES, writer->held, PVI_LINE_BYTES,
                                &writer->ahead);
    } else {
        release_held(writer);
        memcpy(out, in, (size_t)head);
    }
    const int64_t tail = (bytes - head) % PVI_LINE_BYTES;
    if (bytes - head > tail) {
        writer->kernels->stream(out + head, in + head, bytes - head - tail, &writer->ahead);
    }
    memcpy(writer->held, in + bytes - tail, (size_t)tail);
    writer->held_bytes = tail;
    writer->held_end = out + bytes;
}

static void write_byte_rows(pvi_writer *writer, const pvi_rows *rows, int64_t row_bytes) {
    if (writer->is_aligned && (uintptr_t)rows->out % PVI_SEGMENT_BYTES == 0) {
        const int64_t bytes = row_bytes & -PVI_SEGMENT_BYTES;
        writer->kernels->stream(rows->out, rows->in, bytes, &writer->ahead);
        memcpy(rows->out + bytes, rows->in + bytes, (size_t)(row_bytes - bytes));
        return;
    }
    const bool continues = rows->out == writer->held_end || writer->layout->rank == 1;
    if (!writer->streams ||
        row_bytes < (continues ? PVI_LINE_BYTES : PVI_TUNE_MIN_STREAMED_BYTES)) {
        writer->kernels->copy_rows(rows, row_bytes);
        return;
    }
    for (int64_t row = 0; row < rows->count; row++) {
        stream_bytes(writer, rows->out + row * rows->out_pitch, rows->in + row * rows->in_pitch,
                     row_bytes);
    }
}

void pvi_write_bytes(pvi_writer *writer, uint8_t *out, const uint8_t *in, int64_t bytes) {
    if (writer->streams && !writer->is_aligned) {
        stream_bytes(writer, out, in, bytes);
    } else {
        write_byte_rows(writer, &(pvi_rows){.out = out, .in = in, .count = 1}, bytes);
    }
}

/* ---- Runs ---- */

static void write_bit_rows(pvi_writer *writer, pvi_bit_rows rows) {
    if (writer->streams && rows.count == 1 && ((rows.out_bit | rows.in_bit) & 7) == 0) {
        const int64_t whole_bits = rows.bits & -8;
        const pvi_rows bytes = {
            .out = rows.out + (rows.out_bit >> 3), .in = rows.in + (rows.in_bit >> 3), .count = 1};
        write_byte_rows(writer, &bytes, whole_bits >> 3);
        rows.out_bit += whole_bits;
        rows.in_bit += whole_bits;
        rows.bits -= whole_bits;
    }
    if (rows.bits != 0) {
        writer->kernels->copy_bit_rows(&rows, writer->format.big_endian);
    }
}

/* Writes a series of sets of runs. */
static void write_runs(pvi_writer *writer, int64_t bit, pvi_runs runs, pvi_series series,
                       const uint8_t *stream, int64_t stream_bit) {
    const int64_t bits = runs.length * writer->format.bits;
    if (((bit | stream_bit | bits | runs.step | series.step) & 7) != 0) {
        /* The kernel's loop takes the longer of the two dimensions. */
        const pvi_bit_rows both[2] = {
            {writer->data, stream, bit, stream_bit, runs.step, bits, bits, runs.count},
            {writer->data, stream, bit, stream_bit, series.step, runs.count * bits, bits,
             series.count}};
        const bool goes_by_series = runs.count < series.count && !writer->streams;
        pvi_bit_rows rows = both[goes_by_series];
        const pvi_bit_rows *across = &both[!goes_by_series];
        for (int64_t i = 0; i < across->count; i++) {
            write_bit_rows(writer, rows);
            rows.out_bit += across->out_step;
            rows.in_bit += across->in_step;
        }
        return;
    }
    pvi_rows rows = {writer->data + (bit >> 3), stream + (stream_bit >> 3), runs.step >> 3,
                     bits >> 3, runs.count};
    const pvi_row_sets sets = {series.count, series.step >> 3, runs.count * rows.in_pitch,
                               writer->ahead_bytes, 0};
    if (!writer->streams) {
        writer->kernels->copy_row_sets(&rows, &sets, rows.in_pitch);
        return;
    }
    for (int64_t i = 0; i < sets.count; i++, rows.out += sets.out_pitch, rows.in += sets.in_pitch) {
        write_byte_rows(writer, &rows, rows.in_pitch);
    }
}

/* Whether each code lies across the two bytes of a 16-bit word of its own, as in P010. */
static bool has_words(const pvi_writer *writer, int64_t bit) {
    const pvi_layout *layout = writer->layout;
    const int bits = writer->format.bits;
    bool fits = layout->dim->step == 16 && bits > 8 && bits < 16 && (bit & 7) + bits <= 16 &&
                !writer->format.big_endian;
    for (int i = 1; fits && i < layout->rank; i++) {
        fits = layout->dim[i].step % 8 == 0;
    }
    return fits;
}

static void write_words(const pvi_writer *writer, int64_t bit, const int64_t *extent,
                        const uint8_t *lanes) {
    const int64_t length = pvi_dim_extent(writer->layout->dim, extent);
    const int shift = (int)(bit & 7);
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, writer->layout, extent, 1, bit);
    do {
        writer->kernels->merge_words(writer->data + (at.bit >> 3), lanes, length, shift,
                                     (uint16_t)(pvi_mask(writer->format.bits) << shift));
        lanes += 2 * length;
    } while (pvi_dim_walk_next(&at));
}

void pvi_write(pvi_writer *writer, int64_t bit, const int64_t *extent, int64_t count,
               const uint8_t *lanes, uint8_t *scratch) {
    if (has_words(writer, bit)) {
        write_words(writer, bit, extent, lanes);
        return;
    }
    const uint8_t *stream = lanes;
    if (!pvi_is_lane_format(writer->format)) {
        writer->kernels->pack(scratch, lanes, count, writer->format);
        stream = scratch;
    }
    const pvi_runs runs = pvi_runs_of(writer->layout, extent, writer->format.bits);
    const pvi_series series = pvi_series_of(writer->layout, extent, runs.depth);
    if (runs.depth + 1 >= writer->layout->rank) {
        write_runs(writer, bit, runs, series, stream, 0);
        return;
    }
    int64_t stream_bit = 0;
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, writer->layout, extent, runs.depth + 1, bit);
    do {
        write_runs(writer, at.bit, runs, series, stream, stream_bit);
        stream_bit += series.count * runs.count * runs.length * writer->format.bits;
    } while (pvi_dim_walk_next(&at));
}

void pvi_writer_prefetch_partial_lines(const pvi_writer *writer, int64_t bit,
                                       const int64_t *extent) {
    const pvi_runs runs = pvi_runs_of(writer->layout, extent, writer->format.bits);
    const int64_t run_bits = runs.length * writer->format.bits;
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, writer->layout, extent, runs.depth, bit);
    do {
        for (int64_t i = 0, first = at.bit; i < runs.count; i++, first += runs.step) {
            pvi_prefetch_if_shared((uintptr_t)writer->data + (uintptr_t)(first >> 3));
            pvi_prefetch_if_shared((uintptr_t)writer->data + (uintptr_t)((first + run_bits) >> 3));
        }
    } while (pvi_dim_walk_next(&at));
}

void pvi_writer_finish(pvi_writer *writer, bool fences) {
    release_held(writer);
    if (writer->streams && fences) {
        writer->kernels->end_streaming();
    }
}
