/* Opens an input, tells its kind, and finds a raw one's layout from the options. */
#include "cli/stream/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static outcome check_start(const input *in) {
    const box whole = array_all_stored(&in->whole);
    int64_t first_bit = 0;
    int64_t end_bit;
    if (box_size(&whole) > 0) {
        layout_span(&in->whole.stored, &whole, &first_bit, &end_bit);
    }
    if (first_bit < 0) {
        return MISUSE("%s: the array begins %" PRId64 " bytes before the file; with a negative "
                      "pitch, the start is that of element 0, not the lowest address",
                      in->from.name, ceil_div(-first_bit, 8));
    }
    return DONE;
}

/* Rows that overlap are allowed, but nearly always come from a pitch in elements. */
static void warn_of_short_pitch(const layout *stored, int given, const char *option) {
    if (given == 0 || given == stored->rank || stored->extent[given - 1] == 1) {
        return;
    }
    const int64_t step_bits = llabs(stored->step_bits[given - 1]);
    const int64_t row_bits = stored->extent[given] * stored->step_bits[given];
    if (step_bits != 0 && step_bits < row_bits) {
        report("warning: rows overlap: %s steps %.15g bytes, but a row takes %.15g; pitches count "
               "bytes, not elements",
               option, (double)step_bits / 8, (double)row_bits / 8);
    }
}

outcome input_adapt_format(input *in, const request *req, role which) {
    array *data = &in->whole;
    if (!data->type.format || which != ROLE_INPUT || data->rank == 0) {
        return DONE;
    }
    in->aligns_values = data->type.info.value_dtype == 0 && (req->options.flags & PV_ALIGN_MSB);
    if (!pv_dtype_is_complex(req->operand[ROLE_OUTPUT].type.dtype)) {
        return DONE;
    }
    int64_t *length = &data->extent[data->row_axis];
    if (*length % 2 != 0) {
        return MISUSE("%s has rows of %" PRId64 " values, but a complex output takes them in pairs",
                      in->from.name, *length);
    }
    data->type.dtype |= PV_COMPLEX;
    *length /= 2;
    return DONE;
}

static outcome describe_raw(input *in, const request *req, role which, const axis_list *shape) {
    const operand *given = &req->operand[which];
    const bool infers = shape->count > 0 && shape->value[0] < 0;
    char option[32];
    (void)snprintf(option, sizeof option, "%s-pitch",
                   which == ROLE_INPUT ? "-" : param_option(which));
    array_begin(&in->whole, req, given->type, shape->count, shape->value);
    in->whole.extent[0] = infers ? 2 : in->whole.extent[0];
    in->whole.stored.start_bits = given->start_bits;
    TRY(input_adapt_format(in, req, which));
    TRY(array_lay_out(&in->whole, &given->pitch_bits, NULL, option));
    TRY(layout_check_size(&in->whole.stored, in->from.name));
    TRY(infers && shape->count == 1 ? DONE : array_check_rows(&in->whole, in->from.name));
    if (infers && in->whole.stored.step_bits[0] <= 0) {
        return MISUSE("a first extent of -1 needs a positive first --pitch; give the extent");
    }
    TRY(check_start(in));
    warn_of_short_pitch(&in->whole.stored, given->pitch_bits.count, option);
    in->is_open_ended = infers;
    TRY(input_update(in));
    if (in->from.size_bytes == UNKNOWN_SIZE) {
        return DONE;
    }
    return infers ? input_infer_length(in) : input_check_present(in);
}

/* This reads a byte at a time, so that a live pipe is not waited for longer than need be. */
static outcome begins_like_npy(input *in, bool *is_npy) {
    static const char magic[] = "\x93NUMPY";
    char start[sizeof magic] = "";
    *is_npy = true;
    for (size_t length = 1; *is_npy && length < sizeof magic; length++) {
        int64_t got_bytes;
        TRY(source_read(&in->from, start, 0, (int64_t)length, &got_bytes));
        *is_npy = memcmp(start, magic, length) == 0;
    }
    return DONE;
}

/* A header that we do not parse is never taken for data in silence. */
static outcome check_raw(const input *in, const operand *given, role which) {
    const char *option = which == ROLE_INPUT ? "-" : param_option(which);
    const char *suffix = given->has_start ? NULL : container_suffix(given->path);
    if (given->type.dtype == 0) {
        return suffix ? MISUSE("%s has a %s header, which pitchview does not read; save the array "
                               "as .npy, or, if it is "
                               "not compressed, describe it with %s-type and %s-start",
                               in->from.name, suffix, option, option)
                      : MISUSE("%s is raw data, so it needs its element type, such as %s-type u8",
                               in->from.name, option);
    }
    if (suffix) {
        report("warning: the %s header of %s is read as data; skip it with %s-start, or give "
               "%s-start 0",
               suffix, in->from.name, option, option);
    }
    return DONE;
}

outcome input_open_file(input *in, const request *req, role which) {
    const operand *given = &req->operand[which];
    model_path_of(&in->model, given);
    const bool is_model = in->model.file[0] != '\0';
    TRY(source_open(&in->from, is_model ? in->model.file : given->path));
    bool is_npy = !is_model && has_npy_suffix(given->path);
    if (!is_npy && !in->model.tensor_name && (!given->has_start || given->type.dtype == 0)) {
        TRY(begins_like_npy(in, &is_npy));
    }
    in->kind = is_npy ? INPUT_NPY : is_model ? INPUT_MODEL : INPUT_RAW;
    if (in->kind == INPUT_RAW && (which == ROLE_TABLE || which == ROLE_TAKE) &&
        given->type.dtype == 0) {
        in->kind = INPUT_TEXT;
    }
    return in->kind == INPUT_RAW ? check_raw(in, given, which) : DONE;
}

outcome input_describe(input *in, const request *req, role which, const axis_list *shape) {
    static const axis_list one_open_axis = {.count = 1, .value = {-1}};
    static const axis_list no_shape = {0};
    return in->kind == INPUT_RAW
               ? describe_raw(in, req, which, shape->given ? shape : &one_open_axis)
               : input_read_header(in, req, which, which == ROLE_INPUT ? shape : &no_shape);
}

outcome input_open(input *in, const request *req, role which, const axis_list *shape) {
    TRY(input_open_file(in, req, which));
    return input_describe(in, req, which, shape);
}

void input_close(input *in) {
    array_free(&in->data);
    (void)pv_free(&in->taken);
    (void)pv_free(&in->sieve);
    source_close(&in->from);
}
