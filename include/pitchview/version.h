/** @file
 * The library's version and the instruction set that it runs on.
 */
#ifndef PITCHVIEW_VERSION_H
#define PITCHVIEW_VERSION_H

#include <pitchview/api.h>

#include <stdint.h>

/** @defgroup version Version and build
 * @{ */

#define PV_VERSION_MAJOR 0 /**< Changes when the binary interface breaks. */
#define PV_VERSION_MINOR 2 /**< Changes when the interface grows. */
#define PV_VERSION_PATCH 0 /**< Changes with fixes alone. */

/** The headers' version as one number, for `#if`: 1.2.3 is 10203. */
#define PV_VERSION (PV_VERSION_MAJOR * 10000 + PV_VERSION_MINOR * 100 + PV_VERSION_PATCH)

/** Returns the version of the library that is loaded, such as "1.2.3", as a static string. */
PV_API const char *pv_version(void);

/** Returns the version of the library that is loaded as one number, like #PV_VERSION. */
PV_API int32_t pv_version_number(void);

/** Returns the instruction set that CPU calls use, as a static string: "scalar", "avx2", "avx512"
 * or "neon". The environment variable `PITCHVIEW_ISA`, read once, caps it. */
PV_API const char *pv_isa(void);

/** @} */

#endif
