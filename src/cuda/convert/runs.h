/* Facts about a plan's runs, which the kernels that store aligned vectors need. A run is a stretch
 * of the destination with no gap, along the first few axes. */
#ifndef PVI_CUDA_CONVERT_RUNS_H
#define PVI_CUDA_CONVERT_RUNS_H

#include "plan/indices.h"

/* The most axes that a run can span, if the first is dense. */
static inline int pvi_dense_axes(const pvi_plan *plan) {
    const int64_t *step = plan->operand[PVI_DST].step;
    int axes = 1;
    while (axes < plan->rank && !pvi_is_index_axis(plan, axes) &&
           step[axes] == step[axes - 1] * plan->extent[axes - 1]) {
        axes++;
    }
    return axes;
}

/* The components of a run that spans so many axes. */
static inline int64_t pvi_run_length(const pvi_plan *plan, int run_axes) {
    int64_t length = 1;
    for (int axis = 0; axis < run_axes; axis++) {
        length *= plan->extent[axis];
    }
    return length;
}

static inline bool pvi_is_in_place(const pvi_plan *plan) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const pvi_operand *dst = &plan->operand[PVI_DST];
    return src->data + (src->start >> 3) == dst->data + (dst->start >> 3);
}

typedef enum pvi_run_sharing {
    PVI_RUNS_OWN_BYTES,
    /* Runs share bytes, but no byte of the span is padding. So each word inside the span may be
     * changed atomically, and the words at its ends hold one run each. */
    PVI_RUNS_MERGE_BYTES,
    PVI_RUNS_NEED_PASSES
} pvi_run_sharing;

/* How different threads can write the runs that span so many axes. */
pvi_run_sharing pvi_sharing_of_runs(const pvi_plan *plan, int run_axes);

#endif
