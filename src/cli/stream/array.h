/* What inputs and outputs share: an array in a file, and how a tile maps onto it.
 *
 * A tile is a box of the main input's indices. Axes are always numbered as the main input's are;
 * --axes only changes an output's steps. */
#ifndef CLI_STREAM_ARRAY_H
#define CLI_STREAM_ARRAY_H

#include "cli/stream/budget.h"
#include "cli/stream/runs.h"

typedef struct array {
    element_type type;
    int rank;
    int64_t extent[PV_MAX_RANK]; /* in elements, or in a format's values */
    /* How many elements of the main input share one of this array's, along each axis. It is 1
     * except in an array of parameters, where it may be a block's size or WHOLE_AXIS. */
    int64_t block[PV_MAX_RANK];
    layout stored;           /* for a format: `u8`, with bytes along `row_axis` */
    int row_axis;            /* the axis along which a format groups its values */
    int64_t gap_bytes;       /* from the budget */
    pv_options copy_options; /* only --threads, for the calls that just move elements */
    pv_buffer bytes;         /* the current tile, as it is stored */
    pv_buffer values;        /* the same tile decoded, for a format */
} array;

/* Starts an array with a `block` of 1 on every axis, and with rows along its last axis. */
void array_begin(array *data, const request *req, element_type type, int rank,
                 const int64_t *extent);
void array_free(array *data);

/* Sets the type and extents of `stored`, and its steps as by layout_set_steps(). `option` names the
 * pitches in a message. */
outcome array_lay_out(array *data, const axis_list *pitch_bits, const int *order,
                      const char *option);

/* The array's elements that a tile needs, and the same box in the indices of `stored`. */
box array_elements(const array *data, const box *tile);
box array_stored(const array *data, const box *tile);

/* The box of every element of `stored`. */
static inline box array_all_stored(const array *data) {
    return whole_box(data->rank, data->stored.extent);
}

runs array_runs(const array *data, const box *tile, run_kind kind);

/* ---- For an array in a format. A complex element takes two of its values. ---- */

/* The bytes of a row of so many elements, and the most elements that so many bytes hold. */
int64_t array_row_bytes(const array *data, int64_t length);
int64_t array_row_length(const array *data, int64_t size_bytes);

/* A tile starts at a multiple of this along an axis, so that it has whole groups. */
int64_t array_grain(const array *data, int axis);

/* The memory for a tile's values, apart from its bytes. */
int64_t array_value_bytes(const array *data, const box *tile);

/* Swaps a view's last axis with the array's rows, where pv_encode() wants them. */
outcome array_rows_last(const array *data, pv_view *view);

/* Refuses rows that are not whole blocks of a scaled format. */
outcome array_check_rows(const array *data, const char *name);

/* The narrowest type that holds every value of `dtype`, among the integers of 8 to 64 bits, `f32`
 * and `f64`. */
pv_dtype standard_type(pv_dtype dtype);

#endif
