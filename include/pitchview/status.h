/** @file
 * Status codes and error messages.
 */
#ifndef PITCHVIEW_STATUS_H
#define PITCHVIEW_STATUS_H

#include <pitchview/api.h>

#include <stdint.h>

/** @defgroup errors Handling errors
 * A call that is refused has written nothing. After #PV_ERR_CUDA the destination's elements are
 * unspecified and its padding is intact.
 * @{ */

/** #PV_OK, or one of the `PV_ERR_` codes. */
typedef int32_t pv_status;

/** The values of #pv_status. The numbers never change. */
enum pv_status_code {
    PV_OK = 0,              /**< Success. */
    PV_ERR_ARGUMENT = 1,    /**< A NULL, an unknown flag, or an option that does not apply. */
    PV_ERR_TYPE = 2,        /**< An unknown element type, or one that the call cannot take. */
    PV_ERR_SHAPE = 3,       /**< Ranks, extents or steps that do not fit together. */
    PV_ERR_RANGE = 4,       /**< An index or view out of bounds, or a size that overflows. */
    PV_ERR_MEMORY = 5,      /**< An allocation failed. */
    PV_ERR_NO_DEVICE = 6,   /**< No such GPU, no driver, or a build without CUDA. */
    PV_ERR_CUDA = 7,        /**< CUDA reported a failure; the message keeps its words. */
    PV_ERR_UNSUPPORTED = 8, /**< A valid request that cannot be served here. */
    PV_ERR_IO = 9,          /**< A file could not be read or written. */
    PV_ERR_FORMAT = 10      /**< A file's contents are malformed. */
};

/** Returns the message of this thread's last failure, or "" if it has had none. The library owns
 * the text, which lasts until the thread's next failure. A call that succeeds leaves it alone. */
PV_API const char *pv_last_error(void);

/** Makes a copy of `message` this thread's last failure, cut if it is very long, and returns
 * `status`. It lets code built on the library, such as dlpack.h, report in the same way. */
PV_API pv_status pv_set_error(pv_status status, const char *message);

/** Returns the name of a code, such as "PV_ERR_SHAPE", as a static string. */
PV_API const char *pv_status_name(pv_status status);

/** @} */

#endif
