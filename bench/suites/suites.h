/* The suites of pitchview-bench, and the little that they share. */
#ifndef BENCH_SUITES_H
#define BENCH_SUITES_H

#include "harness/suite.h"

enum {
    EVERYDAY_COUNT = 120
};

extern const suite workloads_suite;
extern const suite neighbours_suite;
extern const suite pairs_suite;
extern const suite layouts_suite;
extern const suite padded_suite;
extern const suite copies_suite;
extern const suite transfers_suite;
extern const suite calls_suite;
extern const suite batches_suite;
extern const suite arrays_suite;
extern const suite decode_suite;
extern const suite encode_suite;
extern const suite statistics_suite;
extern const suite everyday_suite;
extern const suite halves_suite;
extern const suite threads_suite;

/* One of the reference workloads, at the size for these settings. */
job_spec workload_named(const char *name, const settings *options);

/* The four levels of two-bit VLBI samples. */
extern const float vdif_levels[4];

#endif
