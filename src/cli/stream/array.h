/* What inputs and outputs share: an array in a file, and how a tile of the work maps onto it.
 *
 * Axes are always numbered as the main input's are; --axes only changes an output's steps. */
#ifndef CLI_STREAM_ARRAY_H
#define CLI_STREAM_ARRAY_H

#include "cli/stream/budget.h"
#include "cli/stream/runs.h"

enum {
    /* A multiple of the pixels in a group of any camera packing. */
    GROUP_PIXELS = 4
};

typedef struct array {
    element_type type;
    int rank;
    int64_t extent[PV_MAX_RANK]; /* in elements or pixels */
    int64_t cell[PV_MAX_RANK]; /* elements of the work for each of these: 1, a block, WHOLE_AXIS */
    layout stored;             /* for a camera packing: `u8`, with bytes along `row_axis` */
    int row_axis;
    int64_t gap_bytes;
    pv_options threads; /* for the calls that only move elements */
    pv_buffer bytes;
    pv_buffer pixels;
} array;

/* Starts an array whose cells are 1 and whose rows are the last axis. */
void array_begin(array *data, const request *req, element_type type, int rank,
                 const int64_t *extent);
void array_free(array *data);

/* Sets the type and extents of `stored`, and its steps as by layout_set_steps(). `option` names the
 * pitches in a message. */
outcome array_lay_out(array *data, const axis_list *pitch_bits, const int *order,
                      const char *option);

/* The elements that a tile of the work needs, and the same in terms of `stored`. */
box array_elements(const array *data, const box *tile);
box array_stored(const array *data, const box *tile);

/* The box of every element of `stored`. */
static inline box array_all_stored(const array *data) {
    return whole_box(data->rank, data->stored.extent);
}

runs array_runs(const array *data, const box *tile, run_kind kind);

/* The memory for a tile's pixels, where a camera packing needs them apart from its bytes. */
int64_t array_pixel_bytes(const array *data, const box *tile);

/* Swaps a view's last axis with the array's rows, where the camera calls want them. */
outcome array_rows_last(const array *data, pv_view *view);

/* The narrowest of the usual types that holds every value of this one. */
pv_dtype usual_type(pv_dtype dtype);

#endif
