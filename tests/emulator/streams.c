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

/* ---- Host functions ---- */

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

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     void *id, cudaGraph_t *graph, void *nodes, void *node_count) {
    if (pve_enter(0)) {
        *graph = pve_stream(stream)->capture;
        *status = *graph ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    }
    return pve_leave(id || nodes || node_count ? cudaErrorNotSupported : cudaSuccess);
}

/* An object has one reference, which its maker may move to a graph. */
struct CUuserObject_st {
    cudaUserObject_t next;
    void *data;
    void (*destroy)(void *);
};

cudaError_t cudaUserObjectCreate(cudaUserObject_t *object, void *data, void (*destroy)(void *),
                                 unsigned references, unsigned flags) {
    const bool supported = references == 1 && flags == cudaUserObjectNoDestructorSync;
    if (pve_enter(0) && supported) {
        *object = pve_new(sizeof **object);
        **object = (struct CUuserObject_st){NULL, data, destroy};
    }
    return pve_leave(supported ? cudaSuccess : cudaErrorNotSupported);
}

static cudaError_t release_object(cudaUserObject_t object) {
    object->destroy(object->data);
    free(object);
    return cudaSuccess;
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
    return pve_leave(pve_enter(PVE_DESTROYS) && count == 1 ? release_object(object) : cudaSuccess);
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
    const bool supported = count == 1 && flags == cudaGraphUserObjectMove;
    if (pve_enter(0) && supported) {
        object->next = graph->objects;
        graph->objects = object;
    }
    return pve_leave(supported ? cudaSuccess : cudaErrorNotSupported);
}

static cudaError_t drop_graph(cudaGraph_t graph) {
    if (--graph->references == 0) {
        pve_queue_clear(&graph->queue);
        while (graph->objects) {
            cudaUserObject_t object = graph->objects;
            graph->objects = object->next;
            release_object(object);
        }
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
