/** @file
 * Scales and zero points computed from the data.
 */
#ifndef PITCHVIEW_SCALES_H
#define PITCHVIEW_SCALES_H

#include <pitchview/device.h>
#include <pitchview/options.h>

/** @defgroup scales Computing scales
 * `opt->scale` is a writable view of a float type, whose shape and blocks say which elements share
 * a scale: all of them, an axis, or a block. NaN and Inf are left out of a maximum, and a scale is
 * clamped to its type's positive, finite range.
 *
 * `qmax` is the target's largest finite value, less the zero point if that is a number; with
 * levels it is the largest magnitude among them. A zero point that is a view has the scale's shape
 * and blocks, and is written too: 0, except by #PV_METHOD_MINMAX.
 *
 * With #PV_MISSING, that value is left out of an integer source. If it is at an end of the target's
 * range, the range stops short of it.
 *
 * With a `global_scale`, each scale is divided by it before it is stored. A number or a read-only
 * view is used as given. A writable view is first set to the whole array's scale over the largest
 * value of the scale's type, as NVFP4 asks. #PV_SCALE_IS_GAIN is refused, and so is an `offset`
 * except by #PV_METHOD_RANGE.
 *
 * Ownership, waiting and errors are as for @ref converting. The written views must not overlap
 * the other operands.
 * @{ */

/** How a scale follows from the data: one of #pv_method_code. */
typedef int32_t pv_method;

/** The values of #pv_method. */
enum pv_method_code {
    /** `amax / qmax`. */
    PV_METHOD_ABSMAX = 0,
    /** For integer targets, with the range widened to hold 0: `(max - min) / (qmax - qmin)`, and
     * the zero point `clamp(round(qmin - min / scale))`, which must be a view. */
    PV_METHOD_MINMAX = 1,
    /** OCP microscaling: `2^(floor(log2 amax) - floor(log2 qmax))`. */
    PV_METHOD_MX = 2,
    /** `2^ceil(log2(amax / qmax))`, which leaves room for the largest value. */
    PV_METHOD_POW2 = 3,
    /** For integer targets, with or without levels: `(max - min) / (qmax - qmin)`, and the offset
     * `min - qmin * scale` with the scale as stored. The offset is a float view with the scale's
     * shape and blocks. `qmin` and `qmax` are the lowest and highest value or level, less the zero
     * point if that is a number. With no finite value, `min` and `max` are 0. */
    PV_METHOD_RANGE = 4
};

/** Writes the parameter views of `opt` for quantizing `src` to `target`. It runs on the GPU if
 * `src` is device or managed memory. With `opt->low_bits`, `target` is the high piece's type. */
PV_API pv_status pv_compute_scales(const pv_view *src, pv_dtype target, pv_method method,
                                   const pv_options *opt, pv_stream stream);

/** pv_compute_scales(), then pv_quantize() with the scales as stored. Where the blocks are small
 * and lie along the rows, the source is read from memory once. */
PV_API pv_status pv_quantize_auto(const pv_view *dst, const pv_view *src, pv_method method,
                                  const pv_options *opt, pv_stream stream);

/** @} */

#endif
