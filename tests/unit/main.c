/* The tests that need no back end: types, views, the planner, and refusals. */
#include "unit/groups.h"

int main(int argc, char **argv) {
    pvt_read_arguments(argc, argv);
    int failures = pvt_test_types();
    failures += pvt_test_wrapping();
    failures += pvt_test_reshaping();
    failures += pvt_test_elements();
    failures += pvt_test_bad_views();
    failures += pvt_test_overlap();
    failures += pvt_test_ownership();
    failures += pvt_test_planner();
    failures += pvt_test_bad_calls();
    failures += pvt_test_bad_array_options();
    failures += pvt_test_bad_plans();
    failures += pvt_test_explain();
    return failures != 0;
}
