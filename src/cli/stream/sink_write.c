/* Writes a sink's bits: anywhere in a file, in order to a pipe, or to a pipe by way of a temporary
 * file. */
#include "cli/base/sizes.h"
#include "cli/stream/sink.h"
#include "io/descriptor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Returns a file with no name, or -1. Unlike /tmp, /var/tmp is seldom kept in memory. */
static int open_temporary(int64_t size_bytes) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    struct statvfs disk;
    folder = folder && folder[0] != '\0' ? folder : "/var/tmp";
    if (statvfs(folder, &disk) != 0 || disk.f_bavail * disk.f_frsize < (uint64_t)size_bytes ||
        snprintf(path, sizeof path, "%s/pitchview-XXXXXX", folder) >= (int)sizeof path) {
        return -1;
    }
    const int fd = mkstemp(path);
    if (fd >= 0) {
        (void)unlink(path);
    }
    return fd;
}

void sink_spool(sink *to, int64_t size_bytes) {
    const int fd = sink_can_go_back(to) ? -1 : open_temporary(size_bytes);
    if (fd >= 0) {
        to->is_spooled = true;
        to->pipe_fd = to->file.fd;
        to->file.fd = fd;
    }
}

static outcome check_file_write(const sink *to, int error) {
    return check_system(error, to->is_spooled ? "write the temporary file for" : "write", to->name);
}

static outcome send_bytes(sink *to, const uint8_t *bytes, int64_t size_bytes) {
    to->sent_bytes += size_bytes;
    return check_system(pvi_write_fully(to->file.fd, bytes, size_bytes, PVI_IN_SEQUENCE), "write",
                        to->name);
}

static outcome send_padding(sink *to, int64_t end_byte) {
    static uint8_t zeros[64 << 10];
    if (to->pending_bits != 0 && to->sent_bytes < end_byte) {
        TRY(send_bytes(to, &to->pending_bits, 1));
        to->pending_bits = 0;
    }
    while (to->sent_bytes < end_byte) {
        TRY(send_bytes(to, zeros, min_of(end_byte - to->sent_bytes, sizeof zeros)));
    }
    return DONE;
}

static outcome write_in_order(sink *to, uint8_t *bytes, int64_t first_bit, int64_t end_bit) {
    const int64_t whole_bytes = end_bit / 8 - first_bit / 8;
    if (first_bit / 8 < to->sent_bytes) {
        return FAIL("%s is a pipe, and cannot be written out of order; use a file", to->name);
    }
    TRY(send_padding(to, first_bit / 8));
    bytes[0] |= to->pending_bits;
    to->pending_bits = end_bit % 8 != 0 ? bytes[whole_bytes] : 0;
    return send_bytes(to, bytes, whole_bytes);
}

/* Adds the bits that a neighbouring run has already put in a byte of the file. */
static outcome keep_neighbour(const sink *to, uint8_t *byte, int64_t at_byte) {
    uint8_t written = 0;
    int64_t got_bytes;
    TRY(check_file_write(to, pvi_read_fully(to->file.fd, &written, 1, at_byte, &got_bytes)));
    *byte |= written;
    return DONE;
}

outcome sink_write(sink *to, uint8_t *bytes, int64_t first_bit, int64_t size_bits) {
    const int64_t end_bit = first_bit + size_bits;
    if (!sink_can_go_back(to)) {
        return write_in_order(to, bytes, first_bit, end_bit);
    }
    const int64_t size_bytes = ceil_div(end_bit, 8) - first_bit / 8;
    if (first_bit % 8 != 0) {
        TRY(keep_neighbour(to, bytes, first_bit / 8));
    }
    if (end_bit % 8 != 0) {
        TRY(keep_neighbour(to, bytes + size_bytes - 1, end_bit / 8));
    }
    return check_file_write(to, pvi_write_fully(to->file.fd, bytes, size_bytes, first_bit / 8));
}

static outcome send_spool(const sink *to) {
    static uint8_t bytes[64 << 10];
    int64_t got_bytes = sizeof bytes;
    for (int64_t at = 0; got_bytes == sizeof bytes; at += got_bytes) {
        TRY(check_system(pvi_read_fully(to->file.fd, bytes, sizeof bytes, at, &got_bytes),
                         "read the temporary file for", to->name));
        TRY(check_system(pvi_write_fully(to->pipe_fd, bytes, got_bytes, PVI_IN_SEQUENCE), "write",
                         to->name));
    }
    return DONE;
}

outcome sink_finish(sink *to, int64_t size_bytes) {
    if (!sink_can_go_back(to)) {
        return send_padding(to, size_bytes);
    }
    TRY(check_file_write(to, ftruncate(to->file.fd, size_bytes) == 0 ? 0 : errno));
    return to->is_spooled ? send_spool(to) : check_file_write(to, pvi_whole_file_sync(&to->file));
}
