/* The public calls on buffers: allocating, pinning and releasing memory in any space. */
#include "memory/device_guard.h"
#include "view/check.h"

#include <pitchview/buffer.h>

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_ROW_ALIGN_BYTES = 4096,
    HOST_ALIGN_BYTES = 64 /* A cache line. */
};

/* How a buffer got its memory, which decides how that is released. */
enum origin {
    OWNS_NOTHING,
    ALLOCATED,
    STREAM_ORDERED,
    PINNED_IN_PLACE
};

/* What pv_buffer.private_ holds. The caller may edit the view, so nothing is taken from there. */
typedef struct record {
    void *base;
    int32_t origin;
    pv_space space;
    int32_t device;
} record;

_Static_assert(sizeof(record) <= sizeof((pv_buffer){0}.private_), "the record must fit");

static record record_of(const pv_buffer *buffer) {
    record owned;
    memcpy(&owned, buffer->private_, sizeof owned);
    return owned;
}

/* ---- Layout ---- */

/* Sets row-major steps, with each row padded to `row_align` bytes. Returns false if the size
 * overflows. */
static bool pad_rows(pv_view *view, int64_t row_align, int64_t *size_bits) {
    int64_t step = pv_dtype_bits(view->dtype);
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        pvi_view_set_step(view, axis, step);
        if (!pvi_mul_fits(step, view->extent[axis], &step) || step >= PVI_MAX_SPAN_BITS) {
            return false;
        }
        if (axis == view->rank - 1 && row_align != 0) {
            step = pvi_round_up(step, 8 * row_align);
        }
    }
    *size_bits = step;
    return true;
}

/* Gives `view` its extents and steps, and finds the size to allocate. Its type, space and device
 * are already set. */
static pv_status lay_out(pv_view *view, int32_t rank, const int64_t *extent, int64_t row_align,
                         int64_t *size_bytes) {
    PVI_TRY(pvi_check_rank(rank, "the buffer"));
    if (rank > 0) {
        PVI_TRY(pvi_require(extent, "extent"));
        memcpy(view->extent, extent, (size_t)rank * sizeof *extent);
    }
    if (row_align != 0 && (!pvi_is_power_of_two(row_align) || row_align > MAX_ROW_ALIGN_BYTES)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "row_align is %" PRId64 "; it must be 0, or a power of two up to %d",
                        row_align, MAX_ROW_ALIGN_BYTES);
    }
    view->rank = rank;
    /* With no steps yet, any address will do for checking the rest. */
    pv_view shape = *view;
    shape.data = view;
    pvi_measure measure;
    PVI_TRY(pvi_view_measure(&shape, "the buffer", &measure));
    *size_bytes = 0;
    if (measure.count == 0) {
        return pvi_view_set_dense_steps(view);
    }
    int64_t size_bits;
    if (!pad_rows(view, row_align, &size_bits)) {
        char text[PVI_SHAPE_TEXT_BYTES];
        return PVI_FAIL(
            PV_ERR_RANGE,
            "the size of a buffer with extents %s overflows: it must be below 2^60 bits",
            pvi_shape_text(view, text));
    }
    *size_bytes = pvi_ceil_div(size_bits, 8);
    return PV_OK;
}

/* ---- Acquiring and releasing ---- */

static pv_status acquire_here(record *owned, int64_t bytes, pv_stream stream) {
    void *base = NULL;
    if (owned->origin == STREAM_ORDERED) {
        pvi_cuda_pool pool;
        PVI_TRY(pvi_cuda_current_pool(&pool, owned->device));
        PVI_TRY(pvi_cuda_alloc_async(&base, bytes, pool, stream));
    } else {
        PVI_TRY(pvi_cuda_alloc(&base, owned->space, bytes));
    }
    owned->base = base;
    return PV_OK;
}

static pv_status acquire(record *owned, int64_t bytes, pv_stream stream) {
    if (owned->space == PV_HOST) {
        owned->base = malloc((size_t)bytes);
        return owned->base
                   ? PV_OK
                   : PVI_FAIL(PV_ERR_MEMORY, "out of host memory for %" PRId64 " bytes", bytes);
    }
    if (owned->space == PV_PINNED) {
        return acquire_here(owned, bytes, stream);
    }
    pvi_device_guard guard;
    PVI_TRY(pvi_device_guard_enter(&guard, owned->device));
    const pv_status acquired = acquire_here(owned, bytes, stream);
    const pv_status status = pvi_device_guard_leave(&guard, acquired);
    if (status != PV_OK && acquired == PV_OK) {
        (void)pvi_cuda_free(owned->base, owned->space);
    }
    return status;
}

static pv_status allocate(pv_buffer *buffer, pv_view view, enum origin origin, int32_t rank,
                          const int64_t *extent, int64_t row_align, pv_stream stream) {
    PVI_TRY(pvi_require(buffer, "buffer"));
    int64_t size_bytes = 0;
    /* `extent` may point into the buffer. */
    const pv_status laid_out = lay_out(&view, rank, extent, row_align, &size_bytes);
    *buffer = (pv_buffer){0};
    PVI_TRY(laid_out);
    view.device = view.space >= PV_DEVICE ? view.device : 0;
    if (view.space != PV_HOST) {
        PVI_TRY(pvi_check_device(view.device));
    }
    if (size_bytes > 0) {
        const int64_t align = pvi_max(row_align, HOST_ALIGN_BYTES);
        const int64_t given = view.space == PV_HOST ? 1 : PVI_CUDA_ALIGN_BYTES;
        record owned = {.origin = origin, .space = view.space, .device = view.device};
        PVI_TRY(acquire(&owned, size_bytes + pvi_max(align - given, 0), stream));
        view.data = (uint8_t *)owned.base + (0 - (uintptr_t)owned.base) % (uintptr_t)align;
        memcpy(buffer->private_, &owned, sizeof owned);
    }
    buffer->view = view;
    buffer->memory = view.data;
    buffer->size_bytes = size_bytes;
    return PV_OK;
}

