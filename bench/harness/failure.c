/* Keeps the message that says why the present item failed. */
#include "harness/bench.h"

#include <stdarg.h>
#include <stdio.h>

static char message[MESSAGE_SIZE];

bool failure(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return false;
}

bool succeeded(pv_status status) {
    return status == PV_OK || failure("%s: %s", pv_status_name(status), pv_last_error());
}

const char *last_failure(void) {
    return message;
}
