/* The permute kernel; args.h describes it. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_KERNEL_CUH
#define PVI_CUDA_CONVERT_PERMUTE_KERNEL_CUH

#include "cuda/convert/permute/load.cuh"
#include "cuda/convert/permute/store.cuh"
#include "cuda/device/entry.cuh"

namespace pvi {

/* The template's arguments are the members of a pvi_permute_shape. */
template <int32_t... Members> struct PermuteSpec {
    static constexpr pvi_permute_shape shape = {Members...};
};

template <int32_t... Members> struct PermuteKernel {
    using Args = pvi_permute_args;
    using Spec = PermuteSpec<Members...>;
    static constexpr int resident_blocks = Spec::shape.resident_blocks;

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        const PermuteTile<Spec> tile(args, block);
        if (PVI_FIXED(args, bytecode.needs_tables)) {
            for (const uint32_t thread : Threads()) {
                fill_tables(args.bytecode.conv, args.levels, args.level_codes,
                            *reinterpret_cast<Tables *>(shared), thread);
            }
            barrier();
        }
        for (const uint32_t thread : Threads()) {
            if constexpr (Spec::shape.prefetches) {
                PermuteStorer<Spec>::prefetch_ends(args, tile, shared, thread);
            }
            PermuteLoader<Spec>::run(args, tile, shared, thread);
        }
        barrier();
        for (const uint32_t thread : Threads()) {
            PermuteStorer<Spec>::run(args, tile, shared, thread);
        }
    }
};

} // namespace pvi

#endif
