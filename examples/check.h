/* How the examples deal with failure. A library would pass the status up instead. */
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <pitchview/pitchview.h>

#include <stdio.h>
#include <stdlib.h>

// [check]
static inline void check(pv_status status) {
    if (status != PV_OK) {
        fprintf(stderr, "%s: %s\n", pv_status_name(status), pv_last_error());
        exit(EXIT_FAILURE);
    }
}
// [check]

/* The examples run as tests, so each one checks its own result. */
static inline void expect(double actual, double expected) {
    if (actual != expected) {
        fprintf(stderr, "a result is %.9g, and should be %.9g\n", actual, expected);
        exit(EXIT_FAILURE);
    }
}

static inline void expect_near(double actual, double expected, double tolerance) {
    if (!(actual >= expected - tolerance && actual <= expected + tolerance)) {
        fprintf(stderr, "a result is %.9g, and should be within %.3g of %.9g\n", actual, tolerance,
                expected);
        exit(EXIT_FAILURE);
    }
}

/* CTest reports an exit status of 77 as a skip. */
static inline void skip_without_gpu(void) {
    if (pv_device_count() == 0) {
        puts("skipped: this example needs a CUDA GPU");
        exit(77);
    }
}

#endif
