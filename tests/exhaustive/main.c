/* The checks that are too long for the suite.
 *
 *   PV_BACKENDS    picks back ends by name (default: the vector levels and the GPU). "scalar"
 *                  and "reference" are far slower
 *   PV_THREADS     the workers (default: one for each processor)
 *   PV_STRIDE      takes only every n-th chunk of patterns (default 1)
 *   PV_NO_RUNS     if 1, applies the scalar function to every pattern; see patterns.c */
#include "exhaustive/tests.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_f32_pattern),
        cmocka_unit_test(indices_past_32_bits),
    };
    if (setenv("PV_BACKENDS", "neon,avx2,avx512,gpu", 0) != 0) {
        return 1;
    }
    return pvt_main_on_backends(argc, argv, tests, PVT_COUNT(tests));
}
