/* What the reader and the writer of .npy headers share. */
#ifndef PVI_IO_NPY_FORMAT_H
#define PVI_IO_NPY_FORMAT_H

#include <pitchview/npy.h>

#define PVI_NPY_MAGIC "\x93NUMPY"

enum {
    PVI_NPY_MAGIC_BYTES = 6,
    PVI_NPY_LENGTH_AT = 8, /* The header's length follows the magic and two bytes of version. */
    PVI_NPY_DESCR_SIZE = 8
};

/* These convert between a pv_dtype and NumPy's text for it, such as "<f4". A complex integer is
 * written as its component's type. */
pv_status pvi_npy_type_of(pv_dtype *dtype, const char *descr);
pv_status pvi_npy_descr_of(char descr[PVI_NPY_DESCR_SIZE], pv_dtype dtype);

#endif
