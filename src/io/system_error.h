/* Turns the errno value of a failed file operation into a status and a message. */
#ifndef PVI_IO_SYSTEM_ERROR_H
#define PVI_IO_SYSTEM_ERROR_H

#include "base/error.h"

#include <string.h>

static inline pv_status pvi_check_errno(int error, const char *verb) {
    char reason[128] = "unknown error";
    if (error == 0) {
        return PV_OK;
    }
    (void)strerror_r(error, reason, sizeof reason);
    return PVI_FAIL(PV_ERR_IO, "cannot %s it: %s", verb, reason);
}

/* Puts the file's name before the message of a failure. */
static inline pv_status pvi_blame_file(pv_status status, const char *path) {
    return status == PV_OK ? PV_OK : PVI_FAIL(status, "%.256s: %s", path, pv_last_error());
}

#endif
