/* The type Span: its life, its attributes, and the arguments that describe one. */
#include "core.h"

#include <structmember.h>

PyTypeObject *pvp_span_type;
PyTypeObject *pvp_view_class;

pvp_span *pvp_span_new(PyObject *base, PyObject *library, PyObject *keeper) {
    pvp_span *span = (pvp_span *)PyType_GenericAlloc(pvp_view_class, 0);
    if (span) {
        span->base = Py_NewRef(base);
        span->library = Py_NewRef(library);
        span->keeper = Py_XNewRef(keeper);
    }
    return span;
}

PyObject *pvp_span_derive(pvp_span *parent, const pv_view *view, pv_status status) {
    if (status != PV_OK) {
        return pvp_raise(status);
    }
    PyObject *keeper = parent->buffer.obj ? (PyObject *)parent : parent->keeper;
    pvp_span *span = pvp_span_new(parent->base, parent->library, keeper);
    if (span) {
        span->view = *view;
    }
    return (PyObject *)span;
}

/* There is no tp_clear, so that a span's memory lasts as long as the span. */
static int traverse(pvp_span *span, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)span));
    Py_VISIT(span->base);
    Py_VISIT(span->library);
    Py_VISIT(span->keeper);
    return 0;
}

static void deallocate(pvp_span *span) {
    PyTypeObject *type = Py_TYPE((PyObject *)span);
    PyObject_GC_UnTrack(span);
    PyBuffer_Release(&span->buffer);
    Py_XDECREF(span->keeper);
    Py_XDECREF(span->library);
    Py_XDECREF(span->base);
    PyObject_GC_Del(span);
    Py_DECREF(type);
}

/* ---- Arguments ---- */

int pvp_parse_int64(PyObject *number, void *value) {
    int overflow = 0;
    *(int64_t *)value = PyLong_AsLongLongAndOverflow(number, &overflow);
    if (overflow) {
        pvp_refuse(PV_ERR_RANGE, "a size, step or index does not fit a signed 64-bit integer");
    }
    return !PyErr_Occurred();
}

int pvp_parse_axes(PyObject *sequence, void *axes) {
    pvp_axes *out = axes;
    const Py_ssize_t count = PySequence_Size(sequence);
    if (count > PV_MAX_RANK) {
        pvp_refuse(PV_ERR_SHAPE, "there are %zd axes; a view has at most %d", count, PV_MAX_RANK);
        return false;
    }
    *out = (pvp_axes){.count = (int32_t)count};
    for (Py_ssize_t axis = 0; axis < count; axis++) {
        PyObject *item = PySequence_GetItem(sequence, axis);
        const bool parsed = item && pvp_parse_int64(item, &out->entry[axis]);
        Py_XDECREF(item);
        if (!parsed) {
            return false;
        }
    }
    return count >= 0;
}

int pvp_parse_stream(PyObject *handle, void *stream) {
    *(pv_stream *)stream = PyLong_AsVoidPtr(handle);
    return !PyErr_Occurred();
}

/* ---- Attributes ---- */

static PyObject *tuple_of(const int64_t *entries, int32_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(entries[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) != 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
    const pv_view *view = &((pvp_span *)self)->view;
    return tuple_of(view->extent, view->rank);
}

static PyObject *get_step_bits(PyObject *self, void *Py_UNUSED(closure)) {
    const pv_view *view = &((pvp_span *)self)->view;
    int64_t steps[PV_MAX_RANK];
    for (int32_t axis = 0; axis < view->rank; axis++) {
        steps[axis] = pv_view_step_bits(view, axis);
    }
    return tuple_of(steps, view->rank);
}

static PyObject *get_size(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLongLong(pv_view_count(&((pvp_span *)self)->view));
}

static PyObject *get_address(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(((pvp_span *)self)->view.data);
}

static PyObject *get_struct_address(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(&((pvp_span *)self)->view);
}

static PyObject *get_readonly(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(((pvp_span *)self)->view.flags & PV_READ_ONLY);
}

static PyObject *get_is_dense(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(pv_view_is_dense(&((pvp_span *)self)->view));
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure)) {
    const pv_view *view = &((pvp_span *)self)->view;
    return view->space >= PV_DEVICE ? PyLong_FromLong(view->device) : Py_NewRef(Py_None);
}

static PyGetSetDef attributes[] = {
    {"shape", get_shape, NULL, "The elements on each axis.", NULL},
    {"step_bits", get_step_bits, NULL, "The bits between neighbours on each axis.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"address", get_address, NULL, "The byte in which the first element starts.", NULL},
    {"struct_address", get_struct_address, NULL,
     "A `const pv_view *` for your own C code, valid for as long as this view.", NULL},
    {"readonly", get_readonly, NULL, "Whether calls refuse to write through it.", NULL},
    {"is_dense", get_is_dense, NULL, "Whether it is row-major with no gap.", NULL},
    {"device", get_device, NULL, "The number of its GPU, or None in host memory.", NULL},
    {0},
};

static PyMemberDef members[] = {
    {"ndim", T_INT, offsetof(pvp_span, view.rank), READONLY, "The number of axes."},
    {"bit_offset", T_UBYTE, offsetof(pvp_span, view.bit_offset), READONLY,
     "The first element's bit in the byte at `address`."},
    {"base", T_OBJECT, offsetof(pvp_span, base), READONLY,
     "The array or buffer whose memory it shows."},
    {"_code", T_UINT, offsetof(pvp_span, view.dtype), READONLY, NULL},
    {"_library", T_OBJECT, offsetof(pvp_span, library), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    PVP_SLOT(Py_tp_dealloc, deallocate), PVP_SLOT(Py_tp_traverse, traverse),
    {Py_tp_getset, attributes},          {Py_tp_members, members},
    {Py_tp_methods, pvp_span_methods},   {0},
};

PyType_Spec pvp_span_spec = {
    .name = "pitchview._core.Span",
    .basicsize = sizeof(pvp_span),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC |
             Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};
