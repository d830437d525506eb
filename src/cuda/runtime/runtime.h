/* The CUDA or HIP runtime, in the library's terms: statuses and messages, and no CUDA header. Each
 * call acts on the thread's current device unless it names one. None of them breaks a graph capture
 * that is under way in some other stream, but for pvi_cuda_device_sync() and the case that
 * pvi_cuda_is_capturing() refuses. */
#ifndef PVI_CUDA_RUNTIME_RUNTIME_H
#define PVI_CUDA_RUNTIME_RUNTIME_H

#include <pitchview/device.h>
#include <pitchview/view.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Larger device numbers are refused, so that a set of GPUs fits one word. */
enum {
    PVI_MAX_DEVICES = 64
};

/* ---- device.c ---- */

const char *pvi_cuda_platform(void);

/* Turns a cudaError_t into a status. A failure's message is `what` and CUDA's own words. */
pv_status pvi_cuda_check(int cuda_error, const char *what);

/* Returns 0 if CUDA cannot start, for whatever reason. It records no error. */
int32_t pvi_cuda_device_count(void);

/* Whether the process is exiting and CUDA has already released everything. */
bool pvi_cuda_has_exited(void);

pv_status pvi_cuda_get_device(int32_t *device);
pv_status pvi_cuda_set_device(int32_t device);
pv_status pvi_cuda_describe(pv_device_info *info, int32_t device);
pv_status pvi_cuda_device_sync(void);

/* Whether the CPU may touch managed memory while the GPUs are busy. Under Windows and on Jetson it
 * may not, whatever they are busy with. It records no error. */
bool pvi_cuda_shares_managed_memory(void);

/* These open and close a named range for profilers. They do not start CUDA. */
void pvi_trace_begin(const char *name);
void pvi_trace_end(void);

/* ---- stream.c ---- */

pv_status pvi_cuda_stream_create(pv_stream *stream);
pv_status pvi_cuda_stream_destroy(pv_stream stream);
pv_status pvi_cuda_stream_sync(pv_stream stream);
pv_status pvi_cuda_stream_wait(pv_stream stream, pv_event event);

/* Asks whether a stream is capturing a graph. It refuses the default stream while a blocking stream
 * is capturing: any other use of the default stream would then break that capture. */
pv_status pvi_cuda_is_capturing(pv_stream stream, bool *capturing);

pv_status pvi_cuda_event_create(pv_event *event, bool timed);
pv_status pvi_cuda_event_destroy(pv_event event);
pv_status pvi_cuda_event_record(pv_event event, pv_stream stream);
pv_status pvi_cuda_event_sync(pv_event event);
pv_status pvi_cuda_event_query(pv_event event, bool *done);
pv_status pvi_cuda_event_elapsed(double *seconds, pv_event start, pv_event stop);

/* Has CUDA call `release(object)`, on a thread of its own, once the graph that `stream` is
 * capturing and all its instances are gone. `release` must not call CUDA. It is also called if this
 * fails. */
pv_status pvi_cuda_graph_keeps(pv_stream stream, void *object, void (*release)(void *object));

/* ---- driver.c, or for HIP driver_hip.c ---- */

typedef struct pvi_allocation {
    uint64_t first; /* Its address. */
    size_t size;
    int32_t device;
} pvi_allocation;

/* Finds the allocation of device memory that holds a pointer, if there is one. It records no error.
 */
bool pvi_cuda_find_allocation(const void *pointer, pvi_allocation *found);

/* The bytes from a pointer to the end of its allocation or pinned range, or INT64_MAX if CUDA knows
 * of none. It records no error. */
int64_t pvi_cuda_bytes_to_end(const void *pointer);

/* A program may make contexts of its own beside a GPU's primary one, and calls then run in the one
 * that is current. Streams, events and the pinning of memory belong to a context, and end with it.
 * No two contexts have the same number, in the life of a process. */
pv_status pvi_cuda_context_number(uint64_t *number);

/* These save and restore the thread's context, which is NULL if it has none. Changing the device
 * always chooses a primary one. */
void *pvi_cuda_get_context(void);
pv_status pvi_cuda_set_context(void *context);

/* ---- launch.c ---- */

/* The compute capability as one number, such as 90. */
pv_status pvi_cuda_architecture(int32_t *architecture);

