#include "runtime/aids.h"

#include "cuda/runtime/runtime.h"

#include <unistd.h>

int current_device(void) {
    int device = -1;
    (void)cudaGetDevice(&device);
    return device;
}

void finish_gpus(void) {
    const int previous = current_device();
    assert_cuda(cudaDeviceSynchronize());
    /* The tests use two at most. */
    if (pv_device_count() > 1) {
        void *context = pvi_cuda_get_context();
        assert_cuda(cudaSetDevice(previous == 0));
        assert_cuda(cudaDeviceSynchronize());
        assert_cuda(cudaSetDevice(previous));
        assert_ok(context ? pvi_cuda_set_context(context) : PV_OK);
    }
}

void copy_bytes(void *dst, const void *src, int64_t size_bytes) {
    assert_cuda(cudaMemcpy(dst, src, (size_t)size_bytes, cudaMemcpyDefault));
    assert_cuda(cudaStreamSynchronize(NULL));
}

pv_buffer new_row(pv_dtype dtype, pv_space space, int64_t count, const void *values) {
    pv_buffer buffer;
    assert_ok(pv_alloc(&buffer, dtype, space, 0, 1, &count, 0));
    if (values) {
        copy_bytes(buffer.memory, values, buffer.size_bytes);
    }
    return buffer;
}

const void *bytes_of(const pv_buffer *buffer) {
    static uint64_t bytes[8];
    assert_in_range(buffer->size_bytes, 1, sizeof bytes);
    finish_gpus();
    copy_bytes(bytes, buffer->memory, buffer->size_bytes);
    return bytes;
}

pv_stream begin_capture(void) {
    return begin_capture_in(cudaStreamCaptureModeGlobal);
}

pv_stream begin_capture_in(enum cudaStreamCaptureMode mode) {
    cudaStream_t stream;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    assert_cuda(cudaStreamBeginCapture(stream, mode));
    return stream;
}

cudaGraphExec_t end_capture(pv_stream stream) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    assert_cuda(cudaGraphDestroy(graph));
    assert_cuda(cudaStreamDestroy(stream));
    return exec;
}

void replay(cudaGraphExec_t exec) {
    assert_cuda(cudaGraphLaunch(exec, NULL));
    finish_gpus();
}

static void hold_up(void *data) {
    stall *hold = data;
    for (int waited_ms = 0; waited_ms < hold->limit_ms && !hold->released; waited_ms++) {
        (void)usleep(1000);
    }
    hold->over = true;
}

void stall_stream(stall *hold, pv_stream stream, int limit_ms) {
    hold->limit_ms = limit_ms;
    hold->released = false;
    hold->over = false;
    assert_cuda(cudaLaunchHostFunc(stream, hold_up, hold));
}

void release_stall(stall *hold) {
    const bool was_over = hold->over;
    hold->released = true;
    if (was_over) {
        pvt_fail("a call waited for a stalled stream");
    }
}
