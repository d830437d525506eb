/* Wraps the CUDA runtime's streams, events and graph capture. See runtime.h. */
#include "base/error.h"
#include "cuda/runtime/capture_mode.h"
#include "cuda/runtime/runtime.h"

pv_status pvi_cuda_stream_create(pv_stream *stream) {
    pv_stream made = NULL;
    PVI_TRY(pvi_cuda_check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking),
                           "cudaStreamCreateWithFlags"));
    *stream = made;
    return PV_OK;
}

pv_status pvi_cuda_stream_destroy(pv_stream stream) {
    return pvi_cuda_check(cudaStreamDestroy(stream), "cudaStreamDestroy");
}

pv_status pvi_cuda_stream_sync(pv_stream stream) {
    const pvi_capture_mode mode = pvi_relax();
    return pvi_cuda_check(pvi_unrelax(mode, cudaStreamSynchronize(stream)),
                          "cudaStreamSynchronize");
}

pv_status pvi_cuda_stream_wait(pv_stream stream, pv_event event) {
    return pvi_cuda_check(cudaStreamWaitEvent(stream, event, 0), "cudaStreamWaitEvent");
}

pv_status pvi_cuda_is_capturing(pv_stream stream, bool *capturing) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    const cudaError_t error = cudaStreamIsCapturing(stream, &state);
    *capturing = error == cudaSuccess && state != cudaStreamCaptureStatusNone;
    return pvi_cuda_check(error, error == cudaErrorStreamCaptureImplicit
                                     ? "the default stream cannot be used while a blocking stream "
                                       "captures a graph; use one from pv_stream_create()"
                                     : "cudaStreamIsCapturing");
}

#if PVI_HAS_USER_OBJECTS

/* CUDA 13 gave this call one more result. */
static cudaError_t find_captured_graph(pv_stream stream, cudaGraph_t *graph) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
#if PVI_CUDART_VERSION >= 13000
    return cudaStreamGetCaptureInfo(stream, &state, NULL, graph, NULL, NULL, NULL);
#else
    return cudaStreamGetCaptureInfo(stream, &state, NULL, graph, NULL, NULL);
#endif
}

pv_status pvi_cuda_graph_keeps(pv_stream stream, void *object, void (*release)(void *object)) {
    cudaGraph_t graph = NULL;
    cudaUserObject_t owner = NULL;
    cudaError_t error = find_captured_graph(stream, &graph);
    if (error == cudaSuccess) {
        error = cudaUserObjectCreate(&owner, object, release, 1, cudaUserObjectNoDestructorSync);
    }
    if (error != cudaSuccess) {
        release(object);
    } else if ((error = cudaGraphRetainUserObject(graph, owner, 1, cudaGraphUserObjectMove))) {
        (void)cudaUserObjectRelease(owner, 1);
    }
    return pvi_cuda_check(error, "giving memory to a graph");
}

#else

pv_status pvi_cuda_graph_keeps(pv_stream stream, void *object, void (*release)(void *object)) {
    (void)stream;
    release(object);
    return PVI_FAIL(PV_ERR_UNSUPPORTED, "the stream is capturing a graph, which before HIP 5.3 "
                                        "cannot hold a batch; see pv_plan_create_many()");
}

#endif

pv_status pvi_cuda_event_create(pv_event *event, bool timed) {
    pv_event made = NULL;
    const unsigned flags = timed ? cudaEventDefault : cudaEventDisableTiming;
    PVI_TRY(pvi_cuda_check(cudaEventCreateWithFlags(&made, flags), "cudaEventCreateWithFlags"));
    *event = made;
    return PV_OK;
}

pv_status pvi_cuda_event_destroy(pv_event event) {
    return pvi_cuda_check(cudaEventDestroy(event), "cudaEventDestroy");
}

pv_status pvi_cuda_event_record(pv_event event, pv_stream stream) {
    return pvi_cuda_check(cudaEventRecord(event, stream), "cudaEventRecord");
}

pv_status pvi_cuda_event_sync(pv_event event) {
    const pvi_capture_mode mode = pvi_relax();
    return pvi_cuda_check(pvi_unrelax(mode, cudaEventSynchronize(event)), "cudaEventSynchronize");
}

pv_status pvi_cuda_event_query(pv_event event, bool *done) {
    const pvi_capture_mode mode = pvi_relax();
    const cudaError_t error = pvi_unrelax(mode, cudaEventQuery(event));
    *done = error == cudaSuccess;
    return error == cudaErrorNotReady ? PV_OK : pvi_cuda_check(error, "cudaEventQuery");
}

pv_status pvi_cuda_event_elapsed(double *seconds, pv_event start, pv_event stop) {
    float milliseconds = 0;
    const pvi_capture_mode mode = pvi_relax();
    PVI_TRY(pvi_cuda_check(pvi_unrelax(mode, cudaEventElapsedTime(&milliseconds, start, stop)),
                           "cudaEventElapsedTime, which needs both events recorded on one GPU"));
    *seconds = milliseconds / 1e3;
    return PV_OK;
}
