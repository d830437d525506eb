/* Where an array's elements lie in a file. Nothing here does I/O. */
#ifndef CLI_STREAM_LAYOUT_H
#define CLI_STREAM_LAYOUT_H

#include "cli/args/values.h"
#include "cli/stream/box.h"

/* A layout is like a pv_view, but its positions count bits from the start of a file. */
typedef struct layout {
    pv_dtype dtype;
    int rank;
    int64_t extent[PV_MAX_RANK];
    int64_t step_bits[PV_MAX_RANK];
    int64_t start_bits;
} layout;

/* Gives axis `order[i]` the i-th of the pitches, and makes the rest dense. `order` may be NULL for
 * 0, 1, 2, ... */
void layout_set_steps(layout *where, const axis_list *pitch_bits, const int *order);

/* Refuses a layout whose positions could overflow. The other calls rely on this. */
outcome layout_check_size(const layout *where, const char *name);

/* Finds the lowest bit of a box's elements, and the bit after the highest. The box is not empty. */
void layout_span(const layout *where, const box *part, int64_t *first_bit, int64_t *end_bit);

/* Lists the axes by the size of their steps, the largest first. */
void layout_order(const layout *where, int order[PV_MAX_RANK]);

#endif
