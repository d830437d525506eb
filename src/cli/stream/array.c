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
    (void)pv_free(&data->values);
}

/* A length may be provisional, so part of a scaled block counts as a whole one here. */
int64_t array_row_bytes(const array *data, int64_t length) {
    const pv_format_info *info = &data->type.info;
    const int64_t count = length * component_count(data->type.dtype);
    int64_t last_bytes = 0;
    if (pv_format_row_bytes(data->type.format, count % info->group_values, &last_bytes) != PV_OK) {
        last_bytes = info->group_bytes;
    }
    return capped_product(count / info->group_values, info->group_bytes) + last_bytes;
}

int64_t array_row_length(const array *data, int64_t size_bytes) {
    const pv_format_info *info = &data->type.info;
    int64_t length = capped_product(size_bytes / info->group_bytes, info->group_values) /
                     component_count(data->type.dtype);
    while (length < MAX_BITS / 2 && array_row_bytes(data, length + 1) <= size_bytes) {
        length++;
    }
    return length;
}

int64_t array_grain(const array *data, int axis) {
    const int64_t values =
        data->type.format && axis == data->row_axis ? data->type.info.group_values : 1;
    const int components = component_count(data->type.dtype);
    return values % components == 0 ? values / components : values;
}

outcome array_check_rows(const array *data, const char *name) {
    int64_t size_bytes;
    const int64_t count =
        data->type.format ? data->extent[data->row_axis] * component_count(data->type.dtype) : 0;
    return count == 0
               ? DONE
               : check_call(pv_format_row_bytes(data->type.format, count, &size_bytes), name);
}

outcome array_lay_out(array *data, const axis_list *pitch_bits, const int *order,
                      const char *option) {
    const int most = data->rank - (data->type.format != NULL);
    if (most < 0) {
        return MISUSE("%s needs rows of values, but the array has no axes", data->type.format);
    }
    if (pitch_bits->count > most) {
        return MISUSE("%s has %d values, but the array has %d ax%s%s", option, pitch_bits->count,
                      most, most == 1 ? "is" : "es",
                      data->type.format ? " outside its packed rows" : "");
    }
    layout *stored = &data->stored;
    stored->dtype = data->type.format ? PV_U8 : data->type.dtype;
    stored->rank = data->rank;
    for (int axis = 0; axis < data->rank; axis++) {
        const bool in_bytes = data->type.format && axis == data->row_axis;
        stored->extent[axis] =
            in_bytes ? array_row_bytes(data, data->extent[axis]) : data->extent[axis];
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
    if (data->type.format) {
        part.first[data->row_axis] = array_row_bytes(data, part.first[data->row_axis]);
        part.count[data->row_axis] = array_row_bytes(data, part.count[data->row_axis]);
    }
    return part;
}

runs array_runs(const array *data, const box *tile, run_kind kind) {
    const box part = array_stored(data, tile);
    return runs_of(&data->stored, &part, kind, data->gap_bytes);
}

int64_t array_value_bytes(const array *data, const box *tile) {
    return data->type.format
               ? capped_product(box_size(tile), ceil_div(pv_dtype_bits(data->type.dtype), 8))
               : 0;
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
