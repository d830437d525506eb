/* The memory layer on a machine with no GPU, which this program arranges even where there is one.
 */
#include "memory/groups.h"
#include "support/support.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    (void)setenv("CUDA_VISIBLE_DEVICES", "", 1);
    pvt_read_arguments(argc, argv);
    int failures = test_host_buffers();
    failures += test_no_driver();
    failures += test_chunks();
    failures += test_host_threads();
    failures += test_shared_plans();
    return failures != 0;
}
