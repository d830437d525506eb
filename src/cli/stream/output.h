/* An array that is written, a tile at a time, to a raw, .npy or safetensors file, or a pipe. */
#ifndef CLI_STREAM_OUTPUT_H
#define CLI_STREAM_OUTPUT_H

#include "cli/models/safetensors.h"
#include "cli/stream/array.h"
#include "cli/stream/sink.h"

/* A zeroed output is closed. */
typedef struct output {
    array data;
    sink to;
    const char *path;
    axis_list pitch_bits;
    int order[PV_MAX_RANK]; /* the input's axes, as the file lists them */
    bool has_header;
    const char *tensor_name; /* in a safetensors file */
    char header[SAFETENSORS_HEADER_SIZE];
    int64_t size_bytes;
} output;

/* Whether a file of this name can hold a type. */
bool output_can_hold(const char *path, pv_dtype dtype);

/* Describes an output without touching its file. The caller may then change `data.block`, the
 * pitches and a raw file's start, and must call output_lay_out(). */
void output_begin(output *out, const request *req, const char *path, element_type type, int rank);

/* Sets the layout for a main input of these extents. It may be called again with a longer first
 * axis: if that axis is outermost, nothing that was written moves. */
outcome output_lay_out(output *out, const int64_t *input_extent);

outcome output_open(output *out);

/* Whether the output is in a format whose values are integers of one type. */
bool output_takes_values(const output *out);

/* Gives the view into which to put a tile's elements, or the bytes of any other format.
 * output_write() then takes them to the file. */
outcome output_target(output *out, const box *tile, pv_view *view);
outcome output_write(output *out, const box *tile, const pv_view *view);

/* Completes the file, which appears once sink_publish_all() is called. */
outcome output_finish(output *out);
void output_close(output *out);

/* The memory that writing a tile of this shape takes, and the bytes in each of its runs. */
int64_t output_tile_bytes(const output *out, const box *tile);
int64_t output_run_bytes(const output *out, const box *tile);

#endif
