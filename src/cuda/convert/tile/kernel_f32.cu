/* The tile kernel with arithmetic in f32. The other instance has a file of its own, so that the two
 * compile side by side. */
#include "cuda/convert/tile/kernel.cuh"

pvi_entry pvi_tile_f32_entry(void) {
    return pvi::both_entries<pvi::TileKernelF32<>>();
}
