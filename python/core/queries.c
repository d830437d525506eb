/* What the library says of types, formats, itself and the machine. */
#include "core.h"

static PyObject *parse_dtype(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(args, "s", &name)) {
        return NULL;
    }
    pv_dtype dtype = 0;
    const pv_status status = pv_dtype_parse(&dtype, name);
    return status == PV_OK ? PyLong_FromUnsignedLong(dtype) : pvp_raise(status);
}

static PyObject *describe_dtype(PyObject *Py_UNUSED(module), PyObject *args) {
    pv_dtype dtype = 0;
    if (!PyArg_ParseTuple(args, "I", &dtype)) {
        return NULL;
    }
    char name[PV_DTYPE_NAME_SIZE];
    return Py_BuildValue("siNNN", pv_dtype_name(dtype, name), pv_dtype_bits(dtype),
                         PyBool_FromLong(pv_dtype_is_integer(dtype)),
                         PyBool_FromLong(pv_dtype_is_complex(dtype)),
                         PyBool_FromLong(dtype & PV_BE));
}

static PyObject *format_name(PyObject *Py_UNUSED(module), PyObject *args) {
    int index = 0;
    return PyArg_ParseTuple(args, "i", &index) ? Py_BuildValue("z", pv_format_name(index)) : NULL;
}

static PyObject *describe_format(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *format = NULL;
    if (!PyArg_ParseTuple(args, "s", &format)) {
        return NULL;
    }
    pv_format_info info;
    const pv_status status = pv_format_describe(&info, format);
    if (status != PV_OK) {
        return pvp_raise(status);
    }
    return Py_BuildValue("ssiiIINNNN", info.name, info.summary, info.group_bytes, info.group_values,
                         info.dtype, info.value_dtype,
                         PyBool_FromLong(info.flags & PV_FORMAT_ENCODES),
                         PyBool_FromLong(info.flags & PV_FORMAT_PLAIN),
                         PyBool_FromLong(info.flags & PV_FORMAT_SCALED),
                         PyBool_FromLong(info.flags & PV_FORMAT_HAS_GAPS));
}

static PyObject *row_bytes(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *format = NULL;
    int64_t count = 0;
    if (!PyArg_ParseTuple(args, "sO&", &format, pvp_parse_int64, &count)) {
        return NULL;
    }
    int64_t bytes = 0;
    const pv_status status = pv_format_row_bytes(format, count, &bytes);
    return status == PV_OK ? PyLong_FromLongLong(bytes) : pvp_raise(status);
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    return PyUnicode_FromString(pv_version());
}

static PyObject *isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    return PyUnicode_FromString(pv_isa());
}

static PyObject *gpu_platform(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    return PyUnicode_FromString(pv_gpu_platform());
}

static PyObject *device_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    PyThreadState *thread = PyEval_SaveThread();
    const int32_t count = pv_device_count();
    PyEval_RestoreThread(thread);
    return PyLong_FromLong(count);
}

PyMethodDef pvp_query_functions[] = {
    {"parse_dtype", parse_dtype, METH_VARARGS, NULL},
    {"describe_dtype", describe_dtype, METH_VARARGS, NULL},
    {"format_name", format_name, METH_VARARGS, NULL},
    {"describe_format", describe_format, METH_VARARGS, NULL},
    {"row_bytes", row_bytes, METH_VARARGS,
     "row_bytes(format, count, /)\n--\n\nThe bytes that a row of `count` values takes."},
    {"version", version, METH_NOARGS, NULL},
    {"isa", isa, METH_NOARGS,
     "isa()\n--\n\nThe instruction set of CPU calls: 'scalar', 'avx2', 'avx512' or 'neon'."},
    {"gpu_platform", gpu_platform, METH_NOARGS,
     "gpu_platform()\n--\n\nWhat the library was built for: 'cuda', 'hip' or 'none'."},
    {"device_count", device_count, METH_NOARGS,
     "device_count()\n--\n\nThe number of usable GPUs. Asking starts CUDA."},
    {0},
};
