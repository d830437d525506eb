/* Arrays for the examples that run on a GPU if there is one, and otherwise on the CPU. */
#ifndef EXAMPLES_ARRAYS_H
#define EXAMPLES_ARRAYS_H

#include "check.h"

#include <math.h>

static inline const char *processor_name(void) {
    return pv_device_count() > 0 ? "GPU" : "CPU";
}

/* A dense array where the work runs. */
static inline pv_buffer new_array(pv_dtype dtype, int32_t rank, const int64_t *extent) {
    pv_buffer buffer;
    check(
        pv_alloc(&buffer, dtype, pv_device_count() > 0 ? PV_DEVICE : PV_HOST, 0, rank, extent, 0));
    return buffer;
}

/* A copy, where the work runs, of a dense array of the host. */
static inline pv_buffer upload(const void *data, pv_dtype dtype, int32_t rank,
                               const int64_t *extent) {
    const pv_buffer buffer = new_array(dtype, rank, extent);
    pv_view on_host;
    check(pv_view_dense(&on_host, data, dtype, PV_HOST, rank, extent));
    check(pv_copy(&buffer.view, &on_host, NULL));
    return buffer;
}

/* Waits for a view's values, and puts them in a dense array of floats on the host. */
static inline void download(float *values, const pv_view *view) {
    pv_view on_host;
    check(pv_view_dense(&on_host, values, PV_F32, PV_HOST, view->rank, view->extent));
    check(pv_convert(&on_host, view, NULL, NULL));
}

/* Gaussian noise with a mean of 0 and a deviation of 1, the same in every run. */
static inline double noise(void) {
    const double radius = sqrt(-2 * log(1 - drand48()));
    return radius * cos(2 * M_PI * drand48());
}

#endif
