/* pv_view_set(), which is a conversion of one element. */
#include "codec/format.h"
#include "view/check.h"

#include <pitchview/convert.h>

pv_status pv_view_set(const pv_view *view, const int64_t *index, double real, double imag) {
    int64_t bit;
    PVI_TRY(pvi_view_find_element(view, index, &bit));
    if (view->flags & PV_READ_ONLY) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "the view is read-only");
    }
    /* Comparing the bits, less the sign, does not depend on the floating-point environment. */
    if (!pv_dtype_is_complex(view->dtype) && pvi_f64_bits(imag) << 1 != 0) {
        char name[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE, "imag is %g, but %s has no imaginary part; pass 0", imag,
                        pv_dtype_name(view->dtype, name));
    }
    /* As a view of plain host memory, the element is stored by the CPU, and nothing waits. */
    const pv_view element = {.data = (uint8_t *)view->data + (bit >> 3),
                             .dtype = view->dtype,
                             .bit_offset = (uint8_t)(bit & 7)};
    const pv_view value = {.data = (double[]){real, imag},
                           .dtype = PV_F64 | (view->dtype & PV_COMPLEX)};
    return pv_convert(&element, &value, NULL, NULL);
}
