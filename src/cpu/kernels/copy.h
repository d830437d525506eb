/* Kernels that only move bytes: pitched rows, bit streams that start within a byte, and
 * non-temporal copies. */
#ifndef PVI_CPU_KERNELS_COPY_H
#define PVI_CPU_KERNELS_COPY_H

#include "cpu/kernels/streaming.h"

/* Copies rows of `size` to twice `size` bytes, each in one move or in two that overlap. */
SPECIALIZED void copy_short_rows(pvi_rows rows, int64_t row_bytes, size_t size) {
    const int64_t last = row_bytes - (int64_t)size;
    if (last == 0) {
#pragma GCC unroll 4
        for (int64_t row = 0; row < rows.count; row++) {
            memcpy(rows.out + row * rows.out_pitch, rows.in + row * rows.in_pitch, size);
        }
        return;
    }
    for (int64_t row = 0; row < rows.count; row++) {
        uint8_t *out = rows.out + row * rows.out_pitch;
        const uint8_t *in = rows.in + row * rows.in_pitch;
        memcpy(out, in, size);
        memcpy(out + last, in + last, size);
    }
}

SPECIALIZED void copy_lines(uint8_t *out, const uint8_t *in, int64_t count) {
    for (int64_t i = 0; i < count * PVI_LINE_BYTES; i += BYTES) {
        store(out + i, load(in + i));
    }
}

/* Copies rows of at least a cache line's length. The last line's worth overlaps the one before. */
static void copy_long_rows(pvi_rows rows, int64_t row_bytes) {
    const int64_t last = row_bytes - PVI_LINE_BYTES;
    const int64_t pair_bytes = 2 * (int64_t)PVI_LINE_BYTES;
    const int64_t paired = (row_bytes - 1) & -pair_bytes;
    for (int64_t row = 0; row < rows.count; row++) {
        uint8_t *out = rows.out + row * rows.out_pitch;
        const uint8_t *in = rows.in + row * rows.in_pitch;
        for (int64_t i = 0; i < paired; i += pair_bytes) {
            copy_lines(out + i, in + i, 2);
        }
        if (paired < last) {
            copy_lines(out + paired, in + paired, 1);
        }
        copy_lines(out + last, in + last, 1);
    }
}

static void copy_rows(const pvi_rows *rows, int64_t row_bytes) {
    if (row_bytes >= PVI_LINE_BYTES) {
        copy_long_rows(*rows, row_bytes);
    } else if (row_bytes >= 32) {
        copy_short_rows(*rows, row_bytes, 32);
    } else if (row_bytes >= 16) {
        copy_short_rows(*rows, row_bytes, 16);
    } else if (row_bytes >= 8) {
        copy_short_rows(*rows, row_bytes, 8);
    } else if (row_bytes >= 4) {
        copy_short_rows(*rows, row_bytes, 4);
    } else if (row_bytes >= 2) {
        copy_short_rows(*rows, row_bytes, 2);
    } else {
        copy_short_rows(*rows, 1, 1);
    }
}

static void rows_unchanged(uint8_t *out, const uint8_t *in, const pvi_row_args *args) {
    pvi_rows rows = {NULL, in, args->out_pitch, args->in_pitch, args->count};
    rows.out = out;
    if (out != in) {
        copy_rows(&rows, args->length);
    }
}

static void merge_words(uint8_t *restrict words, const uint8_t *restrict lanes, int64_t count,
                        int shift, uint16_t mask) {
    int64_t i = 0;
    for (; i + BYTES <= 2 * count; i += BYTES) {
        const vu16 kept = (vu16)load(words + i) & (uint16_t)~mask;
        store(words + i, (vu8)(kept | ((vu16)load(lanes + i) << shift & mask)));
    }
    for (; i < 2 * count; i += 2) {
        any_u16 *word = (any_u16 *)(words + i);
        *word = (uint16_t)((*word & ~mask) | (*(const any_u16 *)(lanes + i) << shift & mask));
    }
}

/* Copies a shifted stream that is shorter than a vector, in words of `size` bytes. The stream has
 * at least one such word. */
SPECIALIZED void copy_shifted_words(uint8_t *out, const uint8_t *low, const uint8_t *high,
                                    int64_t bytes, int down, size_t size) {
    const uint64_t low_mask = 0x0101010101010101U * (0xffU >> down);
    for (int64_t next = 0; next < bytes; next += (int64_t)size) {
        const int64_t i = pvi_min(next, bytes - (int64_t)size);
        uint64_t words[2] = {0};
        memcpy(&words[0], low + i, size);
        memcpy(&words[1], high + i, size);
        const uint64_t word = (words[0] >> down & low_mask) | (words[1] << (8 - down) & ~low_mask);
        memcpy(out + i, &word, size);
    }
}

static void copy_shifted(uint8_t *out, const uint8_t *in, int64_t bytes, int skip_bits,
                         bool big_endian) {
    /* Each output byte takes its low bits from one input byte and its high bits from the
     * neighbouring one. */
    const uint8_t *low = big_endian ? in + 1 : in;
    const uint8_t *high = big_endian ? in : in + 1;
    const int down = big_endian ? 8 - skip_bits : skip_bits;
    if (bytes < 8) {
        copy_shifted_words(out, low, high, bytes, down, 1);
        return;
    }
    if (bytes < BYTES) {
        copy_shifted_words(out, low, high, bytes, down, 8);
        return;
    }
    const uint8_t low_mask = (uint8_t)(0xff >> down);
    for (int64_t next = 0; next < bytes; next += BYTES) {
        const int64_t i = pvi_min(next, bytes - BYTES);
        store(out + i, ((vu8)((vu64)load(low + i) >> down) & low_mask) |
                           ((vu8)((vu64)load(high + i) << (8 - down)) & (uint8_t)~low_mask));
    }
}

#ifdef VECTOR_STREAMS

static void stream_segments(uint8_t *out, const uint8_t *in, int64_t bytes,
                            pvi_paced_cursor *ahead) {
    pvi_paced_cursor held = *ahead;
    int64_t i = 0;
    for (; i < bytes && (uintptr_t)(out + i) % PVI_LINE_BYTES != 0; i += PVI_SEGMENT_BYTES) {
        stream_segment(out + i, load_segment(in + i));
    }
    for (; i + PVI_LINE_BYTES <= bytes; i += PVI_LINE_BYTES) {
        prefetch_lines(&held.at, held.per_line);
        for (int64_t j = 0; j < PVI_LINE_BYTES; j += BYTES) {
            stream(out + i + j, load(in + i + j));
        }
    }
    for (; i < bytes; i += PVI_SEGMENT_BYTES) {
        stream_segment(out + i, load_segment(in + i));
    }
    ahead->at = held.at;
}

#endif

#endif
