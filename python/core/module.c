/* Puts the extension together. */
#include "core.h"

/* The classes that Python defines, and that objects made here must have. */
static PyObject *set_classes(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *error = NULL;
    PyTypeObject *view = NULL;
    if (!PyArg_ParseTuple(args, "OO!", &error, &PyType_Type, &view)) {
        return NULL;
    }
    if (!PyType_IsSubtype(view, pvp_span_type)) {
        return PyErr_Format(PyExc_TypeError, "%R is not a subclass of Span", view);
    }
    pvp_error_class = Py_NewRef(error);
    pvp_view_class = (PyTypeObject *)Py_NewRef((PyObject *)view);
    return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {{"set_classes", set_classes, METH_VARARGS, NULL}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pitchview._core", .m_size = -1,
                                 .m_methods = functions};

/* The reference that this returns is kept for the life of the process. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static bool fill(PyObject *module) {
    static const struct {
        const char *name;
        pv_op op;
    } ops[] = {
        {"CONVERT", PV_OP_CONVERT},
        {"UNPACK", PV_OP_UNPACK},
        {"PACK", PV_OP_PACK},
        {"PROMOTE", PV_OP_PROMOTE},
        {"QUANTIZE", PV_OP_QUANTIZE},
        {"COPY", PV_OP_COPY},
        {"QUANTIZE_AUTO", PV_OP_QUANTIZE_AUTO},
        {"DECODE", PV_OP_DECODE},
        {"ENCODE", PV_OP_ENCODE},
        {"FILL", PVP_OP_FILL},
        {"MEASURE", PVP_OP_MEASURE},
        {"COMPUTE_SCALES", PVP_OP_COMPUTE_SCALES},
    };
    PyMethodDef *const lists[] = {pvp_exchange_functions, pvp_call_functions, pvp_query_functions,
                                  pvp_stream_functions};
    bool filled = true;
    for (size_t i = 0; filled && i < sizeof ops / sizeof ops[0]; i++) {
        filled = PyModule_AddIntConstant(module, ops[i].name, ops[i].op) == 0;
    }
    for (size_t i = 0; filled && i < sizeof lists / sizeof lists[0]; i++) {
        filled = PyModule_AddFunctions(module, lists[i]) == 0;
    }
    pvp_span_type = filled ? add_type(module, &pvp_span_spec) : NULL;
    pvp_call_type = pvp_span_type ? add_type(module, &pvp_call_spec) : NULL;
    return pvp_call_type && add_type(module, &pvp_plan_spec);
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module)) {
        Py_CLEAR(module);
    }
    return module;
}
