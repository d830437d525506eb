/* The type Call, which is one operation with all its arguments, and lists of those. */
#include "core.h"

#include <structmember.h>

PyTypeObject *pvp_call_type;

/* A call on a GPU that moves this many bytes compiles its kernel, unless its options say. */
static double specialize_bytes = 32 << 20;

static PyObject *dst_name;
static PyObject *src_name;

static const char *const methods[] = {
    [PV_METHOD_ABSMAX] = "absmax", [PV_METHOD_MINMAX] = "minmax", [PV_METHOD_MX] = "mx",
    [PV_METHOD_POW2] = "pow2",     [PV_METHOD_RANGE] = "range",   NULL,
};

const pv_view *pvp_add_operand(pvp_call *call, PyObject *name, PyObject *span) {
    if (!PyObject_TypeCheck(span, pvp_span_type)) {
        PyErr_Format(PyExc_TypeError, "%U is %R; it must be an array", name, span);
        return NULL;
    }
    pvp_span *operand = (pvp_span *)span;
    const pv_view *view = &operand->view;
    if (view->space >= PV_DEVICE) {
        call->first_on_gpu = call->first_on_gpu ? call->first_on_gpu : operand;
        call->has_many_places |= operand->library != call->first_on_gpu->library ||
                                 view->device != call->first_on_gpu->view.device;
    }
    return PyDict_SetItem(call->operands, name, span) == 0 ? view : NULL;
}

static double bytes_of(const pv_view *view) {
    return view ? (double)pv_view_count(view) * pv_dtype_bits(view->dtype) / 8 : 0;
}

static bool add_sides(pvp_call *call, PyObject *dst, PyObject *src) {
    if (!src_name) {
        dst_name = PyUnicode_InternFromString("dst");
        src_name = dst_name ? PyUnicode_InternFromString("src") : NULL;
    }
    call->operands = src_name ? PyDict_New() : NULL;
    if (!call->operands) {
        return false;
    }
    call->job.dst = dst == Py_None ? NULL : pvp_add_operand(call, dst_name, dst);
    call->job.src = PyErr_Occurred() ? NULL : pvp_add_operand(call, src_name, src);
    return call->job.src;
}

/* `detail` is the format or the method, for an op that has one. */
static bool add_detail(pvp_call *call, PyObject *detail) {
    const pv_op op = call->job.op;
    if (op == PV_OP_DECODE || op == PV_OP_ENCODE) {
        call->format = Py_NewRef(detail);
        return PyArg_Parse(detail, "s", &call->job.format);
    }
    if (op == PV_OP_QUANTIZE_AUTO || op == PVP_OP_COMPUTE_SCALES) {
        call->job.method = pvp_parse_choice("method", detail, methods);
    }
    return call->job.method >= 0;
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    pvp_call *call = (pvp_call *)PyType_GenericAlloc(type, 0);
    PyObject *dst = NULL;
    PyObject *src = NULL;
    PyObject *options = NULL;
    PyObject *detail = Py_None;
    if (!call ||
        !PyArg_ParseTuple(args, "iOOO!|OI", &call->job.op, &dst, &src, &PyDict_Type, &options,
                          &detail, &call->target) ||
        !add_sides(call, dst, src) || !add_detail(call, detail) ||
        !pvp_parse_options(call, options)) {
        Py_XDECREF((PyObject *)call);
        return NULL;
    }
    call->job.opt = &call->options;
    if (call->first_on_gpu && !call->chose_specialize &&
        bytes_of(call->job.dst) + bytes_of(call->job.src) >= specialize_bytes) {
        call->options.flags |= PV_SPECIALIZE;
    }
    return (PyObject *)call;
}

static void deallocate(pvp_call *call) {
    PyTypeObject *type = Py_TYPE((PyObject *)call);
    PyObject_GC_UnTrack(call);
    PyMem_Free(call->levels);
    Py_XDECREF(call->format);
    Py_XDECREF(call->operands);
    PyObject_GC_Del(call);
    Py_DECREF(type);
}

/* The operands are not visited, so that the collector never empties their dict under `job`. */
static int traverse(PyObject *call, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(call));
    return 0;
}

static pv_status dispatch(const pvp_call *call, pv_stream stream) {
    const pv_job *job = &call->job;
    switch (job->op) {
    case PVP_OP_MEASURE:
        return pv_measure(&call->stats, job->src, job->opt, stream);
    case PVP_OP_COMPUTE_SCALES:
        return pv_compute_scales(job->src, call->target, job->method, job->opt, stream);
    case PVP_OP_FILL:
        return pv_fill(job->dst, call->options.pad_value, stream);
    case PV_OP_QUANTIZE_AUTO:
        return pv_quantize_auto(job->dst, job->src, job->method, job->opt, stream);
    case PV_OP_DECODE:
        return pv_decode(job->dst, job->src, job->format, job->opt, stream);
    case PV_OP_ENCODE:
        return pv_encode(job->dst, job->src, job->format, job->opt, stream);
    default:
        return pv_run(job->op, job->dst, job->src, job->opt, stream);
    }
}

