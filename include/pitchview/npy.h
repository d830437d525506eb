/** @file
 * NumPy's .npy files.
 */
#ifndef PITCHVIEW_NPY_H
#define PITCHVIEW_NPY_H

#include <pitchview/buffer.h>

/** @defgroup npy Loading and saving .npy files
 * The types that NumPy shares with this library are `u8`, `i8`, the integers of 16, 32 and 64 bits,
 * `f16`, `f32`, `f64`, `cf32` and `cf64`, in either byte order. A `bool` array is read as `u8`. A
 * complex integer is written as a real array with a last axis of 2, which pv_view_as_complex()
 * undoes. Any other type gives #PV_ERR_TYPE; nothing is ever unpickled.
 *
 * Versions 1, 2 and 3 of the format are read, and version 1 is written. A malformed or truncated
 * file gives #PV_ERR_FORMAT, more than #PV_MAX_RANK axes #PV_ERR_SHAPE, a size over a limit
 * #PV_ERR_RANGE, and a failure of the system #PV_ERR_IO.
 * @{ */

/** Reads a file into a new buffer, which the caller gives to pv_free(). The data is complete on
 * return, and lies as in the file: a big-endian file gives a #PV_BE type, and one in Fortran order
 * a view whose first axis is the dense one. A regular file's length is checked before its array is
 * allocated. The call also fails as pv_alloc() does, and a failure leaves `*buffer` zeroed.
 * @param buffer Receives the owner.
 * @param path   The file, which may be a pipe.
 * @param space  Where to put the array.
 * @param device The GPU, for device and managed memory; otherwise 0. */
PV_API pv_status pv_npy_load(pv_buffer *buffer, const char *path, pv_space space, int32_t device);

/** Writes a view of any layout, in any space, in row-major order, through at most 8 MiB of memory.
 * It waits for `stream` unless the view is #PV_HOST, and returns once the file is on the disk.
 *
 * The file appears whole or not at all: one that exists is replaced only on success, and keeps its
 * permissions. A symbolic link is followed. A pipe or a device is written directly. */
PV_API pv_status pv_npy_save(const char *path, const pv_view *view, pv_stream stream);

/** The first bytes of a file, from which pv_npy_header_bytes() tells the header's length. */
#define PV_NPY_PREFIX_BYTES 12

/** The longest header that is read. A longer one is refused from its first bytes alone. */
#define PV_NPY_MAX_HEADER_BYTES 131072

/** Bytes that hold any header that pv_npy_write_header() makes. */
#define PV_NPY_HEADER_SIZE 320

/** What a file's header says. With the file's bytes, `dtype`, `rank`, `extent`, `step_bits` and
 * `8 * header_bytes` are the arguments of pv_view_bits(). */
typedef struct pv_npy_header {
    pv_dtype dtype;                 /**< The element type. */
    int32_t rank;                   /**< The number of axes. */
    int64_t extent[PV_MAX_RANK];    /**< Elements on each axis, as NumPy's `shape`. */
    int64_t step_bits[PV_MAX_RANK]; /**< Bits between neighbours, in C or in Fortran order. */
    int64_t header_bytes;           /**< Where the data starts. */
    int64_t data_bytes;             /**< How long the data is. */
    uint64_t reserved[4];           /**< Zero. */
} pv_npy_header;

/** Tells a header's whole length from the first #PV_NPY_PREFIX_BYTES or more of a file, for a
 * program that reads the file by itself. It neither allocates nor waits. */
PV_API pv_status pv_npy_header_bytes(int64_t *header_bytes, const void *bytes, int64_t size_bytes);

/** Reads the header at the start of the caller's `bytes`. It neither allocates nor waits, and a
 * failure leaves `*header` alone. */
PV_API pv_status pv_npy_parse_header(pv_npy_header *header, const void *bytes, int64_t size_bytes);

/** Makes the header of a row-major array, for a program that writes the data by itself. Its length
 * does not depend on `extent[0]`, so it can be rewritten once a stream has ended. The call neither
 * allocates nor waits.
 * @param bytes        Receives the header; the caller's.
 * @param header_bytes Receives its length, a multiple of 64.
 * @param dtype        The element type.
 * @param rank         The number of axes.
 * @param extent       `rank` extents, slowest first. */
PV_API pv_status pv_npy_write_header(char bytes[PV_NPY_HEADER_SIZE], int64_t *header_bytes,
                                     pv_dtype dtype, int32_t rank, const int64_t *extent);

/** @} */

#endif
