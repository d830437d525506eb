/* Transposing in squares that are one window wide. */
#ifndef PVI_CPU_KERNELS_TRANSPOSE_H
#define PVI_CPU_KERNELS_TRANSPOSE_H

#if defined(__clang__) || __GNUC__ >= 12
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (window){__VA_ARGS__})
#endif

/* Units from the first halves of two windows, in turn. */
SPECIALIZED window zip_low(window a, window b, int unit_bytes) {
    switch (unit_bytes) {
    case 1:
        return PICK(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    case 2:
        return PICK(a, b, 0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23);
    case 4:
        return PICK(a, b, 0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23);
    default:
        return PICK(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23);
    }
}

SPECIALIZED window zip_high(window a, window b, int unit_bytes) {
    switch (unit_bytes) {
    case 1:
        return PICK(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    case 2:
        return PICK(a, b, 8, 9, 24, 25, 10, 11, 26, 27, 12, 13, 28, 29, 14, 15, 30, 31);
    case 4:
        return PICK(a, b, 8, 9, 10, 11, 24, 25, 26, 27, 12, 13, 14, 15, 28, 29, 30, 31);
    default:
        return PICK(a, b, 8, 9, 10, 11, 12, 13, 14, 15, 24, 25, 26, 27, 28, 29, 30, 31);
    }
}

/* Afterwards the windows hold the first unit of each, then the second of each, and so on. `count`
 * is a power of two. */
SPECIALIZED void interleave(window *windows, int64_t count, int unit_bytes) {
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctzll((uint64_t)count); round++) {
        window zipped[PVI_WINDOW_BYTES];
#pragma GCC unroll 8
        for (int64_t i = 0; i < count / 2; i++) {
            zipped[2 * i] = zip_low(windows[i], windows[i + count / 2], unit_bytes);
            zipped[2 * i + 1] = zip_high(windows[i], windows[i + count / 2], unit_bytes);
        }
#pragma GCC unroll 16
        for (int64_t i = 0; i < count; i++) {
            windows[i] = zipped[i];
        }
    }
}

/* For `count` rows or somewhat fewer, which fill at most half a window: planes to pixels. A shuffle
 * closes the gaps that the missing rows leave. */
SPECIALIZED void interleave_rows(pvi_rows rows, const int64_t *offsets, int64_t columns,
                                 int unit_bytes, int64_t count) {
    const int64_t side = PVI_WINDOW_BYTES / unit_bytes;
    const uint8_t *in[PVI_WINDOW_BYTES];
    window close_up = {0};
    for (int64_t i = 0; i < count; i++) {
        in[i] = rows.in + offsets[pvi_min(i, rows.count - 1)];
        pvi_prefetch_row(in[i], rows.in_pitch, columns * unit_bytes);
    }
    for (int64_t from = 0, to = 0; from < PVI_WINDOW_BYTES; from++) {
        close_up[to] = (uint8_t)from;
        to += from % (count * unit_bytes) < rows.out_pitch;
    }
    for (int64_t next_column = 0; next_column < columns; next_column += side) {
        const int64_t column = pvi_min(next_column, columns - side);
        window square[PVI_WINDOW_BYTES];
        for (int64_t i = 0; i < count; i++) {
            square[i] = load_window(in[i] + column * unit_bytes);
        }
        interleave(square, count, unit_bytes);
        for (int64_t i = 0; i < count; i++) {
            store_window(rows.out + (column + i * side / count) * rows.out_pitch,
                         shuffle_window(square[i], close_up));
        }
    }
}

/* A last square that would stick out is moved back over the one before. */
SPECIALIZED void transpose_as(pvi_rows rows, const int64_t *offsets, int64_t columns,
                              int unit_bytes) {
    const int64_t side = PVI_WINDOW_BYTES / unit_bytes;
    if (side >= 4 && rows.count <= 2) {
        interleave_rows(rows, offsets, columns, unit_bytes, 2);
        return;
    }
    if (side >= 8 && rows.count <= 4) {
        interleave_rows(rows, offsets, columns, unit_bytes, 4);
        return;
    }
    for (int64_t next_row = 0; next_row < rows.count; next_row += side) {
        const int64_t row = pvi_max(pvi_min(next_row, rows.count - side), 0);
        const uint8_t *in[PVI_WINDOW_BYTES];
        for (int64_t i = 0; i < side; i++) {
            in[i] = rows.in + offsets[pvi_min(row + i, rows.count - 1)];
            pvi_prefetch_row(in[i], rows.in_pitch, columns * unit_bytes);
        }
        for (int64_t next_column = 0; next_column < columns; next_column += side) {
            const int64_t column = pvi_min(next_column, columns - side);
            window square[PVI_WINDOW_BYTES];
#pragma GCC unroll 16
            for (int64_t i = 0; i < side; i++) {
                square[i] = load_window(in[i] + column * unit_bytes);
            }
            interleave(square, side, unit_bytes);
            uint8_t *out = rows.out + column * rows.out_pitch + row * unit_bytes;
#pragma GCC unroll 16
            for (int64_t i = 0; i < side; i++) {
                store_window(out + i * rows.out_pitch, square[i]);
            }
        }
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
