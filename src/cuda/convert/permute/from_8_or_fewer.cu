#include "cuda/convert/permute/kernel.cuh"

pvi_entry pvi_permute_from_8_or_fewer_entry(pvi_kernel kernel) {
    return pvi::permute_entry<PVI_PERMUTE_BUILT_PLANES, 8>(kernel);
}
