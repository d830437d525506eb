/* How a plan's source lies in memory, as far as that decides among kernels. */
#include "base/order.h"
#include "cuda/convert/convert.h"
#include "cuda/device/args.h"
#include "cuda/tuning.h"

int64_t pvi_source_stretch(const pvi_plan *plan, int64_t count, int64_t gap) {
    const int64_t *step = plan->operand[PVI_SRC].step;
    int64_t extent[PVI_MAX_AXES];
    int axes = 0;
    for (; axes < plan->rank && count > 1; axes++) {
        extent[axes] = pvi_min(pvi_max(pvi_positions_of(plan, PVI_SRC, axes), 1), count);
        count /= extent[axes];
    }
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, step, axes);
    int64_t span = plan->conv.from.bits;
    int place = 0;
    for (; place < axes && pvi_abs(step[order[place]]) <= span + gap; place++) {
        span += (extent[order[place]] - 1) * pvi_abs(step[order[place]]);
    }
    return place == axes ? INT64_MAX : span;
}

bool pvi_source_fills_lines(const pvi_plan *plan) {
    return pvi_source_stretch(plan, INT64_MAX, PVI_SECTOR_BITS) >= PVI_WHOLE_LINES_STRETCH_BITS;
}
