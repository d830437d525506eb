/* The public calls that inspect a view: its count, its span, whether it is dense, and the value of
 * one element. */
#include "base/fpenv.h"
#include "codec/bits.h"
#include "codec/integer_codes.h"
#include "view/check.h"

#include <inttypes.h>

int64_t pv_view_count(const pv_view *view) {
    pvi_measure measure;
    return pvi_view_measure(view, "view", &measure) == PV_OK ? measure.count : -1;
}

pv_status pv_view_span(const pv_view *view, int64_t *first_byte, int64_t *span_bytes) {
    pvi_measure measure;
    PVI_TRY(pvi_view_measure(view, "view", &measure));
    if (first_byte) {
        *first_byte = measure.first_bit >> 3;
    }
    if (span_bytes) {
        *span_bytes = pvi_ceil_div(measure.end_bit, 8) - (measure.first_bit >> 3);
    }
    return PV_OK;
}

bool pv_view_is_dense(const pv_view *view) {
    const int64_t count = pv_view_count(view);
    if (count <= 0) {
        return count == 0;
    }
    int64_t step = pv_dtype_bits(view->dtype);
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (view->extent[axis] > 1 && pv_view_step_bits(view, axis) != step) {
            return false;
        }
        step *= view->extent[axis];
    }
    return true;
}

/* Not inlined: see base/fpenv.h. */
__attribute__((noinline)) static void read_component(const pv_view *view, int64_t bit,
                                                     double *value) {
    const pvi_format format = pvi_format_of(view->dtype);
    *value = pvi_decode(format, pvi_load_code(view->data, bit, format), true);
}

pv_status pv_view_value(const pv_view *view, const int64_t *index, double *real, double *imag) {
    PVI_TRY(pv_view_check(view));
    PVI_TRY(pvi_require(real, "real"));
    if (view->space == PV_DEVICE) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "the view is in device memory; pv_copy() it to the host first");
    }
    for (int axis = 0; axis < view->rank; axis++) {
        PVI_TRY(pvi_require(index, "index"));
        if (index[axis] < 0 || index[axis] >= view->extent[axis]) {
            return PVI_FAIL(PV_ERR_RANGE,
                            "index %d is %" PRId64 ", but that axis has extent %" PRId64, axis,
                            index[axis], view->extent[axis]);
        }
    }
    const int64_t bit = pv_view_offset_bits(view, index);
    const pvi_fpenv saved = pvi_fpenv_enter();
    read_component(view, bit, real);
    if (imag && pv_dtype_is_complex(view->dtype)) {
        read_component(view, bit + pv_dtype_bits(view->dtype) / 2, imag);
    } else if (imag) {
        *imag = 0;
    }
    pvi_fpenv_leave(saved);
    return PV_OK;
}
