/* The built-in instances of the fused kernels. */
#include "cuda/reduce/fused.cuh"

pvi_entry pvi_fused_entry(pvi_kernel kernel) {
    using namespace pvi;
    return with_width<16, 32>(kernel.from_bits, [&](auto from) {
        return with_width<4, 8>(kernel.to_bits, [&](auto to) {
            constexpr int From = decltype(from)::value;
            constexpr int To = decltype(to)::value;
            return kernel.family == PVI_KERNEL_FUSED_SHORT
                       ? both_entries<ShortSpansKernel<From, To>>()
                       : both_entries<LongSpansKernel<From, To>>();
        });
    });
}