pv_status pv_alloc(pv_buffer *buffer, pv_dtype dtype, pv_space space, int32_t device, int32_t rank,
                   const int64_t *extent, int64_t row_align) {
    const pv_view view = {.dtype = dtype, .space = space, .device = device};
    return allocate(buffer, view, ALLOCATED, rank, extent, row_align, NULL);
}

pv_status pv_alloc_async(pv_buffer *buffer, pv_dtype dtype, int32_t device, int32_t rank,
                         const int64_t *extent, int64_t row_align, pv_stream stream) {
    const pv_view view = {.dtype = dtype, .space = PV_DEVICE, .device = device};
    return allocate(buffer, view, STREAM_ORDERED, rank, extent, row_align, stream);
}

static pv_status pin(pv_buffer *pinned, const pv_view *view) {
    pvi_measure measure;
    PVI_TRY(pvi_view_measure(view, "view", &measure));
    if (view->space != PV_HOST) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "view is in %s memory; only PV_HOST memory can be pinned",
                        pvi_space_name(view->space));
    }
    PVI_TRY(pvi_check_device(0));
    pvi_place place = {PV_PINNED, 0};
    if (measure.count > 0) {
        const int64_t first_byte = measure.first_bit >> 3;
        const int64_t size_bytes = ((measure.end_bit + 7) >> 3) - first_byte;
        const record owned = {(uint8_t *)view->data + first_byte, PINNED_IN_PLACE, PV_PINNED, 0};
        PVI_TRY(pvi_cuda_pin(owned.base, size_bytes, view->flags & PV_READ_ONLY));
        /* Where GPUs reach it only at another address, as under WSL, it counts as pageable. */
        const pv_status status = pvi_cuda_locate(view->data, &place);
        if (status != PV_OK) {
            (void)pvi_cuda_unpin(owned.base);
            return status;
        }
        pinned->memory = owned.base;
        pinned->size_bytes = size_bytes;
        memcpy(pinned->private_, &owned, sizeof owned);
    }
    pinned->view = *view;
    pinned->view.space = place.space;
    return PV_OK;
}

pv_status pv_pin(pv_buffer *buffer, const pv_view *view) {
    PVI_TRY(pvi_require(buffer, "buffer"));
    if (view == &buffer->view) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "view is the buffer's own, and pinning into that buffer "
                                         "would lose what it owns; give pv_pin() a second buffer");
    }
    *buffer = (pv_buffer){0};
    return pin(buffer, view);
}

/* Zeroes the buffer if `status`, that of its release, is success. */
static pv_status disown(pv_buffer *buffer, pv_status status) {
    if (status == PV_OK) {
        *buffer = (pv_buffer){0};
    }
    return status;
}

static pv_status release(const record *owned) {
    if (owned->space == PV_HOST) {
        free(owned->base);
        return PV_OK;
    }
    return owned->origin == PINNED_IN_PLACE ? pvi_cuda_unpin(owned->base)
                                            : pvi_cuda_free(owned->base, owned->space);
}

/* At exit CUDA may have released its memory before the caller's handler runs. */
static bool needs_release(const record *owned) {
    return owned->origin != OWNS_NOTHING && (owned->space == PV_HOST || !pvi_cuda_has_exited());
}

pv_status pv_free(pv_buffer *buffer) {
    if (!buffer) {
        return PV_OK;
    }
    const record owned = record_of(buffer);
    if (!needs_release(&owned)) {
        return disown(buffer, PV_OK);
    }
    /* CUDA's own calls to free and unpin do not promise to wait. */
    if (owned.space == PV_DEVICE) {
        PVI_TRY(pvi_wait_for_users_of(owned.device));
    } else if (owned.space != PV_HOST) {
        PVI_TRY(pvi_wait_for_gpus());
    }
    return disown(buffer, release(&owned));
}

pv_status pv_free_async(pv_buffer *buffer, pv_stream stream) {
    if (!buffer) {
        return PV_OK;
    }
    const record owned = record_of(buffer);
    if (!needs_release(&owned)) {
        return disown(buffer, PV_OK);
    }
    if (owned.origin == STREAM_ORDERED) {
        pvi_device_guard guard;
        PVI_TRY(pvi_device_guard_enter(&guard, owned.device));
        return pvi_device_guard_leave(&guard,
                                      disown(buffer, pvi_cuda_free_async(owned.base, stream)));
    }
    /* No call returns with work on pageable memory still queued, so with the default stream such a
     * buffer is freed without CUDA. */
    if (owned.space != PV_HOST || stream) {
        PVI_TRY(pvi_wait_for_stream(stream));
    }
    return disown(buffer, release(&owned));
}

pv_status pv_view_locate(pv_view *view) {
    PVI_TRY(pvi_require(view, "view"));
    pvi_place place = {PV_HOST, 0};
    if (view->data && pvi_cuda_device_count() > 0) {
        PVI_TRY(pvi_cuda_locate(view->data, &place));
    }
    view->space = place.space;
    view->device = place.device;
    return PV_OK;
}
