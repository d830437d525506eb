/* What the files of the extension pitchview._core share. It binds the public C API through
 * Python's stable ABI, and knows no array library: python/pitchview/ does. _core.pyi describes it
 * as Python sees it. */
#ifndef PVP_CORE_H
#define PVP_CORE_H

#define Py_LIMITED_API 0x030B0000 /* NOLINT(bugprone-reserved-identifier) */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pitchview/pitchview.h>

#include <stdlib.h>
#include <string.h>

/* A slot of a type takes its function as `void *`, which POSIX allows and ISO C does not. */
#define PVP_SLOT(name, function)                                                                   \
    { name, __extension__(void *)(function) }

/* ---- errors.c ---- */

extern PyObject *pvp_error_class;

/* Raises pitchview.Error with the thread's last message, and returns NULL. */
PyObject *pvp_raise(pv_status status);

/* The same with a message of the binding's own. */
__attribute__((format(printf, 2, 3))) PyObject *pvp_refuse(pv_status status, const char *format,
                                                           ...);

/* Returns None for PV_OK, and otherwise raises. */
PyObject *pvp_none_or_raise(pv_status status);

/* ---- span.c ---- */

/* The base of pitchview.View: a pv_view that never changes, and what keeps its memory alive. */
typedef struct pvp_span {
    PyObject ob_base;
    pv_view view;
    PyObject *base;    /* The caller's array, or None. */
    PyObject *library; /* The Python object that knows that kind of array. */
    PyObject *keeper;  /* A capsule that owns the memory, the span that has `buffer`, or NULL. */
    Py_buffer buffer;  /* An export of `base`, if its `obj` is set. */
} pvp_span;

extern PyType_Spec pvp_span_spec;
extern PyTypeObject *pvp_span_type;
extern PyTypeObject *pvp_view_class; /* The subclass that every new span has. */

/* Returns a span with a zeroed view. */
pvp_span *pvp_span_new(PyObject *base, PyObject *library, PyObject *keeper);

/* Returns a span of the same memory as `parent`, or raises `status` if that is a failure. */
PyObject *pvp_span_derive(pvp_span *parent, const pv_view *view, pv_status status);

/* A number for each axis. */
typedef struct pvp_axes {
    int32_t count;
    int64_t entry[PV_MAX_RANK];
} pvp_axes;

/* These are converters for PyArg_ParseTuple(): to a pvp_axes, an int64_t and a pv_stream. */
int pvp_parse_axes(PyObject *sequence, void *axes);
int pvp_parse_int64(PyObject *number, void *value);
int pvp_parse_stream(PyObject *handle, void *stream);

/* ---- span_methods.c ---- */

extern PyMethodDef pvp_span_methods[];

/* ---- exchange.c ---- */

extern PyMethodDef pvp_exchange_functions[];

/* ---- call.c ---- */

/* The operations that have no pv_op. */
enum {
    PVP_OP_MEASURE = -1,
    PVP_OP_COMPUTE_SCALES = -2,
    PVP_OP_FILL = -3 /* Its value is the option pad_value, and its source is unused. */
};

/* The base of pitchview.Job. `job` and the others point into this object and its operands. */
typedef struct pvp_call {
    PyObject ob_base;
    pv_job job;
    pv_options options;
    pv_stats stats;
    pv_dtype target;    /* For PVP_OP_COMPUTE_SCALES. */
    float *levels;      /* Owned. */
    PyObject *format;   /* The text behind job.format, or NULL. */
    PyObject *operands; /* A dict of the spans, by their names in C. */
    /* Borrowed: the first operand on a GPU, and whether another has another library or GPU. */
    pvp_span *first_on_gpu;
    bool has_many_places;
    bool chose_specialize; /* The options said whether to compile. */
} pvp_call;

extern PyType_Spec pvp_call_spec;
extern PyTypeObject *pvp_call_type;
extern PyMethodDef pvp_call_functions[];

/* Makes `span` the operand `name`, and returns its view. NULL means that it raised. */
const pv_view *pvp_add_operand(pvp_call *call, PyObject *name, PyObject *span);

/* Returns the jobs of a tuple of calls, to be given to PyMem_Free(). NULL means that it raised. */
pv_job *pvp_jobs_of(PyObject *calls);

/* Returns the members of a pitchview.Explanation, or raises `status` if that is a failure. */
PyObject *pvp_explanation(const pv_explanation *found, pv_status status);

/* ---- options.c ---- */

/* Fills in a call's options from a dict of keywords. False means that it raised. */
bool pvp_parse_options(pvp_call *call, PyObject *keywords);

/* Reads a whole number from 0 to 2^64 - 1. False means that it raised. */
bool pvp_parse_unsigned(const char *name, PyObject *number, uint64_t *value);

/* Finds a name in a list that ends with NULL. -1 means that it raised. */
int32_t pvp_parse_choice(const char *name, PyObject *given, const char *const *choices);

/* ---- plan.c ---- */

extern PyType_Spec pvp_plan_spec;

/* ---- queries.c ---- */

extern PyMethodDef pvp_query_functions[];

/* ---- streams.c ---- */

extern PyMethodDef pvp_stream_functions[];

#endif
