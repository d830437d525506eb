/* Writes a tile: its lanes are packed into one dense bit stream, and then each run of adjacent
 * codes is moved to its place, as whole bytes where it can be. */
#include "cpu/run/writer.h"

#include "cpu/tuning.h"

enum {
    MAX_FIELD_BITS = 56 /* A field this long and its offset in a byte fit a 64-bit word. */
};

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

/* ---- Bits ---- */

/* Takes a field from the stream, and positions it as it will lie in a little-endian word loaded
 * from its first byte, which it starts `skip` bits into. */
static inline uint64_t place_field(const uint8_t *stream, int64_t stream_bit, int skip,
                                   bool big_endian) {
    uint64_t word = 0;
    memcpy(&word, stream + (stream_bit >> 3), sizeof word);
    return big_endian ? __builtin_bswap64(__builtin_bswap64(word) << (stream_bit & 7) >> skip)
                      : word >> (stream_bit & 7) << skip;
}

static inline uint64_t field_mask(int skip, int64_t bits, bool big_endian) {
    const uint64_t ones = pvi_mask((int)bits);
    return big_endian ? __builtin_bswap64(ones << (64 - bits - skip)) : ones << skip;
}

static inline void merge_bytes(uint8_t *out, uint64_t field, uint64_t mask, size_t size) {
    uint64_t word = 0;
    memcpy(&word, out, size);
    word ^= (word ^ field) & mask;
    memcpy(out, &word, size);
}

/* Writes a field of 1 to MAX_FIELD_BITS bits. */
static inline void write_field(uint8_t *data, int64_t bit, const uint8_t *stream,
                               int64_t stream_bit, int64_t bits, bool big_endian) {
    const int skip = (int)(bit & 7);
    const uint64_t field = place_field(stream, stream_bit, skip, big_endian);
    const uint64_t mask = field_mask(skip, bits, big_endian);
    const int64_t last = (skip + bits - 1) / 8;
    uint8_t *out = data + (bit >> 3);
    merge_bytes(out, field, mask, 1);
    for (int64_t i = 1; i < last; i++) {
        out[i] = (uint8_t)(field >> 8 * i);
    }
    if (last > 0) {
        merge_bytes(out + last, field >> 8 * last, mask >> 8 * last, 1);
    }
}

/* Writes a field that lies within one byte. */
static inline void write_in_byte(uint8_t *data, int64_t bit, const uint8_t *stream,
                                 int64_t stream_bit, int64_t bits, bool big_endian) {
    const int skip = (int)(bit & 7);
    merge_bytes(data + (bit >> 3), place_field(stream, stream_bit, skip, big_endian),
                field_mask(skip, bits, big_endian), 1);
}

static void write_long_bits(pvi_writer *writer, int64_t bit, const uint8_t *stream,
                            int64_t stream_bit, int64_t bits) {
    const bool big_endian = writer->format.big_endian;
    const int64_t head = -bit & 7;
    const int64_t bytes = (bits - head) / 8;
    const int64_t done = head + 8 * bytes;
    const int skip = (int)((stream_bit + head) & 7);
    const pvi_rows middle = {.out = writer->data + ((bit + head) >> 3),
                             .in = stream + ((stream_bit + head) >> 3),
                             .count = 1};
    if (head > 0) {
        write_in_byte(writer->data, bit, stream, stream_bit, head, big_endian);
    }
    if (skip == 0) {
        write_byte_rows(writer, &middle, bytes);
    } else {
        writer->kernels->copy_shifted(middle.out, middle.in, bytes, skip, big_endian);
    }
    if (done < bits) {
        write_in_byte(writer->data, bit + done, stream, stream_bit + done, bits - done, big_endian);
    }
}

/* Writes runs that each touch `size` bytes, and start at the same bit of the first. */
static inline __attribute__((always_inline)) void
write_even_fields(const pvi_writer *writer, int64_t bit, pvi_runs runs, const uint8_t *stream,
                  int64_t stream_bit, size_t size) {
    const bool big_endian = writer->format.big_endian;
    const int64_t bits = runs.length * writer->format.bits;
    const int skip = (int)(bit & 7);
    const uint64_t mask = field_mask(skip, bits, big_endian);
    uint8_t *out = writer->data + (bit >> 3);
    for (int64_t i = 0; i < runs.count; i++) {
        merge_bytes(out + i * (runs.step / 8),
                    place_field(stream, stream_bit + i * bits, skip, big_endian), mask, size);
    }
}

static void write_bit_runs(pvi_writer *writer, int64_t bit, pvi_runs runs, const uint8_t *stream,
                           int64_t stream_bit) {
    const int64_t bits = runs.length * writer->format.bits;
    const int64_t even_size = runs.step % 8 == 0 ? ((bit & 7) + bits + 7) / 8 : 0;
    if (even_size == 1) {
        write_even_fields(writer, bit, runs, stream, stream_bit, 1);
    } else if (even_size == 2) {
        write_even_fields(writer, bit, runs, stream, stream_bit, 2);
    } else if (even_size == 4) {
        write_even_fields(writer, bit, runs, stream, stream_bit, 4);
    } else if (bits <= MAX_FIELD_BITS) {
        for (int64_t i = 0; i < runs.count; i++) {
            write_field(writer->data, bit + i * runs.step, stream, stream_bit + i * bits, bits,
                        writer->format.big_endian);
        }
    } else {
        for (int64_t i = 0; i < runs.count; i++) {
            write_long_bits(writer, bit + i * runs.step, stream, stream_bit + i * bits, bits);
        }
    }
}

static void write_runs(pvi_writer *writer, int64_t bit, pvi_runs runs, const uint8_t *stream,
                       int64_t stream_bit) {
    const int64_t bits = runs.length * writer->format.bits;
    if (((bit | stream_bit | bits | runs.step) & 7) != 0) {
        write_bit_runs(writer, bit, runs, stream, stream_bit);
        return;
    }
    const pvi_rows rows = {writer->data + (bit >> 3), stream + (stream_bit >> 3), runs.step >> 3,
                           bits >> 3, runs.count};
    write_byte_rows(writer, &rows, bits >> 3);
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
    if (runs.depth == writer->layout->rank) {
        write_runs(writer, bit, runs, stream, 0);
        return;
    }
    int64_t stream_bit = 0;
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, writer->layout, extent, runs.depth, bit);
    do {
        write_runs(writer, at.bit, runs, stream, stream_bit);
        stream_bit += runs.count * runs.length * writer->format.bits;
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
