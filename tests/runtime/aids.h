/* What the runtime tests do through CUDA itself, and not through the library. */
#ifndef PVT_RUNTIME_AIDS_H
#define PVT_RUNTIME_AIDS_H

#include "support/support.h"

#include <cuda_runtime_api.h>
#include <stdatomic.h>

#define assert_cuda(call) assert_string_equal(cudaGetErrorName(call), "cudaSuccess")

int current_device(void);

/* Waits for every GPU. */
void finish_gpus(void);

/* Copies between any two spaces, and is complete on return. */
void copy_bytes(void *dst, const void *src, int64_t size_bytes);

/* A dense row of `count` elements on GPU 0, with those values if `values` is not NULL. */
pv_buffer new_row(pv_dtype dtype, pv_space space, int64_t count, const void *values);

/* A buffer's bytes, at most 64, after all work is done. They last until the next call. */
const void *bytes_of(const pv_buffer *buffer);

/* A new stream that is capturing a graph: in the strictest mode, or in the one given. */
pv_stream begin_capture(void);
pv_stream begin_capture_in(enum cudaStreamCaptureMode mode);

/* Instantiates what the stream captured, and destroys the graph and the stream. */
cudaGraphExec_t end_capture(pv_stream stream);

/* Launches a graph, and waits for it. */
void replay(cudaGraphExec_t exec);

/* Holds up a stream until it is released, or for `limit_ms` at most. Keep it in static storage. */
typedef struct stall {
    int limit_ms;
    atomic_bool released;
    atomic_bool over;
} stall;

/* The limit for a stall that the test means to release. */
enum {
    LONG_STALL_MS = 20000
};

void stall_stream(stall *hold, pv_stream stream, int limit_ms);

/* Releases a stall, and fails the test if it had ended, since some call must have waited for it. */
void release_stall(stall *hold);

#endif
