/* Any bytes as a .npy header. One that is accepted describes exactly its data, and survives being
 * written and read again. */
#include <pitchview/pitchview.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void check_accepted(const pv_npy_header *header, int64_t size_bytes) {
    char written[PV_NPY_HEADER_SIZE];
    int64_t written_bytes;
    pv_npy_header again;
    pv_view view;
    require(header->header_bytes >= PV_NPY_PREFIX_BYTES && header->header_bytes <= size_bytes);
    /* Wrapping reads nothing, so any address stands in for the data. */
    require(pv_view_bits(&view, written, header->data_bytes, header->dtype, PV_HOST, header->rank,
                         header->extent, header->step_bits, 0) == PV_OK);
    require(pv_view_count(&view) * (pv_dtype_bits(view.dtype) / 8) == header->data_bytes);

    require(pv_npy_write_header(written, &written_bytes, view.dtype, view.rank, view.extent) ==
            PV_OK);
    require(pv_npy_parse_header(&again, written, written_bytes) == PV_OK);
    require(again.dtype == header->dtype && again.rank == header->rank &&
            again.header_bytes == written_bytes && again.data_bytes == header->data_bytes &&
            memcmp(again.extent, header->extent, sizeof again.extent) == 0);
}

static void try_header(const uint8_t *bytes, size_t size) {
    pv_npy_header header = {.rank = -1};
    if (pv_npy_parse_header(&header, bytes, (int64_t)size) == PV_OK) {
        check_accepted(&header, (int64_t)size);
    } else {
        require(header.rank == -1 && pv_last_error()[0] != '\0');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_header(data, size);

    /* Also as the text after a right prefix, which a change of length would otherwise spoil. */
    const uint8_t prefix[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, size & 255, size >> 8 & 255};
    uint8_t *file = malloc(sizeof prefix + size);
    if (file) {
        memcpy(file, prefix, sizeof prefix);
        memcpy(file + sizeof prefix, data, size);
        try_header(file, sizeof prefix + size);
    }
    free(file);
    return 0;
}
