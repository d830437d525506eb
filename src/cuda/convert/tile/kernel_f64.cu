/* The tile kernel with arithmetic in f64, or by the scalar function. */
#include "cuda/convert/tile/kernel.cuh"

pvi_entry pvi_tile_f64_entry(void) {
    return pvi::both_entries<pvi::TileKernel<PVI_F64_ITEMS, double>>();
}
