/* The instances of the aligned row kernel for wide sources. */
#include "cuda/convert/rows/kernel.cuh"

pvi_entry pvi_rows_from_32_or_64_entry(pvi_kernel kernel) {
    return pvi::rows_entry<32, 64>(kernel);
}
