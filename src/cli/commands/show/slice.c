/* Chooses the slice that `pitchview show` prints and draws, and collects its values from the tiles.
 */
#include "cli/commands/show/show.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The last two axes; or the last three, where the very last looks like colours. */
static void take_default_slice(showing *show) {
    const array *data = &show->in.data;
    const bool is_rgb = data->rank >= 3 && data->extent[data->rank - 1] == RGB_CHANNELS;
    for (int axis = 0; axis < data->rank; axis++) {
        show->fixed[axis] = axis < data->rank - (is_rgb ? 3 : 2) ? 0 : WHOLE_AXIS;
    }
}

static outcome take_slice(showing *show, const axis_list *slice) {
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

static outcome assign_sides(showing *show) {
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
    if (count > SIDE_COUNT || (count == SIDE_COUNT && colours == NO_AXIS)) {
        return MISUSE("--slice has %d colons; it takes two, and a third on an axis of 3 colours",
                      count);
    }
    show->axis[CHANNELS] = count == SIDE_COUNT ? axes[colours] : NO_AXIS;
    if (count == SIDE_COUNT) {
        memmove(&axes[colours], &axes[colours + 1], (size_t)(--count - colours) * sizeof axes[0]);
    }
    show->axis[ROWS] = count == 2 ? axes[0] : NO_AXIS;
    show->axis[COLUMNS] = count > 0 ? axes[count - 1] : NO_AXIS;
    for (int side = 0; side < SIDE_COUNT; side++) {
        show->extent[side] = show->axis[side] == NO_AXIS ? 1 : data->extent[show->axis[side]];
    }
    return DONE;
}

outcome slice_choose(showing *show) {
    take_default_slice(show);
    TRY(show->req->slice.given ? take_slice(show, &show->req->slice) : DONE);
    return assign_sides(show);
}

/* The index that is printed in a place among the corners. */
static int64_t corner_index(int64_t extent, int place) {
    return place < EDGE || extent <= CORNER ? place : extent - CORNER + place;
}

/* Finds a point of the slice among a tile's dense values, or returns NULL if it is elsewhere. */
static const double *find_point(const showing *show, const box *tile, const pv_view *values,
                                const int64_t point[SIDE_COUNT]) {
    int64_t index[PV_MAX_RANK];
    memcpy(index, show->fixed, sizeof index);
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (show->axis[side] != NO_AXIS) {
            index[show->axis[side]] = point[side];
        }
    }
    for (int axis = 0; axis < tile->rank; axis++) {
        index[axis] -= tile->first[axis];
        if (index[axis] < 0 || index[axis] >= tile->count[axis]) {
            return NULL;
        }
    }
    return pv_view_address(values, index);
}

static void collect_corners(showing *show, const box *tile, const pv_view *values) {
    const int64_t places[] = {min_of(show->extent[ROWS], CORNER),
                              min_of(show->extent[COLUMNS], CORNER), show->extent[CHANNELS]};
    int64_t at[SIDE_COUNT] = {0};
    do {
        const int64_t point[] = {corner_index(show->extent[ROWS], (int)at[ROWS]),
                                 corner_index(show->extent[COLUMNS], (int)at[COLUMNS]),
                                 at[CHANNELS]};
        const double *value = find_point(show, tile, values, point);
        if (value) {
            memcpy(show->corner[at[ROWS]][at[COLUMNS]][at[CHANNELS]], value,
                   (size_t)pv_dtype_bits(values->dtype) / 8);
        }
    } while (next_index(at, places, SIDE_COUNT));
}

static void collect_pixels(showing *show, const box *tile, const pv_view *values) {
    const picture *image = &show->image;
    const int64_t stride[] = {image->row_stride, image->column_stride, 1};
    int64_t first[SIDE_COUNT];
    int64_t count[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        const int axis = show->axis[side];
        const int64_t begin = axis == NO_AXIS ? 0 : tile->first[axis];
        const int64_t end = axis == NO_AXIS ? 1 : begin + tile->count[axis];
        first[side] = ceil_div(begin, stride[side]);
        count[side] = ceil_div(end, stride[side]) - first[side];
    }
    int64_t at[SIDE_COUNT] = {0};
    do {
        int64_t pixel[PV_MAX_RANK] = {0};
        int64_t point[SIDE_COUNT];
        for (int side = 0; side < SIDE_COUNT; side++) {
            pixel[side] = first[side] + at[side];
            point[side] = pixel[side] * stride[side];
        }
        const double *value = find_point(show, tile, values, point);
        if (!value) {
            return; /* The tile misses the slice, or lies between two of its strides. */
        }
        *(double *)pv_view_address(&image->values.view, pixel) =
            pv_dtype_is_complex(values->dtype) ? hypot(value[0], value[1]) : value[0];
    } while (next_index(at, count, SIDE_COUNT));
}

void slice_collect(showing *show, const box *tile, const pv_view *values) {
    collect_corners(show, tile, values);
    if (show->req->png_path) {
        collect_pixels(show, tile, values);
    }
}
