/* Measures a job against the limit of memory: a dense copy on the same processor. */
#ifndef BENCH_DENSE_COPY_H
#define BENCH_DENSE_COPY_H

#include "harness/suite.h"

/* The bytes that a job should move: `gpu_bytes` or about 200 MB, times the size factor. */
double bytes_to_move(double gpu_bytes, const settings *options);

bool measure_against_copy(result *out, const settings *options);

#endif
