/** @file
 * The view, and the calls that reshape and inspect one.
 */
#ifndef PITCHVIEW_VIEW_H
#define PITCHVIEW_VIEW_H

#include <pitchview/dtype.h>

#include <stddef.h>
#include <stdio.h>

/** @defgroup views Describing an array
 * @{ */

/** The most axes that a view can have. */
#define PV_MAX_RANK 8

/** Where memory lives: one of #pv_space_code. */
typedef int32_t pv_space;

/** The values of #pv_space. */
enum pv_space_code {
    PV_HOST = 0,   /**< Ordinary, pageable memory. */
    PV_PINNED = 1, /**< Page-locked host memory, which GPUs can address too. */
    PV_DEVICE = 2, /**< One GPU's memory. */
    PV_MANAGED = 3 /**< CUDA managed memory. */
};

/** The bits of pv_view::flags. */
enum pv_view_flag {
    PV_READ_ONLY = 1 /**< Calls refuse to write through this view. */
};

/** A strided array. It is a plain value that owns nothing. Start from zeros: only `data` and
 * `dtype` have no default. Entries beyond the rank are ignored.
 *
 * The step between neighbours on an axis is `8 * pitch + pitch_bits` bits. A dense `f32` array of
 * 42 x 10 x 2 has pitches {80, 8, 4}; a row of `i4` has pitch 0 and pitch_bits 4. */
typedef struct pv_view {
    void *data;                      /**< The byte in which element (0, ..., 0) starts. */
    pv_dtype dtype;                  /**< The element type. */
    pv_space space;                  /**< Where `data` lives. */
    int32_t device;                  /**< The CUDA ordinal, for device and managed memory. */
    int32_t rank;                    /**< 0 to #PV_MAX_RANK. */
    int64_t extent[PV_MAX_RANK];     /**< Elements on each axis, slowest first. */
    int64_t pitch[PV_MAX_RANK];      /**< Bytes between neighbours; may be negative or zero. */
    uint8_t pitch_bits[PV_MAX_RANK]; /**< 0 to 7 more bits between neighbours. */
    uint8_t bit_offset;              /**< 0 to 7: the first element's bit, in the type's order. */
    uint8_t reserved_bytes[3];       /**< Must be zero. */
    uint32_t flags;                  /**< Bits of #pv_view_flag. */
    uint64_t reserved[3];            /**< Must be zero. */
} pv_view;

/** @} */

/** @defgroup reshaping Slicing and reshaping
 * Each call describes the same memory anew in `*out`, which may be `view` itself. None allocates,
 * touches data or waits. A bad axis or range is refused, never clamped, and `*out` is then left
 * alone: #PV_ERR_RANGE for an axis, index or overflow, #PV_ERR_SHAPE for a shape that the layout
 * cannot take. Axes and indices count from 0; negative ones do not wrap around.
 * @{ */

/** Keeps indices `start`, `start + step`, ... up to but without `stop`. A positive step needs
 * `0 <= start <= stop <= extent`, and a negative one `extent > start >= stop >= -1`. */
PV_API pv_status pv_view_slice(pv_view *out, const pv_view *view, int32_t axis, int64_t start,
                               int64_t stop, int64_t step);

/** pv_view_slice() on every axis at once. Each list has an entry for each axis, or is NULL: then
 * every step is 1, or every range starts or stops at the end of its axis that its step implies. */
PV_API pv_status pv_view_crop(pv_view *out, const pv_view *view, const int64_t *start,
                              const int64_t *stop, const int64_t *step);

/** Fixes one index and drops its axis. */
PV_API pv_status pv_view_index(pv_view *out, const pv_view *view, int32_t axis, int64_t index);

/** Reorders the axes: axis `i` of the result is axis `axes[i]` of `view`. */
PV_API pv_status pv_view_permute(pv_view *out, const pv_view *view, const int32_t *axes);

/** Reverses one axis. */
PV_API pv_status pv_view_flip(pv_view *out, const pv_view *view, int32_t axis);

/** Repeats the view by NumPy's rule: axes line up from the last, and new axes and those of extent
 * 1 take any extent, with a step of zero. */
PV_API pv_status pv_view_broadcast(pv_view *out, const pv_view *view, int32_t rank,
                                   const int64_t *extent);

/** Gives the same elements, in row-major order, another shape. One extent may be -1, to be worked
 * out. A shape that would need a copy is refused. */
PV_API pv_status pv_view_reshape(pv_view *out, const pv_view *view, int32_t rank,
                                 const int64_t *extent);

/** Splits an axis into two, of which the second has `inner_extent` elements. */
PV_API pv_status pv_view_split(pv_view *out, const pv_view *view, int32_t axis,
                               int64_t inner_extent);

/** Joins `axis` with the next one. There must be no padding between them. */
PV_API pv_status pv_view_merge(pv_view *out, const pv_view *view, int32_t axis);

