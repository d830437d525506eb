/* Turns statuses into pitchview.Error. */
#include "core.h"

PyObject *pvp_error_class;

PyObject *pvp_raise(pv_status status) {
    /* A message may cut a name that it quotes in the middle of a character. */
    const char *text = pv_last_error();
    PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    PyObject *error = PyObject_CallFunction(pvp_error_class, "Ns", message, pv_status_name(status));
    if (error) {
        PyErr_SetObject(pvp_error_class, error);
        Py_DECREF(error);
    }
    return NULL;
}

PyObject *pvp_refuse(pv_status status, const char *format, ...) {
    char message[2 * PV_DESCRIPTION_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return pvp_raise(pv_set_error(status, message));
}

PyObject *pvp_none_or_raise(pv_status status) {
    return status == PV_OK ? Py_NewRef(Py_None) : pvp_raise(status);
}
