/* Where an array's elements lie in a file, and boxes of their indices. Nothing here does I/O. */
#ifndef CLI_LAYOUT_H
#define CLI_LAYOUT_H

#include "cli/values.h"

/* As a view, but positions count bits from the start of a file. */
typedef struct layout {
    pv_dtype dtype;
    int rank;
    int64_t extent[PV_MAX_RANK];
    int64_t step_bits[PV_MAX_RANK];
    int64_t start_bits;
} layout;

typedef struct box {
    int rank;
    int64_t first[PV_MAX_RANK];
    int64_t count[PV_MAX_RANK];
} box;

static inline int64_t min_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* For a >= 0 and b > 0. */
static inline int64_t ceil_div(int64_t a, int64_t b) {
    return a == 0 ? 0 : (a - 1) / b + 1;
}

/* For a, b >= 0. Anything from MAX_BITS up comes back as MAX_BITS, which is too much for any use.
 */
static inline int64_t capped_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? MAX_BITS : min_of(product, MAX_BITS);
}

box whole_box(int rank, const int64_t *extent);

/* Capped as by capped_product(). */
int64_t box_size(const box *part);

/* Steps the first `rank` of `index` through `count` in row-major order, and returns false at the
 * end. */
bool next_index(int64_t *index, const int64_t *count, int rank);

/* Narrows a view to a box. */
outcome slice_view(pv_view *view, const box *part);

/* Gives axis `order[i]` the i-th of the pitches, and makes the rest dense. `order` may be NULL for
 * 0, 1, 2, ... */
void layout_set_steps(layout *where, const axis_list *pitch_bits, const int *order);

/* Refuses a layout whose positions could overflow. The other calls rely on this. */
outcome layout_check_size(const layout *where, const char *name);

/* The lowest bit of a box's elements, and the one after the highest. The box is not empty. */
void layout_reach(const layout *where, const box *part, int64_t *first_bit, int64_t *end_bit);

/* Lists the axes by the size of their steps, the largest first. */
void layout_order(const layout *where, int order[PV_MAX_RANK]);

#endif
