/* Reporting failures. A function returns a pv_status, and records a message for the calling thread,
 * which pv_last_error() gives to the user. */
#ifndef PVI_BASE_ERROR_H
#define PVI_BASE_ERROR_H

#include <pitchview/status.h>

#ifdef __cplusplus
extern "C"
#endif
    void
    pvi_set_error(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Records a message and gives `status`. A macro, so that analysers see which value comes back. */
#define PVI_FAIL(status, ...) (pvi_set_error(__VA_ARGS__), (pv_status)(status))

/* Returns from the calling function if `call` fails. For functions with nothing to clean up. */
#define PVI_TRY(call)                                                                              \
    do {                                                                                           \
        const pv_status tried_ = (call);                                                           \
        if (tried_ != PV_OK) {                                                                     \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* Refuses a NULL argument. `name` is what the message calls it. */
static inline pv_status pvi_require(const void *pointer, const char *name) {
    return pointer ? PV_OK : PVI_FAIL(PV_ERR_ARGUMENT, "%s is NULL", name);
}

/* Keeps the first failure on a clean-up path, which goes on after one. */
static inline pv_status pvi_first_failure(pv_status first, pv_status second) {
    return first != PV_OK ? first : second;
}

#endif
