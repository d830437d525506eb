/* Grows the reusable buffers, and makes dense arrays in them. */
#include "cli/stream/scratch.h"

#include "cli/stream/box.h"

outcome scratch_reserve(pv_buffer *scratch, int32_t device, int64_t size_bytes) {
    if (size_bytes <= scratch->size_bytes) {
        return DONE;
    }
    TRY(check_data(pv_free(scratch), NULL));
    return check_data(device == ON_CPU
                          ? pv_alloc(scratch, PV_U8, PV_HOST, 0, 1, &size_bytes, 0)
                          : pv_alloc(scratch, PV_U8, PV_DEVICE, device, 1, &size_bytes, 0),
                      NULL);
}

outcome scratch_array(pv_view *view, pv_buffer *scratch, int32_t device, pv_dtype dtype, int rank,
                      const int64_t *extent) {
    const box whole = whole_box(rank, extent);
    const int64_t size_bits = capped_product(box_size(&whole), pv_dtype_bits(dtype));
    TRY(scratch_reserve(scratch, device, ceil_div(size_bits, 8)));
    TRY(check_data(pv_view_dense(view, scratch->memory, dtype, scratch->view.space, rank, extent),
                   NULL));
    view->device = scratch->view.device;
    return DONE;
}

outcome scratch_upload(pv_view *view, pv_buffer *scratch, int32_t device) {
    if (device == ON_CPU) {
        return DONE;
    }
    const pv_view on_host = *view;
    TRY(scratch_array(view, scratch, device, on_host.dtype, on_host.rank, on_host.extent));
    return check_data(pv_copy(view, &on_host, NULL), NULL);
}
