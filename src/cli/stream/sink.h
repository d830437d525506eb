/* Bytes to write: a file, written anywhere and shown only when whole, or a pipe or a device,
 * written in order. Bits that are never written are zero. */
#ifndef CLI_STREAM_SINK_H
#define CLI_STREAM_SINK_H

#include "cli/base/report.h"
#include "io/whole_file.h"

/* A zeroed one is closed. An open one must not move. */
typedef struct sink {
    const char *name; /* for messages; NULL while it is closed */
    pvi_whole_file file;
    int64_t sent_bytes; /* to a pipe */
    uint8_t loose_bits; /* of the next byte, whose other bits may yet come */
    bool is_spooled;    /* `file.fd` is a temporary file, which goes to `pipe_fd` at the end */
    int pipe_fd;
    struct sink *next_open;
} sink;

/* Has a signal that ends the command remove the drafts first. */
void sink_handle_signals(void);

/* Refuses a file that another open sink is writing. */
outcome sink_open(sink *to, const char *path);

/* Drops a file that was not published. */
void sink_close(sink *to);

/* Lets a pipe that nothing has been sent to be written anywhere, by way of a temporary file. It
 * does nothing if there is no room for one. */
void sink_spool(sink *to, int64_t size_bytes);

static inline bool sink_can_go_back(const sink *to) {
    return to->file.is_draft || to->is_spooled;
}

/* `bytes` starts with the byte that holds `first_bit`. Its other bits, and those of the last byte,
 * are zero on entry and unspecified on return. */
outcome sink_write(sink *to, uint8_t *bytes, int64_t first_bit, int64_t size_bits);

/* Pads the sink to its final size and puts it on the disk, or in its pipe. */
outcome sink_finish(sink *to, int64_t size_bytes);

/* Shows the files of all open sinks, which must be finished: all of them, or none. */
outcome sink_publish_all(void);

#endif
