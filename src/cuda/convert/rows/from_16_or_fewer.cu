/* The arithmetic row kernels are in two files so that they compile side by side. */
#include "cuda/convert/rows/kernel.cuh"

pv_status pvi_launch_rows_narrow(const pvi_rows_args *args, pv_stream stream) {
    return pvi::launch_rows<4, 8, 16>(*args, stream);
}
