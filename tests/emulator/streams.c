/* The emulated calls on streams, launches and graphs. */
#include "emulator/state.h"

#include <stdlib.h>

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    if (pve_enter(0)) {
        *stream = pve_stream_new();
        (*stream)->blocking = flags != cudaStreamNonBlocking;
    }
    return pve_leave(cudaSuccess);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    if (pve_enter(PVE_DESTROYS)) {
        pve_stream_destroy(stream);
    }
    return pve_leave(cudaSuccess);
}

static cudaError_t synchronize(cudaStream_t stream) {
    if (pve_capture_that_blocks(stream)) {
        pve_capture_that_blocks(stream)->invalidated = true;
        return cudaErrorStreamCaptureImplicit;
    }
    if (stream->capture) {
        stream->capture->invalidated = true;
        return cudaErrorStreamCaptureUnsupported;
    }
    pve_counted.waits++;
    pve_finish_stream(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return pve_leave(pve_enter(PVE_WAITS) ? synchronize(pve_stream(stream)) : cudaSuccess);
}

/* ---- Launches ---- */

static cudaError_t launch(cudaStream_t stream, void (*run)(const void *), const void *arguments,
                          size_t size) {
    if (stream->device != pve_device) {
        return cudaErrorInvalidResourceHandle;
    }
    pve_counted.kernels++;
    (void)pve_enqueue(stream, run, arguments, size);
    return cudaSuccess;
}

int pve_launch(pv_stream stream, void (*run)(const void *arguments), const void *arguments,
               size_t size) {
    return pve_leave(pve_enter(0) ? launch(pve_stream(stream), run, arguments, size) : cudaSuccess);
}

typedef struct host_call {
    void (*function)(void *);
    void *data;
} host_call;

static void run_host_call(const void *arguments) {
    const host_call *call = arguments;
    call->function(call->data);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void *), void *data) {
    const host_call call = {function, data};
    if (pve_enter(0)) {
        pve_enqueue(pve_stream(stream), run_host_call, &call, sizeof call)->may_block = true;
    }
    return pve_leave(cudaSuccess);
}

/* ---- Graphs: of one stream, in the global mode ---- */

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    if (pve_enter(0)) {
        *status = pve_stream(stream)->capture ? cudaStreamCaptureStatusActive
                                              : cudaStreamCaptureStatusNone;
    }
    return pve_leave(pve_capture_that_blocks(pve_stream(stream)) ? cudaErrorStreamCaptureImplicit
                                                                 : cudaSuccess);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    const bool supported = stream && mode == cudaStreamCaptureModeGlobal;
    if (pve_enter(0) && supported) {
        stream->capture = pve_new(sizeof *stream->capture);
        stream->capture->references = 1;
    }
    return pve_leave(supported ? cudaSuccess : cudaErrorNotSupported);
}

static cudaError_t drop_graph(cudaGraph_t graph) {
    if (--graph->references == 0) {
        pve_queue_clear(&graph->queue);
        free(graph);
    }
    return cudaSuccess;
}

static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t *graph) {
    *graph = stream->capture;
    stream->capture = NULL;
    if ((*graph)->invalidated) {
        (void)drop_graph(*graph);
        *graph = NULL;
        return cudaErrorStreamCaptureInvalidated;
    }
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    return pve_leave(pve_enter(0) ? end_capture(stream, graph) : cudaSuccess);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph,
                                          unsigned long long flags) {
    (void)flags;
    if (pve_enter(0)) {
        graph->references++;
        *exec = graph;
    }
    return pve_leave(cudaSuccess);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
    if (pve_enter(0)) {
        for (const pve_work *work = exec->queue.first; work; work = work->next) {
            (void)pve_enqueue(pve_stream(stream), work->run, work->arguments, work->size);
        }
    }
    return pve_leave(cudaSuccess);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return pve_leave(pve_enter(PVE_DESTROYS) ? drop_graph(graph) : cudaSuccess);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
    return cudaGraphDestroy(exec);
}
