#include "cuda/convert/permute/kernel.cuh"

pvi_entry pvi_permute_from_16_or_more_entry(pvi_kernel kernel) {
    return pvi::permute_entry<16, 32, 64>(kernel);
}
