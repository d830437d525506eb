/* Opens a file or a pipe for reading, and keeps the sliding window over a pipe. */
#include "cli/source/source.h"

#include "cli/args/paths.h"
#include "cli/base/clock.h"
#include "cli/base/sizes.h"
#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SKIP_BYTES = 64 << 10,
    PATIENCE_MS = 20
};

static outcome measure(source *from) {
    struct stat status;
    if (fstat(from->fd, &status) != 0) {
        return check_system(errno, "read", from->name);
    }
    if (S_ISDIR(status.st_mode)) {
        return check_system(EISDIR, "read", from->name);
    }
    if (isatty(from->fd)) {
        return MISUSE("%s is a terminal; name a file, or send the data through a pipe", from->name);
    }
    /* A file that the kernel makes up as it is read claims to be empty. */
    from->is_pipe = !(S_ISREG(status.st_mode) && status.st_size > 0) && !S_ISBLK(status.st_mode);
    if (from->is_pipe) {
        return DONE;
    }
    from->base_byte = lseek(from->fd, 0, SEEK_CUR);
    const int64_t end_byte = lseek(from->fd, 0, SEEK_END);
    from->size_bytes = max_of(end_byte - from->base_byte, 0);
    return check_system(from->base_byte < 0 || end_byte < 0 ? errno : 0, "seek in", from->name);
}

outcome source_open(source *from, const char *path) {
    *from = (source){.name = "standard input", .fd = STDIN_FILENO, .size_bytes = UNKNOWN_SIZE};
    if (!is_pipe_name(path)) {
        from->name = path;
        from->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
        from->owns_fd = from->fd >= 0;
    }
    return from->fd >= 0 ? measure(from) : check_system(errno, "open", path);
}

void source_replace(source *from, void *bytes, int64_t size_bytes) {
    free(from->window);
    from->is_pipe = from->is_held = true;
    from->window = bytes;
    from->window_first = 0;
    from->size_bytes = from->window_bytes = from->window_capacity = size_bytes;
}

void source_close(source *from) {
    if (from->owns_fd) {
        (void)close(from->fd);
    }
    free(from->window);
    *from = (source){0};
}

/* Adds up to `size_bytes` to the end of the window. */
static outcome fill_window(source *from, int64_t size_bytes) {
    const int64_t wanted_bytes = from->window_bytes + size_bytes;
    if (wanted_bytes > from->window_capacity) {
        uint8_t *larger = realloc(from->window, (size_t)wanted_bytes);
        if (!larger) {
            return check_system(ENOMEM, "read", from->name);
        }
        from->window = larger;
        from->window_capacity = wanted_bytes;
    }
    int64_t got_bytes;
    const int error = pvi_read_fully(from->fd, from->window + from->window_bytes, size_bytes,
                                     PVI_IN_SEQUENCE, &got_bytes);
    from->window_bytes += got_bytes;
    if (got_bytes < size_bytes) {
        from->size_bytes = source_window_end(from);
    }
    return check_system(error, "read", from->name);
}

static void drop_before(source *from, int64_t first_byte) {
    const int64_t dropped = min_of(first_byte - from->window_first, from->window_bytes);
    if (dropped > 0) {
        from->window_first += dropped;
        from->window_bytes -= dropped;
        memmove(from->window, from->window + dropped, (size_t)from->window_bytes);
    }
}

outcome source_advance(source *from, int64_t first_byte, int64_t end_byte) {
    if (source_can_go_back(from)) {
        return DONE;
    }
    if (first_byte < from->window_first) {
        return FAIL("%s is a pipe, and cannot be read backward; use a file", from->name);
    }
    drop_before(from, first_byte);
    while (from->size_bytes == UNKNOWN_SIZE && from->window_first < first_byte) {
        TRY(fill_window(from, min_of(first_byte - from->window_first, SKIP_BYTES)));
        drop_before(from, first_byte);
    }
    const int64_t missing_bytes = end_byte - source_window_end(from);
    return from->size_bytes == UNKNOWN_SIZE && missing_bytes > 0 ? fill_window(from, missing_bytes)
                                                                 : DONE;
}

outcome source_read_ahead(source *from, int64_t end_byte) {
    const double start = now_seconds();
    while (from->size_bytes == UNKNOWN_SIZE && source_window_end(from) < end_byte) {
        const int wait_ms = (int)max_of(PATIENCE_MS - (int64_t)(1000 * (now_seconds() - start)), 0);
        if (poll(&(struct pollfd){.fd = from->fd, .events = POLLIN}, 1, wait_ms) <= 0) {
            return DONE;
        }
        /* A descriptor that is ready with no bytes has ended, or is a device that cannot count. */
        int ready_bytes = 0;
        (void)ioctl(from->fd, FIONREAD, &ready_bytes);
        const int64_t missing_bytes = end_byte - source_window_end(from);
        TRY(fill_window(from,
                        ready_bytes > 0 ? min_of(ready_bytes, missing_bytes) : missing_bytes));
    }
    return DONE;
}

outcome source_read(source *from, void *bytes, int64_t first_byte, int64_t size_bytes,
                    int64_t *got_bytes) {
    if (!from->is_pipe) {
        return check_system(
            pvi_read_fully(from->fd, bytes, size_bytes, from->base_byte + first_byte, got_bytes),
            "read", from->name);
    }
    TRY(source_advance(from, first_byte, first_byte + size_bytes));
    const int64_t at = first_byte - from->window_first;
    *got_bytes = max_of(min_of(size_bytes, from->window_bytes - at), 0);
    if (*got_bytes > 0) {
        memcpy(bytes, from->window + at, (size_t)*got_bytes);
    }
    return DONE;
}
