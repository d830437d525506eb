/* The GPU's plain operations: the yardsticks, and the means to set up and read back a job without
 * trusting the library. Each works in stream order, and returns NULL or a message. */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include <pitchview/device.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *gpu_copy(void *to, const void *from, size_t bytes, pv_stream stream);
const char *gpu_copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows, pv_stream stream);
const char *gpu_set(void *to, int byte, size_t bytes, pv_stream stream);
const char *gpu_launch_empty_kernel(pv_stream stream);

#ifdef __cplusplus
}
#endif

#endif
