/* Sorts the dimensions of a tile into the order of their addresses. */
#include "cpu/schedule/prefetching.h"

#include "base/order.h"

void pvi_schedule_prefetching(pvi_prefetch_schedule *prefetching, const pvi_layout *layout,
                              int bits) {
    pvi_dim *sorted = prefetching->layout.dim;
    int64_t steps[PVI_MAX_AXES] = {0};
    int order[PVI_MAX_AXES];
    for (int i = 0; i < layout->rank; i++) {
        steps[i] = layout->dim[i].step;
    }
    pvi_order_by_step(order, steps, layout->rank);
    for (int i = 0; i < layout->rank; i++) {
        sorted[i] = layout->dim[order[i]];
    }
    prefetching->bits = bits;
    prefetching->layout.rank = layout->rank;
    int near = 0;
    for (int64_t span_bits = bits;
         near < layout->rank && (pvi_abs(sorted[near].step) - span_bits) / 8 < PVI_LINE_BYTES;
         near++) {
        span_bits += (sorted[near].size - 1) * pvi_abs(sorted[near].step);
    }
    prefetching->near = near;
}
