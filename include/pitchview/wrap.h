/** @file
 * Views over memory that the caller already has.
 */
#ifndef PITCHVIEW_WRAP_H
#define PITCHVIEW_WRAP_H

#include <pitchview/view.h>

/** @defgroup wrapping Wrapping a buffer
 * Each call fills `*out` and leaves the memory the caller's. None touches data or waits. A `const`
 * pointer needs no cast and gives a #PV_READ_ONLY view: in C a macro of the same name picks the
 * `_const` function, and in C++ an overload does. pv_view::device is 0; set it for another GPU, or
 * call pv_view_locate(). They fail as pv_view_check() does, and then leave `*out` alone.
 * @{ */

/** Wraps a row-major array with no padding. Rows of sub-byte elements may share a byte. */
PV_API pv_status pv_view_dense(pv_view *out, void *data, pv_dtype dtype, pv_space space,
                               int32_t rank, const int64_t *extent);

/** Wraps dense rows that start `row_pitch` bytes apart. The pitch may be negative or zero;
 * otherwise one that is shorter than a row is refused with #PV_ERR_SHAPE. */
PV_API pv_status pv_view_2d(pv_view *out, void *data, pv_dtype dtype, pv_space space, int64_t rows,
                            int64_t columns, int64_t row_pitch);

/** Wraps planes, `plane_pitch` bytes apart, that are each as in pv_view_2d(). */
PV_API pv_status pv_view_3d(pv_view *out, void *data, pv_dtype dtype, pv_space space,
                            int64_t planes, int64_t rows, int64_t columns, int64_t plane_pitch,
                            int64_t row_pitch);

/** Wraps any layout in a buffer of `size_bytes`: element (0, ..., 0) is at bit `start_bits`, and
 * `step_bits` holds a signed step for each axis. A view that leaves the buffer is refused with
 * #PV_ERR_RANGE, and the message gives the bytes needed and the bytes present. */
PV_API pv_status pv_view_bits(pv_view *out, void *buffer, int64_t size_bytes, pv_dtype dtype,
                              pv_space space, int32_t rank, const int64_t *extent,
                              const int64_t *step_bits, int64_t start_bits);

/** pv_view_dense() for memory that must not be written. */
PV_API pv_status pv_view_dense_const(pv_view *out, const void *data, pv_dtype dtype, pv_space space,
                                     int32_t rank, const int64_t *extent);

/** pv_view_2d() for memory that must not be written. */
PV_API pv_status pv_view_2d_const(pv_view *out, const void *data, pv_dtype dtype, pv_space space,
                                  int64_t rows, int64_t columns, int64_t row_pitch);

/** pv_view_3d() for memory that must not be written. */
PV_API pv_status pv_view_3d_const(pv_view *out, const void *data, pv_dtype dtype, pv_space space,
                                  int64_t planes, int64_t rows, int64_t columns,
                                  int64_t plane_pitch, int64_t row_pitch);

/** pv_view_bits() for memory that must not be written. */
PV_API pv_status pv_view_bits_const(pv_view *out, const void *buffer, int64_t size_bytes,
                                    pv_dtype dtype, pv_space space, int32_t rank,
                                    const int64_t *extent, const int64_t *step_bits,
                                    int64_t start_bits);

/** @} */

/** @cond INTERNAL */
#ifdef __cplusplus

/* The pointer is taken as T *, not const T *, so that a writable one finds the C function. */
template <class T> struct pv_if_const_ {};
template <class T> struct pv_if_const_<const T> { using status = pv_status; };

template <class T>
typename pv_if_const_<T>::status pv_view_dense(pv_view *out, T *data, pv_dtype dtype,
                                               pv_space space, int32_t rank,
                                               const int64_t *extent) {
    return pv_view_dense_const(out, data, dtype, space, rank, extent);
}

template <class T>
typename pv_if_const_<T>::status pv_view_2d(pv_view *out, T *data, pv_dtype dtype, pv_space space,
                                            int64_t rows, int64_t columns, int64_t row_pitch) {
    return pv_view_2d_const(out, data, dtype, space, rows, columns, row_pitch);
}

template <class T>
typename pv_if_const_<T>::status pv_view_3d(pv_view *out, T *data, pv_dtype dtype, pv_space space,
                                            int64_t planes, int64_t rows, int64_t columns,
                                            int64_t plane_pitch, int64_t row_pitch) {
    return pv_view_3d_const(out, data, dtype, space, planes, rows, columns, plane_pitch, row_pitch);
}

template <class T>
typename pv_if_const_<T>::status
pv_view_bits(pv_view *out, T *data, int64_t size_bytes, pv_dtype dtype, pv_space space,
             int32_t rank, const int64_t *extent, const int64_t *step_bits, int64_t start_bits) {
    return pv_view_bits_const(out, data, size_bytes, dtype, space, rank, extent, step_bits,
                              start_bits);
}

#else

/* A type is const if another const changes nothing. Unlike _Generic, this sees through an array of
 * arrays, such as const float image[4][5]. */
#define PV_POINTS_TO_CONST_(pointer)                                                               \
    __builtin_types_compatible_p(__typeof__(*(pointer)) *, const __typeof__(*(pointer)) *)
#define PV_BY_CONST_(name, pointer)                                                                \
    __builtin_choose_expr(PV_POINTS_TO_CONST_(pointer), name##_const, name)

#define pv_view_dense(out, data, ...) PV_BY_CONST_(pv_view_dense, data)(out, data, __VA_ARGS__)
#define pv_view_2d(out, data, ...) PV_BY_CONST_(pv_view_2d, data)(out, data, __VA_ARGS__)
#define pv_view_3d(out, data, ...) PV_BY_CONST_(pv_view_3d, data)(out, data, __VA_ARGS__)
#define pv_view_bits(out, data, ...) PV_BY_CONST_(pv_view_bits, data)(out, data, __VA_ARGS__)

#endif
/** @endcond */

#endif
