#include "cuda/kernels/tiles.cuh"

pv_status pvi_launch_tiles_wide(const pvi_tiles_args *args, pv_stream stream) {
    return args->vector.route == PVI_ROUTE_SCALAR
               ? pvi::launch_tiles<8, double, true>(*args, stream)
               : pvi::launch_tiles<8, double, false>(*args, stream);
}
