#include "conformance/groups.h"

int pvt_test_samples(void) {
    print_message("SKIPPED the sample files: this build has no json-c (libjson-c-dev)\n");
    return -1;
}
