#include "support/codes.h"

#include "codec/scale_config.h"

#include <stdlib.h>

__extension__ typedef unsigned __int128 window_bits;

/* The bytes that hold a code, as one number in the type's byte order. */
typedef struct window {
    uint8_t *bytes;
    int size_bytes;
    int shift;
    bool big_endian;
    window_bits bits;
} window;

static window window_at(const pv_view *view, const pvt_cursor *at) {
    const int width = pvt_code_bits(view->dtype);
    const int64_t bit = pv_view_offset_bits(view, at->index) + (int64_t)at->part * width;
    const int skip = (int)(bit & 7);
    window found = {.bytes = (uint8_t *)view->data + (bit >> 3),
                    .size_bytes = (skip + width + 7) / 8,
                    .big_endian = (view->dtype & PV_BE) != 0};
    found.shift = found.big_endian ? 8 * found.size_bytes - skip - width : skip;
    for (int i = 0; i < found.size_bytes; i++) {
        found.bits = found.bits << 8 | found.bytes[found.big_endian ? i : found.size_bytes - 1 - i];
    }
    return found;
}

uint64_t pvt_get(const pv_view *view, const pvt_cursor *at) {
    const window found = window_at(view, at);
    return (uint64_t)(found.bits >> found.shift) & pvi_mask(pvt_code_bits(view->dtype));
}

void pvt_put(const pv_view *view, const pvt_cursor *at, uint64_t code) {
    const window found = window_at(view, at);
    const window_bits mask = (window_bits)pvi_mask(pvt_code_bits(view->dtype)) << found.shift;
    window_bits bits = (found.bits & ~mask) | ((window_bits)code << found.shift & mask);
    for (int i = 0; i < found.size_bytes; i++, bits >>= 8) {
        found.bytes[found.big_endian ? found.size_bytes - 1 - i : i] = (uint8_t)bits;
    }
}

pvt_wide pvt_highest_integer(pv_dtype dtype) {
    const int bits = pvt_code_bits(dtype);
    return ((pvt_wide)1 << (bits - (pv_dtype_kind(dtype) == PV_KIND_INT && bits > 1))) - 1;
}

pvt_wide pvt_lowest_integer(pv_dtype dtype) {
    if (pv_dtype_kind(dtype) == PV_KIND_UINT) {
        return 0;
    }
    return -pvt_highest_integer(dtype) - !pvt_is_sign(dtype);
}

pvt_wide pvt_integer_of(pv_dtype dtype, uint64_t code) {
    if (pvt_is_sign(dtype)) {
        return code ? 1 : -1;
    }
    return code - (code > pvt_highest_integer(dtype) ? (pvt_wide)1 << pvt_code_bits(dtype) : 0);
}

uint64_t pvt_code_of_integer(pv_dtype dtype, pvt_wide value) {
    return pvt_is_sign(dtype) ? value >= 0 : (uint64_t)value & pvi_mask(pvt_code_bits(dtype));
}

void *pvt_new_zeros(int64_t count, size_t size_bytes) {
    void *zeros = calloc((size_t)count + 1, size_bytes);
    if (!zeros) {
        abort();
    }
    return zeros;
}

pv_view pvt_new_array(const pv_view *shape, pv_dtype dtype) {
    pv_view array = {.dtype = dtype, .rank = shape->rank};
    /* The other extents of an empty view may be too large to multiply. */
    int64_t bits = pv_dtype_bits(dtype);
    for (int axis = 0; axis < shape->rank; axis++) {
        bits *= shape->extent[axis] != 0;
    }
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        array.extent[axis] = shape->extent[axis];
        array.pitch[axis] = bits / 8;
        array.pitch_bits[axis] = (uint8_t)(bits % 8);
        bits *= shape->extent[axis];
    }
    array.data = pvt_new_zeros(bits / 8, 1);
    return array;
}

double pvt_value_of(pv_dtype dtype, uint64_t code) {
    return pvi_decode(pvi_format_of(dtype), code, true);
}

uint64_t pvt_code_of(pv_dtype dtype, double value) {
    const pvi_format format = pvi_format_of(dtype);
    return pvi_encode_nearest(format, isnan(value) && !pvi_is_float(format) ? 0 : value);
}
