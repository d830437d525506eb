/* Counts the 32-byte sectors that a strided array touches. */
#include "harness/sectors.h"

#include "harness/bench.h"

#include <stdlib.h>

enum {
    SECTOR_BITS = 8 * SECTOR_BYTES
};

/* A box of elements. What it touches depends only on the bit of a sector at which it starts. */
typedef struct box {
    int64_t span_bits;
    int64_t sectors[SECTOR_BITS];
} box;

void sort_axes_by_step(int rank, const int64_t *step_bits, int *axes) {
    for (int axis = 0; axis < rank; axis++) {
        int place = axis;
        for (; place > 0 && llabs(step_bits[axes[place - 1]]) > llabs(step_bits[axis]); place--) {
            axes[place] = axes[place - 1];
        }
        axes[place] = axis;
    }
}

/* Each copy adds its sectors, less one if it starts in the sector where the one before it ended.
 * The phases repeat after SECTOR_BITS copies. */
static box repeat_box(const box *inner, int64_t copies, int64_t step_bits) {
    box outer = {.span_bits = inner->span_bits + (copies - 1) * step_bits};
    for (int phase = 0; phase < SECTOR_BITS; phase++) {
        outer.sectors[phase] = inner->sectors[phase];
        for (int64_t copy = 1; copy < min_i64(copies, SECTOR_BITS + 1); copy++) {
            const int64_t first_bit = phase + copy * step_bits;
            const int64_t previous_bit = first_bit - step_bits + inner->span_bits - 1;
            const bool shared = previous_bit / SECTOR_BITS == first_bit / SECTOR_BITS;
            outer.sectors[phase] += divide_up(copies - copy, SECTOR_BITS) *
                                    (inner->sectors[first_bit % SECTOR_BITS] - shared);
        }
    }
    return outer;
}

int64_t count_sectors(int rank, const int64_t *extent, const int64_t *step_bits, int64_t start_bits,
                      int element_bits) {
    box whole = {.span_bits = element_bits};
    for (int phase = 0; phase < SECTOR_BITS; phase++) {
        whole.sectors[phase] = divide_up(phase + element_bits, SECTOR_BITS);
    }
    int axes[PV_MAX_RANK];
    sort_axes_by_step(rank, step_bits, axes);
    for (int place = 0; place < rank; place++) {
        const int axis = axes[place];
        whole = repeat_box(&whole, extent[axis], llabs(step_bits[axis]));
        start_bits += min_i64(step_bits[axis], 0) * (extent[axis] - 1);
    }
    return whole.sectors[start_bits % SECTOR_BITS];
}
