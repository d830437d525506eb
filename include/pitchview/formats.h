/** @file
 * Formats by name, and records of bit fields.
 */
#ifndef PITCHVIEW_FORMATS_H
#define PITCHVIEW_FORMATS_H

#include <pitchview/device.h>
#include <pitchview/options.h>

/** @defgroup formats Formats and records
 * A format stores a group of values in a group of bytes. It is given as text, in any letter case:
 * a name, such as "raw10", "v210", "vdif2", "ulaw" or "q4_k", or a record of your own:
 *
 *     record:BYTES:VALUE,VALUE,...
 *
 * A value is `u` or `i` and up to four ranges of bits `first-last`, joined by `+`, the most
 * significant first. Bit 0 is the low bit of byte 0, so RGB565 is "record:2:u11-15,u5-10,u0-4". A
 * record has at most 256 bytes and 64 values, and a value at most 32 bits. No bit is named twice,
 * and a signed value has at least two. Any other text gives #PV_ERR_TYPE.
 *
 * `bytes` is a `u8` view with a row along its last axis, which is dense and at least
 * pv_format_row_bytes() long. `values` has the same leading extents, and any type and layout. Its
 * last axis counts the row's values, of which a complex element takes two.
 *
 * Options act as in pv_promote() and pv_quantize(), and follow the shape of `values`; `low_bits` is
 * refused. With #PV_ALIGN_MSB, integers are shifted as by pv_unpack() and pv_pack(), each value
 * from its own width. A format with scales of its own refuses arithmetic and `rounding`.
 * Ownership, overlap, waiting and errors are as for @ref converting.
 * @{ */

/** The bits of pv_format_info::flags. */
enum pv_format_flags {
    PV_FORMAT_ENCODES = 1, /**< pv_encode() takes it. */
    PV_FORMAT_PLAIN = 2,   /**< Its values are its bit fields: no scale, levels or law. */
    PV_FORMAT_SCALED = 4,  /**< It stores scales, and a row must be whole groups. */
    PV_FORMAT_HAS_GAPS = 8 /**< Some bits of a group hold no value, and encoding keeps them. */
};

/** What pv_format_describe() reports. The texts are static. */
typedef struct pv_format_info {
    const char *name;     /**< The name under which it is listed, or "record". */
    const char *summary;  /**< One line on it. */
    int32_t group_bytes;  /**< The bytes of a group. */
    int32_t group_values; /**< The values of a group. */
    pv_dtype dtype;       /**< The narrowest C type that holds every value. */
    pv_dtype value_dtype; /**< The type that every value has, such as `u10`; 0 if they differ. */
    uint32_t flags;       /**< Any of #pv_format_flags. */
    uint32_t reserved[7]; /**< Zero. */
} pv_format_info;

/** Decodes rows of bytes into values. */
PV_API pv_status pv_decode(const pv_view *values, const pv_view *bytes, const char *format,
                           const pv_options *opt, pv_stream stream);

/** Encodes values into rows of bytes. Each value saturates to its own width. The bits that hold
 * none of the values keep their contents, but those within a row's bytes are read and written back,
 * so nothing else may write them meanwhile. A format that only decodes gives #PV_ERR_UNSUPPORTED.
 */
PV_API pv_status pv_encode(const pv_view *bytes, const pv_view *values, const char *format,
                           const pv_options *opt, pv_stream stream);

/** Gives the bytes that a row of `count` values takes. A named format takes whole groups, and a
 * record of your own only the bytes up to the last bit of the row's values. A negative count gives
 * #PV_ERR_SHAPE, as does part of a scaled group; bytes that overflow give #PV_ERR_RANGE. */
PV_API pv_status pv_format_row_bytes(const char *format, int64_t count, int64_t *bytes);

/** Describes a named format or a record. */
PV_API pv_status pv_format_describe(pv_format_info *info, const char *format);

/** Lists the named formats: returns the name with a number from 0, or NULL past the last. */
PV_API const char *pv_format_name(int32_t index);

/** @} */

#endif
