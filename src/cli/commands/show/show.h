/* One run of `pitchview show`: the state and the functions that the files in this folder share. */
#ifndef CLI_COMMANDS_SHOW_SHOW_H
#define CLI_COMMANDS_SHOW_SHOW_H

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
    /* Those, and one between them that stands for the middle, which pv_view_print() leaves out. */
    CORNER_COUNT = 2 * EDGE_COUNT + 1
};

/* The statistics of some finite values. A `long double` holds any 64-bit integer, and the square of
 * any `f64`. */
typedef struct summary {
    int64_t count;
    long double low;
    long double high;
    long double mean;
    long double squares; /* the sum of the squared distances from the mean */
} summary;

typedef struct show_state {
    const request *req;
    input in;
    int64_t fixed[PV_MAX_RANK]; /* the slice's index on each axis, or WHOLE_AXIS */
    int axis[SLICE_RANK];       /* the array's axis for each dimension of the slice */
    int64_t extent[SLICE_RANK];
    pv_options options;   /* for reading values */
    summary found[2];     /* of the whole array's real parts, and of its imaginary parts */
    int64_t absent_count; /* the values that are NaN or missing */
    int64_t inf_count;
    pv_buffer corners; /* the elements to print, by row, column and channel */
    pv_buffer scratch;
    picture image;
} show_state;

/* slice.c */

/* Sets `fixed`, `axis` and `extent`, from --slice or by default, and allocates `corners`. */
outcome slice_choose(show_state *show);

/* Copies a tile's share of the slice into `corners` and, for --png, into the picture. */
outcome slice_collect(show_state *show, const box *tile, const pv_view *elements);

/* summary.c: adds a tile to `found` and the two counts. */
outcome summary_add(show_state *show, const pv_view *elements);

/* tensors.c */

outcome print_tensors(input *in, const request *req);

/* print.c */

void print_layout(FILE *out, const input *in);
void print_summary(FILE *out, const show_state *show);
outcome print_slice(FILE *out, const show_state *show);
void print_picture(FILE *out, const picture *image);

#endif
