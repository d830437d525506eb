/** @file
 * GPUs, streams and events, without a CUDA header.
 */
#ifndef PITCHVIEW_DEVICE_H
#define PITCHVIEW_DEVICE_H

#include <pitchview/status.h>

/** @defgroup devices GPUs, streams and events
 * A call that needs a GPU gives #PV_ERR_NO_DEVICE where there is none, and #PV_ERR_CUDA when CUDA
 * fails. Each leaves the thread's current device as it was, and waits only where it says so.
 * @{ */

#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)
typedef struct ihipStream_t *pv_stream;
typedef struct ihipEvent_t *pv_event;
#else

/** A `cudaStream_t`, or under HIP a `hipStream_t`, with no cast. NULL is CUDA's legacy default
 * stream, however the program was compiled: that of the GPU where a call runs, or of the current
 * GPU for the calls on events. */
typedef struct CUstream_st *pv_stream;

/** A `cudaEvent_t` or a `hipEvent_t`, with no cast. */
typedef struct CUevent_st *pv_event;

#endif

/** What pv_device_describe() reports. */
typedef struct pv_device_info {
    char name[256];        /**< The product name. */
    int64_t memory_bytes;  /**< All of its memory. */
    int32_t compute_major; /**< The compute capability: 9 for 9.0. */
    int32_t compute_minor; /**< The compute capability: 0 for 9.0. */
    uint64_t reserved[8];  /**< Zero. */
} pv_device_info;

/** Returns the kind of GPU that the library was built for, as a static string: "cuda", "hip" or
 * "none". It starts no driver. */
PV_API const char *pv_gpu_platform(void);

/** Returns the number of usable GPUs: 0 without a driver, or in a build without CUDA. */
PV_API int32_t pv_device_count(void);

/** Describes the GPU with that CUDA ordinal. */
PV_API pv_status pv_device_describe(pv_device_info *info, int32_t device);

/** Opens NVRTC, which compiles kernels for plans and for #PV_SPECIALIZE, and gives its version.
 * #PV_ERR_UNSUPPORTED means that the built-in kernels run instead, and the message says why. With a
 * `device` of -1 it does not ask whether NVRTC knows a GPU, and needs none. */
PV_API pv_status pv_nvrtc_version(int32_t *major, int32_t *minor, int32_t device);

/** Makes a stream that does not synchronize with the default one. The caller owns it. */
PV_API pv_status pv_stream_create(pv_stream *stream, int32_t device);

/** Releases a stream; work already in it still runs. NULL is allowed. */
PV_API pv_status pv_stream_destroy(pv_stream stream);

/** Waits for the work in a stream. NULL waits for the default stream of the current GPU and of each
 * one that the library has used. It succeeds where there is no GPU, so that one program serves both
 * kinds of machine. A stream that is capturing a graph gives #PV_ERR_UNSUPPORTED. */
PV_API pv_status pv_stream_sync(pv_stream stream);

/** Makes later work in `stream` wait for the last record of `event`. The caller does not wait. */
PV_API pv_status pv_stream_wait(pv_stream stream, pv_event event);

/** Makes an event, which can also time work. The caller owns it. */
PV_API pv_status pv_event_create(pv_event *event, int32_t device);

/** Releases an event. NULL is allowed. */
PV_API pv_status pv_event_destroy(pv_event event);

/** Marks the present end of a stream. */
PV_API pv_status pv_event_record(pv_event event, pv_stream stream);

/** Waits until the stream has reached the event's last record. */
PV_API pv_status pv_event_sync(pv_event event);

/** Waits for both events, and gives the seconds from `start` to `stop`. */
PV_API pv_status pv_event_elapsed(double *seconds, pv_event start, pv_event stop);

/** @} */

#endif
