#include "cuda/convert/rows/kernel.cuh"

pv_status pvi_launch_rows_wide(const pvi_rows_args *args, pv_stream stream) {
    return pvi::launch_rows<32, 64>(*args, stream);
}
