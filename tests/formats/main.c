#include "groups.h"

int main(int argc, char **argv) {
    pvt_read_arguments(argc, argv);
    return run_camera_tests() != 0;
}
