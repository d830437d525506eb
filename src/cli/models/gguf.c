/* Reads the header of a GGUF file, of version 2 or 3: its metadata, and then a description of each
 * tensor. The data follows, at the next multiple of the alignment. */
#include "cli/models/tensor.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_HEADER_BYTES = 256 << 20, /* a large vocabulary takes about 10 MB */
    MOST_NESTING = 8,
    MOST_AXES = 64,
    BUFFER_BYTES = 16 << 10,
    NAME_SIZE = 1024,
    DEFAULT_ALIGNMENT = 32,
    VALUE_U32 = 4,
    VALUE_STRING = 8,
    VALUE_ARRAY = 9
};

/* The bytes of each type of metadata, by its number. */
static const uint8_t value_bytes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

static const struct {
    const char *name;
    int16_t block_values;
    int16_t block_bytes;
    pv_dtype dtype;
} ggml_types[] = {
    [0] = {"F32", 1, 4, PV_F32},    [1] = {"F16", 1, 2, PV_F16},    [2] = {"Q4_0", 32, 18, 0},
    [3] = {"Q4_1", 32, 20, 0},      [6] = {"Q5_0", 32, 22, 0},      [7] = {"Q5_1", 32, 24, 0},
    [8] = {"Q8_0", 32, 34, 0},      [10] = {"Q2_K", 256, 84, 0},    [11] = {"Q3_K", 256, 110, 0},
    [12] = {"Q4_K", 256, 144, 0},   [13] = {"Q5_K", 256, 176, 0},   [14] = {"Q6_K", 256, 210, 0},
    [15] = {"Q8_K", 256, 292, 0},   [16] = {"IQ2_XXS", 256, 66, 0}, [17] = {"IQ2_XS", 256, 74, 0},
    [18] = {"IQ3_XXS", 256, 98, 0}, [19] = {"IQ1_S", 256, 50, 0},   [20] = {"IQ4_NL", 32, 18, 0},
    [21] = {"IQ3_S", 256, 110, 0},  [22] = {"IQ2_S", 256, 82, 0},   [23] = {"IQ4_XS", 256, 136, 0},
    [24] = {"I8", 1, 1, PV_I8},     [25] = {"I16", 1, 2, PV_I16},   [26] = {"I32", 1, 4, PV_I32},
    [27] = {"I64", 1, 8, PV_I64},   [28] = {"F64", 1, 8, PV_F64},   [29] = {"IQ1_M", 256, 56, 0},
    [30] = {"BF16", 1, 2, PV_BF16}, [34] = {"TQ1_0", 256, 54, 0},   [35] = {"TQ2_0", 256, 66, 0},
    [39] = {"MXFP4", 32, 17, 0},    [40] = {"NVFP4", 64, 36, 0},    [41] = {"Q1_0", 128, 18, 0},
};

typedef struct gguf_reader {
    source *from;
    int64_t at;
    int64_t alignment;
    int64_t buffer_first;
    int64_t buffer_end;
    uint8_t buffer[BUFFER_BYTES];
} gguf_reader;

static outcome refuse(const gguf_reader *file, const char *why) {
    return FAIL("%s has a wrong GGUF header, before byte %" PRId64 ": %s", file->from->name,
                file->at, why);
}

/* Refuses so many things of at least this size each, unless there is room for them. */
static outcome require_room(const gguf_reader *file, int64_t count, int64_t each_bytes) {
    const int64_t end_byte = file->at + capped_product(count, each_bytes);
    if (end_byte > file->from->size_bytes) {
        return refuse(file, "it goes on past the file's end, so the file may be cut short");
    }
    return end_byte <= MOST_HEADER_BYTES ? DONE : refuse(file, "it is longer than 256 MiB");
}

static outcome skip(gguf_reader *file, int64_t count, int64_t each_bytes) {
    TRY(require_room(file, count, each_bytes));
    file->at += count * each_bytes;
    return DONE;
}

static outcome take_bytes(gguf_reader *file, void *bytes, int64_t size_bytes) {
    const int64_t first = file->at;
    TRY(skip(file, size_bytes, 1));
    if (first < file->buffer_first || file->at > file->buffer_end) {
        int64_t got_bytes;
        TRY(source_read(file->from, file->buffer, first, BUFFER_BYTES, &got_bytes));
        file->buffer_first = first;
        file->buffer_end = first + got_bytes;
        if (got_bytes < size_bytes) {
            return FAIL("%s has become shorter while it was read", file->from->name);
        }
    }
    memcpy(bytes, file->buffer + (first - file->buffer_first), (size_t)size_bytes);
    return DONE;
}

/* Like the library, this takes the host to be little-endian. A number is capped at MAX_BITS. */
static outcome take_number(gguf_reader *file, int64_t *number, int size_bytes) {
    uint64_t bits = 0;
    TRY(take_bytes(file, &bits, size_bytes));
    *number = bits < (uint64_t)MAX_BITS ? (int64_t)bits : MAX_BITS;
    return DONE;
}

static outcome take_name(gguf_reader *file, char name[NAME_SIZE]) {
    int64_t length;
    TRY(take_number(file, &length, 8));
    if (length >= NAME_SIZE) {
        return refuse(file, "a name is longer than 1023 bytes");
    }
    name[length] = '\0';
    return take_bytes(file, name, length);
}

