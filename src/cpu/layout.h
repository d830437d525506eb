/* Where one operand's part of a box lies in memory. Axes that continue one another in this operand
 * are one level, even if another operand keeps them apart in the plan. */
#ifndef PVI_CPU_LAYOUT_H
#define PVI_CPU_LAYOUT_H

#include "cpu/kernels/kernels.h"
#include "cpu/tile_shape.h"

typedef struct pvi_level {
    int64_t step;  /* in bits */
    int64_t size;  /* in a full box */
    int64_t inner; /* the product of its axes below the top one, which are whole */
    int axis;      /* the top one */
    bool whole;    /* every box has the full size */
} pvi_level;

typedef struct pvi_layout {
    int rank;      /* at least 1 */
    bool on_bytes; /* every code of the operand is whole bytes */
    pvi_level level[PVI_MAX_AXES];
} pvi_layout;

void pvi_layout_init(pvi_layout *layout, const pvi_operand *operand, const pvi_grid *grid);

static inline int64_t pvi_level_extent(const pvi_level *level, const int64_t *box_extent) {
    return level->inner * box_extent[level->axis];
}

/* A walk over the levels of a box from `first` up to `end`. */
typedef struct pvi_slices {
    const pvi_layout *layout;
    const int64_t *box_extent;
    int first;
    int end;
    int64_t bit;
    int64_t index[PVI_MAX_AXES];
} pvi_slices;

static inline void pvi_slices_begin(pvi_slices *at, const pvi_layout *layout,
                                    const int64_t *box_extent, int first, int64_t bit) {
    at->layout = layout;
    at->box_extent = box_extent;
    at->first = first;
    at->end = layout->rank;
    at->bit = bit;
    memset(at->index, 0, sizeof at->index);
}

static inline bool pvi_slices_next(pvi_slices *at) {
    for (int i = at->first; i < at->end; i++) {
        const pvi_level *level = &at->layout->level[i];
        if (++at->index[i] < pvi_level_extent(level, at->box_extent)) {
            at->bit += level->step;
            return true;
        }
        at->bit -= (at->index[i] - 1) * level->step;
        at->index[i] = 0;
    }
    return false;
}

/* A box as runs of adjacent codes: `count` of them, `step` bits apart, on its first `depth`
 * levels. A run may be one code. */
typedef struct pvi_runs {
    int64_t length;
    int64_t count;
    int64_t step;
    int depth;
} pvi_runs;

static inline pvi_runs pvi_runs_of(const pvi_layout *layout, const int64_t *box_extent, int bits) {
    const pvi_level *level = layout->level;
    const int64_t extent = pvi_level_extent(level, box_extent);
    if (level->step != bits) {
        return (pvi_runs){1, extent, level->step, 1};
    }
    if (layout->rank == 1) {
        return (pvi_runs){extent, 1, 0, 1};
    }
    return (pvi_runs){extent, pvi_level_extent(&level[1], box_extent), level[1].step, 2};
}

#endif
