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
    int64_t run_bits; /* Of the stretches with no gap that it consists of. */
    sector_count sectors[SECTOR_BITS];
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

static box run_of(int64_t bits) {
    box run = {.span_bits = bits, .run_bits = bits};
    for (int phase = 0; phase < SECTOR_BITS; phase++) {
        run.sectors[phase].touched = divide_up(phase + bits, SECTOR_BITS);
        run.sectors[phase].filled = max_i64((phase + bits) / SECTOR_BITS - (phase != 0), 0);
    }
    return run;
}

/* Each copy adds its sectors, less one if it starts in the sector where the one before it ended.
 * The two may fill that one between them. The phases repeat after SECTOR_BITS copies. */
static box repeat_box(const box *inner, int64_t copies, int64_t step_bits) {
    const bool abut = step_bits == inner->span_bits;
    if (abut && inner->run_bits == inner->span_bits) {
        return run_of(copies * step_bits);
    }
    box outer = *inner;
    outer.span_bits += (copies - 1) * step_bits;
    for (int phase = 0; phase < SECTOR_BITS; phase++) {
        for (int64_t copy = 1; copy < min_i64(copies, SECTOR_BITS + 1); copy++) {
            const int64_t first_bit = phase + copy * step_bits;
            const int64_t previous_bit = first_bit - step_bits + inner->span_bits - 1;
            const int64_t before = first_bit % SECTOR_BITS;
            const bool shared = previous_bit / SECTOR_BITS == first_bit / SECTOR_BITS;
            const bool fill =
                shared && abut && inner->run_bits >= max_i64(before, SECTOR_BITS - before);
            const int64_t times = divide_up(copies - copy, SECTOR_BITS);
            outer.sectors[phase].touched += times * (inner->sectors[before].touched - shared);
            outer.sectors[phase].filled += times * (inner->sectors[before].filled + fill);
        }
    }
    return outer;
}

sector_count count_sectors(int rank, const int64_t *extent, const int64_t *step_bits,
                           int64_t start_bits, int element_bits) {
    box whole = run_of(element_bits);
    int axes[PV_MAX_RANK];
    sort_axes_by_step(rank, step_bits, axes);
    for (int place = 0; place < rank; place++) {
        const int axis = axes[place];
        whole = repeat_box(&whole, extent[axis], llabs(step_bits[axis]));
        start_bits += min_i64(step_bits[axis], 0) * (extent[axis] - 1);
    }
    return whole.sectors[start_bits % SECTOR_BITS];
}
