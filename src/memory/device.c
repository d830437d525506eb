/* The public calls on GPUs, streams and events. */
#include "cuda/jit/jit.h"
#include "memory/device_guard.h"

const char *pv_gpu_platform(void) {
    return pvi_cuda_platform();
}

int32_t pv_device_count(void) {
    return pvi_cuda_device_count();
}

pv_status pv_device_describe(pv_device_info *info, int32_t device) {
    PVI_TRY(pvi_require(info, "info"));
    PVI_TRY(pvi_check_device(device));
    return pvi_cuda_describe(info, device);
}

pv_status pv_nvrtc_version(int32_t *major, int32_t *minor, int32_t device) {
    PVI_TRY(pvi_require(major, "major"));
    PVI_TRY(pvi_require(minor, "minor"));
    pv_device_info info = {0};
    PVI_TRY(device == -1 ? PV_OK : pv_device_describe(&info, device));
    int32_t version = 0;
    const char *obstacle = pvi_jit_obstacle(10 * info.compute_major + info.compute_minor, &version);
    if (obstacle) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED, "%s", obstacle);
    }
    *major = version / 1000;
    *minor = version % 1000 / 10;
    return PV_OK;
}

pv_status pv_stream_create(pv_stream *stream, int32_t device) {
    PVI_TRY(pvi_require(stream, "stream"));
    *stream = NULL;
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, device));
    const pv_status status = pvi_device_guard_leave(&guard, pvi_cuda_stream_create(stream));
    if (status != PV_OK) {
        (void)pv_stream_destroy(*stream);
        *stream = NULL;
    }
    return status;
}

pv_status pv_stream_destroy(pv_stream stream) {
    return !stream || pvi_cuda_has_exited() ? PV_OK : pvi_cuda_stream_destroy(stream);
}

pv_status pv_stream_sync(pv_stream stream) {
    return pvi_wait_for_stream(stream);
}

pv_status pv_stream_wait(pv_stream stream, pv_event event) {
    PVI_TRY(pvi_require(event, "event"));
    return pvi_cuda_stream_wait(stream, event);
}

pv_status pv_event_create(pv_event *event, int32_t device) {
    PVI_TRY(pvi_require(event, "event"));
    *event = NULL;
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, device));
    const pv_status status = pvi_device_guard_leave(&guard, pvi_cuda_event_create(event, true));
    if (status != PV_OK) {
        (void)pv_event_destroy(*event);
        *event = NULL;
    }
    return status;
}

pv_status pv_event_destroy(pv_event event) {
    return !event || pvi_cuda_has_exited() ? PV_OK : pvi_cuda_event_destroy(event);
}

pv_status pv_event_record(pv_event event, pv_stream stream) {
    PVI_TRY(pvi_require(event, "event"));
    return pvi_cuda_event_record(event, stream);
}

pv_status pv_event_sync(pv_event event) {
    PVI_TRY(pvi_require(event, "event"));
    return pvi_cuda_event_sync(event);
}

pv_status pv_event_elapsed(double *seconds, pv_event start, pv_event stop) {
    PVI_TRY(pvi_require(seconds, "seconds"));
    PVI_TRY(pvi_require(start, "start"));
    PVI_TRY(pvi_require(stop, "stop"));
    PVI_TRY(pvi_cuda_event_sync(start));
    PVI_TRY(pvi_cuda_event_sync(stop));
    return pvi_cuda_event_elapsed(seconds, start, stop);
}
