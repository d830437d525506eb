/* The built-in instances of the dense min/max kernel. */
#include "cuda/reduce/minmax_dense.cuh"

pvi_entry pvi_minmax_dense_entry(pvi_kernel kernel) {
    using namespace pvi;
    return with_width<16, 32>(kernel.from_bits, [](auto from) {
        return both_entries<MinMaxDenseKernel<decltype(from)::value>>();
    });
}
