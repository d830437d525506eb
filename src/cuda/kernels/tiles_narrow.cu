/* The tile kernels are in two files so that they compile side by side. */
#include "cuda/kernels/tiles.cuh"

pv_status pvi_launch_tiles_narrow(const pvi_tiles_args *args, pv_stream stream) {
    return args->lanes == PVI_MAX_LANES
               ? pvi::launch_tiles<PVI_MAX_LANES, float, false>(*args, stream)
               : pvi::launch_tiles<8, float, false>(*args, stream);
}
