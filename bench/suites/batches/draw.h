/* The random lists of jobs that the suite `batches` runs. Each draw_ function is a job_drawer. */
#ifndef BENCH_DRAW_H
#define BENCH_DRAW_H

#include "harness/spec.h"

/* The length of every list: 1000 times the size factor. A tiny factor shrinks the jobs instead. */
int list_length(const settings *options);

/* Everyday conversions of rank 1 to 3 that each move 100 KB to 1 MB. Half of the sources have
 * padded rows, and the destinations are dense. */
job_spec draw_mixed(int number, const settings *options);

/* The jobs of draw_mixed(), with every source cropped at an odd index and every destination padded.
 */
job_spec draw_mixed_cropped(int number, const settings *options);

/* The jobs of draw_mixed(), with a fifth transposed and about a sixth given a scale for each row.
 */
job_spec draw_mixed_transposed(int number, const settings *options);

/* pv_quantize_auto() on matrices, which each move 100 KB to 1 MB. */
job_spec draw_computed_scales(int number, const settings *options);

/* Copies of 2 to 4 KB (small) or of 128 to 256 KB (large). An odd one has an odd size and odd
 * addresses; the others are aligned, and a multiple of 16 bytes long. */
job_spec draw_small_copy(int number, const settings *options);
job_spec draw_small_odd_copy(int number, const settings *options);
job_spec draw_large_copy(int number, const settings *options);
job_spec draw_large_odd_copy(int number, const settings *options);

#endif
