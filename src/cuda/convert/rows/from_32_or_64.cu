/* The instances of the aligned row kernel for sources of 32 and 64 bits. */
#include "cuda/convert/rows/kernel.cuh"

pvi_entry pvi_rows_from_32_or_64_entry(pvi_kernel kernel) {
    return pvi::rows_entry<32, 64>(kernel);
}
