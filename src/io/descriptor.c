/* Repeats read() and write() through short counts, signals and non-blocking pipes. */
#include "io/descriptor.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* After a failed read or write, returns 0 if it is worth repeating. A pipe that we inherit may have
 * been made non-blocking by the program at its other end. */
static int prepare_to_retry(int fd, short event) {
    if (errno == EAGAIN && poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) >= 0) {
        return 0;
    }
    return errno == EINTR ? 0 : errno;
}

int pvi_read_fully(int fd, void *bytes, int64_t size_bytes, int64_t offset, int64_t *got_bytes) {
    int error = 0;
    for (*got_bytes = 0; error == 0 && *got_bytes < size_bytes;) {
        char *at = (char *)bytes + *got_bytes;
        const size_t rest = (size_t)(size_bytes - *got_bytes);
        const ssize_t moved = offset == PVI_IN_SEQUENCE ? read(fd, at, rest)
                                                        : pread(fd, at, rest, offset + *got_bytes);
        if (moved == 0) {
            break;
        }
        if (moved < 0) {
            error = prepare_to_retry(fd, POLLIN);
        } else {
            *got_bytes += moved;
        }
    }
    return error;
}

int pvi_write_fully(int fd, const void *bytes, int64_t size_bytes, int64_t offset) {
    int error = 0;
    for (int64_t done = 0; error == 0 && done < size_bytes;) {
        const char *at = (const char *)bytes + done;
        const size_t rest = (size_t)(size_bytes - done);
        const ssize_t moved =
            offset == PVI_IN_SEQUENCE ? write(fd, at, rest) : pwrite(fd, at, rest, offset + done);
        if (moved > 0) {
            done += moved;
        } else {
            error = moved == 0 ? ENOSPC : prepare_to_retry(fd, POLLOUT);
        }
    }
    return error;
}
