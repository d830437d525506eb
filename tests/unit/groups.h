/* Each file of this folder runs its tests through one of these, which returns the failures. */
#ifndef PVT_UNIT_GROUPS_H
#define PVT_UNIT_GROUPS_H

#include "support/support.h"

int pvt_test_bad_array_options(void);
int pvt_test_bad_calls(void);
int pvt_test_bad_plans(void);
int pvt_test_bad_views(void);
int pvt_test_elements(void);
int pvt_test_explain(void);
int pvt_test_overlap(void);
int pvt_test_ownership(void);
int pvt_test_planner(void);
int pvt_test_reshaping(void);
int pvt_test_types(void);
int pvt_test_wrapping(void);

/* What pv_view_describe() says of a view. */
#define assert_described(view, text)                                                               \
    assert_string_equal(                                                                           \
        pv_view_describe(view, (char[PV_DESCRIPTION_SIZE]){0}, PV_DESCRIPTION_SIZE), text)

/* A list of extents, steps or indices. */
#define LIST(...) ((const int64_t[]){__VA_ARGS__})

#endif
