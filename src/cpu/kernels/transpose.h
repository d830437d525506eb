/* The kernel that transposes a matrix of units of 1 to 16 bytes, in squares that are one 128-bit
 * segment wide. */
#ifndef PVI_CPU_KERNELS_TRANSPOSE_H
#define PVI_CPU_KERNELS_TRANSPOSE_H

enum {
    HELD_ROWS = 8 /* The offsets of so many stay in registers. */
};

/* Interleaves `count` vectors, a power of two, within each segment. Afterwards the segments at one
 * position hold the first unit of each vector, then the second of each, and so on. */
SPECIALIZED void interleave(vu8 *vectors, int64_t count, int unit_bytes) {
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctzll((uint64_t)count); round++) {
        vu8 zipped[PVI_SEGMENT_BYTES];
#pragma GCC unroll 8
        for (int64_t i = 0; i < count / 2; i++) {
            zipped[2 * i] = zip_low(vectors[i], vectors[i + count / 2], unit_bytes);
            zipped[2 * i + 1] = zip_high(vectors[i], vectors[i + count / 2], unit_bytes);
        }
#pragma GCC unroll 16
        for (int64_t i = 0; i < count; i++) {
            vectors[i] = zipped[i];
        }
    }
}

SPECIALIZED void prefetch_in_rows(uintptr_t place, const int64_t *offsets, int64_t count) {
#pragma GCC unroll 16
    for (int64_t i = 0; i < count; i++) {
        pvi_prefetch_to_l1(place + (uintptr_t)offsets[i]);
    }
}

/* Once for each cache line of some rows, prefetches the next tile's. */
SPECIALIZED void prefetch_rows(const pvi_matrix *matrix, const int64_t *offsets, int64_t count,
                               int64_t done_bytes, int64_t row_bytes) {
    const pvi_ahead ahead = matrix->ahead;
    if (done_bytes % PVI_LINE_BYTES != 0) {
        return;
    }
    if (ahead.first_bytes != 0 && done_bytes == 0) {
        prefetch_in_rows((uintptr_t)matrix->in + (uintptr_t)ahead.first_bytes, offsets, count);
    }
    if (ahead.last_bytes != 0) {
        const int64_t end = pvi_min(done_bytes + PVI_LINE_BYTES, row_bytes);
        prefetch_in_rows((uintptr_t)matrix->in + (uintptr_t)(ahead.last_bytes + end - 1), offsets,
                         count);
    }
}

/* Transposes `count` rows or somewhat fewer, whose units fill at most half a segment, as from
 * colour planes to pixels. A shuffle closes the gaps that the missing rows leave. */
SPECIALIZED void interleave_rows(uint8_t *out, pvi_matrix matrix, int unit_bytes, int64_t count) {
    const int64_t side = PVI_SEGMENT_BYTES / unit_bytes;
    int64_t offsets[4];
    segment close_up = {0};
    memcpy(offsets, matrix.offsets, sizeof offsets);
    for (int64_t from = 0, to = 0; from < PVI_SEGMENT_BYTES; from++) {
        close_up[to] = (uint8_t)from;
        to += from % (count * unit_bytes) < matrix.out_pitch;
    }
    for (int64_t next_column = 0; next_column < matrix.columns; next_column += side) {
        const int64_t column = pvi_min(next_column, matrix.columns - side);
        prefetch_rows(&matrix, offsets, count, next_column * unit_bytes,
                      matrix.columns * unit_bytes);
        vu8 square[PVI_SEGMENT_BYTES];
        for (int64_t i = 0; i < count; i++) {
            square[i] = broadcast_segment(matrix.in + (offsets[i] + column * unit_bytes));
        }
        interleave(square, count, unit_bytes);
        for (int64_t i = 0; i < count; i++) {
            store_segment(out + (column + i * side / count) * matrix.out_pitch,
                          shuffle_segment(extract_segment(square[i], 0), close_up));
        }
    }
}

/* Loads one segment from each of `stack` rows that are `side` rows apart. */
SPECIALIZED vu8 load_stacked(const uint8_t *in, const int64_t *offsets, int64_t side,
                             int64_t stack) {
    if (stack == 1) {
        return broadcast_segment(in + *offsets);
    }
    segment parts[SEGMENTS];
    for (int64_t k = 0; k < SEGMENTS; k++) {
        parts[k] = load_segment(in + offsets[k * side]);
    }
    return join_segments(parts);
}

/* Transposes `stack` squares at once, one in each segment of the vectors. A last square that would
 * pass the edge of the matrix is moved back to overlap the one before. */
SPECIALIZED void transpose_squares(uint8_t *out, pvi_matrix matrix, int unit_bytes, int64_t stack) {
    const int64_t side = PVI_SEGMENT_BYTES / unit_bytes;
    for (int64_t next_row = 0; next_row < matrix.rows; next_row += stack * side) {
        const int64_t row = pvi_max(pvi_min(next_row, matrix.rows - stack * side), 0);
        int64_t held[HELD_ROWS];
        const int64_t *offsets = matrix.offsets + row;
        if (stack * side <= HELD_ROWS) {
            offsets = memcpy(held, offsets, (size_t)(stack * side) * sizeof *held);
        }
        for (int64_t next_column = 0; next_column < matrix.columns; next_column += side) {
            const int64_t column = pvi_min(next_column, matrix.columns - side);
            prefetch_rows(&matrix, offsets, stack * side, next_column * unit_bytes,
                          matrix.columns * unit_bytes);
            const uint8_t *in = matrix.in + column * unit_bytes;
            vu8 square[PVI_SEGMENT_BYTES];
#pragma GCC unroll 16
            for (int64_t i = 0; i < side; i++) {
                square[i] = load_stacked(in, offsets + i, side, stack);
            }
            interleave(square, side, unit_bytes);
            uint8_t *next = out + column * matrix.out_pitch + row * unit_bytes;
            __asm__("" : "+r"(next)); /* GCC would otherwise keep an offset for each store. */
#pragma GCC unroll 16
            for (int64_t i = 0; i < side; i++, next += matrix.out_pitch) {
                if (stack > 1) {
                    store(next, square[i]);
                } else {
                    store_segment(next, extract_segment(square[i], 0));
                }
            }
        }
    }
}

SPECIALIZED void transpose_as(uint8_t *out, pvi_matrix matrix, int unit_bytes) {
    const int64_t side = PVI_SEGMENT_BYTES / unit_bytes;
    if (side >= 4 && matrix.rows <= 2) {
        interleave_rows(out, matrix, unit_bytes, 2);
    } else if (side >= 8 && matrix.rows <= 4) {
        interleave_rows(out, matrix, unit_bytes, 4);
    } else if (SEGMENTS > 1 && matrix.rows >= SEGMENTS * side) {
        transpose_squares(out, matrix, unit_bytes, SEGMENTS);
    } else {
        transpose_squares(out, matrix, unit_bytes, 1);
    }
}

static void transpose(uint8_t *out, const pvi_matrix *matrix, int unit_bytes) {
    switch (unit_bytes) {
    case 1:
        transpose_as(out, *matrix, 1);
        break;
    case 2:
        transpose_as(out, *matrix, 2);
        break;
    case 4:
        transpose_as(out, *matrix, 4);
        break;
    case 8:
        transpose_as(out, *matrix, 8);
        break;
    default:
        transpose_as(out, *matrix, 16);
    }
}

#endif
