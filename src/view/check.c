/* The checks that every view passes before it is used, and their messages. */
#include "view/check.h"

#include <inttypes.h>

pv_status pvi_check_rank(int32_t rank, const char *name) {
    if (rank < 0 || rank > PV_MAX_RANK) {
        return PVI_FAIL(PV_ERR_SHAPE, "%s has rank %d; a rank is 0 to %d", name, rank, PV_MAX_RANK);
    }
    return PV_OK;
}

static pv_status check_header(const pv_view *view, const char *name) {
    PVI_TRY(pvi_require(view, name));
    if (!pv_dtype_is_valid(view->dtype)) {
        return PVI_FAIL(PV_ERR_TYPE,
                        "%s has the unknown type 0x%x; use a constant such as PV_U8, or "
                        "pv_dtype_parse()",
                        name, view->dtype);
    }
    if (view->space < PV_HOST || view->space > PV_MANAGED) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s has the unknown space %d; use PV_HOST, PV_PINNED, PV_DEVICE or "
                        "PV_MANAGED",
                        name, view->space);
    }
    if (view->device < 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "%s has device %d; ordinals count from 0", name,
                        view->device);
    }
    if (view->bit_offset > 7) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "%s has bit_offset %d; it must be 0 to 7", name,
                        view->bit_offset);
    }
    if (view->flags & ~(uint32_t)PV_READ_ONLY) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "%s has unknown flags 0x%x", name, view->flags);
    }
    if (view->reserved_bytes[0] | view->reserved_bytes[1] | view->reserved_bytes[2] |
        view->reserved[0] | view->reserved[1] | view->reserved[2]) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "%s has a reserved member that is not zero", name);
    }
    return pvi_check_rank(view->rank, name);
}

static bool pitch_fits(int64_t pitch) {
    return pitch > -PVI_MAX_SPAN_BITS / 8 && pitch < PVI_MAX_SPAN_BITS / 8;
}

static pv_status check_axis(const pv_view *view, const char *name, int axis) {
    if (view->extent[axis] < 0) {
        return PVI_FAIL(PV_ERR_SHAPE, "%s has extent %" PRId64 " on axis %d; it must be 0 or more",
                        name, view->extent[axis], axis);
    }
    if (view->pitch_bits[axis] > 7) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "%s has pitch_bits %d on axis %d; it must be 0 to 7", name,
                        view->pitch_bits[axis], axis);
    }
    if (!pitch_fits(view->pitch[axis])) {
        return PVI_FAIL(PV_ERR_RANGE,
                        "%s has pitch %" PRId64 " on axis %d, which overflows: a step must be "
                        "below 2^60 bits",
                        name, view->pitch[axis], axis);
    }
    return PV_OK;
}

/* Measures a view in one pass. It returns false, with no message, if an axis is invalid or empty,
 * or if the size overflows. */
static inline bool measure_fits(const pv_view *view, pvi_measure *measure) {
    int64_t count = 1;
    int64_t below = 0;
    int64_t span = pv_dtype_bits(view->dtype);
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t last_offset;
        if (view->extent[axis] <= 0 || view->pitch_bits[axis] > 7 ||
            !pitch_fits(view->pitch[axis]) || !pvi_mul_fits(count, view->extent[axis], &count) ||
            !pvi_mul_fits(view->extent[axis] - 1, pv_view_step_bits(view, axis), &last_offset) ||
            last_offset <= -PVI_MAX_SPAN_BITS || last_offset >= PVI_MAX_SPAN_BITS - span) {
            return false;
        }
        below += pvi_min(last_offset, 0);
        span += pvi_abs(last_offset);
    }
    measure->count = count;
    measure->first_bit = view->bit_offset + below;
    measure->end_bit = measure->first_bit + span;
    /* A plan counts components, and a complex element has two. */
    return span < PVI_MAX_SPAN_BITS &&
           (count <= INT64_MAX / 2 || !pv_dtype_is_complex(view->dtype));
}

static bool wraps_address_space(const pv_view *view, const pvi_measure *measure) {
    const uintptr_t address = (uintptr_t)view->data;
    return address < (uint64_t)-pvi_min(measure->first_bit >> 3, 0) ||
           UINTPTR_MAX - address < (uint64_t)(measure->end_bit + 7) >> 3;
}

