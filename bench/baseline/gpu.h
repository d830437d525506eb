/* The GPU's plain operations: the yardsticks, and the means to set up and read back a job without
 * trusting the library. Each works in stream order, and returns NULL or a message. */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include <pitchview/device.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *gpu_copy(void *to, const void *from, size_t bytes, pv_stream stream);
const char *gpu_copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows, pv_stream stream);
const char *gpu_set(void *to, int byte, size_t bytes, pv_stream stream);
const char *gpu_launch_empty_kernel(pv_stream stream);

/* The arguments of cub::DeviceMemcpy::Batched. All four arrays are in the GPU's memory. */
typedef struct gpu_copy_list {
    void *const *to;
    const void *const *from;
    const uint32_t *size_bytes;
    uint32_t count;
    void *scratch;
    size_t scratch_bytes;
} gpu_copy_list;

/* Tells whether this build has CUB, which gpu_copy_batched() needs. */
bool gpu_has_cub(void);

/* Queues the copies. While `scratch` is NULL it only sets `scratch_bytes`, as CUB does. */
const char *gpu_copy_batched(gpu_copy_list *list, pv_stream stream);

#ifdef __cplusplus
}
#endif

#endif
