/* Runs suites to their end, whatever happens to one item. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include "harness/suite.h"

enum {
    MAX_SUITES = 16
};

/* Returns whether some item was chosen, and all that were passed their checks. */
bool run_suites(const suite *const *suites, int count, const settings *options);

#endif
