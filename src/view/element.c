/* Finds one element of a view on the host, and reads it for pv_view_value(). */
#include "base/fpenv.h"
#include "codec/bits.h"
#include "codec/integer_codes.h"
#include "view/check.h"

#include <inttypes.h>

pv_status pvi_view_check_on_host(const pv_view *view) {
    PVI_TRY(pv_view_check(view));
    return view->space != PV_DEVICE
               ? PV_OK
               : PVI_FAIL(PV_ERR_ARGUMENT,
                          "the view is in device memory; pv_copy() it to the host first");
}

pv_status pvi_view_find_element(const pv_view *view, const int64_t *index, int64_t *bit) {
    PVI_TRY(pvi_view_check_on_host(view));
    for (int axis = 0; axis < view->rank; axis++) {
        PVI_TRY(pvi_require(index, "index"));
        if (index[axis] < 0 || index[axis] >= view->extent[axis]) {
            return PVI_FAIL(PV_ERR_RANGE,
                            "index %d is %" PRId64 ", but that axis has extent %" PRId64, axis,
                            index[axis], view->extent[axis]);
        }
    }
    *bit = pv_view_offset_bits(view, index);
    return PV_OK;
}

/* Not inlined: see base/fpenv.h. */
__attribute__((noinline)) static void read_component(const pv_view *view, int64_t bit,
                                                     double *value) {
    const pvi_format format = pvi_format_of(view->dtype);
    *value = pvi_decode(format, pvi_load_code(view->data, bit, format), true);
}

pv_status pv_view_value(const pv_view *view, const int64_t *index, double *real, double *imag) {
    int64_t bit;
    PVI_TRY(pvi_view_find_element(view, index, &bit));
    PVI_TRY(pvi_require(real, "real"));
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
