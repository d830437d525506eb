/* Where a span's memory comes from and goes to: the buffer protocol, DLPack and the library's own
 * allocator. */
#include "core.h"

#include <pitchview/dlpack.h>

static const char versioned_name[] = "dltensor_versioned";
static const char legacy_name[] = "dltensor";
static const char buffer_name[] = "pv_buffer";

static PyObject *keep_or_raise(pvp_span *span, pv_status status) {
    if (status == PV_OK) {
        return (PyObject *)span;
    }
    pvp_raise(status);
    Py_DECREF(span);
    return NULL;
}

/* ---- The buffer protocol ---- */

static pv_status describe_buffer(pv_view *view, const Py_buffer *buffer, pv_dtype dtype) {
    if (buffer->ndim > PV_MAX_RANK) {
        return pv_set_error(PV_ERR_SHAPE, "the array has more than 8 axes, the most of any view");
    }
    if (pv_dtype_bits(dtype) > 8 * buffer->itemsize) {
        return pv_set_error(PV_ERR_TYPE, "the buffer's items are narrower than its type");
    }
    view->data = buffer->buf;
    view->dtype = dtype;
    view->rank = buffer->ndim;
    view->flags = buffer->readonly ? PV_READ_ONLY : 0;
    /* ctypes gives no strides, even when it is asked for them. */
    int64_t dense_pitch = buffer->itemsize;
    for (int axis = buffer->ndim - 1; axis >= 0; axis--) {
        view->extent[axis] = buffer->shape[axis];
        view->pitch[axis] = buffer->strides ? buffer->strides[axis] : dense_pitch;
        dense_pitch *= buffer->strides ? 1 : buffer->shape[axis];
    }
    return pv_view_check(view);
}

/* The type is given and not asked for, since NumPy cannot spell those of ml_dtypes in a buffer. */
static PyObject *span_of_buffer(PyObject *array, PyObject *library, pv_dtype dtype) {
    pvp_span *span = pvp_span_new(array, library, NULL);
    if (!span || PyObject_GetBuffer(array, &span->buffer, PyBUF_STRIDES) != 0) {
        Py_XDECREF((PyObject *)span);
        return NULL;
    }
    return keep_or_raise(span, describe_buffer(&span->view, &span->buffer, dtype));
}

static PyObject *from_buffer(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    PyObject *library = NULL;
    pv_dtype dtype = 0;
    return PyArg_ParseTuple(args, "OOI", &array, &library, &dtype)
               ? span_of_buffer(array, library, dtype)
               : NULL;
}

/* `state` is a library, its mapping from dtypes to our codes, and the string "dtype". */
static PyObject *from_typed_buffer(PyObject *state, PyObject *array) {
    PyObject *native = PyObject_GetAttr(array, PyTuple_GetItem(state, 2));
    PyObject *code = native ? PyObject_GetItem(PyTuple_GetItem(state, 1), native) : NULL;
    const pv_dtype dtype = code ? (pv_dtype)PyLong_AsLong(code) : 0;
    Py_XDECREF(code);
    Py_XDECREF(native);
    return PyErr_Occurred() ? NULL : span_of_buffer(array, PyTuple_GetItem(state, 0), dtype);
}

/* Makes the function that takes NumPy's arrays. In Python it would cost as much as a small call. */
static PyObject *buffer_importer(PyObject *Py_UNUSED(module), PyObject *args) {
    static PyMethodDef definition = {"view", from_typed_buffer, METH_O, NULL};
    PyObject *library = NULL;
    PyObject *codes = NULL;
    PyObject *state =
        PyArg_ParseTuple(args, "OO", &library, &codes)
            ? Py_BuildValue("OON", library, codes, PyUnicode_InternFromString("dtype"))
            : NULL;
    PyObject *function = state ? PyCFunction_New(&definition, state) : NULL;
    Py_XDECREF(state);
    return function;
}

/* `importers` maps a type of array to the function that views one. */
static PyObject *view_by_type(PyObject *importers, PyObject *array) {
    PyObject *importer = PyDict_GetItem(importers, (PyObject *)Py_TYPE(array));
    return importer ? PyObject_CallFunctionObjArgs(importer, array, NULL)
                    : PyObject_CallMethod(importers, "learn", "(O)", array);
}

/* Makes as_view(), which every call uses for each array. */
static PyObject *dispatcher(PyObject *Py_UNUSED(module), PyObject *importers) {
    static PyMethodDef definition = {"as_view", view_by_type, METH_O, NULL};
    return PyCFunction_New(&definition, importers);
}

/* ---- DLPack ---- */

