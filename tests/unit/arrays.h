/* Small poisoned arrays, for tests of calls that must write nothing. */
#ifndef PVT_UNIT_ARRAYS_H
#define PVT_UNIT_ARRAYS_H

#include "unit/groups.h"

#define OPTIONS(...) (&(pv_options){__VA_ARGS__})

/* The set-up and the teardown of such a test. */
int poison(void **state);
int nothing_was_written(void **state);

#define REFUSALS(test) cmocka_unit_test_setup_teardown(test, poison, nothing_was_written)

/* A dense array at the start of 1 KiB of its own, which lasts for the test. */
pv_view *array(pv_dtype dtype, int32_t rank, const int64_t *extent);

/* Such an array of 4 by 10, and one of rank 0. */
pv_view *matrix(pv_dtype dtype);
pv_view *scalar(pv_dtype dtype);

/* Labels a view with another place, and returns it. */
pv_view *in(pv_space space, int32_t device, pv_view *view);

#endif
