/* cublasSgeam and cub::DeviceTransform, as a user of those libraries would call them. */
#include "baseline/nvidia.h"

#include <cub/version.cuh>
#include <cublas_v2.h>
#include <cuda_fp16.h>

#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#endif

const char *cublas_transpose_f32(void *to, const void *from, int64_t rows, int64_t length,
                                 pv_stream stream) {
    static cublasHandle_t handle;
    cublasStatus_t status = handle ? CUBLAS_STATUS_SUCCESS : cublasCreate(&handle);
    if (status == CUBLAS_STATUS_SUCCESS) {
        status = cublasSetStream(handle, stream);
    }
    if (status == CUBLAS_STATUS_SUCCESS) {
        const float one = 1;
        const float zero = 0;
        const auto m = static_cast<int>(rows);
        const auto n = static_cast<int>(length);
        auto *result = static_cast<float *>(to);
        status = cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, &one,
                             static_cast<const float *>(from), n, &zero, result, m, result, m);
    }
    return status == CUBLAS_STATUS_SUCCESS ? nullptr : cublasGetStatusString(status);
}

template <class To> struct Cast {
    template <class From> __device__ To operator()(From value) const {
        return static_cast<To>(value);
    }
};

template <class To, class From>
static const char *transform(void *to, const void *from, int64_t count, pv_stream stream) {
#if CUB_VERSION >= 200800
    const cudaError_t error = cub::DeviceTransform::Transform(
        static_cast<const From *>(from), static_cast<To *>(to), count, Cast<To>{}, stream);
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
#else
    return "cub::DeviceTransform needs CUB 2.8";
#endif
}

const char *cub_f32_to_f16(void *to, const void *from, int64_t rows, int64_t length,
                           pv_stream stream) {
    return transform<__half, float>(to, from, rows * length, stream);
}

const char *cub_i8_to_f32(void *to, const void *from, int64_t rows, int64_t length,
                          pv_stream stream) {
    return transform<float, int8_t>(to, from, rows * length, stream);
}
