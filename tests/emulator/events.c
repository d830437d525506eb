/* The emulated calls on events. The emulator cannot capture them in a graph. */
#include "emulator/state.h"

#include <stdlib.h>

struct CUevent_st {
    cudaEvent_t next;
    int device;
    CUcontext context;
    bool timed;
    pve_mark *mark; /* Where it was last recorded, or NULL. */
};

static cudaEvent_t events;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    if (pve_enter(0)) {
        *event = pve_new(sizeof **event);
        **event = (struct CUevent_st){events, pve_device, pve_context(),
                                      !(flags & cudaEventDisableTiming), NULL};
        events = *event;
        pve_counted.events++;
    }
    return pve_leave(cudaSuccess);
}

/* Destroys one event, or all those of a context. */
static void destroy(cudaEvent_t one, CUcontext context) {
    for (cudaEvent_t *link = &events; *link;) {
        cudaEvent_t event = *link;
        if (event == one || event->context == context) {
            *link = event->next;
            pve_mark_drop(event->mark);
            free(event);
            pve_counted.events--;
        } else {
            link = &event->next;
        }
    }
}

void pve_destroy_events(CUcontext context) {
    destroy(NULL, context);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    if (pve_enter(PVE_DESTROYS)) {
        destroy(event, NULL);
    }
    return pve_leave(cudaSuccess);
}

static cudaError_t record(cudaEvent_t event, cudaStream_t stream) {
    if (stream->capture) {
        return cudaErrorNotSupported;
    }
    if ((stream->context ? stream->context : pve_context()) != event->context) {
        return cudaErrorInvalidResourceHandle;
    }
    pve_mark_drop(event->mark);
    event->mark = pve_new(sizeof *event->mark);
    *event->mark = (pve_mark){.stream = stream, .references = 2};
    pve_enqueue(stream, NULL, NULL, 0)->reaches = event->mark;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return pve_leave(pve_enter(0) ? record(event, pve_stream(stream)) : cudaSuccess);
}

static cudaError_t wait_in(cudaStream_t stream, cudaEvent_t event) {
    if (stream->capture) {
        return cudaErrorNotSupported;
    }
    if (event->mark) {
        event->mark->references++;
        pve_enqueue(stream, NULL, NULL, 0)->waits_for = event->mark;
    }
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    (void)flags;
    return pve_leave(pve_enter(0) ? wait_in(pve_stream(stream), event) : cudaSuccess);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    if (pve_enter(PVE_WAITS) && event->mark) {
        pve_counted.waits++;
        pve_finish_mark(event->mark);
    }
    return pve_leave(cudaSuccess);
}

static cudaError_t query(cudaEvent_t event) {
    return event->mark && !event->mark->reached ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return pve_leave(pve_enter(PVE_WAITS) ? query(event) : cudaSuccess);
}

static cudaError_t elapsed(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) {
    if (!start->mark || !stop->mark || !start->timed || !stop->timed ||
        start->device != stop->device) {
        return cudaErrorInvalidResourceHandle;
    }
    if (!start->mark->reached || !stop->mark->reached) {
        return cudaErrorNotReady;
    }
    *milliseconds = (float)(stop->mark->reached_ms - start->mark->reached_ms);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) {
    return pve_leave(pve_enter(PVE_WAITS) ? elapsed(milliseconds, start, stop) : cudaSuccess);
}
