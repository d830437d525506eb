/* Says where one operand's part of a tile lies in memory. Axes that continue one another in this
 * operand are merged into one dimension, even if another operand keeps them apart in the plan. */
#ifndef PVI_CPU_SCHEDULE_LAYOUT_H
#define PVI_CPU_SCHEDULE_LAYOUT_H

#include "cpu/kernels/kernels.h"
#include "plan/grid.h"

/* Divides a number that is not negative by a block's length. That is mostly a power of two, and a
 * division instruction would be much of a tile's set-up. */
static inline int64_t pvi_quotient(int64_t a, int64_t block) {
    return (block & (block - 1)) == 0 ? a >> __builtin_ctzll((uint64_t)block) : a / block;
}

/* How many indices from `place` on are in its block, up to `most`. */
static inline int64_t pvi_left_in_block(int64_t place, int64_t block, int64_t most) {
    return pvi_min((pvi_quotient(place, block) + 1) * block - place, most);
}

/* The components of an operand that follow each other with no gap, on the axes below `end`. */
static inline int64_t pvi_dense_count(const pvi_operand *operand, const int64_t *extent, int end) {
    int64_t count = 1;
    for (int axis = 0; axis < end && operand->step[axis] == count * operand->format.bits; axis++) {
        count *= extent[axis];
    }
    return count;
}

/* The bits that any of an operand's steps has, on the axes from `first` up to `end`. */
static inline int64_t pvi_step_bits(const pvi_operand *operand, int first, int end) {
    int64_t bits = 0;
    for (int axis = first; axis < end; axis++) {
        bits |= operand->step[axis];
    }
    return bits;
}

typedef struct pvi_dim {
    int64_t step;  /* The step in bits. */
    int64_t size;  /* The extent in a full tile. */
    int64_t inner; /* The product of its axes but the last, which tiles cover whole. */
    int axis;      /* The last and slowest of its axes. */
    bool whole;    /* Every tile has the full size. */
} pvi_dim;

typedef struct pvi_layout {
    int rank;      /* The number of dimensions, at least 1. */
    bool on_bytes; /* Every code of the operand is whole bytes. */
    pvi_dim dim[PVI_MAX_AXES];
} pvi_layout;

void pvi_layout_init(pvi_layout *layout, const pvi_operand *operand, const pvi_grid *grid);

static inline int64_t pvi_dim_extent(const pvi_dim *dim, const int64_t *tile_extent) {
    return dim->inner * tile_extent[dim->axis];
}

/* The codes of a full tile in the dimensions below one. */
static inline int64_t pvi_count_below(const pvi_layout *layout, int dim) {
    int64_t count = 1;
    for (int i = 0; i < dim; i++) {
        count *= layout->dim[i].size;
    }
    return count;
}

/* An iterator over the dimensions of a tile from `first` up to `end`. `bit` is the present
 * position. */
typedef struct pvi_dim_walk {
    const pvi_layout *layout;
    const int64_t *tile_extent;
    int first;
    int end;
    int64_t bit;
    int64_t index[PVI_MAX_AXES];
} pvi_dim_walk;

static inline void pvi_dim_walk_begin(pvi_dim_walk *at, const pvi_layout *layout,
                                      const int64_t *tile_extent, int first, int64_t bit) {
    at->layout = layout;
    at->tile_extent = tile_extent;
    at->first = first;
    at->end = layout->rank;
    at->bit = bit;
    memset(at->index, 0, sizeof at->index);
}

static inline bool pvi_dim_walk_next(pvi_dim_walk *at) {
    for (int i = at->first; i < at->end; i++) {
        const pvi_dim *dim = &at->layout->dim[i];
        if (++at->index[i] < pvi_dim_extent(dim, at->tile_extent)) {
            at->bit += dim->step;
            return true;
        }
        at->bit -= (at->index[i] - 1) * dim->step;
        at->index[i] = 0;
    }
    return false;
}

/* The first `depth` dimensions of a tile, as `count` runs of `length` adjacent codes that start
 * `step` bits apart. A run may be one code. */
typedef struct pvi_runs {
    int64_t length;
    int64_t count;
    int64_t step;
    int depth;
} pvi_runs;

static inline pvi_runs pvi_runs_of(const pvi_layout *layout, const int64_t *tile_extent, int bits) {
    const pvi_dim *dim = layout->dim;
    const int64_t extent = pvi_dim_extent(dim, tile_extent);
    if (dim->step != bits) {
        return (pvi_runs){1, extent, dim->step, 1};
    }
    if (layout->rank == 1) {
        return (pvi_runs){extent, 1, 0, 1};
    }
    return (pvi_runs){extent, pvi_dim_extent(&dim[1], tile_extent), dim[1].step, 2};
}

/* One dimension of a tile, which may be beyond its last. */
typedef struct pvi_series {
    int64_t count;
    int64_t step;
} pvi_series;

static inline pvi_series pvi_series_of(const pvi_layout *layout, const int64_t *tile_extent,
                                       int dim) {
    return dim < layout->rank
               ? (pvi_series){pvi_dim_extent(&layout->dim[dim], tile_extent), layout->dim[dim].step}
               : (pvi_series){1, 0};
}

#endif
