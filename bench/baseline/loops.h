/* The loops that a user would write. They have a file of their own, built with -O3 -march=native,
 * so that they are vectorized but never inlined. */
#ifndef BENCH_LOOPS_H
#define BENCH_LOOPS_H

#include <stdint.h>

/* These turn big-endian 16-bit samples into floats. A complex sample counts as two. */
void loop_i16be_to_f32(float *restrict dst, const uint16_t *restrict src, int64_t count);
void loop_i16be_to_scaled_f32(float *restrict dst, const uint16_t *restrict src, int64_t count,
                              float scale);

/* Takes dense rows by index, with one memcpy() for each. */
void loop_take_rows(uint8_t *restrict dst, const uint8_t *restrict src, const int32_t *index,
                    int64_t rows, int64_t row_bytes);

#endif
