/* The instances of the aligned row kernel for sources of 4, 8 and 16 bits. The others have a file
 * of their own, so that the two compile side by side. */
#include "cuda/convert/rows/kernel.cuh"

pvi_entry pvi_rows_from_16_or_fewer_entry(pvi_kernel kernel) {
    return pvi::rows_entry<4, 8, 16>(kernel);
}
