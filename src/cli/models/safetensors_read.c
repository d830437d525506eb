/* Reads the header of a safetensors file: its length, and then a JSON object with a member for each
 * tensor. As one tree, that could take hundreds of times its size in memory, so json-c is given
 * one member at a time. */
#include "cli/models/safetensors.h"

#include <errno.h>
#include <inttypes.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_HEADER_BYTES = 100000000, /* the format's own limit */
    MOST_VALUE_BYTES = 4096        /* of a value that is not a string */
};

typedef struct json_reader {
    const tensor_walk *walk;
    json_tokener *tokener;
    const char *at;
    const char *end; /* a zero follows the text */
    int64_t data_byte;
} json_reader;

static outcome refuse(const json_reader *text, const char *why) {
    return FAIL("%s has a wrong safetensors header, near byte %" PRId64 ": %s",
                text->walk->from->name, text->data_byte - (text->end - text->at), why);
}

static char next_mark(json_reader *text) {
    text->at += strspn(text->at, " \t\r\n");
    return *text->at;
}

static bool take_mark(json_reader *text, char mark) {
    const bool found = next_mark(text) == mark;
    text->at += found;
    return found;
}

static outcome take_value(json_reader *text, json_object **value) {
    const int64_t most = next_mark(text) == '"' ? MOST_HEADER_BYTES : MOST_VALUE_BYTES;
    json_tokener_reset(text->tokener);
    *value =
        json_tokener_parse_ex(text->tokener, text->at, (int)min_of(text->end - text->at, most));
    const enum json_tokener_error error = json_tokener_get_error(text->tokener);
    if (error != json_tokener_success) {
        return refuse(text, error == json_tokener_continue
                                ? "a value does not end, or is longer than 4096 bytes"
                                : json_tokener_error_desc(error));
    }
    text->at += json_tokener_get_parse_end(text->tokener);
    return DONE;
}

/* Calls `take` with the name of each member of an object, to take its value. */
static outcome take_members(json_reader *text, outcome (*take)(json_reader *, const char *)) {
    if (!take_mark(text, '{')) {
        return refuse(text, "an object should begin there");
    }
    for (bool is_first = true; !take_mark(text, '}'); is_first = false) {
        json_object *name;
        if ((!is_first && !take_mark(text, ',')) || next_mark(text) != '"') {
            return refuse(text, "a name or the object's end should follow");
        }
        TRY(take_value(text, &name));
        const outcome result = take_mark(text, ':') ? take(text, json_object_get_string(name))
                                                    : refuse(text, "a colon should follow");
        json_object_put(name);
        TRY(result);
    }
    return DONE;
}

static outcome skip_value(json_reader *text, const char *name) {
    json_object *value;
    (void)name;
    TRY(take_value(text, &value));
    json_object_put(value);
    return DONE;
}

/* An entry of a list, capped at MAX_BITS; or -1 if it is no whole number of 0 or more. */
static int64_t count_at(const json_object *list, size_t index) {
    const json_object *entry = json_object_array_get_idx(list, index);
    return json_object_is_type(entry, json_type_int)
               ? max_of(min_of(json_object_get_int64(entry), MAX_BITS), -1)
               : -1;
}

static outcome visit_tensor(json_reader *text, const char *name, const json_object *entry) {
    json_object *dtype = json_object_object_get(entry, "dtype");
    const json_object *shape = json_object_object_get(entry, "shape");
    const json_object *offsets = json_object_object_get(entry, "data_offsets");
    if (!json_object_is_type(dtype, json_type_string) ||
        !json_object_is_type(shape, json_type_array) ||
        !json_object_is_type(offsets, json_type_array) || json_object_array_length(offsets) != 2) {
        return refuse(text, "a tensor lacks its dtype, its shape or its two data_offsets");
    }
    const safetensors_type *type = safetensors_type_named(json_object_get_string(dtype));
    tensor one = {name,
                  json_object_get_string(dtype),
                  type ? type->dtype : 0,
                  (int)json_object_array_length(shape),
                  .first_byte = text->data_byte + count_at(offsets, 0),
                  .size_bytes = count_at(offsets, 1) - count_at(offsets, 0)};
    int64_t bits = type ? type->bits : 0;
    for (int axis = 0; axis < one.rank; axis++) {
        const int64_t extent = count_at(shape, (size_t)axis);
        if (extent < 0) {
            return refuse(text, "a shape holds something other than an extent");
        }
        one.extent[min_of(axis, PV_MAX_RANK - 1)] = extent;
        bits = capped_product(bits, extent);
    }
    if (count_at(offsets, 0) < 0 || one.size_bytes < 0 ||
        (type && bits != capped_product(one.size_bytes, 8))) {
        return refuse(text, "a tensor's data_offsets do not fit its shape and type");
    }
    return tensor_visit(text->walk, &one);
}

static outcome take_tensor(json_reader *text, const char *name) {
    if (strcmp(name, "__metadata__") == 0) {
        return next_mark(text) == '{' ? take_members(text, skip_value) : skip_value(text, name);
    }
    json_object *entry;
    TRY(take_value(text, &entry));
    const outcome result = visit_tensor(text, name, entry);
    json_object_put(entry);
    return result;
}

static outcome read_length(const tensor_walk *walk, int64_t *length) {
    source *from = walk->from;
    uint64_t claimed = 0;
    int64_t got_bytes;
    TRY(source_read(from, &claimed, 0, sizeof claimed, &got_bytes));
    if (got_bytes < (int64_t)sizeof claimed || claimed > MOST_HEADER_BYTES) {
        return FAIL("%s is no safetensors file: it does not begin with the length of a header",
                    from->name);
    }
    *length = (int64_t)claimed;
    if (*length > from->size_bytes - got_bytes) {
        return FAIL("%s is cut short: its header takes %" PRId64 " bytes, and there are %" PRId64,
                    from->name, got_bytes + *length, from->size_bytes);
    }
    return *length <= walk->most_header_bytes
               ? DONE
               : FAIL("%s has a header of %" PRId64 " bytes, of which only %" PRId64
                      " can be held; raise --memory",
                      from->name, *length, walk->most_header_bytes);
}

static outcome read_header(json_reader *text, char *bytes, int64_t length) {
    int64_t got_bytes;
    TRY(source_read(text->walk->from, bytes, SAFETENSORS_PREFIX_BYTES, length, &got_bytes));
    text->at = bytes;
    text->end = bytes + length;
    text->data_byte = SAFETENSORS_PREFIX_BYTES + length;
    TRY(take_members(text, take_tensor));
    return next_mark(text) == '\0' && text->at == text->end
               ? DONE
               : refuse(text, "something follows its end");
}

outcome safetensors_walk(const tensor_walk *walk) {
    int64_t length;
    TRY(read_length(walk, &length));
    json_reader text = {.walk = walk, .tokener = json_tokener_new()};
    char *bytes = calloc((size_t)length + 1, 1);
    const outcome result = text.tokener && bytes ? read_header(&text, bytes, length)
                                                 : check_system(ENOMEM, "read", walk->from->name);
    if (text.tokener) {
        json_tokener_free(text.tokener);
    }
    free(bytes);
    return result;
}
