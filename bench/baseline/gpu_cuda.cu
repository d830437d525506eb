/* The GPU's baselines and plain operations, made with the CUDA runtime and CUB. */
#include "baseline/gpu.h"

#include <cub/device/device_memcpy.cuh>
#include <cuda_runtime.h>

static const char *message_of(cudaError_t error) {
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

const char *gpu_copy(void *to, const void *from, size_t bytes, pv_stream stream) {
    return message_of(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

const char *gpu_copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows, pv_stream stream) {
    return message_of(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows,
                                        cudaMemcpyDefault, stream));
}

const char *gpu_set(void *to, int byte, size_t bytes, pv_stream stream) {
    return message_of(cudaMemsetAsync(to, byte, bytes, stream));
}

static __global__ void empty_kernel() {
}

const char *gpu_launch_empty_kernel(pv_stream stream) {
    return message_of(cudaLaunchKernel(empty_kernel, dim3(1), dim3(32), nullptr, 0, stream));
}

bool gpu_has_cub(void) {
    return true;
}

const char *gpu_copy_batched(gpu_copy_list *list, pv_stream stream) {
    return message_of(cub::DeviceMemcpy::Batched(list->scratch, list->scratch_bytes, list->from,
                                                 list->to, list->size_bytes, list->count, stream));
}
