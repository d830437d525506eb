/* Reading a whole .npy file into a buffer. */
#include "io/descriptor.h"
#include "io/system_error.h"
#include "memory/device_guard.h"
#include "view/check.h"

#include <pitchview/convert.h>
#include <pitchview/npy.h>
#include <pitchview/wrap.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    UPLOAD_CHUNK_BYTES = 8 << 20
};

static pv_status read_next(int fd, void *bytes, int64_t size_bytes, int64_t *got_bytes) {
    return pvi_check_errno(pvi_read_fully(fd, bytes, size_bytes, PVI_IN_SEQUENCE, got_bytes),
                           "read");
}

static pv_status read_header(int fd, pv_npy_header *header) {
    char prefix[PV_NPY_PREFIX_BYTES];
    int64_t got_bytes;
    int64_t header_bytes;
    pv_buffer text;
    PVI_TRY(read_next(fd, prefix, sizeof prefix, &got_bytes));
    PVI_TRY(pv_npy_header_bytes(&header_bytes, prefix, got_bytes));
    PVI_TRY(pv_alloc(&text, PV_U8, PV_HOST, 0, 1, &header_bytes, 0));
    memcpy(text.memory, prefix, sizeof prefix);
    pv_status status = read_next(fd, (char *)text.memory + PV_NPY_PREFIX_BYTES,
                                 header_bytes - PV_NPY_PREFIX_BYTES, &got_bytes);
    if (status == PV_OK) {
        status = pv_npy_parse_header(header, text.memory, PV_NPY_PREFIX_BYTES + got_bytes);
    }
    (void)pv_free(&text);
    return status;
}

static pv_status refuse_short(const pv_npy_header *header, int64_t file_bytes) {
    return PVI_FAIL(PV_ERR_FORMAT,
                    "the file is cut short: it needs %" PRId64 " bytes, and there are %" PRId64,
                    header->header_bytes + header->data_bytes, file_bytes);
}

static pv_status read_data(int fd, const pv_npy_header *header, void *bytes, int64_t first_byte,
                           int64_t size_bytes) {
    int64_t got_bytes;
    PVI_TRY(read_next(fd, bytes, size_bytes, &got_bytes));
    return got_bytes == size_bytes
               ? PV_OK
               : refuse_short(header, header->header_bytes + first_byte + got_bytes);
}

static pv_status upload_chunks(int fd, const pv_npy_header *header, const pv_view *all_bytes,
                               pv_view chunk) {
    for (int64_t done = 0; done < header->data_bytes; done += chunk.extent[0]) {
        pv_view part;
        chunk.extent[0] = pvi_min(chunk.extent[0], header->data_bytes - done);
        PVI_TRY(read_data(fd, header, chunk.data, done, chunk.extent[0]));
        PVI_TRY(pv_view_slice(&part, all_bytes, 0, done, done + chunk.extent[0], 1));
        PVI_TRY(pv_copy(&part, &chunk, NULL));
    }
    return pv_stream_sync(NULL);
}

static pv_status upload(int fd, const pv_npy_header *header, const pv_view *all_bytes) {
    const int64_t chunk_bytes = pvi_min(header->data_bytes, UPLOAD_CHUNK_BYTES);
    pv_buffer chunk;
    PVI_TRY(pv_alloc(&chunk, PV_U8, PV_HOST, 0, 1, &chunk_bytes, 0));
    const pv_status status = upload_chunks(fd, header, all_bytes, chunk.view);
    (void)pv_free(&chunk);
    return status;
}

static pv_status load(pv_buffer *buffer, int fd, pv_space space, int32_t device) {
    pv_npy_header header;
    struct stat file;
    PVI_TRY(read_header(fd, &header));
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_size < header.header_bytes + header.data_bytes) {
        return refuse_short(&header, file.st_size);
    }
    PVI_TRY(pv_alloc(buffer, PV_U8, space, device, 1, &header.data_bytes, 0));
    PVI_TRY(space == PV_MANAGED ? pvi_wait_for_managed_memory() : PV_OK);
    const pv_view all_bytes = buffer->view;
    PVI_TRY(space == PV_DEVICE ? upload(fd, &header, &all_bytes)
                               : read_data(fd, &header, all_bytes.data, 0, header.data_bytes));
    PVI_TRY(pv_view_bits(&buffer->view, all_bytes.data, header.data_bytes, header.dtype, space,
                         header.rank, header.extent, header.step_bits, 0));
    buffer->view.device = all_bytes.device;
    return PV_OK;
}

pv_status pv_npy_load(pv_buffer *buffer, const char *path, pv_space space, int32_t device) {
    PVI_TRY(pvi_require(buffer, "buffer"));
    *buffer = (pv_buffer){0};
    PVI_TRY(pvi_require(path, "path"));
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        return pvi_blame_file(pvi_check_errno(errno, "open"), path);
    }
    const pv_status status = pvi_blame_file(load(buffer, fd, space, device), path);
    (void)close(fd);
    if (status != PV_OK) {
        (void)pv_free(buffer);
    }
    return status;
}
