/* Results that are known without the library, on every back end. */
#include "conformance/groups.h"

#include <string.h>

int main(int argc, char **argv) {
    pvt_read_arguments(argc, argv);
    const int sample_failures = pvt_test_samples();
    if (sample_failures < 0 && strcmp(argv[argc - 1], "sample_files") == 0) {
        return PVT_EXIT_SKIPPED;
    }
    int failures = sample_failures > 0;
    failures += pvt_test_numbers();
    failures += pvt_test_layouts();
    failures += pvt_test_stochastic();
    failures += pvt_test_scales();
    failures += pvt_test_padding();
    failures += pvt_test_indices();
    failures += pvt_test_plans();
    print_message("%s\n", failures ? "SOME TESTS FAILED" : "No test failed");
    return failures != 0;
}