/* The capsule is kept and not consumed, so its maker's destructor releases the tensor. */
static PyObject *from_dlpack(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    PyObject *library = NULL;
    PyObject *capsule = NULL;
    if (!PyArg_ParseTuple(args, "OOO", &array, &library, &capsule)) {
        return NULL;
    }
    const bool is_versioned = PyCapsule_IsValid(capsule, versioned_name);
    if (!is_versioned && !PyCapsule_IsValid(capsule, legacy_name)) {
        return PyErr_Format(PyExc_TypeError, "__dlpack__() gave %R, not an unused tensor", capsule);
    }
    const void *tensor = PyCapsule_GetPointer(capsule, is_versioned ? versioned_name : legacy_name);
    pvp_span *span = pvp_span_new(array, library, capsule);
    if (!span) {
        return NULL;
    }
    const DLManagedTensor *legacy = tensor;
    return keep_or_raise(span, is_versioned
                                   ? pv_view_from_dlpack(&span->view, tensor)
                                   : pv_view_from_dltensor(&span->view, &legacy->dl_tensor));
}

/* A receiver may call this on any thread, and after Python has shut down. */
static void release_span(void *span) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(span);
        PyGILState_Release(state);
    }
}

/* A receiver renames the capsule when it takes the tensor over. */
static void delete_unused_tensor(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        DLManagedTensorVersioned *tensor = PyCapsule_GetPointer(capsule, versioned_name);
        tensor->deleter(tensor);
    } else if (PyCapsule_IsValid(capsule, legacy_name)) {
        DLManagedTensor *tensor = PyCapsule_GetPointer(capsule, legacy_name);
        tensor->deleter(tensor);
    }
}

static PyObject *to_dlpack(PyObject *Py_UNUSED(module), PyObject *args) {
    pvp_span *span = NULL;
    int is_versioned = 0;
    if (!PyArg_ParseTuple(args, "O!p", pvp_span_type, &span, &is_versioned)) {
        return NULL;
    }
    DLManagedTensorVersioned *versioned = NULL;
    DLManagedTensor *legacy = NULL;
    if ((is_versioned ? pv_view_to_dlpack(&versioned, &span->view, release_span, span)
                      : pv_view_to_dlpack_legacy(&legacy, &span->view, release_span, span))) {
        PyErr_SetString(PyExc_BufferError, pv_last_error());
        return NULL;
    }
    Py_INCREF((PyObject *)span);
    PyObject *capsule = is_versioned
                            ? PyCapsule_New(versioned, versioned_name, delete_unused_tensor)
                            : PyCapsule_New(legacy, legacy_name, delete_unused_tensor);
    if (!capsule) {
        is_versioned ? versioned->deleter(versioned) : legacy->deleter(legacy);
    }
    return capsule;
}

static PyObject *dlpack_device(PyObject *Py_UNUSED(module), PyObject *args) {
    pvp_span *span = NULL;
    if (!PyArg_ParseTuple(args, "O!", pvp_span_type, &span)) {
        return NULL;
    }
    const DLDevice device = pv_dl_device_(&span->view);
    return Py_BuildValue("ii", device.device_type, device.device_id);
}

/* ---- The library's own GPU memory ---- */

/* It is in the default stream's order. The collector may free it at any time, when a wait for the
 * GPU could break the capture of a graph. */
static void free_buffer(PyObject *capsule) {
    pv_buffer *buffer = PyCapsule_GetPointer(capsule, buffer_name);
    PyThreadState *thread = PyEval_SaveThread();
    (void)pv_free_async(buffer, NULL);
    PyEval_RestoreThread(thread);
    PyMem_Free(buffer);
}

static PyObject *allocate_on_gpu(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *library = NULL;
    int device = 0;
    pvp_axes shape;
    if (!PyArg_ParseTuple(args, "OiO&", &library, &device, pvp_parse_axes, &shape)) {
        return NULL;
    }
    pv_buffer *buffer = PyMem_Calloc(1, sizeof *buffer);
    PyObject *capsule = buffer ? PyCapsule_New(buffer, buffer_name, free_buffer) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_Free(buffer);
        return NULL;
    }
    pvp_span *span = pvp_span_new(Py_None, library, capsule);
    Py_DECREF(capsule);
    if (!span) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    const pv_status status =
        pv_alloc_async(buffer, PV_U8, device, shape.count, shape.entry, 0, NULL);
    PyEval_RestoreThread(thread);
    span->view = buffer->view;
    return keep_or_raise(span, status);
}

PyMethodDef pvp_exchange_functions[] = {
    {"from_buffer", from_buffer, METH_VARARGS, NULL},
    {"buffer_importer", buffer_importer, METH_VARARGS, NULL},
    {"dispatcher", dispatcher, METH_O, NULL},
    {"from_dlpack", from_dlpack, METH_VARARGS, NULL},
    {"to_dlpack", to_dlpack, METH_VARARGS, NULL},
    {"dlpack_device", dlpack_device, METH_VARARGS, NULL},
    {"allocate_on_gpu", allocate_on_gpu, METH_VARARGS, NULL},
    {0},
};
