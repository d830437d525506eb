/* Parses formats, and element types, also as NumPy, SigMF and FFmpeg spell them. */
#include "cli/args/spelling.h"
#include "cli/args/values.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A code such as <f4, which counts bytes. Without its first mark, i4 and u2 count bits. */
static void respell_numpy(char name[SPELLING_SIZE]) {
    char *end;
    const long bytes = strtol(name + 2, &end, 10);
    const char kind = name[1];
    if (*end == '\0' && bytes >= 1 && bytes <= 16 && strchr("iufc", kind)) {
        const bool is_big_endian = name[0] == '>' && bytes > 1;
        (void)snprintf(name, SPELLING_SIZE, "%c%s%d%s", kind, kind == 'c' ? "f" : "",
                       (int)(kind == 'c' ? 4 * bytes : 8 * bytes), is_big_endian ? "be" : "");
    }
}

static void cut(char *at, size_t length) {
    memmove(at, at + length, strlen(at + length) + 1);
}

/* Rewrites a name in lower case, and in the library's way if it is in one of the others. */
static void respell(char name[SPELLING_SIZE], const char *text) {
    (void)snprintf(name, SPELLING_SIZE, "%s", text);
    make_lower_case(name);
    if (strlen(name) < 2) {
        return;
    }
    if (strchr("<>|=", name[0])) {
        respell_numpy(name);
        return;
    }
    char *last = name + strlen(name) - 2;
    const bool has_order = strcmp(last, "le") == 0 || strcmp(last, "be") == 0;
    cut(last, strcmp(last, "le") == 0 ? 2 : 0);
    if (has_order && last > name && last[-1] == '_') {
        cut(last - 1, 1);
    }
    cut(name, name[0] == 'r' && name[1] != '\0' && strchr("iuf", name[1]) ? 1 : 0);
    char *kind = name + (name[0] == 'c');
    if (kind[0] == 's' && isdigit((unsigned char)kind[1])) {
        kind[0] = 'i';
    } else if (strncmp(kind, "fp", 2) == 0) {
        cut(kind + 1, 1);
    }
}

/* A name that was cut short, such as e4m3, is nearer than any that was mistyped. */
static int distance_to(const char *name, const char *known) {
    return strlen(name) > 2 && strncmp(name, known, strlen(name)) == 0 ? 0
                                                                       : edit_distance(name, known);
}

static outcome refuse_type(const char *option, const char *text, const char *name) {
    static const char *const usual[] = {
        "u8",    "u16",     "u32",     "u64",     "i8",       "i16",      "i32",      "i64",
        "f16",   "f32",     "f64",     "bf16",    "ci4",      "ci8",      "cu8",      "ci16",
        "cf16",  "cf32",    "cf64",    "e4m3fn",  "e5m2",     "e4m3fnuz", "e5m2fnuz", "e2m3",
        "e3m2",  "e2m1",    "e8m0",    "uint8",   "uint16",   "uint32",   "int8",     "int16",
        "int32", "float16", "float32", "float64", "bfloat16", "complex64"};
    const char *nearest = usual[0];
    for (size_t i = 1; i < sizeof usual / sizeof usual[0]; i++) {
        nearest = distance_to(name, usual[i]) < distance_to(name, nearest) ? usual[i] : nearest;
    }
    for (int32_t i = 0; pv_format_name(i); i++) {
        const char *known = pv_format_name(i);
        nearest = distance_to(name, known) < distance_to(name, nearest) ? known : nearest;
    }
    return distance_to(name, nearest) <= 2
               ? MISUSE(
                     "%s: unknown type '%.40s'; did you mean %s? pitchview --help lists the types",
                     option, text, nearest)
               : MISUSE("%s: %s; pitchview formats lists the formats", option, pv_last_error());
}

bool read_format(element_type *type, const char *text) {
    pv_format_info info;
    if (pv_format_describe(&info, text) != PV_OK) {
        return false;
    }
    *type = (element_type){info.value_dtype != 0 ? info.value_dtype : info.dtype, text, info};
    return true;
}

outcome parse_type(element_type *type, const char *option, const char *text) {
    char name[SPELLING_SIZE];
    *type = (element_type){0};
    if (read_format(type, text)) {
        return DONE;
    }
    respell(name, text);
    if (strncmp(name, "record", strlen("record")) == 0) {
        return MISUSE("%s: %s", option, pv_last_error());
    }
    const bool is_known =
        pv_dtype_parse(&type->dtype, name) == PV_OK || pv_dtype_parse(&type->dtype, text) == PV_OK;
    return is_known ? DONE : refuse_type(option, text, name);
}