/** Reads the same bits as another type. For another width the last axis must be dense, and its
 * extent changes to hold the same bits. For another bit order, the elements (or the dense rows)
 * must be whole bytes. */
PV_API pv_status pv_view_reinterpret(pv_view *out, const pv_view *view, pv_dtype dtype);

/** Shows a complex view as a real one with a last axis of 2. #PV_ERR_TYPE if it is real. */
PV_API pv_status pv_view_as_real(pv_view *out, const pv_view *view);

/** Shows a real view with a dense last axis of 2 as complex. #PV_ERR_TYPE if it is complex. */
PV_API pv_status pv_view_as_complex(pv_view *out, const pv_view *view);

/** @} */

/** @defgroup inspecting Inspecting a view
 * Nothing here allocates or waits, and only pv_view_value(), pv_view_set() and pv_view_print()
 * touch data.
 * @{ */

/** Checks what every operation checks of a view: type, space, rank, extents, flags and reserved
 * words, and that its count fits `int64_t` and its span is below 2^60 bits. */
PV_API pv_status pv_view_check(const pv_view *view);

/** Returns the number of elements, or -1 for a view that pv_view_check() refuses. */
PV_API int64_t pv_view_count(const pv_view *view);

/** Finds the bytes from the lowest that holds a bit of an element to the highest: `*span_bytes`
 * of them, from `data + *first_byte` (which is 0 or negative). Either output may be NULL.
 * @return What pv_view_check() does. */
PV_API pv_status pv_view_span(const pv_view *view, int64_t *first_byte, int64_t *span_bytes);

/** Tells whether a valid view's elements follow each other in row-major order with no gap. */
PV_API bool pv_view_is_dense(const pv_view *view);

/** Reads one element of a view that the CPU can address. The caller first waits for any GPU work
 * on it. A 64-bit integer is rounded to the nearest `double`.
 * @param view  The array.
 * @param index One index for each axis; may be NULL at rank 0.
 * @param real  Receives the value, or its real part.
 * @param imag  Receives the imaginary part, 0 for a real type; may be NULL.
 * @return #PV_ERR_RANGE for an index out of bounds, #PV_ERR_ARGUMENT for device memory. */
PV_API pv_status pv_view_value(const pv_view *view, const int64_t *index, double *real,
                               double *imag);

/** Stores one element of a view that the CPU can address, converted as by pv_convert(). The other
 * bits of a shared byte are kept. The caller first waits for any GPU work on the view.
 * @param view  The array.
 * @param index One index for each axis; may be NULL at rank 0.
 * @param real  The value, or its real part.
 * @param imag  The imaginary part, which must be 0 for a real type.
 * @return What pv_view_value() does, #PV_ERR_ARGUMENT for a read-only view, and #PV_ERR_TYPE for an
 * imaginary part that the type lacks. */
PV_API pv_status pv_view_set(const pv_view *view, const int64_t *index, double real, double imag);

/** Writes the elements of a view that the CPU can address as text, in NumPy's nested brackets, and
 * then a newline. Integers are exact, and floats have enough digits to be read back. The caller
 * first waits for any GPU work on the view.
 * @param view The array.
 * @param file Where to write, such as `stdout`. It is not flushed.
 * @param edge An axis longer than twice this shows so many indices at each end, and "..." between.
 *             0 does as NumPy: 3 if there are over 1000 elements, and otherwise nothing is left
 * out.
 * @return #PV_ERR_ARGUMENT for device memory or a negative `edge`, #PV_ERR_IO if a write fails. */
PV_API pv_status pv_view_print(const pv_view *view, FILE *file, int64_t edge);

/** Bytes that hold any description and its terminator. */
#define PV_DESCRIPTION_SIZE 512

/** Writes one line such as "u2 [16, 20000] pitch [5032, 2bit] host" into the caller's `text`, cut
 * to `size` bytes with the terminator, and returns `text`. A bad view is described as invalid. */
PV_API const char *pv_view_describe(const pv_view *view, char *text, size_t size);

/** Returns the signed step of an axis, in bits. Nothing is checked. */
PV_INLINE int64_t pv_view_step_bits(const pv_view *view, int32_t axis) {
    return 8 * view->pitch[axis] + view->pitch_bits[axis];
}

/** Returns the signed distance in bits from the start of `*data` to an element. Nothing is
 * checked, and a CUDA kernel can call it on a view that it took by value. */
PV_INLINE int64_t pv_view_offset_bits(const pv_view *view, const int64_t *index) {
    int64_t bits = view->bit_offset;
    for (int32_t axis = 0; axis < view->rank; axis++) {
        bits += index[axis] * pv_view_step_bits(view, axis);
    }
    return bits;
}

/** Returns the address of the byte in which an element starts; see pv_view_offset_bits(). */
PV_INLINE void *pv_view_address(const pv_view *view, const int64_t *index) {
    return (char *)view->data + (pv_view_offset_bits(view, index) >> 3);
}

/** @} */

#endif
