/* A source gives the bytes of an input. A file is read in any order. A pipe is read through a
 * sliding window, which only moves forward. */
#ifndef CLI_SOURCE_SOURCE_H
#define CLI_SOURCE_SOURCE_H

#include "cli/base/report.h"

enum {
    UNKNOWN_SIZE = -1
};

/* A zeroed source is closed. */
typedef struct source {
    const char *name; /* for messages */
    int fd;
    bool owns_fd;
    bool is_pipe;
    bool is_held;       /* the window has all of the pipe that is wanted, and stays put */
    int64_t base_byte;  /* where a file on standard input stood at the start */
    int64_t size_bytes; /* UNKNOWN_SIZE until a pipe has ended */
    uint8_t *window;    /* the bytes of a pipe from `window_first` on */
    int64_t window_first;
    int64_t window_bytes;
    int64_t window_capacity;
} source;

outcome source_open(source *from, const char *path);

/* Replaces a source's bytes by others, from malloc(), which it then owns and holds. */
void source_replace(source *from, void *bytes, int64_t size_bytes);
void source_close(source *from);

static inline bool source_can_go_back(const source *from) {
    return !from->is_pipe || from->is_held;
}

/* Reads a pipe on until the window has the bytes from `first_byte` to `end_byte`, or the pipe
 * ends. Earlier bytes are dropped. */
outcome source_advance(source *from, int64_t first_byte, int64_t end_byte);

static inline int64_t source_window_end(const source *from) {
    return from->window_first + from->window_bytes;
}

/* Reads a pipe on towards `end_byte`, but waits only briefly for what has not arrived. */
outcome source_read_ahead(source *from, int64_t end_byte);

/* Copies bytes of a file, or of a pipe's window. There may be fewer than were asked for. */
outcome source_read(source *from, void *bytes, int64_t first_byte, int64_t size_bytes,
                    int64_t *got_bytes);

#endif
