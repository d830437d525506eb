/* Cutting a plan's index space into boxes, and walking over them. The components of a box are
 * numbered with axis 0 fastest, which is the order of dst. */
#ifndef PVI_CPU_GRID_H
#define PVI_CPU_GRID_H

#include "plan/plan.h"

typedef struct pvi_box {
    int64_t first[PVI_MAX_AXES];
    int64_t extent[PVI_MAX_AXES];
} pvi_box;

typedef struct pvi_grid {
    int rank;
    uint32_t whole;             /* bit a: every box covers axis a */
    int64_t count;              /* of components in a full box */
    int64_t size[PVI_MAX_AXES]; /* of a full box; those at the edges are smaller */
    int order[PVI_MAX_AXES];    /* of the walk, fastest first */
} pvi_grid;

typedef struct pvi_grid_request {
    const int64_t *limit;   /* on each size */
    int64_t row_count;      /* components in a box, where the two sides run along the same axis */
    int64_t tile_count;     /* and where they do not; 0 keeps to dst's order even then */
    int64_t column_bytes;   /* of src that a tile should take along src's fastest axis */
    int64_t max_tile_rows;  /* and how many such runs it may have */
    int64_t long_row_count; /* a row this long shares no box with another */
} pvi_grid_request;

void pvi_grid_init(pvi_grid *grid, const pvi_plan *plan, const pvi_grid_request *request);

/* Whether no byte holds bits of this operand from two boxes. */
bool pvi_grid_owns_bytes(const pvi_grid *grid, const pvi_operand *operand);

/* The number of boxes over a space of these extents, and one of them, with axis 0 fastest. */
int64_t pvi_grid_box_count(const pvi_grid *grid, const int64_t *extent);
void pvi_grid_box(const pvi_grid *grid, const int64_t *extent, int64_t number, pvi_box *box);

/* The simplified plan of one box. */
void pvi_plan_of_box(pvi_plan *part, const pvi_plan *plan, const pvi_box *box);

/* For a >= 0. Blocks are mostly powers of two, and a division would be much of a box's set-up. */
static inline int64_t pvi_quotient(int64_t a, int64_t block) {
    return (block & (block - 1)) == 0 ? a >> __builtin_ctzll((uint64_t)block) : a / block;
}

static inline void pvi_box_of_plan(pvi_box *box, const pvi_plan *plan) {
    for (int axis = 0; axis < plan->rank; axis++) {
        box->first[axis] = 0;
        box->extent[axis] = plan->extent[axis];
    }
}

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

/* The region must cover the grid's whole axes. */
static inline void pvi_grid_first(const pvi_grid *grid, const pvi_box *region, pvi_box *box) {
    for (int axis = 0; axis < grid->rank; axis++) {
        box->first[axis] = region->first[axis];
        box->extent[axis] = pvi_min(grid->size[axis], region->extent[axis]);
    }
}

/* Returns false after the last box. */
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
