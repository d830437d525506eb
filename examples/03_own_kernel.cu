/* A kernel of your own, which takes a view by value and so works on any layout. */
#include "check.h"

#include <cuda_runtime.h>

// [kernel]
__global__ void add_row_number(pv_view view) {
    const int64_t index[] = {blockIdx.y, int64_t{blockIdx.x} * blockDim.x + threadIdx.x};
    if (index[1] < view.extent[1]) {
        *static_cast<float *>(pv_view_address(&view, index)) += static_cast<float>(index[0]);
    }
}
// [kernel]

static void check_cuda(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

int main() {
    skip_without_gpu();
    constexpr int rows = 3, columns = 100, block = 128;

    // [launch]
    cudaStream_t stream;
    check_cuda(cudaStreamCreate(&stream));

    const int64_t extent[] = {rows, columns};
    pv_buffer padded;
    check(pv_alloc(&padded, PV_F32, PV_DEVICE, 0, 2, extent, 256));
    check(pv_fill(&padded.view, 0.5, stream)); /* A cudaStream_t needs no cast. */

    pv_view upside_down;
    check(pv_view_flip(&upside_down, &padded.view, 0));
    add_row_number<<<dim3((columns + block - 1) / block, rows), block, 0, stream>>>(upside_down);
    check_cuda(cudaGetLastError());
    // [launch]

    float result[rows][columns];
    pv_view host;
    check(pv_view_dense(&host, result, PV_F32, PV_HOST, 2, extent));
    check(pv_copy(&host, &padded.view, stream)); /* Pageable output is complete on return. */
    for (int row = 0; row < rows; row++) {
        printf("row %d holds %g\n", row, result[row][0]);
        for (const float value : result[row]) {
            expect(value, 0.5 + (rows - 1 - row));
        }
    }
    check(pv_free(&padded));
    check_cuda(cudaStreamDestroy(stream));
    return 0;
}