/* The slow path, for a view that the one-pass check did not accept. An empty view is valid; for any
 * other this finds the fault and records its message. */
__attribute__((noinline)) static pv_status measure_unusual(const pv_view *view, const char *name,
                                                           pvi_measure *measure) {
    bool empty = false;
    for (int axis = 0; axis < view->rank; axis++) {
        PVI_TRY(check_axis(view, name, axis));
        empty |= view->extent[axis] == 0;
    }
    if (empty) {
        *measure = (pvi_measure){0};
        return PV_OK;
    }
    char shape[PVI_SHAPE_TEXT_BYTES];
    if (!measure_fits(view, measure)) {
        return PVI_FAIL(PV_ERR_RANGE,
                        "the size of %s, with extents %s, overflows: its count must fit int64_t "
                        "and its span be below 2^60 bits",
                        name, pvi_shape_text(view, shape));
    }
    if (!view->data) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "%s has extents %s, but its data is NULL", name,
                        pvi_shape_text(view, shape));
    }
    return PVI_FAIL(PV_ERR_RANGE, "the pitches of %s take it from %p out of the address space",
                    name, view->data);
}

pv_status pvi_view_measure(const pv_view *view, const char *name, pvi_measure *measure) {
    PVI_TRY(check_header(view, name));
    return measure_fits(view, measure) && view->data && !wraps_address_space(view, measure)
               ? PV_OK
               : measure_unusual(view, name, measure);
}

/* Whether the steps are positive and nest in row-major order. Most views pass this, which spares
 * them the quadratic check_self_overlap(). */
static bool nests_in_order(const pv_view *view) {
    int64_t inside = pv_dtype_bits(view->dtype);
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        const int64_t step = pv_view_step_bits(view, axis);
        if (step < inside) {
            return false;
        }
        inside += (view->extent[axis] - 1) * step;
    }
    return true;
}

/* Refuses a view unless each axis's step covers the span of the axes with smaller steps. */
static pv_status check_self_overlap(const pv_view *view, const char *name) {
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->extent[axis] == 1) {
            continue;
        }
        const int64_t step = pvi_abs(pv_view_step_bits(view, axis));
        int64_t inside = pv_dtype_bits(view->dtype);
        for (int other = 0; other < view->rank; other++) {
            const int64_t other_step = pvi_abs(pv_view_step_bits(view, other));
            if (other != axis && other_step <= step) {
                inside += (view->extent[other] - 1) * other_step;
            }
        }
        if (step < inside) {
            return PVI_FAIL(PV_ERR_SHAPE,
                            "%s overlaps itself: axis %d steps %" PRId64 " bits, but what lies "
                            "inside one step spans %" PRId64,
                            name, axis, step, inside);
        }
    }
    return PV_OK;
}

pv_status pvi_view_measure_output(const pv_view *view, const char *name, pvi_measure *measure) {
    PVI_TRY(pvi_view_measure(view, name, measure));
    if (view->flags & PV_READ_ONLY) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s is read-only (it wraps a const pointer, or has PV_READ_ONLY), but "
                        "this call writes it",
                        name);
    }
    return measure->count > 1 && !nests_in_order(view) ? check_self_overlap(view, name) : PV_OK;
}

pv_status pvi_view_set_dense_steps(pv_view *view) {
    int64_t step = pv_dtype_bits(view->dtype);
    bool empty = false;
    for (int axis = 0; axis < view->rank; axis++) {
        empty |= view->extent[axis] == 0;
    }
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        pvi_view_set_step(view, axis, step);
        if (!pvi_mul_fits(step, pvi_max(view->extent[axis], 1), &step) ||
            step >= PVI_MAX_SPAN_BITS) {
            char shape[PVI_SHAPE_TEXT_BYTES];
            if (!empty) {
                return PVI_FAIL(PV_ERR_RANGE,
                                "the size of an array with extents %s overflows: it must be below "
                                "2^60 bits",
                                pvi_shape_text(view, shape));
            }
            step = 0;
        }
    }
    return PV_OK;
}

pv_status pv_view_check(const pv_view *view) {
    pvi_measure measure;
    return pvi_view_measure(view, "view", &measure);
}
