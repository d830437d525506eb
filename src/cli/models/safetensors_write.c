/* Writes the header of a safetensors file that has one tensor. */
#include "cli/models/safetensors.h"

#include <errno.h>
#include <inttypes.h>
#include <json.h>
#include <stdio.h>
#include <string.h>

enum {
    DATA_ALIGNMENT = 64,
    MOST_DIGITS = 19
};

static int count_digits(int64_t number) {
    return snprintf(NULL, 0, "%" PRId64, number);
}

/* `name` is a JSON string. With at most SHOWN_NAME_SIZE letters in it, all of this fits. */
static int64_t write_text(char *header, const char *name, const tensor *one, bool has_parts) {
    char shape[SHAPE_TEXT_SIZE];
    shape_text(one->rank, one->extent, shape);
    shape[strlen(shape) - 1] = '\0';
    char *text = header + SAFETENSORS_PREFIX_BYTES;
    const int length =
        snprintf(text, SAFETENSORS_HEADER_SIZE - SAFETENSORS_PREFIX_BYTES,
                 "{%s: {\"dtype\": \"%s\", \"shape\": %s%s], \"data_offsets\": [0, %" PRId64 "]}}",
                 name, one->type_name, shape,
                 !has_parts      ? ""
                 : one->rank > 0 ? ", 2"
                                 : "2",
                 one->size_bytes);
    /* The spaces at the end leave room for the first extent to grow. */
    const int spare =
        2 * MOST_DIGITS - count_digits(one->size_bytes) - count_digits(one->extent[0]);
    const int64_t end =
        ceil_div(SAFETENSORS_PREFIX_BYTES + length + spare, DATA_ALIGNMENT) * DATA_ALIGNMENT;
    const int64_t padded = end - SAFETENSORS_PREFIX_BYTES;
    memset(text + length, ' ', (size_t)(padded - length));
    memcpy(header, &padded, sizeof padded);
    return end;
}

outcome safetensors_write_header(char header[SAFETENSORS_HEADER_SIZE], int64_t *size_bytes,
                                 const tensor *one, const char *path) {
    const bool has_parts = !safetensors_type_of(one->dtype);
    const pv_dtype stored = has_parts ? pv_dtype_component(one->dtype) : one->dtype;
    tensor described = *one;
    described.type_name = safetensors_type_of(stored)->name;
    json_object *name =
        json_object_new_string_len(one->name, (int)strnlen(one->name, SHOWN_NAME_SIZE));
    const char *quoted = name ? json_object_to_json_string(name) : NULL;
    *size_bytes = quoted ? write_text(header, quoted, &described, has_parts) : 0;
    json_object_put(name);
    return check_system(quoted ? 0 : ENOMEM, "write", path);
}
