/* The tile kernels are in two files so that they compile side by side. */
#include "cuda/convert/tile/kernel.cuh"

pv_status pvi_launch_tiles_narrow(const pvi_tile_args *args, pv_stream stream) {
    return pvi::launch_tiles<PVI_MAX_ITEMS, float>(*args, stream);
}

pv_status pvi_tile_shared_limit(uint32_t *bytes) {
    return pvi::block_shared_limit(bytes);
}
