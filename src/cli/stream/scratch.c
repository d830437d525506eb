#include "cli/stream/scratch.h"

#include "cli/stream/box.h"

outcome stage_reserve(pv_buffer *stage, int32_t device, int64_t size_bytes) {
    if (size_bytes <= stage->size_bytes) {
        return DONE;
    }
    TRY(check_data(pv_free(stage), NULL));
    return check_data(device == ON_CPU
                          ? pv_alloc(stage, PV_U8, PV_HOST, 0, 1, &size_bytes, 0)
                          : pv_alloc(stage, PV_U8, PV_DEVICE, device, 1, &size_bytes, 0),
                      NULL);
}

outcome stage_array(pv_view *view, pv_buffer *stage, int32_t device, pv_dtype dtype, int rank,
                    const int64_t *extent) {
    const box whole = whole_box(rank, extent);
    const int64_t size_bits = capped_product(box_size(&whole), pv_dtype_bits(dtype));
    TRY(stage_reserve(stage, device, ceil_div(size_bits, 8)));
    TRY(check_data(pv_view_dense(view, stage->memory, dtype, stage->view.space, rank, extent),
                   NULL));
    view->device = stage->view.device;
    return DONE;
}

outcome stage_upload(pv_view *view, pv_buffer *stage, int32_t device) {
    if (device == ON_CPU) {
        return DONE;
    }
    const pv_view on_host = *view;
    TRY(stage_array(view, stage, device, on_host.dtype, on_host.rank, on_host.extent));
    return check_data(pv_copy(view, &on_host, NULL), NULL);
}
