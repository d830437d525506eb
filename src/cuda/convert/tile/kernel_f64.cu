#include "cuda/convert/tile/kernel.cuh"

pv_status pvi_launch_tiles_wide(const pvi_tile_args *args, pv_stream stream) {
    return pvi::launch_tiles<PVI_F64_ITEMS, double>(*args, stream);
}
