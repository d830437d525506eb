/* The tile kernels are in two files so that they compile side by side. */
#include "cuda/kernels/tiles.cuh"

pv_status pvi_launch_tiles_narrow(const pvi_tiles_args *args, pv_stream stream) {
    return pvi::launch_tiles<PVI_MAX_LANES, float>(*args, stream);
}