/* Arrays nest, so each level keeps its type and how many of its values are left. */
static outcome skip_value(gguf_reader *file, int64_t type) {
    int64_t types[MOST_NESTING] = {type};
    int64_t left[MOST_NESTING] = {1};
    for (int level = 0; level >= 0;) {
        if (types[level] >= (int64_t)sizeof value_bytes) {
            return refuse(file, "a value of the metadata has an unknown type");
        }
        TRY(require_room(file, left[level], max_of(value_bytes[types[level]], 1)));
        if (value_bytes[types[level]] != 0 || left[level] == 0) {
            TRY(skip(file, left[level], value_bytes[types[level]]));
            level--;
        } else if (types[level] == VALUE_STRING) {
            int64_t length;
            left[level]--;
            TRY(take_number(file, &length, 8));
            TRY(skip(file, length, 1));
        } else if (level + 1 < MOST_NESTING) {
            left[level++]--;
            TRY(take_number(file, &types[level], 4));
            TRY(take_number(file, &left[level], 8));
        } else {
            return refuse(file, "its arrays are nested too deeply");
        }
    }
    return DONE;
}

static outcome take_metadata(gguf_reader *file) {
    char key[NAME_SIZE];
    int64_t type;
    TRY(take_name(file, key));
    TRY(take_number(file, &type, 4));
    if (strcmp(key, "general.alignment") != 0) {
        return skip_value(file, type);
    }
    TRY(take_number(file, &file->alignment, 4));
    return type == VALUE_U32 && file->alignment > 0
               ? DONE
               : refuse(file, "general.alignment is not a positive 32-bit number");
}

/* GGUF's MXFP4 is not OCP's, so the library's name for it says whose it is. */
static const char *format_named(const char *type_name) {
    pv_format_info info;
    const char *name = strcmp(type_name, "MXFP4") == 0 ? "gguf_mxfp4" : type_name;
    return pv_format_describe(&info, name) == PV_OK ? info.name : NULL;
}

/* The extents are listed fastest first, and blocks lie along that axis. */
static outcome take_tensor(gguf_reader *file, tensor *one, char name[NAME_SIZE]) {
    int64_t rank;
    int64_t type;
    int64_t row = 1;
    int64_t count = 1;
    TRY(take_name(file, name));
    TRY(take_number(file, &rank, 4));
    if (rank > MOST_AXES) {
        return refuse(file, "a tensor has more than 64 axes");
    }
    *one = (tensor){name, "unknown", .rank = (int)rank, .size_bytes = UNKNOWN_SIZE};
    for (int64_t axis = rank - 1; axis >= 0; axis--) {
        int64_t *extent = &one->extent[min_of(axis, PV_MAX_RANK - 1)];
        TRY(take_number(file, extent, 8));
        row = axis == rank - 1 ? *extent : row;
        count = capped_product(count, *extent);
    }
    TRY(take_number(file, &type, 4));
    TRY(take_number(file, &one->first_byte, 8));
    if (count == MAX_BITS || one->first_byte % file->alignment != 0) {
        return refuse(file, "a tensor is impossibly large, or is not aligned");
    }
    if (type < (int64_t)(sizeof ggml_types / sizeof ggml_types[0]) && ggml_types[type].name) {
        if (row % ggml_types[type].block_values != 0) {
            return refuse(file, "a tensor's rows are not whole blocks");
        }
        one->type_name = ggml_types[type].name;
        one->dtype = ggml_types[type].dtype;
        one->format = format_named(one->type_name);
        one->size_bytes =
            capped_product(count / ggml_types[type].block_values, ggml_types[type].block_bytes);
    }
    return DONE;
}

static outcome take_version(gguf_reader *file) {
    char magic[4];
    int64_t version;
    TRY(take_bytes(file, magic, sizeof magic));
    if (memcmp(magic, "GGUF", sizeof magic) != 0) {
        return FAIL("%s is no GGUF file: it does not begin with GGUF", file->from->name);
    }
    TRY(take_number(file, &version, 4));
    if (version == 2 << 24 || version == 3 << 24) {
        return FAIL("%s is a big-endian GGUF file, which cannot be read", file->from->name);
    }
    return version == 2 || version == 3
               ? DONE
               : FAIL("%s is of GGUF version %" PRId64 "; only 2 and 3 can be read",
                      file->from->name, version);
}

outcome gguf_walk(const tensor_walk *walk) {
    gguf_reader file = {.from = walk->from, .alignment = DEFAULT_ALIGNMENT};
    int64_t tensors;
    int64_t keys;
    char name[NAME_SIZE];
    tensor one;
    TRY(take_version(&file));
    TRY(take_number(&file, &tensors, 8));
    TRY(take_number(&file, &keys, 8));
    /* Neither a key with its value nor a tensor's description can be shorter than 13 bytes. */
    TRY(require_room(&file, tensors + keys, 13));
    for (int64_t i = 0; i < keys; i++) {
        TRY(take_metadata(&file));
    }
    /* Only the end of the descriptions tells where the data starts, so they are read twice. */
    const int64_t descriptions = file.at;
    for (int64_t i = 0; i < tensors; i++) {
        TRY(take_tensor(&file, &one, name));
    }
    const int64_t data_byte = ceil_div(file.at, file.alignment) * file.alignment;
    file.at = descriptions;
    for (int64_t i = 0; i < tensors; i++) {
        TRY(take_tensor(&file, &one, name));
        one.first_byte += data_byte;
        TRY(tensor_visit(walk, &one));
    }
    return DONE;
}
