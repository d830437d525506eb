/* Reading a .npy header: a prefix, then a Python dictionary with three keys. */
#include "io/npy_format.h"
#include "view/check.h"

#include <inttypes.h>

typedef struct cursor {
    const char *file; /* The file's first byte, from which messages count positions. */
    const char *at;
    const char *end;
} cursor;

typedef struct fields {
    pv_view shape;
    bool fortran_order;
} fields;

enum {
    WORD_SIZE = 32
};

static pv_status expected(const cursor *text, const char *what) {
    return PVI_FAIL(PV_ERR_FORMAT, "the .npy header is malformed: expected %s at byte %td", what,
                    text->at - text->file);
}

static void skip_spaces(cursor *text) {
    while (text->at < text->end && *text->at != '\0' && strchr(" \t\r\n", *text->at)) {
        text->at++;
    }
}

/* Steps over `token` if it comes next. */
static bool take(cursor *text, const char *token) {
    const size_t length = strlen(token);
    skip_spaces(text);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0) {
        return false;
    }
    text->at += length;
    return true;
}

static pv_status parse_string(cursor *text, char word[WORD_SIZE]) {
    if (!take(text, "'") && !take(text, "\"")) {
        return expected(text, "a quoted string");
    }
    const char quote = text->at[-1];
    int length = 0;
    for (; text->at < text->end && *text->at != quote; text->at++) {
        if (length == WORD_SIZE - 1 || *text->at < ' ' || *text->at > '~') {
            return expected(text, "a closing quote");
        }
        word[length++] = *text->at;
    }
    word[length] = '\0';
    return take(text, (const char[]){quote, '\0'}) ? PV_OK : expected(text, "a closing quote");
}

static pv_status parse_extent(cursor *text, int64_t *extent) {
    skip_spaces(text);
    const char *first = text->at;
    for (*extent = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++) {
        if (!pvi_mul_fits(*extent, 10, extent) || !pvi_add_fits(*extent, *text->at - '0', extent)) {
            return PVI_FAIL(PV_ERR_RANGE, "an extent in the .npy header overflows int64_t");
        }
    }
    if (text->at == first) {
        return expected(text, "an extent of 0 or more");
    }
    (void)take(text, "L"); /* Python 2 marked its long integers. */
    return PV_OK;
}

static pv_status parse_shape(cursor *text, fields *found) {
    pv_view *shape = &found->shape;
    if (!take(text, "(")) {
        return expected(text, "a tuple of extents");
    }
    for (bool may_go_on = true; !take(text, ")"); may_go_on = take(text, ",")) {
        int64_t extent = 0;
        PVI_TRY(may_go_on ? parse_extent(text, &extent) : expected(text, "',' or ')'"));
        if (shape->rank == PV_MAX_RANK) {
            return PVI_FAIL(PV_ERR_SHAPE,
                            "the .npy array has more than %d axes; reshape it to at most that",
                            PV_MAX_RANK);
        }
        shape->extent[shape->rank++] = extent;
    }
    return PV_OK;
}

static pv_status parse_descr(cursor *text, fields *found) {
    char descr[WORD_SIZE];
    if (take(text, "[") || take(text, "(")) {
        return PVI_FAIL(PV_ERR_TYPE,
                        "the .npy array has a structured type; save each field by itself");
    }
    PVI_TRY(parse_string(text, descr));
    return pvi_npy_type_of(&found->shape.dtype, descr);
}

static pv_status parse_order(cursor *text, fields *found) {
    found->fortran_order = take(text, "True");
    return found->fortran_order || take(text, "False") ? PV_OK : expected(text, "True or False");
}

static const struct {
    const char *name;
    pv_status (*parse)(cursor *text, fields *found);
} keys[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};

enum {
    KEY_COUNT = sizeof keys / sizeof keys[0]
};

static pv_status parse_entry(cursor *text, fields *found, bool seen[KEY_COUNT]) {
    char name[WORD_SIZE];
    PVI_TRY(parse_string(text, name));
    for (int key = 0; key < KEY_COUNT; key++) {
        if (strcmp(name, keys[key].name) == 0 && !seen[key]) {
            seen[key] = true;
            return take(text, ":") ? keys[key].parse(text, found) : expected(text, "':'");
        }
    }
    return PVI_FAIL(PV_ERR_FORMAT,
                    "the .npy header has the unknown or repeated key '%s'; it must have descr, "
                    "fortran_order and shape, once each",
                    name);
}

