/* Kernels that only move bytes: pitched rows, words, and non-temporal copies. */
#ifndef PVI_CPU_KERNELS_COPY_H
#define PVI_CPU_KERNELS_COPY_H

#include "cpu/kernels/streaming.h"

/* Where the first row of a set prefetches, and how far on each further one. */
typedef struct rows_ahead {
    uintptr_t first;
    uintptr_t pitch;
} rows_ahead;

SPECIALIZED void copy_short_row(pvi_rows *rows, int64_t last, size_t size) {
    memcpy(rows->out, rows->in, size);
    if (last != 0) {
        memcpy(rows->out + last, rows->in + last, size);
    }
    rows->out += rows->out_pitch;
    rows->in += rows->in_pitch;
}

/* Copies rows of `size` + `last` bytes, each in one move or in two that overlap. Rows that lie
 * close together share their prefetches. */
SPECIALIZED void copy_short_rows(pvi_rows rows, int64_t last, size_t size,
                                 const rows_ahead *ahead) {
    uintptr_t next = ahead ? ahead->first : 0;
    const bool are_close =
        !ahead || ahead->pitch + PVI_SEGMENT_BYTES <= 2 * (uintptr_t)PVI_SEGMENT_BYTES;
    for (; are_close && rows.count >= 4; rows.count -= 4) {
        if (ahead) {
            pvi_prefetch_to_l1(next);
            next += 4 * ahead->pitch;
        }
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            copy_short_row(&rows, last, size);
        }
    }
    for (; rows.count > 0; rows.count--) {
        if (ahead) {
            pvi_prefetch_to_l1(next);
            if (size > PVI_SEGMENT_BYTES) {
                pvi_prefetch_to_l1(next + (uintptr_t)last + size - 1);
            }
            next += ahead->pitch;
        }
        copy_short_row(&rows, last, size);
    }
}

SPECIALIZED void copy_line(uint8_t *out, const uint8_t *in) {
    for (int64_t i = 0; i < PVI_LINE_BYTES; i += BYTES) {
        store(out + i, load(in + i));
    }
}

/* Copies rows of a cache line and `last` bytes. The last line's worth overlaps the one before. */
SPECIALIZED void copy_long_rows(pvi_rows rows, int64_t last, const rows_ahead *ahead) {
    uintptr_t next = ahead ? ahead->first : 0;
    for (; rows.count > 0; rows.count--, rows.out += rows.out_pitch, rows.in += rows.in_pitch) {
        for (int64_t i = 0; i < last; i += PVI_LINE_BYTES) {
            if (ahead) {
                pvi_prefetch_to_l1(next + (uintptr_t)i);
            }
            copy_line(rows.out + i, rows.in + i);
        }
        if (ahead) {
            pvi_prefetch_to_l1(next + (uintptr_t)last);
            pvi_prefetch_to_l1(next + (uintptr_t)last + PVI_LINE_BYTES - 1);
            next += ahead->pitch;
        }
        copy_line(rows.out + last, rows.in + last);
    }
}

SPECIALIZED void copy_sets_by(pvi_rows rows, pvi_row_sets sets, int64_t row_bytes, size_t size,
                              bool prefetches) {
    const int64_t last = row_bytes - (int64_t)size;
    const bool of_input = sets.in_ahead_bytes != 0;
    rows_ahead ahead = {0, (uintptr_t)(of_input ? rows.in_pitch : rows.out_pitch)};
    for (int64_t i = 0; i < sets.count; i++, rows.out += sets.out_pitch, rows.in += sets.in_pitch) {
        ahead.first = of_input ? (uintptr_t)rows.in + (uintptr_t)sets.in_ahead_bytes
                               : (uintptr_t)rows.out + (uintptr_t)sets.out_ahead_bytes;
        if (size == PVI_LINE_BYTES) {
            copy_long_rows(rows, last, prefetches ? &ahead : NULL);
        } else if (last == 0) {
            copy_short_rows(rows, 0, size, prefetches ? &ahead : NULL);
        } else {
            copy_short_rows(rows, last, size, prefetches ? &ahead : NULL);
        }
    }
}

SPECIALIZED void copy_sets(pvi_rows rows, pvi_row_sets sets, int64_t row_bytes, bool prefetches) {
    if (row_bytes >= PVI_LINE_BYTES) {
        copy_sets_by(rows, sets, row_bytes, PVI_LINE_BYTES, prefetches);
    } else if (row_bytes >= 32) {
        copy_sets_by(rows, sets, row_bytes, 32, prefetches);
    } else if (row_bytes >= 16) {
        copy_sets_by(rows, sets, row_bytes, 16, prefetches);
    } else if (row_bytes >= 8) {
        copy_sets_by(rows, sets, row_bytes, 8, prefetches);
    } else if (row_bytes >= 4) {
        copy_sets_by(rows, sets, row_bytes, 4, prefetches);
    } else if (row_bytes >= 2) {
        copy_sets_by(rows, sets, row_bytes, 2, prefetches);
    } else {
        copy_sets_by(rows, sets, 1, 1, prefetches);
    }
}

static void copy_rows(const pvi_rows *rows, int64_t row_bytes) {
    copy_sets(*rows, (pvi_row_sets){.count = 1}, row_bytes, false);
}

static void copy_row_sets(const pvi_rows *rows, const pvi_row_sets *sets, int64_t row_bytes) {
    if ((sets->out_ahead_bytes | sets->in_ahead_bytes) != 0) {
        copy_sets(*rows, *sets, row_bytes, true);
    } else {
        copy_sets(*rows, *sets, row_bytes, false);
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
