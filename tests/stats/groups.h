/* Each file of tests in this folder runs them through one of these, which returns the failures. */
#ifndef PVT_STATS_GROUPS_H
#define PVT_STATS_GROUPS_H

#include "support/support.h"

#include <math.h>

int pvt_test_cases(void);
int pvt_test_random(void);
int pvt_test_refusals(void);

enum pvt_statistic {
    PVT_MIN,
    PVT_MAX,
    PVT_MEAN,
    PVT_STD,
    PVT_COUNTED,
    PVT_STATISTICS
};

/* The outputs among five views. One whose type is 0 is not wanted. */
static inline pv_stats pvt_stats_of(const pv_view *views) {
    const pv_view *wanted[PVT_STATISTICS];
    for (int i = 0; i < PVT_STATISTICS; i++) {
        wanted[i] = views[i].dtype != 0 ? &views[i] : NULL;
    }
    return (pv_stats){wanted[0], wanted[1], wanted[2], wanted[3], wanted[4], {0}};
}

/* pvt_code_of() saturates, but this keeps Inf in a float of 16 bits or more. */
static inline uint64_t pvt_code_or_inf(pv_dtype dtype, double value) {
    const uint64_t code = pvt_code_of(dtype, value);
    return code + (isinf(value) && pv_dtype_bits(dtype) >= 16 && !isinf(pvt_value_of(dtype, code)));
}

/* A dense array, in a new buffer of the back end's space. */
static inline pv_view pvt_dense(pv_dtype dtype, int32_t rank, const int64_t *extent) {
    int64_t bits = pv_dtype_bits(dtype);
    for (int axis = 0; axis < rank; axis++) {
        bits *= extent[axis];
    }
    return pvt_view(pvt_buffer_new(pvt_space(), (bits + 7) / 8, PVT_GUARD_END), dtype, rank, extent,
                    NULL, 0);
}

#endif