static pv_status parse_dictionary(cursor *text, fields *found) {
    bool seen[KEY_COUNT] = {false};
    if (!take(text, "{")) {
        return expected(text, "'{'");
    }
    for (bool may_go_on = true; !take(text, "}"); may_go_on = take(text, ",")) {
        PVI_TRY(may_go_on ? parse_entry(text, found, seen) : expected(text, "',' or '}'"));
    }
    for (int key = 0; key < KEY_COUNT; key++) {
        if (!seen[key]) {
            return PVI_FAIL(PV_ERR_FORMAT, "the .npy header lacks the key '%s'", keys[key].name);
        }
    }
    skip_spaces(text);
    return text->at == text->end ? PV_OK : expected(text, "only spaces after the dictionary");
}

static pv_status lay_out(pv_npy_header *header, const fields *found) {
    const int rank = found->shape.rank;
    pv_view stored = found->shape;
    for (int axis = 0; found->fortran_order && axis < rank; axis++) {
        stored.extent[axis] = found->shape.extent[rank - 1 - axis];
    }
    PVI_TRY(pvi_view_set_dense_steps(&stored));
    header->dtype = stored.dtype;
    header->rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        header->extent[axis] = found->shape.extent[axis];
        header->step_bits[axis] =
            pv_view_step_bits(&stored, found->fortran_order ? rank - 1 - axis : axis);
    }
    stored.data = header; /* Measuring asks for an address, and reads nothing. */
    return pv_view_span(&stored, NULL, &header->data_bytes);
}

static int64_t text_start(const uint8_t *file) {
    return PVI_NPY_LENGTH_AT + (file[PVI_NPY_MAGIC_BYTES] == 1 ? 2 : 4);
}

pv_status pv_npy_header_bytes(int64_t *header_bytes, const void *bytes, int64_t size_bytes) {
    PVI_TRY(pvi_require(header_bytes, "header_bytes"));
    PVI_TRY(pvi_require(bytes, "bytes"));
    const uint8_t *file = bytes;
    if (size_bytes < PV_NPY_PREFIX_BYTES) {
        return PVI_FAIL(PV_ERR_FORMAT, "this is no .npy file: it has only %" PRId64 " bytes",
                        size_bytes);
    }
    if (memcmp(file, PVI_NPY_MAGIC, PVI_NPY_MAGIC_BYTES) != 0) {
        return PVI_FAIL(PV_ERR_FORMAT, "this is no .npy file: %s",
                        memcmp(file, "PK", 2) == 0 ? "it is a zip or .npz archive; unzip it first"
                                                   : "it does not begin with \\x93NUMPY");
    }
    const uint8_t *version = file + PVI_NPY_MAGIC_BYTES;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
        return PVI_FAIL(PV_ERR_FORMAT, "the .npy version is %d.%d; 1.0, 2.0 and 3.0 can be read",
                        version[0], version[1]);
    }
    int64_t total = text_start(file);
    for (int at = PVI_NPY_LENGTH_AT; at < text_start(file); at++) {
        total += (int64_t)file[at] << 8 * (at - PVI_NPY_LENGTH_AT);
    }
    if (total < PV_NPY_PREFIX_BYTES || total > PV_NPY_MAX_HEADER_BYTES) {
        return PVI_FAIL(total < PV_NPY_PREFIX_BYTES ? PV_ERR_FORMAT : PV_ERR_RANGE,
                        "the .npy header claims %" PRId64 " bytes; it must have %d to %d", total,
                        PV_NPY_PREFIX_BYTES, PV_NPY_MAX_HEADER_BYTES);
    }
    *header_bytes = total;
    return PV_OK;
}

pv_status pv_npy_parse_header(pv_npy_header *header, const void *bytes, int64_t size_bytes) {
    pv_npy_header result = {0};
    PVI_TRY(pvi_require(header, "header"));
    PVI_TRY(pv_npy_header_bytes(&result.header_bytes, bytes, size_bytes));
    if (size_bytes < result.header_bytes) {
        return PVI_FAIL(PV_ERR_FORMAT,
                        "the .npy header is cut short: it needs %" PRId64
                        " bytes, and there are %" PRId64,
                        result.header_bytes, size_bytes);
    }
    const char *file = bytes;
    cursor text = {file, file + text_start(bytes), file + result.header_bytes};
    fields found = {0};
    PVI_TRY(parse_dictionary(&text, &found));
    PVI_TRY(lay_out(&result, &found));
    *header = result;
    return PV_OK;
}
