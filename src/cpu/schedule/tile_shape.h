/* Chooses the shape of a grid's boxes: the tiles of a pipeline, or the parts of a job that threads
 * take. A box is a run of dst's order, unless src runs along another axis. Then it is long on both
 * sides, so that reading it is a transpose. */
#ifndef PVI_CPU_SCHEDULE_TILE_SHAPE_H
#define PVI_CPU_SCHEDULE_TILE_SHAPE_H

#include "plan/grid.h"

typedef struct pvi_shape_request {
    const int64_t *limit;    /* The largest size on each axis. */
    int64_t row_count;       /* The components in a box that does not transpose. */
    int64_t transpose_count; /* Those in a box that does; 0 keeps to dst's order in any case. */
    int64_t column_bytes;    /* How much of each row of src a transposing box should take. */
    int64_t max_rows;        /* The most such rows that it may have. */
    int64_t long_row_count;  /* A row this long shares no box with another. */
} pvi_shape_request;

void pvi_choose_box_shape(pvi_grid *grid, const pvi_plan *plan, const pvi_shape_request *request);

#endif
