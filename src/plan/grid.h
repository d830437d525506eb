/* The one way to cut an index space into parts: a grid of equal boxes. CPU tiles, the shares of
 * threads, staging chunks and GPU launches are all boxes of some grid. Each of those chooses the
 * sizes by its own policy, and then counts and visits the boxes with the functions here. */
#ifndef PVI_PLAN_GRID_H
#define PVI_PLAN_GRID_H

#include "plan/plan.h"

/* A range of indices on each axis. Its components are numbered with axis 0 fastest. */
typedef struct pvi_box {
    int64_t first[PVI_MAX_AXES];
    int64_t extent[PVI_MAX_AXES];
} pvi_box;

typedef struct pvi_grid {
    int rank;
    uint32_t whole;               /* Bit a is set if every box covers all of axis a. */
    int64_t count;                /* The components in a full box. */
    int64_t extent[PVI_MAX_AXES]; /* The extents of the space that is cut. */
    int64_t size[PVI_MAX_AXES];   /* The extents of a full box; the last on an axis may be less. */
    int order[PVI_MAX_AXES];      /* The axes in the order that boxes are visited, fastest first. */
} pvi_grid;

/* Starts a grid whose boxes hold one component each, and are visited with axis 0 fastest. */
void pvi_grid_begin(pvi_grid *grid, int rank, const int64_t *extent);

/* The same over the positions of an operand, which an index may place (see indices.h). */
void pvi_grid_of_positions(pvi_grid *grid, const pvi_plan *plan, int role);

/* Sets the size of the boxes on an axis where it is still 1. */
static inline void pvi_grid_set_size(pvi_grid *grid, int axis, int64_t size) {
    grid->size[axis] = size;
    grid->count *= size;
    grid->whole |= (uint32_t)(size >= grid->extent[axis]) << axis;
}

/* Lengthens the boxes on an axis where their size is still 1, by a factor of at most `room`, which
 * must be 1 or more. It returns the factor that is left for further axes. If the whole axis does
 * not fit, the size is rounded down to a multiple of a power of two, which keeps boxes aligned: the
 * largest, up to `round_to`, that is at most an eighth of `room`. */
int64_t pvi_grid_grow(pvi_grid *grid, int axis, int64_t room, int64_t round_to);

int64_t pvi_grid_box_count(const pvi_grid *grid);

/* Finds the box that is visited after `number` others. */
void pvi_grid_box(const pvi_grid *grid, int64_t number, pvi_box *box);

/* Makes `part` the simplified plan of one box of `plan`. */
void pvi_plan_of_box(pvi_plan *part, const pvi_plan *plan, const pvi_box *box);

/* The most that the operands of any one box take in buffers (see pvi_plan_redirect()), if each
 * starts at a multiple of `align_bytes`. */
int64_t pvi_box_buffer_bytes(const pvi_grid *grid, const pvi_plan *plan, int64_t align_bytes);

/* Sets a box that holds all of a plan. */
static inline void pvi_box_of_plan(pvi_box *box, const pvi_plan *plan) {
    for (int axis = 0; axis < plan->rank; axis++) {
        box->first[axis] = 0;
        box->extent[axis] = plan->extent[axis];
    }
}

/* The number of components in a box. */
static inline int64_t pvi_box_count(const pvi_box *box, int rank) {
    int64_t count = box->extent[0];
    for (int axis = 1; axis < rank; axis++) {
        count *= box->extent[axis];
    }
    return count;
}

/* The position of a box's first component in an operand that has no blocks. */
static inline int64_t pvi_box_bit(const pvi_box *box, int rank, const pvi_operand *operand) {
    int64_t bit = operand->start;
    for (int axis = 0; axis < rank; axis++) {
        bit += box->first[axis] * operand->step[axis];
    }
    return bit;
}

/* Finds the first box of a region, which must cover the grid's whole axes. The boxes are laid from
 * the region's own first index, so they are those of pvi_grid_box() only if it starts on one. */
static inline void pvi_grid_first(const pvi_grid *grid, const pvi_box *region, pvi_box *box) {
    for (int axis = 0; axis < grid->rank; axis++) {
        box->first[axis] = region->first[axis];
        box->extent[axis] = pvi_min(grid->size[axis], region->extent[axis]);
    }
}

/* Steps to the next box of the region, and returns false after the last. */
static inline bool pvi_grid_next(const pvi_grid *grid, const pvi_box *region, pvi_box *box) {
    for (int i = 0; i < grid->rank; i++) {
        const int axis = grid->order[i];
        const int64_t end = region->first[axis] + region->extent[axis];
        const int64_t next = box->first[axis] + box->extent[axis];
        box->first[axis] = next < end ? next : region->first[axis];
        box->extent[axis] = pvi_min(grid->size[axis], end - box->first[axis]);
        if (next < end) {
            return true;
        }
    }
    return false;
}

#endif
