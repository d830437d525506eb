/* The tile kernel with 64-bit items: for arithmetic in f64, and for the rare conversions that call
 * the scalar reference. */
#include "cuda/convert/tile/kernel.cuh"

pvi_entry pvi_tile_f64_entry(void) {
    return pvi::both_entries<pvi::TileKernelF64<>>();
}
