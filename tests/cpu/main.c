#include "groups.h"
#include "support/support.h"

int main(int argc, char **argv) {
    pvt_read_arguments(argc, argv);
    int failures = run_level_tests();
    failures += run_thread_tests();
    failures += run_large_tests();
    failures += run_swizzle_tests();
    failures += run_layout_tests();
    failures += run_overlap_tests();
    failures += run_code_tests();
    failures += run_direct_tests();
    failures += run_schedule_tests();
    failures += run_environment_tests();
    failures += run_workspace_tests();
    return failures != 0;
}
