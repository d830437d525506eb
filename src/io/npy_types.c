/* The element types that NumPy shares with this library. */
#include "base/error.h"
#include "io/npy_format.h"

#include <stdio.h>
#include <string.h>

/* The first row of a type is the one that is written. */
static const struct {
    const char *code;
    pv_dtype dtype;
} shared_types[] = {
    {"u1", PV_U8},  {"u2", PV_U16},  {"u4", PV_U32},   {"u8", PV_U64}, {"i1", PV_I8},
    {"i2", PV_I16}, {"i4", PV_I32},  {"i8", PV_I64},   {"f2", PV_F16}, {"f4", PV_F32},
    {"f8", PV_F64}, {"c8", PV_CF32}, {"c16", PV_CF64}, {"b1", PV_U8},  {"?", PV_U8},
};

enum {
    SHARED_TYPE_COUNT = sizeof shared_types / sizeof shared_types[0]
};

pv_status pvi_npy_type_of(pv_dtype *dtype, const char *descr) {
    const bool has_order = descr[0] != '\0' && strchr("<>|=", descr[0]);
    for (int row = 0; row < SHARED_TYPE_COUNT; row++) {
        if (strcmp(descr + has_order, shared_types[row].code) == 0) {
            const pv_dtype found = shared_types[row].dtype;
            *dtype = descr[0] == '>' && pv_dtype_bits(found) > 8 ? found | PV_BE : found;
            return PV_OK;
        }
    }
    return PVI_FAIL(PV_ERR_TYPE,
                    "the .npy type '%s' cannot be read; save the array as bool, an integer, "
                    "float16, float32, float64, complex64 or complex128",
                    descr);
}

/* The narrowest shared type that holds every value of one that is not shared. */
static pv_dtype wider_type(pv_dtype dtype) {
    const pv_dtype complex_flag = dtype & PV_COMPLEX;
    if (!pv_dtype_is_integer(dtype)) {
        return PV_F32 | complex_flag;
    }
    int32_t bits = 8;
    while (bits < pv_dtype_bits(pv_dtype_component(dtype))) {
        bits *= 2;
    }
    return (pv_dtype_kind(dtype) == PV_KIND_UINT ? pv_uint(bits) : pv_int(bits)) | complex_flag;
}

pv_status pvi_npy_descr_of(char descr[PVI_NPY_DESCR_SIZE], pv_dtype dtype) {
    const pv_dtype stored = pv_dtype_is_integer(dtype) ? pv_dtype_component(dtype) : dtype;
    for (int row = 0; row < SHARED_TYPE_COUNT; row++) {
        if (shared_types[row].dtype == (stored & ~(pv_dtype)PV_BE)) {
            const char *order = stored & PV_BE ? ">" : "<";
            (void)snprintf(descr, PVI_NPY_DESCR_SIZE, "%s%s",
                           pv_dtype_bits(stored) == 8 ? "|" : order, shared_types[row].code);
            return PV_OK;
        }
    }
    char name[PV_DTYPE_NAME_SIZE];
    char wider[PV_DTYPE_NAME_SIZE];
    return PVI_FAIL(PV_ERR_TYPE,
                    "NumPy has no type %s; convert to %s, which holds every value, or write a raw "
                    "file",
                    pv_dtype_name(dtype, name), pv_dtype_name(wider_type(dtype), wider));
}
