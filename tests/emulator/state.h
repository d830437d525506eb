/* What the emulator's files share. One lock guards it all, and is held while work runs. */
#ifndef PVE_STATE_H
#define PVE_STATE_H

#include "emulator/emulator.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

enum {
    PVE_DEVICE_COUNT = 2
};

extern pve_counts pve_counted;
extern _Thread_local int pve_device;

/* ---- calls.c ---- */

/* The traits of a call, for pve_enter(). */
enum {
    PVE_QUERY = 1, /* It fails only without a driver. */
    /* This and the next are forbidden during a capture, unless in the relaxed mode. */
    PVE_ALLOCATES = 2,
    PVE_WAITS = 4,
    PVE_DESTROYS = 8 /* An injected failure is reported after the work, since nobody can retry. */
};

/* Each CUDA function is `return pve_leave(pve_enter(traits) ? work() : cudaSuccess)`. The first
 * takes the lock and says whether the call may go on; the second reports either's error. */
bool pve_enter(unsigned traits);
cudaError_t pve_leave(cudaError_t error);

/* The emulator's own memory, zeroed. It aborts if there is none. */
void *pve_new(size_t size);

/* ---- contexts.c ---- */

/* The thread's context. If it has none, it gets the primary one of its device. */
CUcontext pve_context(void);
void pve_use_primary_context(int device);

/* Finishes a context's work, and releases its events and memory. */
void pve_end_context(CUcontext context);

/* ---- queues.c ---- */

/* A point in a stream, shared by the record that makes it, its event, and the waits for it. */
typedef struct pve_mark {
    cudaStream_t stream;
    bool reached;
    double reached_ms;
    int references;
} pve_mark;

typedef struct pve_work {
    struct pve_work *next;
    void (*run)(const void *arguments);
    pve_mark *waits_for;
    pve_mark *reaches;
    bool may_block; /* It is a host function, which may wait for something. */
    size_t size;
    max_align_t arguments[];
} pve_work;

typedef struct pve_queue {
    pve_work *first;
    pve_work *last;
} pve_queue;

struct CUstream_st {
    cudaStream_t next;
    int device;
    CUcontext context; /* NULL for a default stream. */
    bool destroyed;
    /* This matters only during a capture. The stream's implicit order with the default stream is
     * not emulated. */
    bool blocking;
    pve_queue queue;
    cudaGraph_t capture;
};

struct CUgraph_st {
    pve_queue queue;
    cudaUserObject_t objects; /* Released when the graph and all its instances are gone. */
    bool invalidated;
    int references;
};

/* NULL gives the current GPU's default stream. */
cudaStream_t pve_stream(cudaStream_t stream);
cudaStream_t pve_stream_new(void);
void pve_stream_destroy(cudaStream_t stream);

/* Appends work to a stream, or to the graph that it is capturing. */
pve_work *pve_enqueue(cudaStream_t stream, void (*run)(const void *), const void *arguments,
                      size_t size);
void pve_queue_clear(pve_queue *queue);
void pve_mark_drop(pve_mark *mark);

void pve_finish_stream(cudaStream_t stream);
void pve_finish_mark(const pve_mark *mark);
void pve_finish_device(int device);

/* Invalidates every capture that is under way, and says whether there was one. */
bool pve_break_captures(void);

/* The capture that forbids any use of a default stream, or NULL. */
cudaGraph_t pve_capture_that_blocks(cudaStream_t stream);

/* ---- events.c ---- */

void pve_destroy_events(CUcontext context);

/* ---- memory.c ---- */

/* Whether `size` bytes lie in one allocation that a GPU can access; -1 stands for any GPU. */
bool pve_can_access(int device, const void *start, size_t size);

/* The same for a kernel, which may pass from one pinned range into the next. */
bool pve_kernel_can_access(int device, const void *start, size_t size);

/* Releases all that a context has allocated or pinned, but for what came from pools. */
void pve_release_memory(CUcontext context);

#endif
