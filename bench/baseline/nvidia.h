/* Jobs that NVIDIA's own libraries can do, on dense arrays in the GPU's memory. Each works in
 * stream order, and returns NULL or a message. */
#ifndef BENCH_NVIDIA_H
#define BENCH_NVIDIA_H

#include "baseline/gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The source has `rows` of `length` elements. */
typedef const char *nvidia_job(void *to, const void *from, int64_t rows, int64_t length,
                               pv_stream stream);

nvidia_job cublas_transpose_f32;
nvidia_job cub_f32_to_f16;
nvidia_job cub_i8_to_f32;

#ifdef __cplusplus
}
#endif

#endif
