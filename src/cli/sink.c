#include "cli/sink.h"

#include "cli/layout.h"
#include "cli/progress.h"
#include "cli/request.h"
#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const int ending_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};

static sink *volatile open_sinks;

static void end_by_signal(int number) {
    for (const sink *to = open_sinks; to; to = to->next_open) {
        if (to->file.draft[0] != '\0') {
            (void)unlink(to->file.draft);
        }
    }
    progress_erase();
    /* Dying of the signal, and not by exit(), lets a shell stop the loop that it was running. */
    (void)raise(number);
}

static void replace_handlers(void (*old)(int), void (*handler)(int)) {
    for (size_t i = 0; i < sizeof ending_signals / sizeof ending_signals[0]; i++) {
        const struct sigaction action = {.sa_handler = handler, .sa_flags = (int)SA_RESETHAND};
        struct sigaction before;
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler == old) {
            (void)sigaction(ending_signals[i], &action, NULL);
        }
    }
}

void sink_handle_signals(void) {
    replace_handlers(SIG_DFL, end_by_signal); /* One that nohup ignores stays ignored. */
    (void)signal(SIGXFSZ, SIG_IGN);           /* The write then fails, as on a full disk. */
}

static bool is_same_node(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Returns the last part of a path, or NULL if its folder does not exist. */
static const char *find_folder(const char *path, struct stat *status) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return stat(folder, status) == 0 ? name : NULL;
}

bool is_same_file(const char *path, const char *other) {
    struct stat a;
    struct stat b;
    if (stat(path, &a) == 0 && stat(other, &b) == 0) {
        return is_same_node(&a, &b) && !S_ISCHR(a.st_mode);
    }
    const char *name = find_folder(path, &a);
    const char *other_name = find_folder(other, &b);
    return name && other_name && strcmp(name, other_name) == 0 && is_same_node(&a, &b);
}

static outcome open_standard_output(sink *to) {
    to->name = "standard output";
    (void)snprintf(to->file.target, sizeof to->file.target, "/dev/stdout");
    to->file.fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return check_system(to->file.fd < 0 ? errno : 0, "write", to->name);
}

outcome sink_open(sink *to, const char *path) {
    *to = (sink){.name = path, .file.fd = -1, .next_open = open_sinks};
    open_sinks = to;
    TRY(is_pipe_name(path) ? open_standard_output(to)
                           : check_system(pvi_whole_file_open(&to->file, path), "create", path));
    if (isatty(to->file.fd)) {
        return MISUSE("%s is a terminal; name a file, redirect it, or use pitchview show",
                      to->name);
    }
    for (const sink *other = to->next_open; other; other = other->next_open) {
        if (is_same_file(to->file.target, other->file.target)) {
            return MISUSE("two outputs would both go to %s; give each a file of its own", to->name);
        }
    }
    return DONE;
}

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

void sink_close(sink *to) {
    if (!to->name) {
        return;
    }
    pvi_whole_file_close(&to->file);
    if (to->is_spooled) {
        (void)close(to->pipe_fd);
    }
    sink *volatile *link = &open_sinks;
    while (*link != to) {
        link = &(*link)->next_open;
    }
    *link = to->next_open;
    to->name = NULL;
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
    if (to->loose_bits != 0 && to->sent_bytes < end_byte) {
        TRY(send_bytes(to, &to->loose_bits, 1));
        to->loose_bits = 0;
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
    bytes[0] |= to->loose_bits;
    to->loose_bits = end_bit % 8 != 0 ? bytes[whole_bytes] : 0;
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

static outcome publish(sink *to) {
    /* Nothing can fail after the last one, so it needs no way back. */
    TRY(to->next_open ? check_system(pvi_whole_file_keep_old(&to->file), "replace", to->name)
                      : DONE);
    return check_system(pvi_whole_file_publish(&to->file), "create", to->name);
}

static void take_all_back(void) {
    for (sink *to = open_sinks; to; to = to->next_open) {
        const int error = pvi_whole_file_take_back(&to->file);
        if (check_system(error, "restore", to->name) != DONE && to->file.old[0] != '\0') {
            report("the old %s is now %s", to->name, to->file.old);
        }
    }
}

outcome sink_publish_all(void) {
    /* The work is done, and a signal must not part an output from its scales. */
    replace_handlers(end_by_signal, SIG_IGN);
    for (sink *to = open_sinks; to; to = to->next_open) {
        const outcome result = publish(to);
        if (result != DONE) {
            take_all_back();
            return result;
        }
    }
    return DONE;
}
