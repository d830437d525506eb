/* The oracle's computed scales, from the formulas in scales.h. */
#include "support/oracle.h"

#include "codec/integer_codes.h"

#include <float.h>
#include <stdlib.h>

typedef struct interval {
    double low;
    double high;
} interval;

static double step(const pvt_call *call, double value) {
    return pvt_is_wide(call) ? value : pvi_nearest_f32(value);
}

static double clamp(double value, interval limits) {
    return fmin(fmax(value, limits.low), limits.high);
}

/* qmin and qmax of PV_METHOD_RANGE, before the zero point, for i1 or levels. */
static interval uneven_range(const pvt_call *call) {
    interval range = {-1, 1};
    for (int code = 0; code < call->opt.level_count; code++) {
        const double level = call->levels[code];
        range.low = code == 0 || level < range.low ? level : range.low;
        range.high = code == 0 || level > range.high ? level : range.high;
    }
    return range;
}

/* A 64-bit type is too wide for a double to show one value less at a far end. */
static interval short_of_missing(interval range, pv_dtype type, int64_t missing) {
    const bool is_exact = pv_dtype_bits(type) < 64 || missing == 0;
    range.low += is_exact && range.low == (double)missing;
    range.high -= is_exact && range.high == (double)missing;
    return range;
}

/* qmin and qmax. */
static interval target_range(const pvt_call *call) {
    const pv_dtype type = pvt_whole_type(call, PVT_DST);
    const int bits = pv_dtype_bits(type);
    interval range = {0, 0};
    const bool is_range = call->method == PV_METHOD_RANGE;
    if (is_range && (call->opt.level_count || (bits == 1 && pv_dtype_kind(type) == PV_KIND_INT))) {
        range = uneven_range(call);
    } else if (call->opt.level_count) {
        for (int code = 0; code < call->opt.level_count; code++) {
            /* Not fmax(): GCC 12 for Arm crashes while it vectorizes that. */
            const double magnitude = fabsf(call->levels[code]);
            range.high = magnitude > range.high ? magnitude : range.high;
        }
    } else if (!pv_dtype_is_integer(type)) {
        range.high = pvi_float_max(pvi_format_of(type));
    } else if (pv_dtype_kind(type) == PV_KIND_UINT || bits == 1) {
        range.high = ldexp(1, bits) - 1;
    } else {
        range.high = ldexp(1, bits - 1) - 1;
        range.low = call->opt.flags & PV_SYMMETRIC ? -range.high : -ldexp(1, bits - 1);
    }
    if ((call->opt.flags & PV_MISSING) && pv_dtype_is_integer(type) && !call->opt.level_count) {
        range = short_of_missing(range, type, call->opt.missing);
    }
    range.low = step(call, range.low);
    range.low =
        is_range ? step(call, range.low - step(call, call->opt.zero_point.value)) : range.low;
    range.high = step(call, step(call, range.high) - step(call, call->opt.zero_point.value));
    return range;
}

static double ideal_scale(const pvt_call *call, interval data, interval target) {
    const double amax = fmax(-data.low, data.high);
    if (call->method == PV_METHOD_MINMAX || call->method == PV_METHOD_RANGE) {
        return step(call, step(call, data.high - data.low) / step(call, target.high - target.low));
    }
    if (call->method == PV_METHOD_MX) {
        return amax == 0 ? 0 : ldexp(1, ilogb(amax) - ilogb(target.high));
    }
    const double scale = step(call, amax / target.high);
    if (call->method == PV_METHOD_ABSMAX || scale == 0 || isinf(scale)) {
        return scale;
    }
    const double below = ldexp(1, ilogb(scale));
    return below == scale ? scale : 2 * below;
}

/* The positive values that a view's type and the arithmetic type both hold. */
static interval storable(const pvt_call *call, int role) {
    const pv_dtype type = call->view[role].dtype;
    if (pv_dtype_kind(type) == PV_KIND_F64 && !pvt_is_wide(call)) {
        return (interval){FLT_TRUE_MIN, FLT_MAX};
    }
    return (interval){pvt_value_of(type, pv_dtype_kind(type) == PV_KIND_E8M0 ? 0 : 1),
                      pvi_float_max(pvi_format_of(type))};
}

/* Returns the value as stored. */
static double store(const pv_view *view, const pvt_cursor *at, double value) {
    const uint64_t code = pvt_code_of(view->dtype, value);
    pvt_put(view, at, code);
    return pvt_value_of(view->dtype, code);
}

static interval widen(interval range, double value) {
    return isfinite(value) ? (interval){fmin(range.low, value), fmax(range.high, value)} : range;
}

