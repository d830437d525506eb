/* The type Prepared, which is the base of pitchview.Plan. C takes bare pointers in place of a
 * plan's own, so each array is first compared with the one that it replaces. */
#include "core.h"

typedef struct prepared {
    PyObject ob_base;
    pv_plan *plan;
    PyObject *calls; /* A tuple, which keeps the planned memory alive. */
} prepared;

#define BINDING(name)                                                                              \
    { #name, offsetof(pv_bindings, name) }

static const struct {
    const char *name;
    size_t offset;
} bindings_by_name[] = {
    BINDING(dst),        BINDING(src),       BINDING(low_bits),     BINDING(scale),
    BINDING(zero_point), BINDING(offset),    BINDING(global_scale), BINDING(clipped),
    BINDING(src_index),  BINDING(dst_index), BINDING(table),
};

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *calls = NULL;
    pv_job *jobs = PyArg_ParseTuple(args, "O", &calls) ? pvp_jobs_of(calls) : NULL;
    prepared *self = jobs ? (prepared *)PyType_GenericAlloc(type, 0) : NULL;
    if (self) {
        self->calls = Py_NewRef(calls);
        const int64_t count = PyTuple_Size(calls);
        PyThreadState *thread = PyEval_SaveThread();
        const pv_status status = pv_plan_create_many(&self->plan, jobs, count);
        PyEval_RestoreThread(thread);
        if (status != PV_OK) {
            pvp_raise(status);
            Py_CLEAR(self);
        }
    }
    PyMem_Free(jobs);
    return (PyObject *)self;
}

static int traverse(prepared *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->calls);
    return 0;
}

static void deallocate(prepared *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    PyObject_GC_UnTrack(self);
    pv_plan_destroy(self->plan);
    Py_XDECREF(self->calls);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

/* ---- Arrays in place of the planned ones ---- */

static bool has_layout(const pv_view *view, const pv_view *planned) {
    bool same = view->dtype == planned->dtype && view->space == planned->space &&
                view->device == planned->device && view->rank == planned->rank &&
                view->bit_offset == planned->bit_offset;
    for (int32_t axis = 0; same && axis < view->rank; axis++) {
        same = view->extent[axis] == planned->extent[axis] &&
               (view->extent[axis] <= 1 ||
                pv_view_step_bits(view, axis) == pv_view_step_bits(planned, axis));
    }
    return same;
}

static bool is_written(const pv_job *job, const pv_view *operand) {
    const pv_options *opt = job->opt;
    if (operand->flags & PV_READ_ONLY) {
        return false;
    }
    if (operand == opt->low_bits) {
        return job->op == PV_OP_CONVERT
                   ? pv_dtype_bits(job->dst->dtype) <= pv_dtype_bits(job->src->dtype)
                   : job->op != PV_OP_UNPACK && job->op != PV_OP_PROMOTE;
    }
    const bool is_param = operand == opt->scale.view || operand == opt->zero_point.view ||
                          operand == opt->offset.view || operand == opt->global_scale.view;
    return operand == job->dst || operand == opt->clipped ||
           (is_param && job->op == PV_OP_QUANTIZE_AUTO);
}

/* Finds the address with which `given` replaces the operand `name`. False means that it raised. */
static bool replace(const prepared *self, const char *name, PyObject *given, void **data) {
    if (PyTuple_Size(self->calls) != 1) {
        return pvp_refuse(PV_ERR_ARGUMENT, "%s is given, but only a plan of one job takes arrays",
                          name);
    }
    const pvp_call *call = (pvp_call *)PyTuple_GetItem(self->calls, 0);
    const pvp_span *planned = (pvp_span *)PyDict_GetItemString(call->operands, name);
    if (!planned || !PyObject_TypeCheck(given, pvp_span_type)) {
        return pvp_refuse(PV_ERR_ARGUMENT, "a run can only replace a planned array %s with another",
                          name);
    }
    const pv_view *view = &((pvp_span *)given)->view;
    if (!has_layout(view, &planned->view)) {
        char texts[2][PV_DESCRIPTION_SIZE];
        return pvp_refuse(PV_ERR_SHAPE, "%s is %s, but the plan was made for %s", name,
                          pv_view_describe(view, texts[0], sizeof texts[0]),
                          pv_view_describe(&planned->view, texts[1], sizeof texts[1]));
    }
    if ((view->flags & PV_READ_ONLY) && is_written(&call->job, &planned->view)) {
        return pvp_refuse(PV_ERR_ARGUMENT, "%s is read-only, and the plan writes it", name);
    }
    *data = view->data;
    return true;
}

typedef struct run_arguments {
    pv_bindings bindings;
    uint64_t seed;
    uint64_t first_index;
} run_arguments;

static bool bind(const prepared *self, run_arguments *run, const char *name, PyObject *given) {
    for (size_t i = 0; i < sizeof bindings_by_name / sizeof bindings_by_name[0]; i++) {
        if (strcmp(name, bindings_by_name[i].name) == 0) {
            return replace(self, name, given,
                           (void **)((char *)&run->bindings + bindings_by_name[i].offset));
        }
    }
    if (strcmp(name, "seed") == 0) {
        run->bindings.seed = &run->seed;
        return pvp_parse_unsigned(name, given, &run->seed);
    }
    if (strcmp(name, "first_index") == 0) {
        run->bindings.first_index = &run->first_index;
        return pvp_parse_unsigned(name, given, &run->first_index);
    }
    return PyErr_Format(PyExc_TypeError, "a run cannot change '%s'; make another plan", name);
}

/* ---- Running ---- */

static PyObject *launch(PyObject *object, PyObject *args) {
    const prepared *self = (prepared *)object;
    PyObject *changes = NULL;
    pv_stream stream = NULL;
    if (!PyArg_ParseTuple(args, "O!O&", &PyDict_Type, &changes, pvp_parse_stream, &stream)) {
        return NULL;
    }
    run_arguments run = {0};
    PyObject *key = NULL;
    PyObject *given = NULL;
    for (Py_ssize_t position = 0; PyDict_Next(changes, &position, &key, &given);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name || !bind(self, &run, name, given)) {
            return NULL;
        }
    }
    PyThreadState *thread = PyEval_SaveThread();
    const pv_status status = pv_plan_run_with(self->plan, &run.bindings, stream);
    PyEval_RestoreThread(thread);
    return pvp_none_or_raise(status);
}

