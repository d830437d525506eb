/* Making a .npy header, laid out as NumPy lays out its own. */
#include "io/npy_format.h"
#include "view/check.h"

#include <pitchview/wrap.h>

#include <inttypes.h>
#include <stdio.h>

enum {
    TEXT_AT = PVI_NPY_LENGTH_AT + 2,
    ALIGN_BYTES = 64,
    FIRST_EXTENT_DIGITS = 21 /* The room that NumPy leaves for an array to grow. */
};

/* Returns the length of the text, with the room for the first extent to grow. */
static int write_dictionary(char *text, size_t size, const char *descr, int rank,
                            const int64_t *extent) {
    int used = snprintf(text, size, "{'descr': '%s', 'fortran_order': False, 'shape': (", descr);
    int room = 0;
    for (int axis = 0; axis < rank; axis++) {
        const int added =
            snprintf(text + used, size - used, "%s%" PRId64, axis ? ", " : "", extent[axis]);
        room = axis == 0 ? FIRST_EXTENT_DIGITS - added : room;
        used += added;
    }
    return used + snprintf(text + used, size - used, "%s), }%*s", rank == 1 ? "," : "", room, "");
}

pv_status pv_npy_write_header(char bytes[PV_NPY_HEADER_SIZE], int64_t *header_bytes, pv_dtype dtype,
                              int32_t rank, const int64_t *extent) {
    pv_view checked;
    char descr[PVI_NPY_DESCR_SIZE];
    PVI_TRY(pvi_require(bytes, "bytes"));
    PVI_TRY(pvi_require(header_bytes, "header_bytes"));
    PVI_TRY(pv_view_dense(&checked, bytes, dtype, PV_HOST, rank, extent));
    PVI_TRY(pvi_npy_descr_of(descr, dtype));

    int64_t shape[PV_MAX_RANK + 1];
    memcpy(shape, checked.extent, sizeof checked.extent);
    if (pv_dtype_is_complex(dtype) && pv_dtype_is_integer(dtype)) {
        shape[rank++] = 2;
    }
    const int end = TEXT_AT + write_dictionary(bytes + TEXT_AT, PV_NPY_HEADER_SIZE - TEXT_AT, descr,
                                               rank, shape);
    /* At least one space, and a newline. */
    const int64_t total = pvi_round_up(end + 2, ALIGN_BYTES);
    memset(bytes + end, ' ', (size_t)(total - end));
    bytes[total - 1] = '\n';

    const uint8_t version_and_length[] = {1, 0, (uint8_t)(total - TEXT_AT),
                                          (uint8_t)((total - TEXT_AT) >> 8)};
    memcpy(bytes, PVI_NPY_MAGIC,
           PVI_NPY_MAGIC_BYTES); // NOLINT(bugprone-not-null-terminated-result)
    memcpy(bytes + PVI_NPY_MAGIC_BYTES, version_and_length, sizeof version_and_length);
    *header_bytes = total;
    return PV_OK;
}
