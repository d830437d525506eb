/* Sorting axes into the order in which they nest in memory. */
#ifndef PVI_BASE_ORDER_H
#define PVI_BASE_ORDER_H

#include "base/integers.h"

/* Lists `rank` axes by the size of their steps, shortest first; equal ones keep their order. */
static inline void pvi_order_by_step(int *order, const int64_t *step, int rank) {
    for (int axis = 0; axis < rank; axis++) {
        int place = axis;
        for (; place > 0 && pvi_abs(step[order[place - 1]]) > pvi_abs(step[axis]); place--) {
            order[place] = order[place - 1];
        }
        order[place] = axis;
    }
}

#endif
