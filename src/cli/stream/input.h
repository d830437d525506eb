/* An array that is read, a tile at a time, from a raw file, a .npy file, a model or a pipe. */
#ifndef CLI_STREAM_INPUT_H
#define CLI_STREAM_INPUT_H

#include "cli/models/model.h"
#include "cli/source/source.h"
#include "cli/stream/array.h"

typedef enum input_kind {
    INPUT_RAW,
    INPUT_NPY,
    INPUT_MODEL
} input_kind;

/* A zeroed input is closed. An open one must not move. */
typedef struct input {
    array data;
    source from;
    pv_buffer sieve; /* for data sieving: several close runs, read at once with their gaps */
    input_kind kind;
    model_path model;
    found_tensor tensor; /* if the input is one of a model */
    /* The input is a pipe whose first extent is -1. Only its end tells that extent, so until then
     * `data` holds a provisional one. */
    bool is_open_ended;
    bool aligns_values; /* A format's values differ in width, and each is put at the top of its
                           lane. */
} input;

/* Opens the file of an operand. `shape` is for a raw one, and may begin with -1. */
outcome input_open(input *in, const request *req, role which, const axis_list *shape);
void input_close(input *in);

/* The two halves of input_open(): the first finds the `kind`, and the second the layout. */
outcome input_open_file(input *in, const request *req, role which);
outcome input_describe(input *in, const request *req, role which, const axis_list *shape);

/* The second half, for an input that is not raw. */
outcome input_read_header(input *in, const request *req, role which, const axis_list *shape);

/* Gives an input in a format complex elements, if the output has them. It is for the two halves
 * above, once the array has its values for extents. */
outcome input_adapt_format(input *in, const request *req, role which);

/* The path of the main input's file, without a tensor's name. */
static inline const char *input_file_path(const input *in, const request *req) {
    return in->kind == INPUT_MODEL ? in->model.file : req->operand[ROLE_INPUT].path;
}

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

/* Cuts a tile to the records that a live pipe has delivered, in multiples of `grain`, so that they
 * are passed on without waiting for more. The tile must be whole on its other axes. */
outcome input_cut_to_arrived(input *in, box *tile, int64_t grain);

/* Reads an open-ended pipe as far as the tile, which is cut short if the pipe ends in it. */
outcome input_extend(input *in, box *tile);

/* Reads a tile's elements into host memory. The view lasts until the next read. */
outcome input_read(input *in, const box *tile, pv_view *view);

/* The memory that reading a tile of this shape takes, and the bytes in each of its runs. */
int64_t input_tile_bytes(const input *in, const box *tile);
int64_t input_run_bytes(const input *in, const box *tile);

#endif
