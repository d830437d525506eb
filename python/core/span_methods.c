/* A span's methods. Each is one call of view.h or wrap.h, on which View builds NumPy's manners. */
#include "core.h"

static PyObject *slice(PyObject *self, PyObject *args) {
    pvp_span *span = (pvp_span *)self;
    int axis = 0;
    pvp_axes range;
    if (!PyArg_ParseTuple(args, "iO&", &axis, pvp_parse_axes, &range)) {
        return NULL;
    }
    pv_view out;
    const int64_t *at = range.entry;
    return pvp_span_derive(span, &out, pv_view_slice(&out, &span->view, axis, at[0], at[1], at[2]));
}

static PyObject *fix_index(PyObject *self, PyObject *args) {
    pvp_span *span = (pvp_span *)self;
    int axis = 0;
    int64_t at = 0;
    if (!PyArg_ParseTuple(args, "iO&", &axis, pvp_parse_int64, &at)) {
        return NULL;
    }
    pv_view out;
    return pvp_span_derive(span, &out, pv_view_index(&out, &span->view, axis, at));
}

static PyObject *permute(PyObject *self, PyObject *given) {
    pvp_span *span = (pvp_span *)self;
    pvp_axes axes;
    if (!pvp_parse_axes(given, &axes)) {
        return NULL;
    }
    if (axes.count != span->view.rank) {
        return pvp_refuse(PV_ERR_SHAPE, "%d axes are named, but the view has %d", axes.count,
                          span->view.rank);
    }
    int32_t order[PV_MAX_RANK];
    for (int32_t i = 0; i < axes.count; i++) {
        order[i] = (int32_t)axes.entry[i];
    }
    pv_view out;
    return pvp_span_derive(span, &out, pv_view_permute(&out, &span->view, order));
}

static PyObject *with_shape(PyObject *self, PyObject *given, __typeof__(pv_view_reshape) *change) {
    pvp_span *span = (pvp_span *)self;
    pvp_axes shape;
    pv_view out;
    return pvp_parse_axes(given, &shape)
               ? pvp_span_derive(span, &out, change(&out, &span->view, shape.count, shape.entry))
               : NULL;
}

static PyObject *reshape(PyObject *self, PyObject *shape) {
    return with_shape(self, shape, pv_view_reshape);
}

static PyObject *broadcast(PyObject *self, PyObject *shape) {
    return with_shape(self, shape, pv_view_broadcast);
}

static PyObject *reinterpret(PyObject *self, PyObject *args) {
    pvp_span *span = (pvp_span *)self;
    pv_dtype dtype = 0;
    pv_view out;
    return PyArg_ParseTuple(args, "I", &dtype)
               ? pvp_span_derive(span, &out, pv_view_reinterpret(&out, &span->view, dtype))
               : NULL;
}

static PyObject *as_real(PyObject *self, PyObject *Py_UNUSED(none)) {
    pvp_span *span = (pvp_span *)self;
    pv_view out;
    return pvp_span_derive(span, &out, pv_view_as_real(&out, &span->view));
}

static PyObject *as_complex(PyObject *self, PyObject *Py_UNUSED(none)) {
    pvp_span *span = (pvp_span *)self;
    pv_view out;
    return pvp_span_derive(span, &out, pv_view_as_complex(&out, &span->view));
}

static PyObject *with_readonly(PyObject *self, PyObject *readonly) {
    pvp_span *span = (pvp_span *)self;
    pv_view out = span->view;
    out.flags = readonly == Py_True ? PV_READ_ONLY : 0;
    return pvp_span_derive(span, &out, PV_OK);
}

/* Any layout within a span of dense bytes. */
static PyObject *lay_out(PyObject *self, PyObject *args) {
    pvp_span *span = (pvp_span *)self;
    const pv_view *bytes = &span->view;
    pv_dtype dtype = 0;
    pvp_axes shape;
    pvp_axes steps;
    int64_t start_bits = 0;
    if (!PyArg_ParseTuple(args, "IO&O&O&", &dtype, pvp_parse_axes, &shape, pvp_parse_axes, &steps,
                          pvp_parse_int64, &start_bits)) {
        return NULL;
    }
    if (!pv_view_is_dense(bytes) || bytes->bit_offset != 0) {
        char text[PV_DESCRIPTION_SIZE];
        return pvp_refuse(PV_ERR_SHAPE,
                          "the data is %s; a shape or start can only be laid over row-major data "
                          "that starts on a byte and has no gaps",
                          pv_view_describe(bytes, text, sizeof text));
    }
    pv_view out = {0};
    const int64_t size_bytes = pv_view_count(bytes) * pv_dtype_bits(bytes->dtype) / 8;
    const pv_status status = pv_view_bits(&out, bytes->data, size_bytes, dtype, bytes->space,
                                          shape.count, shape.entry, steps.entry, start_bits);
    out.device = bytes->device;
    out.flags = bytes->flags;
    return pvp_span_derive(span, &out, status);
}

static PyObject *print(PyObject *self, PyObject *args) {
    int64_t edge = 0;
    if (!PyArg_ParseTuple(args, "O&", pvp_parse_int64, &edge)) {
        return NULL;
    }
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    if (!file) {
        return PyErr_NoMemory();
    }
    const pv_status status = pv_view_print(&((pvp_span *)self)->view, file, edge);
    const bool closed = fclose(file) == 0;
    PyObject *result = NULL;
    if (status != PV_OK) {
        pvp_raise(status);
    } else {
        /* The newline at the end is left out. */
        result =
            closed ? PyUnicode_FromStringAndSize(text, (Py_ssize_t)length - 1) : PyErr_NoMemory();
    }
    free(text);
    return result;
}

PyMethodDef pvp_span_methods[] = {
    {"_slice", slice, METH_VARARGS, NULL},
    {"_index", fix_index, METH_VARARGS, NULL},
    {"_permute", permute, METH_O, NULL},
    {"_reshape", reshape, METH_O, NULL},
    {"_broadcast", broadcast, METH_O, NULL},
    {"_reinterpret", reinterpret, METH_VARARGS, NULL},
    {"_with_readonly", with_readonly, METH_O, NULL},
    {"_lay_out", lay_out, METH_VARARGS, NULL},
    {"_print", print, METH_VARARGS, NULL},
    {"as_real", as_real, METH_NOARGS,
     "as_real($self, /)\n--\n\nShow a complex view as a real one with a last axis of 2."},
    {"as_complex", as_complex, METH_NOARGS,
     "as_complex($self, /)\n--\n\nShow a real view with a dense last axis of 2 as complex."},
    {0},
};
