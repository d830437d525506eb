/* An array that is read, a tile at a time, from a raw file, a .npy file or a pipe. */
#ifndef CLI_STREAM_INPUT_H
#define CLI_STREAM_INPUT_H

#include "cli/stream/array.h"
#include "cli/stream/source.h"

/* A zeroed input is closed. */
typedef struct input {
    array data;
    source from;
    pv_buffer sieve; /* for data sieving: several close runs, read at once with their gaps */
    bool is_npy;
    /* The input is a pipe whose first extent is -1. Only its end tells that extent, so until then
     * `data` holds a provisional one. */
    bool is_open_ended;
} input;

/* Opens the file of an operand. `shape` is for a raw one, and may begin with -1. */
outcome input_open(input *in, const request *req, role which, const axis_list *shape);
void input_close(input *in);

/* The bytes from the start of the file to the end of the array. */
int64_t input_needed_bytes(const input *in);

/* Refuses a source that is known to be shorter than the array. */
outcome input_check_present(const input *in);

/* Sets the first extent to as many records as the source holds, whose size must be known. A record
 * is one index of the first axis. */
outcome input_infer_length(input *in);

/* Takes a pipe into memory, where it can be read in any order and has a known length. If it is over
 * `limit_bytes`, the message says that `purpose` needs it. A file is left as it is. */
outcome input_hold(input *in, int64_t limit_bytes, const char *purpose);

/* Reads an open-ended pipe as far as the tile, which is cut short if the pipe ends in it. */
outcome input_extend(input *in, box *tile);

/* Reads a tile's elements into host memory. The view lasts until the next read. */
outcome input_read(input *in, const box *tile, pv_view *view);

/* The memory that reading a tile of this shape takes, and the bytes in each of its runs. */
int64_t input_tile_bytes(const input *in, const box *tile);
int64_t input_run_bytes(const input *in, const box *tile);

#endif
