/* Launching a kernel. A kernel is a type with
 *   Args             its argument block,
 *   resident_blocks  how many blocks should fit a multiprocessor, which limits its registers,
 *   run(args, block, shared). */
#ifndef PVI_CUDA_DEVICE_ENTRY_CUH
#define PVI_CUDA_DEVICE_ENTRY_CUH

#include "base/error.h"
#include "cuda/device/intrinsics.cuh"
#include "cuda/runtime/runtime.h"

namespace pvi {

constexpr size_t most_argument_bytes = 4096; /* for drivers before CUDA 12.1 */
constexpr uint32_t most_shared_bytes = 56 * 1024;

#ifdef __CUDACC__

/* Turing holds 1024 threads on a multiprocessor, and some later chips 1536. */
#if __CUDA_ARCH__ == 750
constexpr int most_resident_blocks = 1024 / PVI_BLOCK_THREADS;
#else
constexpr int most_resident_blocks = 1536 / PVI_BLOCK_THREADS;
#endif

/* A quarter of a multiprocessor's shared memory, less what the driver keeps for each block. */
inline pv_status block_shared_limit(uint32_t *bytes) {
    int device = 0;
    int total = 0;
    PVI_TRY(pvi_cuda_check(cudaGetDevice(&device), "finding the current GPU"));
    PVI_TRY(pvi_cuda_check(
        cudaDeviceGetAttribute(&total, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device),
        "reading the GPU's shared memory"));
    *bytes = static_cast<uint32_t>(pvi_min(total / 4 - 1024, most_shared_bytes));
    return PV_OK;
}

template <class Kernel>
__global__ void __launch_bounds__(PVI_BLOCK_THREADS, Kernel::resident_blocks < most_resident_blocks
                                                         ? Kernel::resident_blocks
                                                         : most_resident_blocks)
    entry(const __grid_constant__ typename Kernel::Args args) {
    extern __shared__ Chunk shared_chunks[];
    Kernel::run(args, blockIdx.x, reinterpret_cast<uint8_t *>(shared_chunks));
}

template <class Kernel>
pv_status launch(const typename Kernel::Args &args, uint32_t blocks, uint32_t shared_bytes,
                 pv_stream stream) {
    static_assert(sizeof args <= most_argument_bytes);
    if (shared_bytes > PVI_PLAIN_SHARED_BYTES) {
        /* Always the same amount, since other threads may be launching this kernel too. */
        uint32_t most = 0;
        PVI_TRY(block_shared_limit(&most));
        PVI_TRY(pvi_cuda_check(cudaFuncSetAttribute(reinterpret_cast<const void *>(entry<Kernel>),
                                                    cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                    static_cast<int>(most)),
                               "raising a kernel's shared memory"));
    }
    void *pointers[] = {const_cast<typename Kernel::Args *>(&args)};
    return pvi_cuda_check(cudaLaunchKernel(reinterpret_cast<const void *>(entry<Kernel>), blocks,
                                           PVI_BLOCK_THREADS, pointers, shared_bytes, stream),
                          "launching a kernel");
}

#else

inline pv_status block_shared_limit(uint32_t *bytes) {
    *bytes = most_shared_bytes;
    return PV_OK;
}

using BlockFunction = void (*)(const void *args, uint32_t block, uint8_t *shared);

/* The tests define this. */
pv_status emulate(BlockFunction function, const void *args, size_t args_bytes, uint32_t blocks,
                  uint32_t shared_bytes, pv_stream stream);

template <class Kernel>
pv_status launch(const typename Kernel::Args &args, uint32_t blocks, uint32_t shared_bytes,
                 pv_stream stream) {
    static_assert(sizeof args <= most_argument_bytes);
    const BlockFunction function = [](const void *copy, uint32_t block, uint8_t *shared) {
        Kernel::run(*static_cast<const typename Kernel::Args *>(copy), block, shared);
    };
    return emulate(function, &args, sizeof args, blocks, shared_bytes, stream);
}

#endif

/* Calls `action` with the one of `Widths` that equals `width`, as a compile-time constant. */
template <int... Widths, class Action> pv_status with_width(int width, Action action) {
    pv_status status = PV_ERR_UNSUPPORTED;
    (void)((width == Widths && (status = action(std::integral_constant<int, Widths>{}), true)) ||
           ...);
    return status;
}

} // namespace pvi

#endif
