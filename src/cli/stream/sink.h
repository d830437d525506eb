/* A sink takes the bytes of an output. A regular file is written in any order, as a draft that gets
 * its name only when it is whole. A pipe or a device is written in order. Bits that are never
 * written are zero. */
#ifndef CLI_STREAM_SINK_H
#define CLI_STREAM_SINK_H

#include "cli/base/report.h"
#include "io/whole_file.h"

/* A zeroed sink is closed. An open one is linked into a list, so it must not move. */
typedef struct sink {
    const char *name; /* for messages; NULL while it is closed */
    pvi_whole_file file;
    int64_t sent_bytes;   /* to a pipe */
    uint8_t pending_bits; /* the known bits of a pipe's next byte, which is not yet whole */
    bool is_spooled;      /* `file.fd` is a temporary file, which goes to `pipe_fd` at the end */
    int pipe_fd;
    struct sink *next_open;
} sink;

/* Installs handlers, so that a signal that ends the command removes the drafts first. */
void sink_handle_signals(void);

/* Opens a sink. It refuses a terminal, and a file that another open sink is writing. */
outcome sink_open(sink *to, const char *path);

/* Closes a sink, and removes its file if that was not published. */
void sink_close(sink *to);

/* Spools a pipe through a temporary file, so that it can be written in any order. Nothing may have
 * been sent yet. It does nothing if there is no room for the file. */
void sink_spool(sink *to, int64_t size_bytes);

static inline bool sink_can_go_back(const sink *to) {
    return to->file.is_draft || to->is_spooled;
}

/* Writes `size_bits` bits at `first_bit`. `bytes` starts with the byte that holds that bit. The
 * other bits of its first and last bytes must be zero, and may be changed. */
outcome sink_write(sink *to, uint8_t *bytes, int64_t first_bit, int64_t size_bits);

/* Pads the sink to its final size and puts it on the disk, or in its pipe. */
outcome sink_finish(sink *to, int64_t size_bytes);

/* Gives the drafts of all open sinks their names: all of them, or none. Each must be finished. */
outcome sink_publish_all(void);

#endif
