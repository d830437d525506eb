/** @file
 * Camera packings that store each pixel in two pieces.
 */
#ifndef PITCHVIEW_CAMERA_H
#define PITCHVIEW_CAMERA_H

#include <pitchview/device.h>
#include <pitchview/options.h>

/** @defgroup camera Camera frames
 * These are pv_decode() and pv_encode() for five formats, with a few more limits; see @ref formats.
 * A packing is named, in any letter case, "raw10", "raw12" or "raw14" (MIPI CSI-2), or
 * "mono10packed" or "mono12packed" (GigE Vision); another name gives #PV_ERR_TYPE.
 *
 * `bytes` is a `u8` view of the packed rows, dense along its last axis, which is at least
 * pv_camera_row_bytes() long. `pixels` is a real view with the same leading extents, whose last
 * axis counts pixels. A last group that is not full still takes a whole group's bytes. Packing
 * leaves alone the bits of its absent pixels, and the spare bits of "mono10packed".
 *
 * `opt` may be NULL, and must not have `low_bits`. Parameter views and the index of stochastic
 * rounding follow the shape of `pixels`. A block along the row must divide the packing's group (4
 * pixels for "raw10" and "raw14", otherwise 2) or be a multiple of it. With #PV_ALIGN_MSB `pixels`
 * is unsigned, of any width: a `u8` holds the 8 high bits.
 *
 * The output must not overlap an input (#PV_ERR_ARGUMENT). Otherwise ownership, waiting and errors
 * are as for @ref converting.
 * @{ */

/** Gives the bytes that a row of `width` pixels takes, and the bits in a pixel. Either output may
 * be NULL. A negative width gives #PV_ERR_SHAPE, and one that overflows #PV_ERR_RANGE. */
PV_API pv_status pv_camera_row_bytes(const char *packing, int64_t width, int64_t *row_bytes,
                                     int32_t *pixel_bits);

/** Decodes packed rows into pixels of any type, as pv_promote() does; with #PV_ALIGN_MSB it shifts
 * them instead. */
PV_API pv_status pv_camera_unpack(const pv_view *pixels, const pv_view *bytes, const char *packing,
                                  const pv_options *opt, pv_stream stream);

/** Encodes pixels of any type into packed rows, as pv_quantize() does; with #PV_ALIGN_MSB it shifts
 * them instead. */
PV_API pv_status pv_camera_pack(const pv_view *bytes, const pv_view *pixels, const char *packing,
                                const pv_options *opt, pv_stream stream);

/** @} */

#endif
