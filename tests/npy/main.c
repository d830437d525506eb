#include "groups.h"

int main(int argc, char **argv) {
    pvt_read_arguments(argc, argv);
    return run_header_tests() + run_file_tests() + run_replacing_tests() != 0;
}