static PyObject *launch(PyObject *self, PyObject *handle) {
    pv_stream stream = NULL;
    if (!pvp_parse_stream(handle, &stream)) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    const pv_status status = dispatch((pvp_call *)self, stream);
    PyEval_RestoreThread(thread);
    return pvp_none_or_raise(status);
}

PyObject *pvp_explanation(const pv_explanation *found, pv_status status) {
    static const char *const paths[] = {[PV_PATH_EMPTY] = "empty",
                                        [PV_PATH_ROWS] = "rows",
                                        [PV_PATH_TILED] = "tiled",
                                        [PV_PATH_GENERAL] = "general"};
    if (status != PV_OK) {
        return pvp_raise(status);
    }
    return Py_BuildValue("sssNiLLNNN", found->kernel, found->reason, paths[found->path],
                         found->device < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(found->device),
                         found->rank, (long long)found->row_length, (long long)found->launches,
                         PyBool_FromLong(found->compiled), PyBool_FromLong(found->staged),
                         PyBool_FromLong(found->temporary));
}

static PyObject *explain(PyObject *self, PyObject *Py_UNUSED(none)) {
    const pv_job *job = &((pvp_call *)self)->job;
    pv_explanation found;
    return pvp_explanation(&found, pv_explain(&found, job->op, job->dst, job->src, job->opt));
}

static PyMethodDef call_methods[] = {
    {"_launch", launch, METH_O, NULL},
    {"_explain", explain, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"_op", T_INT, offsetof(pvp_call, job.op), READONLY, NULL},
    {"_first_on_gpu", T_OBJECT, offsetof(pvp_call, first_on_gpu), READONLY, NULL},
    {"_has_many_places", T_BOOL, offsetof(pvp_call, has_many_places), READONLY, NULL},
    {"_operands", T_OBJECT, offsetof(pvp_call, operands), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    PVP_SLOT(Py_tp_new, create),   PVP_SLOT(Py_tp_dealloc, deallocate),
    {Py_tp_methods, call_methods}, PVP_SLOT(Py_tp_traverse, traverse),
    {Py_tp_members, members},      {0},
};

PyType_Spec pvp_call_spec = {
    .name = "pitchview._core.Call",
    .basicsize = sizeof(pvp_call),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .slots = slots,
};

/* ---- Lists ---- */

pv_job *pvp_jobs_of(PyObject *calls) {
    const Py_ssize_t count = PyTuple_Size(calls);
    pv_job *jobs = count < 0 ? NULL : PyMem_Calloc((size_t)count, sizeof *jobs);
    if (count >= 0 && !jobs) {
        PyErr_NoMemory();
    }
    for (Py_ssize_t i = 0; jobs && i < count; i++) {
        PyObject *call = PyTuple_GetItem(calls, i);
        if (!PyObject_TypeCheck(call, pvp_call_type)) {
            PyErr_Format(PyExc_TypeError, "job %zd does not come from pitchview.job()", i);
        } else if (((pvp_call *)call)->job.op < 0) {
            pvp_refuse(PV_ERR_ARGUMENT,
                       "job %zd: measure and compute_scales cannot be planned or batched", i);
        } else {
            jobs[i] = ((pvp_call *)call)->job;
            continue;
        }
        PyMem_Free(jobs);
        return NULL;
    }
    return jobs;
}

static PyObject *run_many(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *calls = NULL;
    pv_stream stream = NULL;
    pv_job *jobs = PyArg_ParseTuple(args, "OO&", &calls, pvp_parse_stream, &stream)
                       ? pvp_jobs_of(calls)
                       : NULL;
    if (!jobs) {
        return NULL;
    }
    const int64_t count = PyTuple_Size(calls);
    PyThreadState *thread = PyEval_SaveThread();
    const pv_status status = pv_run_many(jobs, count, stream);
    PyEval_RestoreThread(thread);
    PyMem_Free(jobs);
    return pvp_none_or_raise(status);
}

/* Whether keywords can be read as they are, as those of most small calls can. */
static PyObject *are_plain(PyObject *Py_UNUSED(module), PyObject *keywords) {
    PyObject *key = NULL;
    PyObject *given = NULL;
    bool is_plain = true;
    for (Py_ssize_t position = 0; is_plain && PyDict_Next(keywords, &position, &key, &given);) {
        is_plain = (given == Py_None || PyFloat_CheckExact(given) || PyLong_Check(given) ||
                    PyUnicode_Check(given)) &&
                   PyUnicode_CompareWithASCIIString(key, "block") != 0 &&
                   PyUnicode_CompareWithASCIIString(key, "index_axis") != 0;
    }
    return PyBool_FromLong(is_plain);
}

static PyObject *set_specialize_bytes(PyObject *Py_UNUSED(module), PyObject *args) {
    const double previous = specialize_bytes;
    return PyArg_ParseTuple(args, "d", &specialize_bytes) ? PyFloat_FromDouble(previous) : NULL;
}

PyMethodDef pvp_call_functions[] = {
    {"are_plain", are_plain, METH_O, NULL},
    {"run_many", run_many, METH_VARARGS, NULL},
    {"set_specialize_bytes", set_specialize_bytes, METH_VARARGS, NULL},
    {0},
};
