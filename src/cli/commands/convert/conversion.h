/* One run of convert, unpack, pack, promote or quantize: the state and the functions that the files
 * in this folder share. */
#ifndef CLI_COMMANDS_CONVERT_CONVERSION_H
#define CLI_COMMANDS_CONVERT_CONVERSION_H

#include "cli/stream/take.h"
#include "cli/stream/tiling.h"

enum {
    MAX_OUTPUTS = 1 + PARAM_COUNT
};

/* A scale, zero point, offset or global scale that the library gets as a view. */
typedef struct param {
    bool is_read;
    bool is_computed;
    uint64_t whole; /* a number that a `double` would round */
    input in;
    output out;
    pv_dtype dtype;  /* of a computed one; a .npy file may hold it in a wider type */
    pv_buffer ahead; /* all of its entries, where a first pass has computed them */
    pv_view ahead_view;
    pv_buffer scratch;
    pv_view view; /* the current tile's entries, where the work runs */
} param;

typedef struct conversion {
    const request *req;
    budget memory;
    input in;
    output out;
    param param[PARAM_COUNT];
    param lookup; /* --table; it uses only `in`, `scratch` and `view` */
    index_list take;
    int64_t padded[PV_MAX_RANK]; /* the output's extent where it is longer than the input's, or 0 */
    int64_t converted_count;
    bool computes_ahead; /* a first pass computes all the scales, into each `ahead` */
    pv_options options;  /* with every parameter that is a number */
    float levels[MAX_LEVELS];
    pv_buffer src_on_gpu;
    pv_buffer dst_on_gpu;
    pv_buffer counter;
} conversion;

static inline pv_param *option_for(pv_options *options, int which) {
    pv_param *const members[PARAM_COUNT] = {&options->scale, &options->zero_point, &options->offset,
                                            &options->global_scale};
    return members[which];
}

static inline int components_of(const conversion *job) {
    return component_count(job->in.data.type.dtype);
}

/* Whether each tile is converted by pv_encode(), straight to the output's bytes. */
static inline bool conversion_encodes(const conversion *job) {
    return job->out.data.type.format && !output_takes_values(&job->out);
}

/* Makes the library's call for the command. */
static inline pv_status conversion_call(const conversion *job, const pv_view *dst,
                                        const pv_view *src, const pv_options *options) {
    return conversion_encodes(job) ? pv_encode(dst, src, job->out.data.type.format, options, NULL)
                                   : pv_run((pv_op)job->req->command, dst, src, options, NULL);
}

/* Takes a piped input into memory. `purpose` says why, in the message for one that is too long. */
static inline outcome conversion_hold_input(conversion *job, const char *purpose) {
    return input_hold(&job->in, job->memory.held_bytes, purpose);
}

/* prepare.c: the steps before the first byte is written. */

outcome conversion_prepare(conversion *job, tiling *tiles);

/* Lists the main output and the computed parameters, and returns how many there are. */
int conversion_outputs(conversion *job, output *list[MAX_OUTPUTS]);

/* Lays out all the outputs for the present extents, which grow for an open-ended pipe. */
outcome conversion_lay_out(conversion *job);

/* choose_tiling.c: chooses the tiles of the main pass, and sets `computes_ahead`. */
outcome conversion_choose_tiling(conversion *job, tiling *tiles);

/* selection.c */

/* Applies --crop and --take to the input, and to those parameter files that are open. */
outcome selection_apply(conversion *job);

/* Checks --to-shape, and sets `padded`. */
outcome selection_pad(conversion *job);

/* The indices that the tiles cover: the input's, and the padding. */
box conversion_work(const conversion *job);

/* lookup.c: loads --table, and puts it in the options. */
outcome lookup_open(conversion *job);

/* params.c: the parameters that the command line gives. */

/* Opens the parameters' files, for the input's present extents, and puts the numbers and levels in
 * the options. */
outcome params_open(conversion *job);

/* Moves the views that every tile shares to where the work runs. */
outcome params_upload(conversion *job);

/* Points the options at the entries that a tile reads or computes. */
outcome params_for_tile(conversion *job, const box *tile, pv_options *options);

/* scales.c: the parameters that --compute makes. */

/* Describes the outputs of the computed parameters, and checks that the method suits the types. */
outcome scales_begin(conversion *job);

bool scales_fit_in_memory(const conversion *job);

/* Makes the pass that computes all the scales or finds the global scale, if the job needs either.
 */
outcome scales_first_pass(conversion *job);

/* Writes the parameters that were computed for a tile. */
outcome scales_write(conversion *job, const box *tile);

/* extremes.c: makes a pass for the lowest and highest finite value of each block, or of the whole
 * array if `block` is NULL. `pairs` gets a row for each block, in the input's type. */
outcome extremes_find(conversion *job, const int64_t *block, pv_view *pairs, pv_buffer *memory);

/* tile.c: the tile_visitor of the main pass, whose context is the conversion. */
outcome convert_tile(void *context, const box *tile, const pv_view *elements);

/* ordered_call.c: converts a tile with its axes in the output's order. Encoding needs that, and it
 * gives the random bits that the elements would get if the whole output were converted at once. */
outcome run_in_order(const conversion *job, const box *tile, const pv_view *dst, const pv_view *src,
                     const pv_options *options);

#endif
