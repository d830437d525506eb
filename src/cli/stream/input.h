/* An array that is read, a tile at a time, from a raw file, a .npy file, a model or a pipe. */
#ifndef CLI_STREAM_INPUT_H
#define CLI_STREAM_INPUT_H

#include "cli/models/model.h"
#include "cli/source/source.h"
#include "cli/stream/array.h"

typedef enum input_kind {
    INPUT_RAW,
    INPUT_NPY,
    INPUT_MODEL,
    INPUT_TEXT /* only a table or a list of indices */
} input_kind;

/* See take.h. */
typedef struct index_list index_list;

/* A zeroed input is closed. An open one must not move. */
typedef struct input {
    array whole; /* as the file has it; its buffers are not used */
    /* What is read: `whole`, cropped, and then taken by index. Its `stored` is cropped too, except
     * along a format's rows, but knows nothing of the indices. */
    array data;
    bool is_cropped;
    axis_range crop[PV_MAX_RANK];
    box kept;         /* the crop's first index, and its number of indices, on each axis */
    index_list *take; /* or NULL; several inputs may share one */
    pv_buffer taken;  /* the current tile, put together from the indices */
    source from;
    pv_buffer sieve; /* for data sieving: several close runs, read at once with their gaps */
    input_kind kind;
    model_path model;
    found_tensor tensor; /* if the input is one of a model */
    /* The input is a pipe whose first extent is -1. Only its end tells that extent, so until then
     * both arrays hold a provisional one. */
    bool is_open_ended;
    bool holds_bools;   /* It is a .npy file of `bool`, which is read as `u8`. */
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

/* Opens a table or a list of indices as one axis that can be read in any order. Beside the usual
 * kinds of file it may be text, or the numbers themselves in place of a path. */
outcome input_open_list(input *in, const request *req, role which);

/* Reads only these ranges of the axes from now on. An open-ended pipe is held, in at most
 * `held_bytes`, if they need its length. */
outcome input_crop(input *in, const range_list *ranges, int64_t held_bytes);

/* Makes `data` and `kept` follow a change in `whole`, the crop or the indices. */
outcome input_update(input *in);

/* The box of `whole` that covers a box of the cropped array, with whole groups of a format. */
box input_covering(const input *in, const box *part);

/* Sets the first extent of `whole`. */
outcome input_set_length(input *in, int64_t length);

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

/* The same for a box of the cropped array, without regard to the indices. */
outcome input_read_cropped(input *in, const box *part, pv_view *view);

/* The bits of the file that such a box spans. Until a pipe's length is known, they are those of
 * whole records, so that no part of one is used before all of it has arrived. */
void input_span(const input *in, const box *part, int64_t *first_bit, int64_t *end_bit);

/* The memory that reading a tile of this shape takes, and the bytes in each of its runs. */
int64_t input_tile_bytes(const input *in, const box *tile);
int64_t input_run_bytes(const input *in, const box *tile);

#endif
