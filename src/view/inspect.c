/* The public calls that inspect a view: its count, its span, and whether it is dense. */
#include "view/check.h"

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
