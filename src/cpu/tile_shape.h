/* Choosing the sizes of a grid's boxes for the CPU. */
#ifndef PVI_CPU_TILE_SHAPE_H
#define PVI_CPU_TILE_SHAPE_H

#include "plan/ownership.h"

typedef struct pvi_grid_request {
    const int64_t *limit;   /* on each size */
    int64_t row_count;      /* components in a box, where the two sides run along the same axis */
    int64_t tile_count;     /* and where they do not; 0 keeps to dst's order even then */
    int64_t column_bytes;   /* of src that a tile should take along src's fastest axis */
    int64_t max_tile_rows;  /* and how many such runs it may have */
    int64_t long_row_count; /* a row this long shares no box with another */
} pvi_grid_request;

void pvi_grid_init(pvi_grid *grid, const pvi_plan *plan, const pvi_grid_request *request);

/* For a >= 0. Blocks are mostly powers of two, and a division would be much of a box's set-up. */
static inline int64_t pvi_quotient(int64_t a, int64_t block) {
    return (block & (block - 1)) == 0 ? a >> __builtin_ctzll((uint64_t)block) : a / block;
}

#endif
