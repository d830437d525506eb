/* Opens an input and finds its layout: from the options for a raw file, and from the header for a
 * .npy file. */
#include "cli/stream/input.h"
#include "cli/stream/scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static outcome check_start(const input *in) {
    const box whole = array_all_stored(&in->data);
    int64_t first_bit = 0;
    int64_t end_bit;
    if (box_size(&whole) > 0) {
        layout_span(&in->data.stored, &whole, &first_bit, &end_bit);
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

static outcome describe_raw(input *in, const request *req, role which, const axis_list *shape) {
    const operand *given = &req->operand[which];
    const bool infers = shape->count > 0 && shape->value[0] < 0;
    char option[32];
    (void)snprintf(option, sizeof option, "%s-pitch",
                   which == ROLE_INPUT ? "-" : param_option(which));
    if (given->type.packing && infers && shape->count == 1) {
        return MISUSE("%s needs the width of a row in pixels, as in --shape -1,1920",
                      given->type.packing);
    }
    array_begin(&in->data, req, given->type, shape->count, shape->value);
    in->data.extent[0] = infers ? 2 : in->data.extent[0];
    in->data.stored.start_bits = given->start_bits;
    TRY(array_lay_out(&in->data, &given->pitch_bits, NULL, option));
    TRY(layout_check_size(&in->data.stored, in->from.name));
    if (infers && in->data.stored.step_bits[0] <= 0) {
        return MISUSE("a first extent of -1 needs a positive first --pitch; give the extent");
    }
    TRY(check_start(in));
    warn_of_short_pitch(&in->data.stored, given->pitch_bits.count, option);
    in->is_open_ended = infers;
    if (in->from.size_bytes == UNKNOWN_SIZE) {
        return DONE;
    }
    return infers ? input_infer_length(in) : input_check_present(in);
}

static outcome read_npy_header(input *in, pv_npy_header *header) {
    char prefix[PV_NPY_PREFIX_BYTES];
    int64_t header_bytes;
    int64_t got_bytes;
    TRY(source_read(&in->from, prefix, 0, sizeof prefix, &got_bytes));
    TRY(check_data(pv_npy_header_bytes(&header_bytes, prefix, got_bytes), in->from.name));
    pv_buffer text = {0};
    outcome result = scratch_reserve(&text, ON_CPU, header_bytes);
    if (result == DONE) {
        result = source_read(&in->from, text.memory, 0, header_bytes, &got_bytes);
    }
    if (result == DONE) {
        result = check_data(pv_npy_parse_header(header, text.memory, got_bytes), in->from.name);
    }
    (void)pv_free(&text);
    return result;
}

/* A .npy file brings its own type and shape. The options may only repeat them, or pair a last axis
 * of 2 into complex numbers. */
static outcome check_npy_options(pv_npy_header *header, const operand *given,
                                 const axis_list *shape, const char *name) {
    const int last = header->rank - 1;
    if (given->type.dtype != header->dtype && given->type.dtype == (header->dtype | PV_COMPLEX) &&
        last >= 0 && header->extent[last] == 2 &&
        header->step_bits[last] == pv_dtype_bits(header->dtype)) {
        header->dtype = given->type.dtype;
        header->rank--;
    }
    bool agrees = !given->pitch_bits.given && !given->has_start &&
                  (given->type.dtype == 0 || given->type.dtype == header->dtype) &&
                  (!shape->given || shape->count == header->rank);
    for (int axis = 0; agrees && shape->given && axis < shape->count; axis++) {
        agrees = shape->value[axis] < 0 || shape->value[axis] == header->extent[axis];
    }
    char type[PV_DTYPE_NAME_SIZE];
    char extents[SHAPE_TEXT_SIZE];
    return agrees
               ? DONE
               : MISUSE("%s is a .npy file of %s %s, and brings its own type, shape, pitches and "
                        "start; drop the options that give others",
                        name, pv_dtype_name(header->dtype, type),
                        shape_text(header->rank, header->extent, extents));
}

static outcome describe_npy(input *in, const request *req, role which, const axis_list *shape) {
    pv_npy_header header;
    TRY(read_npy_header(in, &header));
    TRY(check_npy_options(&header, &req->operand[which], shape, in->from.name));
    array_begin(&in->data, req, (element_type){header.dtype, NULL}, header.rank, header.extent);
    layout *stored = &in->data.stored;
    *stored = (layout){header.dtype, header.rank, .start_bits = 8 * header.header_bytes};
    memcpy(stored->extent, header.extent, sizeof header.extent);
    memcpy(stored->step_bits, header.step_bits, sizeof header.step_bits);
    return layout_check_size(stored, in->from.name) == DONE ? input_check_present(in) : FAILED;
}

/* With no type given, a file of any name, or a pipe, can only be a .npy one. */
static outcome require_npy_magic(input *in, role which) {
    static const char magic[] = "\x93NUMPY";
    char start[sizeof magic] = "";
    int64_t got_bytes;
    TRY(source_read(&in->from, start, 0, sizeof magic - 1, &got_bytes));
    return strcmp(start, magic) == 0
               ? DONE
               : MISUSE("%s is raw data, so it needs its element type, such as %s-type u8",
                        in->from.name, which == ROLE_INPUT ? "-" : param_option(which));
}

outcome input_open(input *in, const request *req, role which, const axis_list *shape) {
    static const axis_list one_open_axis = {.count = 1, .value = {-1}};
    static const axis_list no_shape = {0};
    const operand *given = &req->operand[which];
    TRY(source_open(&in->from, given->path));
    in->is_npy = has_npy_suffix(given->path) || given->type.dtype == 0;
    if (!in->is_npy) {
        return describe_raw(in, req, which, shape->given ? shape : &one_open_axis);
    }
    TRY(has_npy_suffix(given->path) ? DONE : require_npy_magic(in, which));
    return describe_npy(in, req, which, which == ROLE_INPUT ? shape : &no_shape);
}

void input_close(input *in) {
    array_free(&in->data);
    (void)pv_free(&in->sieve);
    source_close(&in->from);
}
