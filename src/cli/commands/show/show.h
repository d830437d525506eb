/* One run of `pitchview show`: the state and the functions that the files in this folder share. */
#ifndef CLI_COMMANDS_SHOW_SHOW_H
#define CLI_COMMANDS_SHOW_SHOW_H

#include "cli/commands/ranges.h"
#include "cli/commands/show/picture.h"
#include "cli/stream/input.h"

#include <stdio.h>

/* The dimensions of the slice that is shown. Each is an axis of the array, or NO_AXIS. */
enum {
    ROWS,
    COLUMNS,
    CHANNELS,
    SLICE_RANK,
    NO_AXIS = -1
};

enum {
    RGB_CHANNELS = 3,
    EDGE_COUNT = 3, /* the rows and columns that are printed at each end of the slice */
    PRINTED_COUNT = 2 * EDGE_COUNT /* the most that are printed in all */
};

typedef struct show_state {
    const request *req;
    input in;
    int64_t fixed[PV_MAX_RANK]; /* the slice's index on each axis, or WHOLE_AXIS */
    int axis[SLICE_RANK];       /* the array's axis for each dimension of the slice */
    int64_t extent[SLICE_RANK];
    ranges found; /* of the whole array */
    /* The values to print, by row, column, channel, and real or imaginary part. */
    double corner[PRINTED_COUNT][PRINTED_COUNT][RGB_CHANNELS][2];
    picture image;
} show_state;

/* slice.c */

/* Sets `fixed`, `axis` and `extent`, from --slice or by default. */
outcome slice_choose(show_state *show);

/* Copies a tile's share of the slice into `corner` and, for --png, into the picture. `values` are
 * the tile's elements as dense `f64` or `cf64`. */
void slice_collect(show_state *show, const box *tile, const pv_view *values);

/* tensors.c */

outcome print_tensors(input *in, const request *req);

/* print.c */

void print_layout(FILE *out, const input *in);
void print_range(FILE *out, const show_state *show);
void print_slice(FILE *out, const show_state *show);
void print_picture(FILE *out, const picture *image);

#endif
