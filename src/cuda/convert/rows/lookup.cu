/* The built-in instances of the lookup kernel. */
#include "cuda/convert/rows/lookup.cuh"

pvi_entry pvi_lookup_entry(pvi_kernel kernel) {
    using namespace pvi;
    return with_width<1, 2, 4, 8>(kernel.from_bits, [&](auto from) {
        return with_width<1, 2, 4, 8, 16, 32, 64>(kernel.to_bits, [&](auto to) -> pvi_entry {
            constexpr int From = decltype(from)::value;
            constexpr int To = decltype(to)::value;
            if constexpr (From < 8 || To <= 8) {
                return paired_entries<LookupKernel<From, To>, LookupKernel<From, To, true>>();
            } else {
                return {};
            }
        });
    });
}
