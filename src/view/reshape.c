/* View operations that regroup the same elements into other axes. */
#include "view/axes.h"

#include <inttypes.h>

/* Works out an extent of -1, and checks that the new shape holds `count` elements. */
static pv_status resolve_extents(pv_view *result, int64_t count) {
    int unknown = -1;
    int64_t known = 1;
    bool fits = true;
    bool empty = false;
    for (int axis = 0; axis < result->rank; axis++) {
        if (result->extent[axis] == -1 && unknown < 0) {
            unknown = axis;
        } else {
            fits &= result->extent[axis] >= 0 && pvi_mul_fits(known, result->extent[axis], &known);
            empty |= result->extent[axis] == 0;
        }
    }
    if (unknown >= 0 && fits && known > 0 && count % known == 0) {
        result->extent[unknown] = count / known;
        return PV_OK;
    }
    if (unknown < 0 && (empty ? count == 0 : fits && known == count)) {
        return PV_OK;
    }
    char shape[PVI_SHAPE_TEXT_BYTES];
    return PVI_FAIL(PV_ERR_SHAPE, "the extents %s do not hold the view's %" PRId64 " elements",
                    pvi_shape_text(result, shape), count);
}

/* From the fastest axis outward, cuts the new axes out of runs of evenly spaced elements. */
static pv_status find_steps(pv_view *result, const pv_view *view) {
    int old = view->rank - 1;
    int64_t run = 1; /* The indices that are left in the present run. */
    int64_t step = pv_dtype_bits(view->dtype);
    for (int axis = result->rank - 1; axis >= 0; axis--) {
        for (; old >= 0 && run % result->extent[axis] != 0; old--) {
            if (view->extent[old] == 1) {
                continue;
            }
            if (run == 1) {
                step = pv_view_step_bits(view, old);
            } else if (pv_view_step_bits(view, old) != run * step) {
                char shape[PVI_SHAPE_TEXT_BYTES];
                return PVI_FAIL(PV_ERR_SHAPE,
                                "the extents %s need a copy: axis %d steps %" PRId64
                                " bits, and joining it to the next needs %" PRId64,
                                pvi_shape_text(result, shape), old, pv_view_step_bits(view, old),
                                run * step);
            }
            run *= view->extent[old];
        }
        pvi_view_set_step(result, axis, step);
        step *= result->extent[axis];
        run /= result->extent[axis];
    }
    return PV_OK;
}

pv_status pv_view_reshape(pv_view *out, const pv_view *view, int32_t rank, const int64_t *extent) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    PVI_TRY(pvi_check_rank(rank, "the result"));
    if (rank > 0) {
        PVI_TRY(pvi_require(extent, "extent"));
        memcpy(result.extent, extent, (size_t)rank * sizeof *extent);
    }
    result.rank = rank;
    const int64_t count = pv_view_count(view);
    PVI_TRY(resolve_extents(&result, count));
    PVI_TRY(count == 0 ? pvi_view_set_dense_steps(&result) : find_steps(&result, view));
    return pvi_edit_end(out, &result);
}

pv_status pv_view_split(pv_view *out, const pv_view *view, int32_t axis, int64_t inner_extent) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    PVI_TRY(pvi_check_axis(view, axis));
    PVI_TRY(pvi_check_rank(++result.rank, "the result"));
    if (inner_extent <= 0 || view->extent[axis] % inner_extent != 0) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "inner_extent is %" PRId64 "; it must be a positive divisor of %" PRId64
                        ", the extent of axis %d",
                        inner_extent, view->extent[axis], axis);
    }
    for (int later = result.rank - 1; later > axis; later--) {
        pvi_copy_axis(&result, later, view, later - 1);
    }
    result.extent[axis] /= inner_extent;
    result.extent[axis + 1] = inner_extent;
    int64_t step;
    const bool fits = pvi_mul_fits(inner_extent, pv_view_step_bits(view, axis), &step);
    pvi_view_set_step(&result, axis, fits ? step : 0); /* only an empty view overflows here */
    return pvi_edit_end(out, &result);
}

pv_status pv_view_merge(pv_view *out, const pv_view *view, int32_t axis) {
    PVI_TRY(pv_view_check(view));
    PVI_TRY(pvi_check_axis(view, axis));
    if (axis == view->rank - 1) {
        return PVI_FAIL(PV_ERR_RANGE, "axis %d is the last, so none follows to merge it with",
                        axis);
    }
    int64_t extent[PV_MAX_RANK];
    for (int kept = 0; kept < view->rank - 1; kept++) {
        extent[kept] = view->extent[kept < axis ? kept : kept + 1];
    }
    if (!pvi_mul_fits(view->extent[axis], view->extent[axis + 1], &extent[axis])) {
        return PVI_FAIL(PV_ERR_RANGE, "the extent of axes %d and %d together overflows", axis,
                        axis + 1);
    }
    return pv_view_reshape(out, view, view->rank - 1, extent);
}
