/* Lays out an output, and writes its header and its tiles to a sink. */
#include "cli/stream/output.h"

#include "cli/stream/scratch.h"

#include <string.h>

_Static_assert(SAFETENSORS_HEADER_SIZE >= PV_NPY_HEADER_SIZE, "one buffer takes both headers");

bool output_can_hold(const char *path, pv_dtype dtype) {
    char header[PV_NPY_HEADER_SIZE];
    int64_t header_bytes;
    if (has_npy_suffix(path)) {
        return pv_npy_write_header(header, &header_bytes, dtype, 0, NULL) == PV_OK;
    }
    return !has_safetensors_suffix(path) || safetensors_type_of(pv_dtype_component(dtype));
}

void output_begin(output *out, const request *req, const char *path, element_type type, int rank) {
    array_begin(&out->data, req, type, rank, (const int64_t[PV_MAX_RANK]){0});
    out->path = path;
    out->has_header = output_has_header(path);
    out->tensor_name = "tensor";
    for (int place = 0; place < rank; place++) {
        out->order[place] = req->axes.given ? (int)req->axes.value[place] : place;
        out->data.row_axis = out->order[place];
    }
}

/* Each step must cover the span of the axes with smaller steps. */
static outcome check_pitches(const output *out) {
    const layout *stored = &out->data.stored;
    int64_t inside_bits = pv_dtype_bits(stored->dtype);
    int order[PV_MAX_RANK];
    layout_order(stored, order);
    for (int place = stored->rank - 1; place >= 0; place--) {
        const int axis = order[place];
        const int64_t step_bits = stored->step_bits[axis];
        if (step_bits <= 0 || (stored->extent[axis] > 1 && step_bits < inside_bits)) {
            return MISUSE("--to-pitch has a step of %.15g bytes, but what lies inside it takes "
                          "%.15g; pitches count bytes, not elements",
                          (double)step_bits / 8, (double)inside_bits / 8);
        }
        inside_bits += max_of(stored->extent[axis] - 1, 0) * step_bits;
    }
    return DONE;
}

static outcome make_tensor_header(output *out, const int64_t *shape, int64_t *header_bytes) {
    const box whole = whole_box(out->data.rank, shape);
    const int64_t size_bits = box_size(&whole) * pv_dtype_bits(out->data.type.dtype);
    tensor one = {.name = out->tensor_name,
                  .dtype = out->data.type.dtype,
                  .rank = out->data.rank,
                  .size_bytes = size_bits / 8};
    memcpy(one.extent, shape, sizeof one.extent);
    return safetensors_write_header(out->header, header_bytes, &one, out->path);
}

static outcome make_header(output *out) {
    const pv_dtype dtype = out->data.type.dtype;
    const bool is_npy = has_npy_suffix(out->path);
    int64_t shape[PV_MAX_RANK] = {0};
    int64_t header_bytes;
    for (int place = 0; place < out->data.rank; place++) {
        shape[place] = out->data.extent[out->order[place]];
    }
    if (!output_can_hold(out->path, dtype)) {
        char name[PV_DTYPE_NAME_SIZE];
        char wider[PV_DTYPE_NAME_SIZE];
        return MISUSE("%s: %s has no type %s; use --to %s, which holds every value, or write a "
                      "raw file, under a name that does not end in %s",
                      out->path, is_npy ? "NumPy" : "safetensors", pv_dtype_name(dtype, name),
                      pv_dtype_name(standard_type(dtype), wider), is_npy ? ".npy" : ".safetensors");
    }
    TRY(is_npy ? check_call(
                     pv_npy_write_header(out->header, &header_bytes, dtype, out->data.rank, shape),
                     out->path)
               : make_tensor_header(out, shape, &header_bytes));
    out->data.stored.start_bits = 8 * header_bytes;
    return DONE;
}

/* The size of the whole file in bits. Its last row is padded like the others. */
static int64_t padded_bits(const layout *stored) {
    const box whole = whole_box(stored->rank, stored->extent);
    int64_t size_bits = pv_dtype_bits(stored->dtype);
    for (int axis = 0; axis < stored->rank; axis++) {
        size_bits = max_of(size_bits, stored->extent[axis] * stored->step_bits[axis]);
    }
    if (box_size(&whole) == 0) {
        return stored->start_bits;
    }
    int64_t first_bit;
    int64_t end_bit;
    layout_span(stored, &whole, &first_bit, &end_bit);
    return max_of(stored->start_bits + size_bits, end_bit);
}

