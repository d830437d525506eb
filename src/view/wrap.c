/* The public calls that make a view of the caller's memory. The header defines macros with the same
 * names as some of these functions; the parentheses around a name keep those from expanding. */
#include "view/check.h"

#include <pitchview/wrap.h>

#include <inttypes.h>

static pv_status begin(pv_view *view, const void *data, pv_dtype dtype, pv_space space,
                       int32_t rank, const int64_t *extent) {
    PVI_TRY(pvi_check_rank(rank, "the view"));
    if (rank > 0) {
        PVI_TRY(pvi_require(extent, "extent"));
    }
    *view = (pv_view){.data = (void *)data, .dtype = dtype, .space = space, .rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        view->extent[axis] = extent[axis];
    }
    return PV_OK;
}

static pv_status finish(pv_view *out, const pv_view *view) {
    PVI_TRY(pvi_require(out, "out"));
    PVI_TRY(pv_view_check(view));
    *out = *view;
    return PV_OK;
}

static pv_status make_read_only(pv_view *out, pv_status status) {
    if (status == PV_OK) {
        out->flags |= PV_READ_ONLY;
    }
    return status;
}

pv_status(pv_view_dense)(pv_view *out, void *data, pv_dtype dtype, pv_space space, int32_t rank,
                         const int64_t *extent) {
    pv_view view;
    PVI_TRY(begin(&view, data, dtype, space, rank, extent));
    PVI_TRY(pvi_view_set_dense_steps(&view));
    return finish(out, &view);
}

/* A pitch that is too short is nearly always one given in elements, so it is caught here. */
static pv_status check_pitches(const pv_view *view) {
    if (pv_view_count(view) == 0) {
        return PV_OK;
    }
    static const char *const names[] = {"plane", "row"};
    int64_t inside = view->extent[view->rank - 1] * pv_dtype_bits(view->dtype);
    for (int axis = view->rank - 2; axis >= 0; axis--) {
        const int64_t step = pvi_abs(pv_view_step_bits(view, axis));
        if (view->extent[axis] > 1 && step != 0 && step < inside) {
            const char *name = names[axis + 3 - view->rank];
            return PVI_FAIL(PV_ERR_SHAPE,
                            "%s_pitch is %" PRId64 " bytes, but a %s takes %" PRId64
                            "; pitches count bytes, not elements",
                            name, view->pitch[axis], name, pvi_ceil_div(inside, 8));
        }
        inside += (view->extent[axis] - 1) * step;
    }
    return PV_OK;
}

static pv_status wrap_rows(pv_view *out, void *data, pv_dtype dtype, pv_space space, int32_t rank,
                           const int64_t *extent, const int64_t *pitch) {
    pv_view view;
    PVI_TRY(begin(&view, data, dtype, space, rank, extent));
    for (int axis = 0; axis < rank - 1; axis++) {
        view.pitch[axis] = pitch[axis];
    }
    pvi_view_set_step(&view, rank - 1, pv_dtype_bits(dtype));
    PVI_TRY(pv_view_check(&view));
    PVI_TRY(check_pitches(&view));
    return finish(out, &view);
}

pv_status(pv_view_2d)(pv_view *out, void *data, pv_dtype dtype, pv_space space, int64_t rows,
                      int64_t columns, int64_t row_pitch) {
    return wrap_rows(out, data, dtype, space, 2, (const int64_t[]){rows, columns}, &row_pitch);
}

pv_status(pv_view_3d)(pv_view *out, void *data, pv_dtype dtype, pv_space space, int64_t planes,
                      int64_t rows, int64_t columns, int64_t plane_pitch, int64_t row_pitch) {
    return wrap_rows(out, data, dtype, space, 3, (const int64_t[]){planes, rows, columns},
                     (const int64_t[]){plane_pitch, row_pitch});
}

static pv_status check_inside(const pvi_measure *measure, int64_t start_byte, int64_t size_bytes) {
    const int64_t first_byte = start_byte + (measure->first_bit >> 3);
    const int64_t needed = start_byte + pvi_ceil_div(measure->end_bit, 8);
    if (first_byte < 0) {
        return PVI_FAIL(PV_ERR_RANGE,
                        "the view begins %" PRId64 " bytes before its buffer; with a negative "
                        "step, the start is that of element 0, not the lowest address",
                        -first_byte);
    }
    if (needed > size_bytes) {
        return PVI_FAIL(PV_ERR_RANGE,
                        "the view runs past the end of its buffer: it needs %" PRId64
                        " bytes, and there are %" PRId64,
                        needed, size_bytes);
    }
    return PV_OK;
}

pv_status(pv_view_bits)(pv_view *out, void *buffer, int64_t size_bytes, pv_dtype dtype,
                        pv_space space, int32_t rank, const int64_t *extent,
                        const int64_t *step_bits, int64_t start_bits) {
    pv_view view;
    PVI_TRY(begin(&view, buffer, dtype, space, rank, extent));
    if (rank > 0) {
        PVI_TRY(pvi_require(step_bits, "step_bits"));
    }
    if (size_bytes < 0 || start_bits < 0) {
        return PVI_FAIL(PV_ERR_RANGE,
                        "size_bytes is %" PRId64 " and start_bits %" PRId64
                        "; neither may be negative",
                        size_bytes, start_bits);
    }
    for (int axis = 0; axis < rank; axis++) {
        pvi_view_set_step(&view, axis, step_bits[axis]);
    }
    /* It is measured from its own first element, or a negative step could seem to pass address 0.
     * A start beyond the buffer is refused below. */
    view.data = buffer ? (uint8_t *)buffer + pvi_min(start_bits >> 3, size_bytes) : NULL;
    view.bit_offset = (uint8_t)(start_bits & 7);
    pvi_measure measure;
    PVI_TRY(pvi_view_measure(&view, "the view", &measure));
    if (measure.count > 0) {
        PVI_TRY(check_inside(&measure, start_bits >> 3, size_bytes));
    }
    return finish(out, &view);
}

pv_status pv_view_dense_const(pv_view *out, const void *data, pv_dtype dtype, pv_space space,
                              int32_t rank, const int64_t *extent) {
    return make_read_only(out, (pv_view_dense)(out, (void *)data, dtype, space, rank, extent));
}

pv_status pv_view_2d_const(pv_view *out, const void *data, pv_dtype dtype, pv_space space,
                           int64_t rows, int64_t columns, int64_t row_pitch) {
    return make_read_only(out,
                          (pv_view_2d)(out, (void *)data, dtype, space, rows, columns, row_pitch));
}

pv_status pv_view_3d_const(pv_view *out, const void *data, pv_dtype dtype, pv_space space,
                           int64_t planes, int64_t rows, int64_t columns, int64_t plane_pitch,
                           int64_t row_pitch) {
    return make_read_only(out, (pv_view_3d)(out, (void *)data, dtype, space, planes, rows, columns,
                                            plane_pitch, row_pitch));
}

pv_status pv_view_bits_const(pv_view *out, const void *buffer, int64_t size_bytes, pv_dtype dtype,
                             pv_space space, int32_t rank, const int64_t *extent,
                             const int64_t *step_bits, int64_t start_bits) {
    return make_read_only(out, (pv_view_bits)(out, (void *)buffer, size_bytes, dtype, space, rank,
                                              extent, step_bits, start_bits));
}
