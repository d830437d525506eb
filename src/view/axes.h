/* Helpers for the operations that make one view from another. Each operation edits a copy, and
 * stores it in the caller's `out` only on success. */
#ifndef PVI_VIEW_AXES_H
#define PVI_VIEW_AXES_H

#include "view/check.h"

/* Checks an operation's arguments, and makes the copy that it edits. */
static inline pv_status pvi_edit_begin(pv_view *copy, const pv_view *out, const pv_view *view) {
    PVI_TRY(pvi_require(out, "out"));
    PVI_TRY(pvi_require(view, "view"));
    PVI_TRY(pv_view_check(view));
    *copy = *view;
    return PV_OK;
}

/* Clears the unused axes of the edited copy, checks it, and stores it in `out`. */
static inline pv_status pvi_edit_end(pv_view *out, pv_view *copy) {
    for (int axis = PV_MAX_RANK - 1; axis >= 0 && axis >= copy->rank; axis--) {
        copy->extent[axis] = 0;
        pvi_view_set_step(copy, axis, 0);
    }
    PVI_TRY(pv_view_check(copy));
    *out = *copy;
    return PV_OK;
}

static inline pv_status pvi_check_axis(const pv_view *view, int32_t axis) {
    if (axis < 0 || axis >= view->rank) {
        return PVI_FAIL(PV_ERR_RANGE, "axis is %d, but the view has rank %d; axes count from 0",
                        axis, view->rank);
    }
    return PV_OK;
}

static inline void pvi_copy_axis(pv_view *to, int to_axis, const pv_view *from, int from_axis) {
    to->extent[to_axis] = from->extent[from_axis];
    pvi_view_set_step(to, to_axis, pv_view_step_bits(from, from_axis));
}

#endif
