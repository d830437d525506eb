#include "cuda/kernels/tiles.cuh"

pv_status pvi_launch_tiles_wide(const pvi_tiles_args *args, pv_stream stream) {
    return pvi::launch_tiles<PVI_WIDE_LANES, double>(*args, stream);
}
