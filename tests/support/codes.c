#include "support/codes.h"

#include "codec/scale_config.h"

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

double pvt_value_of(pv_dtype dtype, uint64_t code) {
    return pvi_decode(pvi_format_of(dtype), code, true);
}

uint64_t pvt_code_of(pv_dtype dtype, double value) {
    const pvi_format format = pvi_format_of(dtype);
    return pvi_encode_nearest(format, isnan(value) && !pvi_is_float(format) ? 0 : value);
}
