/* Statistics, on every back end. */
#include "stats/groups.h"

int main(int argc, char **argv) {
    pvt_read_arguments(argc, argv);
    int failures = pvt_test_refusals();
    failures += pvt_test_cases();
    failures += pvt_test_random();
    print_message("%s\n", failures ? "SOME TESTS FAILED" : "No test failed");
    return failures != 0;
}
