/* Answers for the CUDA runtime and the compiled kernels in a build without CUDA. */
#include "base/error.h"
#include "cuda/device/entry.h"
#include "cuda/jit/jit.h"
#include "cuda/runtime/runtime.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* The signatures are those of the real back end, which uses its arguments. */
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

static pv_status absent(void) {
    return PVI_FAIL(PV_ERR_NO_DEVICE, "no usable GPU; this pitchview was built without CUDA (see "
                                      "the CMake option PITCHVIEW_CUDA)");
}

const char *pvi_cuda_platform(void) {
    return "none";
}

pv_status pvi_cuda_check(int cuda_error, const char *what) {
    return absent();
}

int32_t pvi_cuda_device_count(void) {
    return 0;
}

bool pvi_cuda_has_exited(void) {
    return false;
}

pv_status pvi_cuda_get_device(int32_t *device) {
    return absent();
}

pv_status pvi_cuda_set_device(int32_t device) {
    return absent();
}

pv_status pvi_cuda_describe(pv_device_info *info, int32_t device) {
    return absent();
}

bool pvi_cuda_shares_managed_memory(void) {
    return true;
}

int64_t pvi_cuda_bytes_to_end(const void *pointer) {
    return INT64_MAX;
}

pv_status pvi_cuda_context_number(uint64_t *number) {
    return absent();
}

void *pvi_cuda_get_context(void) {
    return NULL;
}

pv_status pvi_cuda_set_context(void *context) {
    return absent();
}

pv_status pvi_cuda_device_sync(void) {
    return absent();
}

void pvi_trace_begin(const char *name) {
}

void pvi_trace_end(void) {
}

pv_status pvi_cuda_stream_create(pv_stream *stream) {
    return absent();
}

pv_status pvi_cuda_stream_destroy(pv_stream stream) {
    return absent();
}

pv_status pvi_cuda_stream_sync(pv_stream stream) {
    return absent();
}

pv_status pvi_cuda_stream_wait(pv_stream stream, pv_event event) {
    return absent();
}

pv_status pvi_cuda_is_capturing(pv_stream stream, bool *capturing) {
    return absent();
}

pv_status pvi_cuda_event_create(pv_event *event, bool timed) {
    return absent();
}

pv_status pvi_cuda_event_destroy(pv_event event) {
    return absent();
}

pv_status pvi_cuda_event_record(pv_event event, pv_stream stream) {
    return absent();
}

pv_status pvi_cuda_event_sync(pv_event event) {
    return absent();
}

pv_status pvi_cuda_event_query(pv_event event, bool *done) {
    return absent();
}

pv_status pvi_cuda_event_elapsed(double *seconds, pv_event start, pv_event stop) {
    return absent();
}

pv_status pvi_cuda_alloc(void **memory, pv_space space, int64_t bytes) {
    return absent();
}

pv_status pvi_cuda_free(void *memory, pv_space space) {
    return absent();
}

bool pvi_cuda_has_pools(int32_t device) {
    return false;
}

pv_status pvi_cuda_pool_create(pvi_cuda_pool *pool, int32_t device, int64_t kept_bytes) {
    return absent();
}

pv_status pvi_cuda_pool_bytes(int64_t *bytes, pvi_cuda_pool pool) {
    return absent();
}

pv_status pvi_cuda_current_pool(pvi_cuda_pool *pool, int32_t device) {
    return absent();
}

pv_status pvi_cuda_alloc_async(void **memory, int64_t bytes, pvi_cuda_pool pool, pv_stream stream) {
    return absent();
}

pv_status pvi_cuda_free_async(void *memory, pv_stream stream) {
    return absent();
}

pv_status pvi_cuda_pin(void *memory, int64_t bytes, bool read_only) {
    return absent();
}

pv_status pvi_cuda_unpin(void *memory) {
    return absent();
}

pv_status pvi_cuda_mapped_address(void **mapped, void *memory) {
    return absent();
}

pv_status pvi_cuda_locate(const void *pointer, pvi_place *place) {
    return absent();
}

bool pvi_cuda_is_device_memory(const void *pointer, int32_t *device) {
    return false;
}

bool pvi_cuda_find_allocation(const void *pointer, pvi_allocation *found) {
    return false;
}

pv_status pvi_cuda_copy(const pvi_pitched_copy *rows, pv_stream stream) {
    return absent();
}

pv_status pvi_cuda_copy_peer(const pvi_pitched_copy *rows, int32_t dst_device, int32_t src_device,
                             pv_stream stream) {
    return absent();
}

pv_status pvi_cuda_graph_keeps(pv_stream stream, void *object, void (*release)(void *object)) {
    release(object);
    return absent();
}

pv_status pvi_cuda_multiprocessor_shared_bytes(int32_t *bytes) {
    return absent();
}

pv_status pvi_cuda_allow_shared_bytes(const void *function, int32_t bytes) {
    return absent();
}

pv_status pvi_cuda_launch(const pvi_kernel_call *call, uint32_t threads, pv_stream stream) {
    return absent();
}

pv_status pvi_cuda_architecture(int32_t *architecture) {
    return absent();
}

const char *pvi_jit_obstacle(int32_t architecture, int32_t *version) {
    return "this pitchview was built without CUDA";
}

const void *pvi_jit_function(const pvi_launch *launch, int32_t architecture, bool is_held,
                             const char **obstacle) {
    return NULL;
}

void pvi_jit_release(const void *function) {
}

pvi_entry pvi_entry_of(pvi_kernel kernel) {
    return (pvi_entry){0};
}

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
