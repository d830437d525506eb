#include "cuda/convert/runs.h"

#include "plan/ownership.h"

enum {
    LEAST_MERGED_RUN_BITS = 64
};

pvi_run_sharing pvi_sharing_of_runs(const pvi_plan *plan, int run_axes) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    if (run_axes == plan->rank || pvi_fills_whole_bytes(plan, PVI_DST)) {
        return PVI_RUNS_OWN_BYTES;
    }
    pvi_grid runs;
    pvi_grid_of_positions(&runs, plan, PVI_DST);
    int64_t span = dst->format.bits;
    bool has_padding_bytes = false;
    for (int axis = 0; axis < plan->rank; axis++) {
        if (axis < run_axes) {
            pvi_grid_set_size(&runs, axis, plan->extent[axis]);
        }
        has_padding_bytes |= dst->step[axis] - span >= 8;
        span += (plan->extent[axis] - 1) * dst->step[axis];
    }
    if (pvi_grid_owns_bytes(&runs, dst)) {
        return PVI_RUNS_OWN_BYTES;
    }
    return has_padding_bytes || pvi_plan_is_indexed(plan) ||
                   runs.count * dst->format.bits < LEAST_MERGED_RUN_BITS
               ? PVI_RUNS_NEED_PASSES
               : PVI_RUNS_MERGE_BYTES;
}
