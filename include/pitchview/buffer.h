/** @file
 * Memory that the library allocates or pins.
 */
#ifndef PITCHVIEW_BUFFER_H
#define PITCHVIEW_BUFFER_H

#include <pitchview/device.h>
#include <pitchview/view.h>

/** @defgroup buffers Allocating memory
 * These fail with #PV_ERR_MEMORY when memory runs out, #PV_ERR_NO_DEVICE when a space needs a GPU
 * that is not there, and as pv_view_check() does for a bad shape. One that fails to allocate or pin
 * leaves `*buffer` zeroed, so that pv_free() is always safe.
 * @{ */

/** The owner of an allocation in any space. A zeroed one owns nothing. Copy `view` freely, but
 * keep one copy of the owner and give it to pv_free(). */
typedef struct pv_buffer {
    pv_view view;         /**< The array. The caller may reshape it in place. */
    void *memory;         /**< The start of the allocation, or NULL if it is empty. */
    int64_t size_bytes;   /**< Its length, with the last row's padding. */
    uint64_t reserved[4]; /**< Zero. */
    uint64_t private_[4]; /**< The library's record of how to release it. */
} pv_buffer;

/** Allocates a row-major array, with unspecified contents. CUDA may wait for the GPU.
 * @param buffer    Receives the owner.
 * @param dtype     The element type.
 * @param space     Where to allocate.
 * @param device    The GPU, for device and managed memory; otherwise 0.
 * @param rank      The number of axes.
 * @param extent    `rank` extents, slowest first.
 * @param row_align 0 for a dense array. Otherwise a power of two, up to 4096: each row (the last
 *                  axis) starts at a multiple of that many bytes. */
PV_API pv_status pv_alloc(pv_buffer *buffer, pv_dtype dtype, pv_space space, int32_t device,
                          int32_t rank, const int64_t *extent, int64_t row_align);

/** pv_alloc() of device memory in stream order, without waiting. Work in another stream must first
 * wait for this one. */
PV_API pv_status pv_alloc_async(pv_buffer *buffer, pv_dtype dtype, int32_t device, int32_t rank,
                                const int64_t *extent, int64_t row_align, pv_stream stream);

/** Page-locks the bytes that a #PV_HOST view spans, so that GPUs reach them without staging.
 * `buffer->view` is the same array, as #PV_PINNED; where GPUs cannot use its own address, as under
 * WSL, it stays #PV_HOST. The memory stays the caller's: pv_free() only unpins it, and must come
 * before the caller frees it. `view` must not be `&buffer->view`, which is refused with `*buffer`
 * left alone. */
PV_API pv_status pv_pin(pv_buffer *buffer, const pv_view *view);

/** Releases what a buffer owns and zeroes it. NULL and a zeroed buffer are allowed, and so is a
 * call from an `atexit` handler. For memory that a GPU can address it first waits for the GPU. If
 * CUDA fails, the buffer is left as it was, and still owns its memory. */
PV_API pv_status pv_free(pv_buffer *buffer);

/** pv_free() in stream order. It does not wait for a buffer from pv_alloc_async(); for any other
 * it waits for the stream. */
PV_API pv_status pv_free_async(pv_buffer *buffer, pv_stream stream);

/** Sets a view's `space` and `device` from where its `data` points, without waiting. Where there
 * is no GPU, everything is #PV_HOST. */
PV_API pv_status pv_view_locate(pv_view *view);

/** @} */

#endif
