/* The element types of safetensors. */
#include "cli/models/safetensors.h"

#include <string.h>

/* The first row of a type is the one that is written. */
static const safetensors_type types[] = {
    {"U8", 8, PV_U8},
    {"U16", 16, PV_U16},
    {"U32", 32, PV_U32},
    {"U64", 64, PV_U64},
    {"I8", 8, PV_I8},
    {"I16", 16, PV_I16},
    {"I32", 32, PV_I32},
    {"I64", 64, PV_I64},
    {"F16", 16, PV_F16},
    {"BF16", 16, PV_BF16},
    {"F32", 32, PV_F32},
    {"F64", 64, PV_F64},
    {"F8_E4M3", 8, PV_E4M3FN},
    {"F8_E5M2", 8, PV_E5M2},
    {"F8_E8M0", 8, PV_E8M0},
    {"F8_E4M3FNUZ", 8, PV_E4M3FNUZ},
    {"F8_E5M2FNUZ", 8, PV_E5M2FNUZ},
    {"F4", 4, PV_E2M1},
    {"C64", 64, PV_CF32},
    {"BOOL", 8, PV_U8},
    {"F6_E2M3", 6, 0},
    {"F6_E3M2", 6, 0},
};

static const safetensors_type *const types_end = types + sizeof types / sizeof types[0];

const safetensors_type *safetensors_type_named(const char *name) {
    for (const safetensors_type *type = types; type < types_end; type++) {
        if (strcmp(type->name, name) == 0) {
            return type;
        }
    }
    return NULL;
}

const safetensors_type *safetensors_type_of(pv_dtype dtype) {
    for (const safetensors_type *type = types; type < types_end; type++) {
        if (type->dtype == dtype) {
            return type;
        }
    }
    return NULL;
}