pv_status pvi_cuda_multiprocessor_shared_bytes(int32_t *bytes);

/* Raises a kernel's limit on dynamic shared memory above the default. */
pv_status pvi_cuda_allow_shared_bytes(const void *function, int32_t bytes);

typedef struct pvi_kernel_call {
    const void *function;
    uint32_t blocks;
    uint32_t shared_bytes;
    const void *args; /* The kernel's one parameter is a copy of these. */

    /* It is independent of the kernel before it, and may start while that one still runs. Both must
     * be written for this: see allow_next_launch() in device/intrinsics.cuh. */
    bool may_overlap;
} pvi_kernel_call;

/* Queues a kernel, with `threads` in each thread block. */
pv_status pvi_cuda_launch(const pvi_kernel_call *call, uint32_t threads, pv_stream stream);

/* ---- module.c ---- */

/* The major version of the compilers whose code the runtime loads, or 0 if it can load none. */
int32_t pvi_cuda_module_major(void);

/* A kernel that was loaded at run time. Its function is launched like any other. */
typedef struct pvi_module {
    void *library;
    const void *function;
} pvi_module;

/* These two record no error. A module is zeroed before the first, after it fails, and after the
 * second, which also takes a zeroed one. */
bool pvi_cuda_load_module(pvi_module *module, const void *cubin, const char *name);
void pvi_cuda_unload_module(pvi_module *module);

/* ---- memory.c ---- */

/* What every CUDA allocation is aligned to. */
enum {
    PVI_CUDA_ALIGN_BYTES = 256
};

/* Allocates in any space but PV_HOST. Pinned memory serves every GPU. */
pv_status pvi_cuda_alloc(void **memory, pv_space space, int64_t bytes);
pv_status pvi_cuda_free(void *memory, pv_space space);

/* Whether a GPU has stream-ordered memory, which some virtual ones lack. It records no error. */
bool pvi_cuda_has_pools(int32_t device);

/* A pool of device memory that keeps up to `kept_bytes` for reuse. It belongs to no context,
 * and is never destroyed. */
typedef struct pvi_cuda_pool *pvi_cuda_pool;
pv_status pvi_cuda_pool_create(pvi_cuda_pool *pool, int32_t device, int64_t kept_bytes);

/* The device memory that a pool has taken, whether in use or kept. */
pv_status pvi_cuda_pool_bytes(int64_t *bytes, pvi_cuda_pool pool);

/* The pool that the program has chosen for a GPU, or its default one. */
pv_status pvi_cuda_current_pool(pvi_cuda_pool *pool, int32_t device);

/* Allocates in stream order. The memory is on the pool's GPU, whichever GPU the stream belongs
 * to. */
pv_status pvi_cuda_alloc_async(void **memory, int64_t bytes, pvi_cuda_pool pool, pv_stream stream);
pv_status pvi_cuda_free_async(void *memory, pv_stream stream);

pv_status pvi_cuda_pin(void *memory, int64_t bytes, bool read_only);
pv_status pvi_cuda_unpin(void *memory);

/* The address at which kernels reach pinned memory, or NULL if it is not pinned. */
pv_status pvi_cuda_mapped_address(void **mapped, void *memory);

/* Where a pointer lives; `device` is 0 for host memory. */
typedef struct pvi_place {
    pv_space space;
    int32_t device;
} pvi_place;
pv_status pvi_cuda_locate(const void *pointer, pvi_place *place);

/* Whether a pointer is known to be device memory. It records no error. */
bool pvi_cuda_is_device_memory(const void *pointer, int32_t *device);

/* A job for the copy engine. With one row the pitches are unused. Each side must lie in one
 * allocation or pinned range: see pvi_copy_rows(). */
typedef struct pvi_pitched_copy {
    void *dst;
    const void *src;
    int64_t row_bytes;
    int64_t count;
    int64_t dst_pitch;
    int64_t src_pitch;
} pvi_pitched_copy;
pv_status pvi_cuda_copy(const pvi_pitched_copy *rows, pv_stream stream);

/* Copies the first row from one GPU to another. */
pv_status pvi_cuda_copy_peer(const pvi_pitched_copy *rows, int32_t dst_device, int32_t src_device,
                             pv_stream stream);

#ifdef __cplusplus
}
#endif

#endif