/* A range starts empty. It holds 0 if it stays so, and always for the other methods. */
static interval settle(const pvt_call *call, interval range) {
    return call->method == PV_METHOD_RANGE && range.low <= range.high ? range : widen(range, 0);
}

/* Finds each block's range, and returns that of the whole. */
static interval find_ranges(const pvt_call *call, interval *ranges) {
    const pv_view *src = &call->view[PVT_SRC];
    const pvi_format format = pvi_format_of(src->dtype);
    const int64_t count = pv_view_count(&call->view[PVT_SCALE]);
    interval whole = {INFINITY, -INFINITY};
    for (int64_t block = 0; block < count; block++) {
        ranges[block] = whole;
    }
    pvt_cursor at = {0};
    for (bool more = pv_view_count(src) > 0; more; more = pvt_advance(&at, src)) {
        double value = pvi_decode(format, pvt_get(src, &at), pvt_is_wide(call));
        value = at.part && (call->opt.flags & PV_CONJUGATE) ? -value : value;
        interval *range = &ranges[pvt_entry_for(call, PVT_SCALE, &at).number];
        *range = widen(*range, value);
        whole = widen(whole, value);
    }
    for (int64_t block = 0; block < count; block++) {
        ranges[block] = settle(call, ranges[block]);
    }
    return settle(call, whole);
}

static double settle_global_scale(const pvt_call *call, interval whole) {
    const pv_view *view = &call->view[PVT_GLOBAL_SCALE];
    const pvt_cursor only = {0};
    if (call->opt.global_scale.kind == PV_PARAM_ABSENT) {
        return 1;
    }
    if (pvt_has(call, PVT_GLOBAL_SCALE) && !(view->flags & PV_READ_ONLY)) {
        const double scale = ideal_scale(call, whole, target_range(call));
        interval limits = storable(call, PVT_GLOBAL_SCALE);
        limits.low = fmax(limits.low, pvt_is_wide(call) ? DBL_MIN : FLT_MIN);
        store(view, &only, clamp(step(call, scale / storable(call, PVT_SCALE).high), limits));
    }
    return pvt_param_value(call, PVT_GLOBAL_SCALE, &only, pvt_is_wide(call));
}

static void store_zero_points(const pvt_call *call, const interval *ranges, const double *scales) {
    const pv_view *view = &call->view[PVT_ZERO_POINT];
    const interval target = target_range(call);
    pvt_cursor at = {0};
    for (bool more = pv_view_count(view) > 0; more; more = pvt_advance(&at, view)) {
        double zero_point = 0;
        if (call->method == PV_METHOD_MINMAX) {
            const double steps = step(call, ranges[at.number].low / scales[at.number]);
            zero_point = clamp(rint(step(call, target.low - steps)), target);
        }
        store(view, &at, zero_point == 0 ? 0 : zero_point);
    }
}

static void store_offsets(const pvt_call *call, const interval *ranges, const double *scales) {
    const pv_view *view = &call->view[PVT_OFFSET];
    const double qmin = target_range(call).low;
    pvt_cursor at = {0};
    for (bool more = pv_view_count(view) > 0; more; more = pvt_advance(&at, view)) {
        const double offset =
            step(call, ranges[at.number].low - step(call, qmin * scales[at.number]));
        store(view, &at, offset == 0 ? 0 : offset);
    }
}

void pvt_oracle_scales(const pvt_call *call) {
    const pv_view *view = &call->view[PVT_SCALE];
    const int64_t count = pv_view_count(view);
    interval *ranges = calloc((size_t)count + 1, sizeof *ranges);
    double *in_effect = calloc((size_t)count + 1, sizeof *in_effect);
    if (!ranges || !in_effect) {
        abort();
    }
    const double global_scale = settle_global_scale(call, find_ranges(call, ranges));
    const interval target = target_range(call);
    const interval limits = storable(call, PVT_SCALE);
    pvt_cursor at = {0};
    for (bool more = count > 0; more; more = pvt_advance(&at, view)) {
        const double scale =
            step(call, ideal_scale(call, ranges[at.number], target) / global_scale);
        in_effect[at.number] = step(call, store(view, &at, clamp(scale, limits)) * global_scale);
    }
    if (pvt_has(call, PVT_ZERO_POINT)) {
        store_zero_points(call, ranges, in_effect);
    }
    if (call->method == PV_METHOD_RANGE) {
        store_offsets(call, ranges, in_effect);
    }
    free(ranges);
    free(in_effect);
}
