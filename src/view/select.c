/* View operations that choose, reorder or repeat elements. */
#include "view/axes.h"

#include <inttypes.h>

/* Moves the first element to `index` on an axis. An empty view has no element to move to. */
static void advance(pv_view *view, int axis, int64_t index) {
    if (pv_view_count(view) > 0) {
        const int64_t bit = view->bit_offset + index * pv_view_step_bits(view, axis);
        view->data = (uint8_t *)view->data + (bit >> 3);
        view->bit_offset = (uint8_t)(bit & 7);
    }
}

static pv_status check_slice(int axis, int64_t extent, int64_t start, int64_t stop, int64_t step) {
    if (step == 0) {
        return PVI_FAIL(PV_ERR_RANGE, "step is 0; use pv_view_broadcast() to repeat an element");
    }
    const bool inside = step > 0 ? 0 <= start && start <= stop && stop <= extent
                                 : -1 <= stop && stop <= start && start < extent;
    if (!inside) {
        return PVI_FAIL(PV_ERR_RANGE,
                        "the slice %" PRId64 ":%" PRId64 ":%" PRId64 " does not fit extent %" PRId64
                        " of axis %d; it needs %s",
                        start, stop, step, extent, axis,
                        step > 0 ? "0 <= start <= stop <= extent" : "extent > start >= stop >= -1");
    }
    return PV_OK;
}

pv_status pv_view_slice(pv_view *out, const pv_view *view, int32_t axis, int64_t start,
                        int64_t stop, int64_t step) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    PVI_TRY(pvi_check_axis(view, axis));
    PVI_TRY(check_slice(axis, view->extent[axis], start, stop, step));
    const int64_t count = start == stop ? 0 : pvi_abs((pvi_abs(stop - start) - 1) / step) + 1;
    if (count > 0) {
        advance(&result, axis, start);
    }
    if (count > 1 && pv_view_count(view) > 0) {
        pvi_view_set_step(&result, axis, step * pv_view_step_bits(view, axis));
    }
    result.extent[axis] = count;
    return pvi_edit_end(out, &result);
}

pv_status pv_view_crop(pv_view *out, const pv_view *view, const int64_t *start, const int64_t *stop,
                       const int64_t *step) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t by = step ? step[axis] : 1;
        const int64_t first = by > 0 ? 0 : view->extent[axis] - 1;
        const int64_t end = by > 0 ? view->extent[axis] : -1;
        PVI_TRY(pv_view_slice(&result, &result, axis, start ? start[axis] : first,
                              stop ? stop[axis] : end, by));
    }
    return pvi_edit_end(out, &result);
}

pv_status pv_view_index(pv_view *out, const pv_view *view, int32_t axis, int64_t index) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    PVI_TRY(pvi_check_axis(view, axis));
    if (index < 0 || index >= view->extent[axis]) {
        return PVI_FAIL(PV_ERR_RANGE, "index is %" PRId64 ", but axis %d has extent %" PRId64,
                        index, axis, view->extent[axis]);
    }
    advance(&result, axis, index);
    result.rank--;
    for (int later = axis; later < result.rank; later++) {
        pvi_copy_axis(&result, later, view, later + 1);
    }
    return pvi_edit_end(out, &result);
}

pv_status pv_view_permute(pv_view *out, const pv_view *view, const int32_t *axes) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    if (view->rank > 0) {
        PVI_TRY(pvi_require(axes, "axes"));
    }
    unsigned seen = 0;
    for (int axis = 0; axis < view->rank; axis++) {
        PVI_TRY(pvi_check_axis(view, axes[axis]));
        if (seen >> axes[axis] & 1) {
            return PVI_FAIL(PV_ERR_RANGE, "axes names axis %d twice; it must name each once",
                            axes[axis]);
        }
        seen |= 1U << axes[axis];
        pvi_copy_axis(&result, axis, view, axes[axis]);
    }
    return pvi_edit_end(out, &result);
}

pv_status pv_view_flip(pv_view *out, const pv_view *view, int32_t axis) {
    PVI_TRY(pv_view_check(view));
    PVI_TRY(pvi_check_axis(view, axis));
    return pv_view_slice(out, view, axis, view->extent[axis] - 1, -1, -1);
}

pv_status pv_view_broadcast(pv_view *out, const pv_view *view, int32_t rank,
                            const int64_t *extent) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    PVI_TRY(pvi_check_rank(rank, "the result"));
    if (rank < view->rank) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "rank is %d, below the view's %d; broadcasting only adds axes", rank,
                        view->rank);
    }
    if (rank > 0) {
        PVI_TRY(pvi_require(extent, "extent"));
    }
    result.rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        const int old = axis - (rank - view->rank);
        const bool kept = old >= 0 && view->extent[old] == extent[axis];
        if (old >= 0 && !kept && view->extent[old] != 1) {
            return PVI_FAIL(PV_ERR_SHAPE,
                            "axis %d has extent %" PRId64 " and cannot repeat to %" PRId64
                            "; only an extent of 1 can",
                            old, view->extent[old], extent[axis]);
        }
        result.extent[axis] = extent[axis];
        pvi_view_set_step(&result, axis, kept ? pv_view_step_bits(view, old) : 0);
    }
    return pvi_edit_end(out, &result);
}
