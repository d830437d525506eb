/* Each thread's last error message, and the public calls on statuses. */
#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_BYTES = 768
};

static _Thread_local char last_message[MESSAGE_BYTES];

void pvi_set_error(const char *format, ...) {
    /* An argument may be the previous message, so the new one is built aside. */
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, strlen(message) + 1);
}

const char *pv_last_error(void) {
    return last_message;
}

pv_status pv_set_error(pv_status status, const char *message) {
    return PVI_FAIL(status, "%s", message ? message : pv_status_name(status));
}

const char *pv_status_name(pv_status status) {
    static const char *const names[] = {
        [PV_OK] = "PV_OK",
        [PV_ERR_ARGUMENT] = "PV_ERR_ARGUMENT",
        [PV_ERR_TYPE] = "PV_ERR_TYPE",
        [PV_ERR_SHAPE] = "PV_ERR_SHAPE",
        [PV_ERR_RANGE] = "PV_ERR_RANGE",
        [PV_ERR_MEMORY] = "PV_ERR_MEMORY",
        [PV_ERR_NO_DEVICE] = "PV_ERR_NO_DEVICE",
        [PV_ERR_CUDA] = "PV_ERR_CUDA",
        [PV_ERR_UNSUPPORTED] = "PV_ERR_UNSUPPORTED",
        [PV_ERR_IO] = "PV_ERR_IO",
        [PV_ERR_FORMAT] = "PV_ERR_FORMAT",
    };
    const bool known = status >= 0 && (size_t)status < sizeof names / sizeof names[0];
    return known ? names[status] : "unknown status";
}