static PyObject *launch_pairs(PyObject *object, PyObject *args) {
    const prepared *self = (prepared *)object;
    PyObject *dsts = NULL;
    PyObject *srcs = NULL;
    pv_stream stream = NULL;
    if (!PyArg_ParseTuple(args, "O!O!O&", &PyTuple_Type, &dsts, &PyTuple_Type, &srcs,
                          pvp_parse_stream, &stream)) {
        return NULL;
    }
    const Py_ssize_t count = PyTuple_Size(srcs);
    if (PyTuple_Size(dsts) != count) {
        return pvp_refuse(PV_ERR_SHAPE, "there are %zd inputs but %zd outputs", count,
                          PyTuple_Size(dsts));
    }
    void **addresses = PyMem_Calloc(2 * (size_t)count, sizeof *addresses);
    if (!addresses) {
        return PyErr_NoMemory();
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!replace(self, "dst", PyTuple_GetItem(dsts, i), &addresses[i]) ||
            !replace(self, "src", PyTuple_GetItem(srcs, i), &addresses[count + i])) {
            PyMem_Free(addresses);
            return NULL;
        }
    }
    PyThreadState *thread = PyEval_SaveThread();
    const pv_status status = pv_plan_run_many(
        self->plan, addresses, (const void *const *)addresses + count, count, stream);
    PyEval_RestoreThread(thread);
    PyMem_Free(addresses);
    return pvp_none_or_raise(status);
}

static PyObject *explain(PyObject *self, PyObject *Py_UNUSED(none)) {
    pv_explanation found;
    return pvp_explanation(&found, pv_plan_explain(&found, ((prepared *)self)->plan));
}

static PyMethodDef methods[] = {
    {"_launch", launch, METH_VARARGS, NULL},
    {"_launch_pairs", launch_pairs, METH_VARARGS, NULL},
    {"_explain", explain, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    PVP_SLOT(Py_tp_new, create),
    PVP_SLOT(Py_tp_dealloc, deallocate),
    PVP_SLOT(Py_tp_traverse, traverse),
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec pvp_plan_spec = {
    .name = "pitchview._core.Prepared",
    .basicsize = sizeof(prepared),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .slots = slots,
};
