/* Finds the layout of an input that brings its own: a .npy file, or a tensor of a model. */
#include "cli/stream/input.h"
#include "cli/stream/scratch.h"

#include <inttypes.h>
#include <string.h>

/* NumPy saves the types of ml_dtypes as plain bytes, with no name. If --type gives the name, this
 * turns them into unsigned integers, and returns true. */
static bool name_plain_bytes(char *text, int64_t size_bytes, pv_dtype given) {
    static const char *const codes[][2] = {
        {"<V2", "<u2"}, {"|V2", "<u2"}, {"<V1", "|u1"}, {"|V1", "|u1"}, {"<f1", "|u1"}};
    const int32_t bits = pv_dtype_bits(given);
    const int size_digit = bits == 16 ? '2' : bits > 0 && bits <= 8 ? '1' : '\0';
    for (char *quote = text; quote + 4 < text + size_bytes; quote++) {
        for (size_t i = 0; i < sizeof codes / sizeof codes[0]; i++) {
            if (*quote == '\'' && quote[3] == size_digit && quote[4] == '\'' &&
                memcmp(quote + 1, codes[i][0], 3) == 0) {
                memcpy(quote + 1, codes[i][1], 3);
                return true;
            }
        }
    }
    return false;
}

static outcome parse_npy_header(pv_npy_header *header, char *text, int64_t size_bytes,
                                element_type given, const char *name) {
    const bool is_named = !given.format && name_plain_bytes(text, size_bytes, given.dtype);
    const outcome result = check_data(pv_npy_parse_header(header, text, size_bytes), name);
    if (result != DONE &&
        (name_plain_bytes(text, size_bytes, PV_U8) || name_plain_bytes(text, size_bytes, PV_U16))) {
        report("if it holds a type of ml_dtypes, name that with --type, such as bf16 or e4m3fn");
    }
    header->dtype = is_named ? given.dtype : header->dtype;
    return result;
}

static bool names_bool(const char *text, int64_t size_bytes) {
    static const char code[] = "'|b1'";
    for (int64_t at = 0; at + (int64_t)strlen(code) <= size_bytes; at++) {
        if (memcmp(text + at, code, strlen(code)) == 0) {
            return true;
        }
    }
    return false;
}

static outcome read_npy_layout(input *in, element_type given, layout *found) {
    char prefix[PV_NPY_PREFIX_BYTES];
    int64_t header_bytes;
    int64_t got_bytes;
    TRY(source_read(&in->from, prefix, 0, sizeof prefix, &got_bytes));
    TRY(check_data(pv_npy_header_bytes(&header_bytes, prefix, got_bytes), in->from.name));
    pv_buffer text = {0};
    pv_npy_header header = {0};
    outcome result = scratch_reserve(&text, ON_CPU, header_bytes);
    if (result == DONE) {
        result = source_read(&in->from, text.memory, 0, header_bytes, &got_bytes);
    }
    if (result == DONE) {
        in->holds_bools = names_bool(text.memory, got_bytes);
        result = parse_npy_header(&header, text.memory, got_bytes, given, in->from.name);
    }
    (void)pv_free(&text);
    *found = (layout){header.dtype, header.rank, .start_bits = 8 * header.header_bytes};
    memcpy(found->extent, header.extent, sizeof header.extent);
    memcpy(found->step_bits, header.step_bits, sizeof header.step_bits);
    return result;
}

/* A tensor in a format is read as rows of bytes, and sets `type`. */
static outcome read_tensor_layout(input *in, const request *req, element_type *type,
                                  layout *found) {
    TRY(model_find(&in->tensor, &in->from, req, in->model.tensor_name));
    const tensor *one = &in->tensor.one;
    *found = (layout){one->dtype, one->rank, .start_bits = 8 * one->first_byte};
    memcpy(found->extent, one->extent, sizeof one->extent);
    if (one->format && read_format(type, one->format)) {
        found->dtype = PV_U8;
        int64_t *row = &found->extent[one->rank - 1];
        TRY(check_data(pv_format_row_bytes(one->format, *row, row), in->from.name));
    }
    layout_set_steps(found, &(axis_list){0}, NULL);
    return DONE;
}

/* A complex type pairs a last axis of 2. */
static void pair_parts(layout *stored, pv_dtype given) {
    const int last = stored->rank - 1;
    if (given != stored->dtype && given == (stored->dtype | PV_COMPLEX) && last >= 0 &&
        stored->extent[last] == 2 && stored->step_bits[last] == pv_dtype_bits(stored->dtype)) {
        stored->dtype = given;
        stored->rank--;
    }
}

/* A format takes the last axis of an array of bytes as its rows. */
static outcome count_values(input *in) {
    array *data = &in->whole;
    const int64_t size_bytes = data->stored.extent[data->row_axis];
    data->extent[data->row_axis] = array_row_length(data, size_bytes);
    return array_row_bytes(data, data->extent[data->row_axis]) == size_bytes
               ? DONE
               : MISUSE("%s has rows of %" PRId64 " bytes, which are not whole groups of %s",
                        in->from.name, size_bytes, data->type.format);
}

/* The options may only repeat what the header says. */
static outcome check_options(const input *in, const operand *given, const axis_list *shape) {
    const array *data = &in->whole;
    bool agrees = !given->pitch_bits.given && !given->has_start &&
                  (given->type.dtype == 0 || (given->type.dtype == data->type.dtype &&
                                              given->type.info.name == data->type.info.name)) &&
                  (!shape->given || shape->count == data->rank);
    for (int axis = 0; agrees && shape->given && axis < shape->count; axis++) {
        agrees = shape->value[axis] < 0 || shape->value[axis] == data->extent[axis];
    }
    char type[PV_DTYPE_NAME_SIZE];
    char extents[SHAPE_TEXT_SIZE];
    return agrees ? DONE
                  : MISUSE("%s %s of %s %s, and brings its own type, shape, pitches and "
                           "start; drop the options that give others",
                           in->from.name, in->kind == INPUT_NPY ? "is a .npy file" : "has a tensor",
                           type_text(&data->type, type),
                           shape_text(data->rank, data->extent, extents));
}

outcome input_read_header(input *in, const request *req, role which, const axis_list *shape) {
    const operand *given = &req->operand[which];
    element_type type = given->type;
    layout stored;
    TRY(in->kind == INPUT_NPY ? read_npy_layout(in, given->type, &stored)
                              : read_tensor_layout(in, req, &type, &stored));
    pair_parts(&stored, given->type.dtype);
    const bool is_packed = type.format && stored.dtype == PV_U8 && stored.rank > 0;
    array_begin(&in->whole, req, is_packed ? type : (element_type){.dtype = stored.dtype},
                stored.rank, stored.extent);
    in->whole.stored = stored;
    TRY(is_packed ? count_values(in) : DONE);
    TRY(check_options(in, given, shape));
    TRY(input_adapt_format(in, req, which));
    TRY(layout_check_size(&stored, in->from.name) == DONE ? input_check_present(in) : FAILED);
    return input_update(in);
}
