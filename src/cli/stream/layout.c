/* Computes the steps of an array in a file, and the bits that its elements span. */
#include "cli/stream/layout.h"

#include <stdlib.h>

void layout_set_steps(layout *where, const axis_list *pitch_bits, const int *order) {
    int64_t dense_bits = pv_dtype_bits(where->dtype);
    for (int place = where->rank - 1; place >= 0; place--) {
        const int axis = order ? order[place] : place;
        where->step_bits[axis] = place < pitch_bits->count ? pitch_bits->value[place] : dense_bits;
        dense_bits = capped_product(dense_bits, max_of(where->extent[axis], 1));
    }
}

outcome layout_check_size(const layout *where, const char *name) {
    const box whole = whole_box(where->rank, where->extent);
    int64_t span_bits = where->start_bits + pv_dtype_bits(where->dtype);
    for (int axis = 0; axis < where->rank; axis++) {
        span_bits += capped_product(where->extent[axis], llabs(where->step_bits[axis]));
        span_bits = min_of(span_bits, MAX_BITS);
    }
    if (span_bits >= MAX_BITS || box_size(&whole) >= MAX_BITS) {
        char shape[SHAPE_TEXT_SIZE];
        return MISUSE("%s: the size of an array of %s at these pitches overflows; it must be below "
                      "2^60 bits",
                      name, shape_text(where->rank, where->extent, shape));
    }
    return DONE;
}

void layout_span(const layout *where, const box *part, int64_t *first_bit, int64_t *end_bit) {
    *first_bit = where->start_bits;
    *end_bit = where->start_bits + pv_dtype_bits(where->dtype);
    for (int axis = 0; axis < where->rank; axis++) {
        const int64_t near = part->first[axis] * where->step_bits[axis];
        const int64_t far = near + (part->count[axis] - 1) * where->step_bits[axis];
        *first_bit += min_of(near, far);
        *end_bit += max_of(near, far);
    }
}

void layout_order(const layout *where, int order[PV_MAX_RANK]) {
    for (int axis = 0; axis < where->rank; axis++) {
        int place = axis;
        for (;
             place > 0 && llabs(where->step_bits[order[place - 1]]) < llabs(where->step_bits[axis]);
             place--) {
            order[place] = order[place - 1];
        }
        order[place] = axis;
    }
}
