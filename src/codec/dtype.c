/* The table of element types, and their names. */
#include "base/error.h"
#include "codec/format.h"

#include <stdio.h>

typedef struct kind_row {
    const char *name;
    const char *long_name; /* As NumPy or ml_dtypes spell it. */
    uint8_t family;
    uint8_t bits; /* 0 for the integers, whose width is part of the pv_dtype. */
    uint8_t mantissa_bits;
    int16_t bias;
} kind_row;

static const kind_row kinds[] = {
    [PV_KIND_UINT] = {"u", "uint", PVI_UNSIGNED, 0, 0, 0},
    [PV_KIND_INT] = {"i", "int", PVI_SIGNED, 0, 0, 0},
    [PV_KIND_F16] = {"f16", "float16", PVI_FLOAT_IEEE, 16, 10, 15},
    [PV_KIND_BF16] = {"bf16", "bfloat16", PVI_FLOAT_IEEE, 16, 7, 127},
    [PV_KIND_F32] = {"f32", "float32", PVI_FLOAT_IEEE, 32, 23, 127},
    [PV_KIND_F64] = {"f64", "float64", PVI_FLOAT_IEEE, 64, 52, 1023},
    [PV_KIND_E4M3FN] = {"e4m3fn", "float8_e4m3fn", PVI_FLOAT_FN, 8, 3, 7},
    [PV_KIND_E5M2] = {"e5m2", "float8_e5m2", PVI_FLOAT_IEEE, 8, 2, 15},
    [PV_KIND_E4M3FNUZ] = {"e4m3fnuz", "float8_e4m3fnuz", PVI_FLOAT_FNUZ, 8, 3, 8},
    [PV_KIND_E5M2FNUZ] = {"e5m2fnuz", "float8_e5m2fnuz", PVI_FLOAT_FNUZ, 8, 2, 16},
    [PV_KIND_E2M3] = {"e2m3", "float6_e2m3fn", PVI_FLOAT_FINITE, 6, 3, 1},
    [PV_KIND_E3M2] = {"e3m2", "float6_e3m2fn", PVI_FLOAT_FINITE, 6, 2, 3},
    [PV_KIND_E2M1] = {"e2m1", "float4_e2m1fn", PVI_FLOAT_FINITE, 4, 1, 1},
    [PV_KIND_E8M0] = {"e8m0", "float8_e8m0fnu", PVI_FLOAT_POWER, 8, 0, 127},
};

enum {
    KIND_COUNT = sizeof kinds / sizeof kinds[0],
    LONGEST_NAME = 31
};

static int component_bits(pv_dtype dtype) {
    return pv_dtype_bits(pv_dtype_component(dtype));
}

bool pv_dtype_is_valid(pv_dtype dtype) {
    const int kind = pv_dtype_kind(dtype);
    if (dtype > 0xffff || kind == 0 || kind >= KIND_COUNT) {
        return false;
    }
    const int bits = component_bits(dtype);
    return kinds[kind].bits == 0 ? pv_uint(bits) != 0 : bits == kinds[kind].bits;
}

pvi_format pvi_format_of(pv_dtype dtype) {
    const kind_row *row = &kinds[pv_dtype_kind(dtype)];
    const int bits = component_bits(dtype);
    return (pvi_format){
        .family = row->family == PVI_SIGNED && bits == 1 ? PVI_SIGN : row->family,
        .bits = (uint8_t)bits,
        .big_endian = (dtype & PV_BE) != 0,
        .mantissa_bits = row->mantissa_bits,
        .bias = row->bias,
        .kind = (uint16_t)pv_dtype_kind(dtype),
    };
}

const char *pv_dtype_name(pv_dtype dtype, char name[PV_DTYPE_NAME_SIZE]) {
    if (!name) {
        return "";
    }
    if (!pv_dtype_is_valid(dtype)) {
        (void)snprintf(name, PV_DTYPE_NAME_SIZE, "invalid");
        return name;
    }
    const kind_row *row = &kinds[pv_dtype_kind(dtype)];
    char width[4] = "";
    if (row->bits == 0) {
        (void)snprintf(width, sizeof width, "%u", (unsigned)(uint8_t)component_bits(dtype));
    }
    (void)snprintf(name, PV_DTYPE_NAME_SIZE, "%s%s%s%s", pv_dtype_is_complex(dtype) ? "c" : "",
                   row->name, width, dtype & PV_BE ? "be" : "");
    return name;
}

/* Parses one or two digits with no leading zero and nothing after them. Other text gives 0. */
static int parse_width(const char *text) {
    const size_t length = strspn(text, "0123456789");
    if (length < 1 || length > 2 || text[length] != '\0' || text[0] == '0') {
        return 0;
    }
    return length == 1 ? text[0] - '0' : (text[0] - '0') * 10 + text[1] - '0';
}

static pv_dtype match_kind(const char *text, int kind, const char *spelling) {
    const size_t length = strlen(spelling);
    if (strncmp(text, spelling, length) != 0) {
        return 0;
    }
    if (kinds[kind].bits != 0) {
        return text[length] == '\0' ? (pv_dtype)(kind << 8 | kinds[kind].bits) : 0;
    }
    const int bits = parse_width(text + length);
    return kind == PV_KIND_UINT ? pv_uint(bits) : pv_int(bits);
}

static pv_dtype parse_without_order(const char *text) {
    if (strcmp(text, "complex64") == 0) {
        return PV_CF32;
    }
    if (strcmp(text, "complex128") == 0) {
        return PV_CF64;
    }
    const bool is_complex = text[0] == 'c';
    for (int kind = 1; kind < KIND_COUNT; kind++) {
        const pv_dtype found = match_kind(text + is_complex, kind, kinds[kind].name) |
                               match_kind(text + is_complex, kind, kinds[kind].long_name);
        if (found != 0) {
            return found | (is_complex ? PV_COMPLEX : 0);
        }
    }
    return 0;
}

static pv_dtype parse(const char *name) {
    char text[LONGEST_NAME + 1];
    size_t length = 0;
    for (; name[length] != '\0'; length++) {
        if (length == LONGEST_NAME) {
            return 0;
        }
        /* Not tolower(): in a Turkish locale it does not take I to i. */
        const char letter = name[length];
        text[length] = (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
    }
    const bool big_endian = length > 2 && text[length - 2] == 'b' && text[length - 1] == 'e';
    text[big_endian ? length - 2 : length] = '\0';
    const pv_dtype found = parse_without_order(text);
    return found != 0 && big_endian ? found | PV_BE : found;
}

pv_status pv_dtype_parse(pv_dtype *dtype, const char *name) {
    PVI_TRY(pvi_require(dtype, "dtype"));
    PVI_TRY(pvi_require(name, "name"));
    const pv_dtype found = parse(name);
    if (found == 0) {
        return PVI_FAIL(PV_ERR_TYPE,
                        "unknown type '%.40s'; the types are u1..u32, u64, i1..i32, i64, f16, "
                        "bf16, f32, f64, e4m3fn, e5m2, e4m3fnuz, e5m2fnuz, e2m3, e3m2, e2m1 and "
                        "e8m0, with the prefix c for complex and the suffix be for big-endian",
                        name);
    }
    *dtype = found;
    return PV_OK;
}
