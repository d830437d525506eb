/** @file
 * Markers that the other headers put on their declarations.
 */
#ifndef PITCHVIEW_API_H
#define PITCHVIEW_API_H

/** @def PV_API
 * Marks a function that the library exports, with C linkage. */
/** @def PV_INLINE
 * Marks an inline function that host code and GPU kernels can both call. */

#ifdef __cplusplus
#define PV_API extern "C" __attribute__((visibility("default")))
#else
#define PV_API extern __attribute__((visibility("default")))
#endif

#if defined(__CUDACC__)
#define PV_INLINE static inline __host__ __device__
#elif defined(__HIP__)
#define PV_INLINE static inline __attribute__((host, device))
#else
#define PV_INLINE static inline
#endif

#endif
