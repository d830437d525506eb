/* The kernel that transposes a matrix of units of 1 to 16 bytes, in squares that are one 128-bit
 * segment wide. */
#ifndef PVI_CPU_KERNELS_TRANSPOSE_H
#define PVI_CPU_KERNELS_TRANSPOSE_H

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

/* Once for each cache line of the rows, prefetches what lies `ahead_bytes` beyond the end of that
 * line. */
SPECIALIZED void prefetch_rows(const uint8_t *const *in, int64_t count, int64_t ahead_bytes,
                               int64_t done_bytes, int64_t row_bytes) {
    if (ahead_bytes != 0 && done_bytes % PVI_LINE_BYTES == 0) {
        const int64_t offset = ahead_bytes + pvi_min(done_bytes + PVI_LINE_BYTES, row_bytes) - 1;
        for (int64_t i = 0; i < count; i++) {
            pvi_prefetch_to_l1((uintptr_t)in[i] + (uintptr_t)offset);
        }
    }
}

/* Transposes `count` rows or somewhat fewer, whose units fill at most half a segment, as from
 * colour planes to pixels. A shuffle closes the gaps that the missing rows leave. */
SPECIALIZED void interleave_rows(pvi_rows rows, const int64_t *offsets, int64_t columns,
                                 int unit_bytes, int64_t count) {
    const int64_t side = PVI_SEGMENT_BYTES / unit_bytes;
    const uint8_t *in[PVI_SEGMENT_BYTES];
    segment close_up = {0};
    for (int64_t i = 0; i < count; i++) {
        in[i] = rows.in + offsets[pvi_min(i, rows.count - 1)];
    }
    for (int64_t from = 0, to = 0; from < PVI_SEGMENT_BYTES; from++) {
        close_up[to] = (uint8_t)from;
        to += from % (count * unit_bytes) < rows.out_pitch;
    }
    for (int64_t next_column = 0; next_column < columns; next_column += side) {
        const int64_t column = pvi_min(next_column, columns - side);
        prefetch_rows(in, count, rows.in_pitch, next_column * unit_bytes, columns * unit_bytes);
        vu8 square[PVI_SEGMENT_BYTES];
        for (int64_t i = 0; i < count; i++) {
            square[i] = broadcast_segment(in[i] + column * unit_bytes);
        }
        interleave(square, count, unit_bytes);
        for (int64_t i = 0; i < count; i++) {
            store_segment(rows.out + (column + i * side / count) * rows.out_pitch,
                          shuffle_segment(extract_segment(square[i], 0), close_up));
        }
    }
}

/* Loads one segment from each of `stack` rows that are `side` rows apart. */
SPECIALIZED vu8 load_stacked(const uint8_t *const *in, int64_t side, int64_t byte, int64_t stack) {
    if (stack == 1) {
        return broadcast_segment(*in + byte);
    }
    segment parts[SEGMENTS];
    for (int64_t k = 0; k < SEGMENTS; k++) {
        parts[k] = load_segment(in[k * side] + byte);
    }
    return join_segments(parts);
}

/* Transposes `stack` squares at once, one in each segment of the vectors. A last square that would
 * pass the edge of the matrix is moved back to overlap the one before. */
SPECIALIZED void transpose_squares(pvi_rows rows, const int64_t *offsets, int64_t columns,
                                   int unit_bytes, int64_t stack) {
    const int64_t side = PVI_SEGMENT_BYTES / unit_bytes;
    for (int64_t next_row = 0; next_row < rows.count; next_row += stack * side) {
        const int64_t row = pvi_max(pvi_min(next_row, rows.count - stack * side), 0);
        const uint8_t *in[BYTES];
        for (int64_t i = 0; i < stack * side; i++) {
            in[i] = rows.in + offsets[stack > 1 ? row + i : pvi_min(row + i, rows.count - 1)];
        }
        for (int64_t next_column = 0; next_column < columns; next_column += side) {
            const int64_t column = pvi_min(next_column, columns - side);
            prefetch_rows(in, stack * side, rows.in_pitch, next_column * unit_bytes,
                          columns * unit_bytes);
            vu8 square[PVI_SEGMENT_BYTES];
#pragma GCC unroll 16
            for (int64_t i = 0; i < side; i++) {
                square[i] = load_stacked(in + i, side, column * unit_bytes, stack);
            }
            interleave(square, side, unit_bytes);
            uint8_t *out = rows.out + column * rows.out_pitch + row * unit_bytes;
#pragma GCC unroll 16
            for (int64_t i = 0; i < side; i++) {
                if (stack > 1) {
                    store(out + i * rows.out_pitch, square[i]);
                } else {
                    store_segment(out + i * rows.out_pitch, extract_segment(square[i], 0));
                }
            }
        }
    }
}

SPECIALIZED void transpose_as(pvi_rows rows, const int64_t *offsets, int64_t columns,
                              int unit_bytes) {
    const int64_t side = PVI_SEGMENT_BYTES / unit_bytes;
    if (side >= 4 && rows.count <= 2) {
        interleave_rows(rows, offsets, columns, unit_bytes, 2);
    } else if (side >= 8 && rows.count <= 4) {
        interleave_rows(rows, offsets, columns, unit_bytes, 4);
    } else if (SEGMENTS > 1 && rows.count >= SEGMENTS * side) {
        transpose_squares(rows, offsets, columns, unit_bytes, SEGMENTS);
    } else {
        transpose_squares(rows, offsets, columns, unit_bytes, 1);
    }
}

static void transpose(const pvi_rows *rows, const int64_t *offsets, int64_t columns,
                      int unit_bytes) {
    switch (unit_bytes) {
    case 1:
        transpose_as(*rows, offsets, columns, 1);
        break;
    case 2:
        transpose_as(*rows, offsets, columns, 2);
        break;
    case 4:
        transpose_as(*rows, offsets, columns, 4);
        break;
    case 8:
        transpose_as(*rows, offsets, columns, 8);
        break;
    default:
        transpose_as(*rows, offsets, columns, 16);
    }
}

#endif
