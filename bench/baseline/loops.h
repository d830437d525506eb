/* The loops that a user would write to turn big-endian 16-bit samples into floats. They have a file
 * of their own, built with -O3 -march=native, so that they are vectorized but never inlined. A
 * complex sample counts as two. */
#ifndef BENCH_LOOPS_H
#define BENCH_LOOPS_H

#include <stdint.h>

void loop_i16be_to_f32(float *restrict dst, const uint16_t *restrict src, int64_t count);
void loop_i16be_to_scaled_f32(float *restrict dst, const uint16_t *restrict src, int64_t count,
                              float scale);

#endif
