/* Each file of this folder runs its tests on every back end through one of these, which returns
 * the failures. */
#ifndef PVT_CONFORMANCE_GROUPS_H
#define PVT_CONFORMANCE_GROUPS_H

#include "support/support.h"

#include <string.h>

int pvt_test_indices(void);
int pvt_test_layouts(void);
int pvt_test_numbers(void);
int pvt_test_padding(void);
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

/* Such an array of rank 1, with a copy of `bytes` unless that is NULL. */
static inline pv_view pvt_row(pv_dtype dtype, int64_t count, const void *bytes) {
    const pv_view row = pvt_array(dtype, 1, &count);
    if (bytes) {
        memcpy(pvt_bytes(&row), bytes, (size_t)(count * pv_dtype_bits(dtype) + 7) / 8);
    }
    return row;
}

static inline pv_view pvt_number(pv_dtype dtype, const void *bytes) {
    const pv_view number = pvt_array(dtype, 0, NULL);
    memcpy(pvt_bytes(&number), bytes, (size_t)pv_dtype_bits(dtype) / 8);
    return number;
}

/* Likewise, of rank 2. */
static inline pv_view pvt_matrix(pv_dtype dtype, int64_t rows, int64_t columns, const void *bytes) {
    pv_view matrix = pvt_row(dtype, rows * columns, bytes);
    assert_ok(pv_view_reshape(&matrix, &matrix, 2, (const int64_t[]){rows, columns}));
    return matrix;
}

#endif
