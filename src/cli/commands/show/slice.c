/* Chooses the slice that `pitchview show` prints and draws, and collects its values from the tiles.
 */
#include "cli/commands/show/show.h"
#include "cli/stream/scratch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The default slice is the last two axes, or the last three if the very last has 3 elements and so
 * looks like colours. */
static void take_default_slice(show_state *show) {
    const array *data = &show->in.data;
    const bool is_rgb = data->rank >= 3 && data->extent[data->rank - 1] == RGB_CHANNELS;
    for (int axis = 0; axis < data->rank; axis++) {
        show->fixed[axis] = axis < data->rank - (is_rgb ? 3 : 2) ? 0 : WHOLE_AXIS;
    }
}

static outcome take_slice(show_state *show, const axis_list *slice) {
    const array *data = &show->in.data;
    if (slice->count != data->rank) {
        return MISUSE("--slice needs an index or a colon for each of the %d axes, but has %d",
                      data->rank, slice->count);
    }
    for (int axis = 0; axis < data->rank; axis++) {
        show->fixed[axis] = slice->value[axis];
        if (slice->value[axis] != WHOLE_AXIS && slice->value[axis] >= data->extent[axis]) {
            return MISUSE("--slice has %" PRId64 " on axis %d, whose extent is %" PRId64,
                          slice->value[axis], axis, data->extent[axis]);
        }
    }
    return DONE;
}

static outcome assign_axes(show_state *show) {
    const array *data = &show->in.data;
    int axes[PV_MAX_RANK];
    int count = 0;
    int colours = NO_AXIS; /* its place among `axes` */
    for (int axis = 0; axis < data->rank; axis++) {
        if (show->fixed[axis] == WHOLE_AXIS) {
            colours = data->extent[axis] == RGB_CHANNELS ? count : colours;
            axes[count++] = axis;
        }
    }
    if (count > SLICE_RANK || (count == SLICE_RANK && colours == NO_AXIS)) {
        return MISUSE("--slice has %d colons; it takes two, and a third on an axis of 3 colours",
                      count);
    }
    show->axis[CHANNELS] = count == SLICE_RANK ? axes[colours] : NO_AXIS;
    if (count == SLICE_RANK) {
        memmove(&axes[colours], &axes[colours + 1], (size_t)(--count - colours) * sizeof axes[0]);
    }
    show->axis[ROWS] = count == 2 ? axes[0] : NO_AXIS;
    show->axis[COLUMNS] = count > 0 ? axes[count - 1] : NO_AXIS;
    for (int dim = 0; dim < SLICE_RANK; dim++) {
        show->extent[dim] = show->axis[dim] == NO_AXIS ? 1 : data->extent[show->axis[dim]];
    }
    return DONE;
}

outcome slice_choose(show_state *show) {
    take_default_slice(show);
    TRY(show->req->slice.given ? take_slice(show, &show->req->slice) : DONE);
    TRY(assign_axes(show));
    const int64_t places[] = {min_of(show->extent[ROWS], CORNER_COUNT),
                              min_of(show->extent[COLUMNS], CORNER_COUNT), show->extent[CHANNELS]};
    return check_data(
        pv_alloc(&show->corners, show->in.data.type.dtype, PV_HOST, 0, SLICE_RANK, places, 0),
        NULL);
}

/* The index of the row or column that is kept in a given place. */
static int64_t corner_index(int64_t extent, int64_t place) {
    return place < EDGE_COUNT || extent <= CORNER_COUNT ? place : extent - CORNER_COUNT + place;
}

/* Finds the index within a tile of a point of the slice, or returns false if it is elsewhere. */
static bool find_point(const show_state *show, const box *tile, const int64_t point[SLICE_RANK],
                       int64_t index[PV_MAX_RANK]) {
    memcpy(index, show->fixed, sizeof show->fixed);
    for (int dim = 0; dim < SLICE_RANK; dim++) {
        if (show->axis[dim] != NO_AXIS) {
            index[show->axis[dim]] = point[dim];
        }
    }
    for (int axis = 0; axis < tile->rank; axis++) {
        index[axis] -= tile->first[axis];
        if (index[axis] < 0 || index[axis] >= tile->count[axis]) {
            return false;
        }
    }
    return true;
}

static pv_view element_at(const pv_view *view, const int64_t *index) {
    return (pv_view){.data = pv_view_address(view, index),
                     .dtype = view->dtype,
                     .bit_offset = (uint8_t)(pv_view_offset_bits(view, index) & 7)};
}

static outcome collect_corners(show_state *show, const box *tile, const pv_view *elements) {
    int64_t at[PV_MAX_RANK] = {0};
    do {
        const int64_t point[] = {corner_index(show->extent[ROWS], at[ROWS]),
                                 corner_index(show->extent[COLUMNS], at[COLUMNS]), at[CHANNELS]};
        int64_t index[PV_MAX_RANK];
        if (find_point(show, tile, point, index)) {
            const pv_view to = element_at(&show->corners.view, at);
            const pv_view from = element_at(elements, index);
            TRY(check_data(pv_copy(&to, &from, NULL), NULL));
        }
    } while (next_index(at, show->corners.view.extent, SLICE_RANK));
    return DONE;
}

/* `values` are the tile's elements as `f64` or `cf64`. */
static void collect_pixels(show_state *show, const box *tile, const pv_view *values) {
    const picture *image = &show->image;
    const int64_t stride[] = {image->row_stride, image->column_stride, 1};
    int64_t first[SLICE_RANK];
    int64_t count[SLICE_RANK];
    for (int dim = 0; dim < SLICE_RANK; dim++) {
        const int axis = show->axis[dim];
        const int64_t begin = axis == NO_AXIS ? 0 : tile->first[axis];
        const int64_t end = axis == NO_AXIS ? 1 : begin + tile->count[axis];
        first[dim] = ceil_div(begin, stride[dim]);
        count[dim] = ceil_div(end, stride[dim]) - first[dim];
    }
    int64_t at[SLICE_RANK] = {0};
    do {
        int64_t pixel[PV_MAX_RANK] = {0};
        int64_t point[SLICE_RANK];
        for (int dim = 0; dim < SLICE_RANK; dim++) {
            pixel[dim] = first[dim] + at[dim];
            point[dim] = pixel[dim] * stride[dim];
        }
        int64_t index[PV_MAX_RANK];
        if (!find_point(show, tile, point, index)) {
            return; /* The tile misses the slice, or lies between two of its strides. */
        }
        const double *value = pv_view_address(values, index);
        *(double *)pv_view_address(&image->values.view, pixel) =
            pv_dtype_is_complex(values->dtype) ? hypot(value[0], value[1]) : value[0];
    } while (next_index(at, count, SLICE_RANK));
}

outcome slice_collect(show_state *show, const box *tile, const pv_view *elements) {
    if (show->req->png_path) {
        pv_view values;
        TRY(scratch_array(&values, &show->scratch, ON_CPU, PV_F64 | (elements->dtype & PV_COMPLEX),
                          tile->rank, tile->count));
        TRY(check_data(pv_convert(&values, elements, &show->options, NULL), NULL));
        collect_pixels(show, tile, &values);
    }
    return collect_corners(show, tile, elements);
}
