/* The queues behind streams, and the order in which their work runs. */
#include "base/fpenv.h"
#include "emulator/state.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct CUstream_st default_streams[PVE_DEVICE_COUNT] = {
    {.device = 0, .next = &default_streams[1]},
    {.device = 1},
};
static cudaStream_t streams = default_streams;
static _Atomic pve_interleaving interleaving_in_use;

void pve_set_interleaving(pve_interleaving interleaving) {
    interleaving_in_use = interleaving;
}

cudaStream_t pve_stream(cudaStream_t stream) {
    return stream ? stream : &default_streams[pve_device];
}

cudaStream_t pve_stream_new(void) {
    cudaStream_t stream = pve_new(sizeof *stream);
    stream->device = pve_device;
    stream->context = pve_context();
    stream->next = streams;
    streams = stream;
    pve_counted.streams++;
    return stream;
}

/* A destroyed stream lasts until its work is done. */
static void sweep_streams(void) {
    for (cudaStream_t *link = &streams; *link;) {
        cudaStream_t stream = *link;
        if (stream->destroyed && !stream->queue.first) {
            *link = stream->next;
            free(stream);
        } else {
            link = &stream->next;
        }
    }
}

void pve_stream_destroy(cudaStream_t stream) {
    stream->destroyed = true;
    pve_counted.streams--;
    sweep_streams();
}

pve_work *pve_enqueue(cudaStream_t stream, void (*run)(const void *), const void *arguments,
                      size_t size) {
    pve_queue *queue = stream->capture ? &stream->capture->queue : &stream->queue;
    pve_work *work = pve_new(sizeof *work + size);
    work->run = run;
    work->size = size;
    if (size > 0) {
        memcpy(work->arguments, arguments, size);
    }
    *(queue->first ? &queue->last->next : &queue->first) = work;
    queue->last = work;
    return work;
}

void pve_mark_drop(pve_mark *mark) {
    if (mark && --mark->references == 0) {
        free(mark);
    }
}

static void drop_first(pve_queue *queue) {
    pve_work *work = queue->first;
    queue->first = work->next;
    pve_mark_drop(work->waits_for);
    pve_mark_drop(work->reaches);
    free(work);
}

void pve_queue_clear(pve_queue *queue) {
    while (queue->first) {
        drop_first(queue);
    }
}

static bool is_held_up(const pve_work *work) {
    return work->waits_for && !work->waits_for->reached;
}

static void run_first(cudaStream_t stream) {
    const pve_work *work = stream->queue.first;
    const pvi_fpenv saved = pvi_fpenv_enter();
    if (work->run) {
        work->run(work->arguments);
    }
    if (work->reaches) {
        struct timespec now;
        (void)clock_gettime(CLOCK_MONOTONIC, &now);
        work->reaches->reached = true;
        work->reaches->reached_ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    }
    pvi_fpenv_leave(saved);
    drop_first(&stream->queue);
}

static cudaStream_t another_that_can_run(cudaStream_t wanted) {
    for (cudaStream_t stream = streams; stream; stream = stream->next) {
        const pve_work *work = stream->queue.first;
        if (stream != wanted && work && !work->may_block && !is_held_up(work)) {
            return stream;
        }
    }
    return NULL;
}

/* Runs the next work of some stream, on the way to finishing `wanted`, whose queue is not empty. */
static void advance(cudaStream_t wanted) {
    cudaStream_t next =
        interleaving_in_use == PVE_OTHERS_FIRST ? another_that_can_run(wanted) : NULL;
    next = next ? next : wanted;
    /* A wait follows its record in time, so this cannot go round in a circle. */
    while (is_held_up(next->queue.first)) {
        next = next->queue.first->waits_for->stream;
    }
    run_first(next);
}

void pve_finish_stream(cudaStream_t stream) {
    while (stream->queue.first) {
        advance(stream);
    }
    sweep_streams();
}

void pve_finish_mark(const pve_mark *mark) {
    while (!mark->reached) {
        advance(mark->stream);
    }
    sweep_streams();
}

void pve_finish_device(int device) {
    for (cudaStream_t stream = streams; stream; stream = stream->next) {
        while (stream->device == device && stream->queue.first) {
            advance(stream);
        }
    }
    sweep_streams();
}

bool pve_break_captures(void) {
    bool found = false;
    for (cudaStream_t stream = streams; stream; stream = stream->next) {
        if (stream->capture) {
            stream->capture->invalidated = found = true;
        }
    }
    return found;
}

cudaGraph_t pve_capture_that_blocks(cudaStream_t stream) {
    for (cudaStream_t other = streams; other; other = other->next) {
        if (stream == &default_streams[other->device] && other->blocking && other->capture) {
            return other->capture;
        }
    }
    return NULL;
}
