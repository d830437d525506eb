/* Lays out an array in a file, and maps a tile onto the array's own elements and bytes. */
#include "cli/stream/array.h"

void array_begin(array *data, const request *req, element_type type, int rank,
                 const int64_t *extent) {
    *data = (array){.type = type,
                    .rank = rank,
                    .row_axis = rank - 1,
                    .gap_bytes = budget_of(req).gap_bytes,
                    .copy_options = {.threads = req->options.threads}};
    for (int axis = 0; axis < rank; axis++) {
        data->extent[axis] = extent[axis];
        data->block[axis] = 1;
    }
}

void array_free(array *data) {
    (void)pv_free(&data->bytes);
    (void)pv_free(&data->pixels);
}

/* pv_camera_row_bytes() cannot fail here: the packing has been parsed, and the width is below
 * MAX_BITS. */
static int64_t row_bytes(const array *data, int64_t width) {
    int64_t size_bytes = 0;
    (void)pv_camera_row_bytes(data->type.packing, width, &size_bytes, NULL);
    return size_bytes;
}

outcome array_lay_out(array *data, const axis_list *pitch_bits, const int *order,
                      const char *option) {
    const int most = data->rank - (data->type.packing != NULL);
    if (most < 0) {
        return MISUSE("%s needs rows of pixels, but the array has no axes", data->type.packing);
    }
    if (pitch_bits->count > most) {
        return MISUSE("%s has %d values, but the array has %d ax%s%s", option, pitch_bits->count,
                      most, most == 1 ? "is" : "es",
                      data->type.packing ? " outside its packed rows" : "");
    }
    layout *stored = &data->stored;
    stored->dtype = data->type.packing ? PV_U8 : data->type.dtype;
    stored->rank = data->rank;
    for (int axis = 0; axis < data->rank; axis++) {
        const bool in_bytes = data->type.packing && axis == data->row_axis;
        stored->extent[axis] = in_bytes ? row_bytes(data, data->extent[axis]) : data->extent[axis];
    }
    layout_set_steps(stored, pitch_bits, order);
    return DONE;
}

box array_elements(const array *data, const box *tile) {
    box part = {.rank = data->rank};
    for (int axis = 0; axis < data->rank; axis++) {
        const int64_t block = data->block[axis];
        const int64_t end = ceil_div(tile->first[axis] + tile->count[axis], block);
        part.first[axis] = tile->first[axis] / block;
        part.count[axis] = block == WHOLE_AXIS ? 1 : end - part.first[axis];
    }
    return part;
}

box array_stored(const array *data, const box *tile) {
    box part = array_elements(data, tile);
    if (data->type.packing) {
        part.first[data->row_axis] = row_bytes(data, part.first[data->row_axis]);
        part.count[data->row_axis] = row_bytes(data, part.count[data->row_axis]);
    }
    return part;
}

runs array_runs(const array *data, const box *tile, run_kind kind) {
    const box part = array_stored(data, tile);
    return runs_of(&data->stored, &part, kind, data->gap_bytes);
}

int64_t array_pixel_bytes(const array *data, const box *tile) {
    return data->type.packing ? capped_product(box_size(tile), 2) : 0;
}

outcome array_rows_last(const array *data, pv_view *view) {
    int32_t axes[PV_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    axes[data->row_axis] = data->rank - 1;
    axes[data->rank - 1] = data->row_axis;
    return check_data(pv_view_permute(view, view, axes), NULL);
}

pv_dtype standard_type(pv_dtype dtype) {
    const pv_dtype complex_flag = dtype & PV_COMPLEX;
    const int32_t needed = pv_dtype_bits(pv_dtype_component(dtype));
    if (!pv_dtype_is_integer(dtype)) {
        return (needed == 64 ? PV_F64 : PV_F32) | complex_flag;
    }
    int32_t bits = 8;
    while (bits < needed) {
        bits *= 2;
    }
    return (pv_dtype_kind(dtype) == PV_KIND_UINT ? pv_uint(bits) : pv_int(bits)) | complex_flag;
}