outcome output_lay_out(output *out, const int64_t *input_extent) {
    array *data = &out->data;
    const box work = whole_box(data->rank, input_extent);
    memcpy(data->extent, array_elements(data, &work).count, sizeof data->extent);
    TRY(array_lay_out(data, &out->pitch_bits, out->order, "--to-pitch"));
    TRY(layout_check_size(&data->stored, out->path));
    TRY(out->has_header ? make_header(out) : check_pitches(out));
    out->size_bytes = ceil_div(padded_bits(&data->stored), 8);
    return DONE;
}

outcome output_open(output *out) {
    const char *suffix = out->has_header ? NULL : container_suffix(out->path);
    if (suffix) {
        report("warning: %s gets no %s header, only the raw elements", out->path, suffix);
    } else if (!out->has_header && end_of_model_name(out->path)) {
        report("warning: %s is a raw file of that whole name; only an input can name a tensor",
               out->path);
    }
    return sink_open(&out->to, out->path);
}

static outcome write_header(output *out) {
    return out->has_header
               ? sink_write(&out->to, (uint8_t *)out->header, 0, out->data.stored.start_bits)
               : DONE;
}

/* A pipe needs its header first. A file gets it last, when the first extent is certain. */
static outcome begin_pipe(output *out) {
    return !sink_can_go_back(&out->to) && out->to.sent_bytes == 0 ? write_header(out) : DONE;
}

static int64_t lowest_bit(const output *out, const box *tile) {
    const box part = array_stored(&out->data, tile);
    int64_t first_bit;
    int64_t end_bit;
    layout_span(&out->data.stored, &part, &first_bit, &end_bit);
    return first_bit;
}

static outcome stored_view(output *out, const box *tile, pv_view *view) {
    array *data = &out->data;
    const runs all = array_runs(data, tile, RUNS_TO_WRITE);
    TRY(scratch_reserve(&data->bytes, ON_CPU, all.buffer_bytes));
    TRY(runs_view(view, &all, lowest_bit(out, tile), data->bytes.memory));
    /* Padding and the spare bits of a byte must be zero in the file, and the conversion does not
     * write them. */
    if (data->type.format || out->pitch_bits.given || pv_dtype_bits(view->dtype) % 8 != 0 ||
        data->stored.start_bits % 8 != 0) {
        memset(data->bytes.memory, 0, (size_t)all.buffer_bytes);
    }
    return DONE;
}

bool output_takes_values(const output *out) {
    return pv_dtype_is_integer(out->data.type.info.value_dtype);
}

outcome output_target(output *out, const box *tile, pv_view *view) {
    array *data = &out->data;
    return output_takes_values(out) ? scratch_array(view, &data->values, ON_CPU, data->type.dtype,
                                                    tile->rank, tile->count)
                                    : stored_view(out, tile, view);
}

static outcome encode_values(output *out, const box *tile, pv_view values) {
    const array *data = &out->data;
    pv_view bytes;
    TRY(stored_view(out, tile, &bytes));
    TRY(array_rows_last(data, &bytes));
    TRY(array_rows_last(data, &values));
    return check_call(pv_encode(&bytes, &values, data->type.format, &data->copy_options, NULL),
                      out->path);
}

outcome output_write(output *out, const box *tile, const pv_view *view) {
    const runs all = array_runs(&out->data, tile, RUNS_TO_WRITE);
    const int64_t first_bit = lowest_bit(out, tile);
    int64_t index[PV_MAX_RANK] = {0};
    TRY(output_takes_values(out) ? encode_values(out, tile, *view) : DONE);
    TRY(begin_pipe(out));
    do {
        const run one = run_at(&all, first_bit, index);
        TRY(sink_write(&out->to, (uint8_t *)out->data.bytes.memory + one.buffer_byte, one.file_bit,
                       all.run_bits));
    } while (next_index(index, all.count, all.rank));
    return DONE;
}

outcome output_finish(output *out) {
    const box whole = array_all_stored(&out->data);
    if (out->has_header && box_size(&whole) * pv_dtype_bits(out->data.type.dtype) % 8 != 0) {
        return FAIL("%s: a safetensors file holds only an even number of 4-bit values", out->path);
    }
    TRY(sink_can_go_back(&out->to) ? write_header(out) : begin_pipe(out));
    return sink_finish(&out->to, out->size_bytes);
}

void output_close(output *out) {
    array_free(&out->data);
    sink_close(&out->to);
}

int64_t output_tile_bytes(const output *out, const box *tile) {
    return array_runs(&out->data, tile, RUNS_TO_WRITE).buffer_bytes +
           (output_takes_values(out) ? array_value_bytes(&out->data, tile) : 0);
}

int64_t output_run_bytes(const output *out, const box *tile) {
    return array_runs(&out->data, tile, RUNS_TO_WRITE).run_bits / 8;
}
