/* The kernel that rearranges bytes in a repeating pattern. It has a loop for each count and shape
 * of loads, so that the masks stay in registers. */
#ifndef PVI_CPU_KERNELS_SWIZZLE_H
#define PVI_CPU_KERNELS_SWIZZLE_H

#include "cpu/kernels/streaming.h"

typedef struct swizzler {
    vu8 shuffle[PVI_SWIZZLE_LOADS][LINE_VECTORS];
    vu8 fill[LINE_VECTORS];
    int64_t offset[PVI_SWIZZLE_LOADS][PVI_LINE_SEGMENTS]; /* These count from the first. */
    vu64 left;
    vu64 right;
    vu16 mask;
} swizzler;

/* Makes load number `load` for the vector that starts with segment `first` of the line. */
SPECIALIZED vu8 load_shaped(const uint8_t *in, const swizzler *how, int64_t number, int64_t first,
                            int64_t loads, pvi_load_shape shape) {
    if (shape == PVI_LOADS_PACKED) {
        return load(in + first * loads * PVI_SEGMENT_BYTES + number * BYTES);
    }
    if (shape == PVI_LOADS_DENSE) {
        return load_segments(in + (first * loads + number) * PVI_SEGMENT_BYTES,
                             loads * PVI_SEGMENT_BYTES);
    }
    if (shape == PVI_LOADS_PAIRED) {
        return broadcast_segment(in + how->offset[number][first & ~1]);
    }
    segment parts[SEGMENTS];
    for (int64_t k = 0; k < SEGMENTS; k++) {
        parts[k] = load_segment(in + how->offset[number][first + k]);
    }
    return join_segments(parts);
}

SPECIALIZED void swizzle_line(uint8_t *out, const uint8_t *in, const swizzler *how, int64_t loads,
                              pvi_load_shape shape, bool shifts, bool streams) {
    vu8 result[LINE_VECTORS];
#pragma GCC unroll 4
    for (int64_t j = 0; j < LINE_VECTORS; j++) {
        result[j] = (vu8){0};
#pragma GCC unroll 4
        for (int64_t number = 0; number < loads; number++) {
            vu8 bytes = load_shaped(in, how, number, j * SEGMENTS, loads, shape);
            if (shifts) {
                bytes = (vu8)((vu16)((vu64)bytes << how->left >> how->right) & how->mask);
            }
            result[j] |= shuffle(bytes, how->shuffle[number][j]);
        }
        if (shape == PVI_LOADS_PACKED && loads > 1) {
            result[j] = loads == 2 ? order_halves(result[j]) : order_quarters(result[j]);
        } else {
            result[j] |= how->fill[j];
        }
    }
    store_line(out, result, streams);
}

/* Makes one prefetch for each load of a segment, spread over what the whole line loads. */
SPECIALIZED void prefetch_loads(uintptr_t ahead, const swizzler *how, int64_t loads,
                                pvi_load_shape shape) {
    for (int64_t number = 0; number < loads; number++) {
        const int64_t k = shape == PVI_LOADS_APART ? number * PVI_LINE_SEGMENTS / loads : 0;
        const int64_t offset =
            shape <= PVI_LOADS_PACKED ? number * PVI_LINE_BYTES : how->offset[number][k];
        pvi_prefetch_to_l2(ahead + (uintptr_t)offset);
    }
}

/* Hides that the counts are equal. Intel's shift by one count competes with the shuffles. */
static inline vu64 count_in_each_lane(int count) {
    vu64 counts = (vu64){0} + (uint64_t)count;
    __asm__("" : "+m"(counts));
    return counts;
}

SPECIALIZED void swizzle_rows(const pvi_swizzle_run *given, const pvi_swizzle_line *line,
                              int64_t loads, pvi_load_shape shape, bool shifts, bool prefetches) {
    const pvi_swizzle_run run = *given;
    swizzler how;
    how.left = shifts ? count_in_each_lane(run.words.left) : (vu64){0};
    how.right = shifts ? count_in_each_lane(run.words.right) : (vu64){0};
    how.mask = (vu16){0} + run.words.mask;
    for (int64_t j = 0; j < LINE_VECTORS; j++) {
        how.fill[j] = load(line->fill + j * BYTES);
    }
#pragma GCC unroll 4
    for (int64_t number = 0; number < loads; number++) {
        for (int64_t j = 0; j < LINE_VECTORS; j++) {
            how.shuffle[number][j] = load(line->shuffle[number] + j * BYTES);
        }
        for (int64_t k = 0; k < PVI_LINE_SEGMENTS; k++) {
            how.offset[number][k] =
                number + k == 0 ? 0 : line->offset[number][k] - line->offset[0][0];
        }
    }
    for (int64_t row = 0; row < run.rows.count; row++) {
        uint8_t *const first_out = run.rows.out + row * run.rows.out_pitch;
        const uint8_t *const first_in =
            run.rows.in + (row * run.rows.in_pitch + line->offset[0][0]);
        uintptr_t ahead = (uintptr_t)first_in + (uintptr_t)run.ahead_bytes;
        for (int64_t i = 0; i < run.periods; i++, ahead += (uintptr_t)run.ahead_step) {
            if (prefetches) {
                prefetch_loads(ahead, &how, loads, shape);
            }
            if (prefetches && !run.streams) {
                pvi_prefetch_to_l2((uintptr_t)first_out +
                                   (uintptr_t)(i * run.out_step + run.out_ahead_bytes));
            }
            swizzle_line(first_out + i * run.out_step, first_in + i * run.in_step, &how, loads,
                         shape, shifts, prefetches && run.streams);
        }
        if (run.out_last != 0) {
            swizzle_line(first_out + run.out_last, first_in + run.in_last, &how, loads, shape,
                         shifts, false);
        }
    }
}

SPECIALIZED void swizzle_shaped(const pvi_swizzle_run *run, const pvi_swizzle_line *line,
                                int64_t loads, pvi_load_shape shape) {
    if (loads <= PVI_SHIFTED_LOADS && run->words.mask != 0) {
        swizzle_rows(run, line, loads, shape, true, run->ahead_step != 0);
    } else if (run->ahead_step != 0) {
        swizzle_rows(run, line, loads, shape, false, true);
    } else {
        swizzle_rows(run, line, loads, shape, false, false);
    }
}

SPECIALIZED void swizzle_with(const pvi_swizzle_run *run, const pvi_swizzle_line *line,
                              int64_t loads) {
    if (loads != 3 && line->shape == PVI_LOADS_PACKED) {
        swizzle_shaped(run, line, loads, PVI_LOADS_PACKED);
    } else if (loads != 1 && line->shape == PVI_LOADS_DENSE) {
        swizzle_shaped(run, line, loads, PVI_LOADS_DENSE);
    } else if (line->shape == PVI_LOADS_PAIRED) {
        swizzle_shaped(run, line, loads, PVI_LOADS_PAIRED);
    } else {
        swizzle_shaped(run, line, loads, PVI_LOADS_APART);
    }
}

static void swizzle(const pvi_swizzle_run *run, const pvi_swizzle_line *line) {
    if (line->loads == 1) {
        swizzle_with(run, line, 1);
    } else if (line->loads == 2) {
        swizzle_with(run, line, 2);
    } else if (line->loads == 3) {
        swizzle_with(run, line, 3);
    } else {
        swizzle_with(run, line, PVI_SWIZZLE_LOADS);
    }
}

#endif
