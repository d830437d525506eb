/* Measures a job against the limit of memory: a dense copy on the same processor. */
#ifndef BENCH_DENSE_COPY_H
#define BENCH_DENSE_COPY_H

#include "harness/suite.h"
#include "harness/timing.h"

/* The bytes that a job should move: `gpu_bytes` or about 200 MB, times the size factor. */
double bytes_to_move(double gpu_bytes, const settings *options);

/* Times `ours`, which moves `out->bytes`, and the copy, and sets both times in `*out`. */
bool time_against_copy(result *out, task ours, const settings *options);

/* Prepares, times and checks the job that `out->spec` describes. */
bool measure_against_copy(result *out, const settings *options);

#endif
