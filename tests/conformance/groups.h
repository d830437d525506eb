/* Each file of this folder runs its tests on every back end through one of these, which returns
 * the failures. */
#ifndef PVT_CONFORMANCE_GROUPS_H
#define PVT_CONFORMANCE_GROUPS_H

#include "support/support.h"

int pvt_test_layouts(void);
int pvt_test_numbers(void);
int pvt_test_plans(void);
int pvt_test_scales(void);
int pvt_test_stochastic(void);

/* Returns -1, having said why, if the sample files cannot be read here. */
int pvt_test_samples(void);

/* A dense array, in a new buffer of the back end's space. */
static inline pv_view pvt_array(pv_dtype dtype, int32_t rank, const int64_t *extent) {
    int64_t bits = pv_dtype_bits(dtype);
    for (int axis = 0; axis < rank; axis++) {
        bits *= extent[axis];
    }
    return pvt_view(pvt_buffer_new(pvt_space(), (bits + 7) / 8, PVT_GUARD_END), dtype, rank, extent,
                    NULL, 0);
}

/* Where the test reads and writes a view's first element. */
static inline void *pvt_bytes(const pv_view *view) {
    return pvt_host_view(view).data;
}

#endif
