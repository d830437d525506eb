/* Orders one library's stream after another's, and waits for one. A stream is its handle. */
#include "core.h"

static const char event_name[] = "pv_event";

static void destroy_event(PyObject *capsule) {
    (void)pv_event_destroy(PyCapsule_GetPointer(capsule, event_name));
}

static PyObject *record_event(PyObject *Py_UNUSED(module), PyObject *args) {
    int device = 0;
    pv_stream stream = NULL;
    if (!PyArg_ParseTuple(args, "iO&", &device, pvp_parse_stream, &stream)) {
        return NULL;
    }
    pv_event event = NULL;
    pv_status status = pv_event_create(&event, device);
    status = status == PV_OK ? pv_event_record(event, stream) : status;
    PyObject *capsule =
        status == PV_OK ? PyCapsule_New(event, event_name, destroy_event) : pvp_raise(status);
    if (!capsule) {
        (void)pv_event_destroy(event);
    }
    return capsule;
}

static PyObject *wait_for_event(PyObject *Py_UNUSED(module), PyObject *args) {
    pv_stream stream = NULL;
    PyObject *capsule = NULL;
    pv_event event = PyArg_ParseTuple(args, "O&O", pvp_parse_stream, &stream, &capsule)
                         ? PyCapsule_GetPointer(capsule, event_name)
                         : NULL;
    return event ? pvp_none_or_raise(pv_stream_wait(stream, event)) : NULL;
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *handle) {
    pv_stream stream = NULL;
    if (!pvp_parse_stream(handle, &stream)) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    const pv_status status = pv_stream_sync(stream);
    PyEval_RestoreThread(thread);
    return pvp_none_or_raise(status);
}

PyMethodDef pvp_stream_functions[] = {
    {"record_event", record_event, METH_VARARGS, NULL},
    {"wait_for_event", wait_for_event, METH_VARARGS, NULL},
    {"synchronize", synchronize, METH_O, NULL},
    {0},
};
