/* View operations that read the same bits as another type. */
#include "view/axes.h"

#include <inttypes.h>

static bool last_axis_is_dense(const pv_view *view) {
    const int last = view->rank - 1;
    return last >= 0 &&
           (view->extent[last] <= 1 || pv_view_step_bits(view, last) == pv_dtype_bits(view->dtype));
}

/* Whether the view covers the same bits in either order: each dense run is whole bytes. */
static bool covers_whole_bytes(const pv_view *view) {
    const int outer = last_axis_is_dense(view) ? view->rank - 1 : view->rank;
    const int64_t run = outer < view->rank ? view->extent[outer] : 1;
    int64_t sub_byte_bits = view->bit_offset | run % 8 * pv_dtype_bits(view->dtype) % 8;
    for (int axis = 0; axis < outer; axis++) {
        sub_byte_bits |= view->extent[axis] > 1 ? view->pitch_bits[axis] : 0;
    }
    return sub_byte_bits == 0;
}

static pv_status change_width(pv_view *result, const pv_view *view) {
    const int last = view->rank - 1;
    const int bits = pv_dtype_bits(result->dtype);
    int64_t row_bits;
    if (!last_axis_is_dense(view)) {
        return PVI_FAIL(PV_ERR_SHAPE, "going from %d to %d bits needs a dense last axis",
                        pv_dtype_bits(view->dtype), bits);
    }
    if (!pvi_mul_fits(view->extent[last], pv_dtype_bits(view->dtype), &row_bits)) {
        return PVI_FAIL(PV_ERR_RANGE, "the size of the view's last axis overflows");
    }
    if (row_bits % bits != 0) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "the last axis holds %" PRId64 " bits, which is no multiple of %d",
                        row_bits, bits);
    }
    result->extent[last] = row_bits / bits;
    pvi_view_set_step(result, last, bits);
    return PV_OK;
}

pv_status pv_view_reinterpret(pv_view *out, const pv_view *view, pv_dtype dtype) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    if (!pv_dtype_is_valid(dtype)) {
        return PVI_FAIL(PV_ERR_TYPE, "dtype is the unknown type 0x%x", dtype);
    }
    if (((dtype ^ view->dtype) & PV_BE) && !covers_whole_bytes(view)) {
        return PVI_FAIL(PV_ERR_SHAPE, "another bit order would cover other bits, because the "
                                      "view's rows do not begin and end on whole bytes");
    }
    result.dtype = dtype;
    if (pv_dtype_bits(dtype) != pv_dtype_bits(view->dtype)) {
        PVI_TRY(change_width(&result, view));
    }
    return pvi_edit_end(out, &result);
}

pv_status pv_view_as_real(pv_view *out, const pv_view *view) {
    pv_view result;
    char name[PV_DTYPE_NAME_SIZE];
    PVI_TRY(pvi_edit_begin(&result, out, view));
    if (!pv_dtype_is_complex(view->dtype)) {
        return PVI_FAIL(PV_ERR_TYPE, "the view is %s, which is already real",
                        pv_dtype_name(view->dtype, name));
    }
    PVI_TRY(pvi_check_rank(++result.rank, "the result"));
    result.dtype = pv_dtype_component(view->dtype);
    result.extent[view->rank] = 2;
    pvi_view_set_step(&result, view->rank, pv_dtype_bits(result.dtype));
    return pvi_edit_end(out, &result);
}

pv_status pv_view_as_complex(pv_view *out, const pv_view *view) {
    pv_view result;
    PVI_TRY(pvi_edit_begin(&result, out, view));
    if (pv_dtype_is_complex(view->dtype)) {
        char name[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE, "the view is %s, which is already complex",
                        pv_dtype_name(view->dtype, name));
    }
    if (!last_axis_is_dense(view) || view->extent[view->rank - 1] != 2) {
        char text[PV_DESCRIPTION_SIZE];
        return PVI_FAIL(PV_ERR_SHAPE, "a complex view needs a dense last axis of 2, but this is %s",
                        pv_view_describe(view, text, sizeof text));
    }
    result.dtype |= PV_COMPLEX;
    result.rank--;
    return pvi_edit_end(out, &result);
}
