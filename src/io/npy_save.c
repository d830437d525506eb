/* Writing any view as a .npy file. */
#include "io/descriptor.h"
#include "io/system_error.h"
#include "io/whole_file.h"
#include "view/check.h"

#include <pitchview/convert.h>
#include <pitchview/npy.h>
#include <pitchview/wrap.h>

#include <stdlib.h>

enum {
    CHUNK_BYTES = 8 << 20
};

static int64_t dense_bytes(const pv_view *view) {
    return pv_view_count(view) * (pv_dtype_bits(view->dtype) / 8);
}

static pv_status write_next(int fd, const void *bytes, int64_t size_bytes) {
    return pvi_check_errno(pvi_write_fully(fd, bytes, size_bytes, PVI_IN_SEQUENCE), "write");
}

static pv_status write_chunk(int fd, const pv_view *part, void *chunk, pv_stream stream) {
    pv_view dense;
    PVI_TRY(pv_view_dense(&dense, chunk, part->dtype, PV_HOST, part->rank, part->extent));
    PVI_TRY(pv_copy(&dense, part, stream));
    return write_next(fd, chunk, dense_bytes(part));
}

/* Cuts along `axis`, and where one index of it is still too much, along the next. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the rank
static pv_status write_in_chunks(int fd, const pv_view *view, int axis, void *chunk,
                                 pv_stream stream) {
    if (dense_bytes(view) <= CHUNK_BYTES) {
        return write_chunk(fd, view, chunk, stream);
    }
    const int64_t extent = view->extent[axis];
    const int64_t count = pvi_max(CHUNK_BYTES / (dense_bytes(view) / extent), 1);
    for (int64_t first = 0; first < extent; first += count) {
        pv_view part;
        PVI_TRY(pv_view_slice(&part, view, axis, first, pvi_min(first + count, extent), 1));
        PVI_TRY(write_in_chunks(fd, &part, axis + 1, chunk, stream));
    }
    return PV_OK;
}

static pv_status write_data(int fd, const pv_view *view, pv_stream stream) {
    const int64_t chunk_bytes = pvi_min(dense_bytes(view), CHUNK_BYTES);
    if (chunk_bytes == 0) {
        return PV_OK;
    }
    if (view->space == PV_HOST && view->bit_offset == 0 && pv_view_is_dense(view)) {
        return write_next(fd, view->data, dense_bytes(view));
    }
    pv_buffer chunk;
    PVI_TRY(pv_alloc(&chunk, PV_U8, PV_HOST, 0, 1, &chunk_bytes, 0));
    const pv_status status = write_in_chunks(fd, view, 0, chunk.memory, stream);
    (void)pv_free(&chunk);
    return status;
}

static pv_status save(pvi_whole_file *file, const char *path, const pv_view *view,
                      pv_stream stream) {
    char header[PV_NPY_HEADER_SIZE];
    int64_t header_bytes;
    PVI_TRY(pv_npy_write_header(header, &header_bytes, view->dtype, view->rank, view->extent));
    PVI_TRY(pvi_check_errno(pvi_whole_file_open(file, path), "create"));
    PVI_TRY(write_next(file->fd, header, header_bytes));
    PVI_TRY(write_data(file->fd, view, stream));
    PVI_TRY(pvi_check_errno(pvi_whole_file_sync(file), "write"));
    return pvi_check_errno(pvi_whole_file_publish(file), "create");
}

pv_status pv_npy_save(const char *path, const pv_view *view, pv_stream stream) {
    PVI_TRY(pvi_require(path, "path"));
    PVI_TRY(pv_view_check(view));
    /* Its paths would take a fifth of a small stack. */
    pvi_whole_file *file = calloc(1, sizeof *file);
    if (!file) {
        return pvi_blame_file(PVI_FAIL(PV_ERR_MEMORY, "out of host memory"), path);
    }
    file->fd = -1;
    const pv_status status = save(file, path, view, stream);
    pvi_whole_file_close(file);
    free(file);
    return pvi_blame_file(status, path);
}
