#include "groups.h"

int main(int argc, char **argv) {
    pvt_read_arguments(argc, argv);
    return run_camera_tests() + run_known_tests() + run_name_tests() + run_refusal_tests() != 0;
}
