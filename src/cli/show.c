/* pitchview show: an array's layout and range, and the corners and picture of one slice. */
#include "cli/commands.h"
#include "cli/picture.h"
#include "cli/ranges.h"
#include "cli/walk.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The sides of a slice. It lacks an axis for some of them. */
enum {
    ROWS,
    COLUMNS,
    CHANNELS,
    SIDE_COUNT,
    NO_AXIS = -1
};

enum {
    RGB_CHANNELS = 3,
    EDGE = 3, /* the rows and columns that are printed at each end */
    CORNER = 2 * EDGE,
    NUMBER_SIZE = 32,
    CELL_SIZE = RGB_CHANNELS * 2 * NUMBER_SIZE
};

typedef struct showing {
    const request *req;
    input in;
    int64_t fixed[PV_MAX_RANK]; /* the slice's index on each axis, or WHOLE_AXIS */
    int axis[SIDE_COUNT];
    int64_t extent[SIDE_COUNT];
    ranges found;
    double corner[CORNER][CORNER][RGB_CHANNELS][2];
    picture image;
} showing;

/* The last two axes; or the last three, where the very last looks like colours. */
static void choose_slice(showing *show) {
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

static outcome visit(void *context, const box *tile, const pv_view *values) {
    showing *show = context;
    collect_corners(show, tile, values);
    if (show->req->png_path) {
        collect_pixels(show, tile, values);
    }
    return ranges_add(&show->found, tile, values);
}

static const char *number_text(const showing *show, double value, char text[NUMBER_SIZE]) {
    /* Beyond 2^53 a 64-bit integer has been rounded, and its last digits would mislead. */
    const bool is_exact = pv_dtype_is_integer(show->in.data.type.dtype) && fabs(value) < 0x1p53;
    (void)snprintf(text, NUMBER_SIZE, "%.*g", is_exact ? 16 : 7, isnan(value) ? NAN : value);
    return text;
}

static void print_bits(FILE *out, const char *before, int64_t bits) {
    (void)fprintf(out, "%s%" PRId64 "%s", before, bits % 8 ? bits : bits / 8,
                  bits % 8 ? "bit" : "");
}

static void print_layout(FILE *out, const input *in) {
    const array *data = &in->data;
    char type[PV_DTYPE_NAME_SIZE];
    char shape[SHAPE_TEXT_SIZE];
    (void)fprintf(out, "type    %s\nshape   %s\npitch   [",
                  data->type.packing ? data->type.packing : pv_dtype_name(data->type.dtype, type),
                  shape_text(data->rank, data->extent, shape));
    for (int axis = 0; axis < data->rank - (data->type.packing != NULL); axis++) {
        print_bits(out, axis ? ", " : "", data->stored.step_bits[axis]);
    }
    print_bits(out, "]\nstart   ", data->stored.start_bits);
    (void)fprintf(out, "\nend     %" PRId64, input_needed_bytes(in));
    if (in->from.size_bytes != UNKNOWN_SIZE) {
        (void)fprintf(out, " of %" PRId64 " bytes", in->from.size_bytes);
    }
    (void)fputc('\n', out);
}

static void print_range(FILE *out, const showing *show) {
    const double *pair = show->found.pairs.memory;
    char low[NUMBER_SIZE];
    char high[NUMBER_SIZE];
    if (pair[0] <= pair[1]) {
        (void)fprintf(out, "range   %s to %s", number_text(show, pair[0], low),
                      number_text(show, pair[1], high));
    } else {
        (void)fputs("range   no finite value", out);
    }
    if (show->found.nan_count + show->found.inf_count > 0) {
        (void)fprintf(out, ", with %" PRId64 " NaN and %" PRId64 " Inf", show->found.nan_count,
                      show->found.inf_count);
    }
    (void)fputc('\n', out);
}

/* Returns the length of the text. */
static int cell_text(const showing *show, int row, int column, char text[CELL_SIZE]) {
    int used = 0;
    for (int channel = 0; channel < show->extent[CHANNELS]; channel++) {
        const double *value = show->corner[row][column][channel];
        char number[NUMBER_SIZE];
        used += snprintf(text + used, (size_t)(CELL_SIZE - used), "%s%s", channel ? "," : "",
                         number_text(show, value[0], number));
        if (pv_dtype_is_complex(show->in.data.type.dtype)) {
            number_text(show, value[1], number);
            used += snprintf(text + used, (size_t)(CELL_SIZE - used), "%s%si",
                             number[0] == '-' ? "" : "+", number);
        }
    }
    return used;
}

static void print_corners(FILE *out, const showing *show) {
    const int rows = (int)min_of(show->extent[ROWS], CORNER);
    const int columns = (int)min_of(show->extent[COLUMNS], CORNER);
    char text[CELL_SIZE];
    int width = 0;
    for (int cell = 0; cell < rows * columns; cell++) {
        width = (int)max_of(width, cell_text(show, cell / columns, cell % columns, text));
    }
    for (int row = 0; row < rows; row++) {
        (void)fputs(row == EDGE && show->extent[ROWS] > CORNER ? "  ...\n" : "", out);
        for (int column = 0; column < columns; column++) {
            const bool skips = column == EDGE && show->extent[COLUMNS] > CORNER;
            cell_text(show, row, column, text);
            (void)fprintf(out, "%s  %*s", skips ? "  ..." : "", width, text);
        }
        (void)fputc('\n', out);
    }
}

static void print_slice(FILE *out, const showing *show) {
    (void)fputs("slice   [", out);
    for (int axis = 0; axis < show->in.data.rank; axis++) {
        (void)fputs(axis ? ", " : "", out);
        if (show->fixed[axis] == WHOLE_AXIS) {
            (void)fputc(':', out);
        } else {
            (void)fprintf(out, "%" PRId64, show->fixed[axis]);
        }
    }
    (void)fputs("]\n", out);
    print_corners(out, show);
}

static void print_picture(FILE *out, const picture *image) {
    (void)fprintf(out, "picture %s: %" PRId64 " rows of %" PRId64 ", black at %.7g, white at %.7g",
                  image->to.name, image->rows, image->columns, image->black, image->white);
    if (image->row_stride > 1 || image->column_stride > 1) {
        (void)fprintf(out, ", from 1 row in %" PRId64 " and 1 column in %" PRId64,
                      image->row_stride, image->column_stride);
    }
    (void)fputc('\n', out);
}

static outcome begin_picture(showing *show, bool is_empty) {
    const request *req = show->req;
    const budget memory = budget_of(req);
    if (is_empty) {
        return FAIL("%s has no elements to draw", show->in.from.name);
    }
    if (!is_pipe_name(req->png_path) &&
        is_same_file(req->png_path, req->operand[ROLE_INPUT].path)) {
        return MISUSE("%s is the input; give the picture a file of its own", req->png_path);
    }
    /* A pipe may come to be held, and then its share is taken. */
    return picture_begin(&show->image, req->png_path, show->extent[ROWS], show->extent[COLUMNS],
                         show->extent[CHANNELS],
                         memory.table_bytes + (show->in.from.is_pipe ? 0 : memory.held_bytes));
}

static outcome show_array(showing *show) {
    const request *req = show->req;
    input *in = &show->in;
    TRY(input_open(in, req, ROLE_INPUT, &req->shape));
    if (in->is_open_ended) {
        TRY(input_hold(in, budget_of(req).held_bytes, "show needs the input's length"));
    }
    choose_slice(show);
    TRY(req->slice.given ? take_slice(show, &req->slice) : DONE);
    TRY(assign_sides(show));
    const box whole = whole_box(in->data.rank, in->data.extent);
    TRY(req->png_path ? begin_picture(show, box_size(&whole) == 0) : DONE);
    TRY(ranges_begin(&show->found, in->data.rank, in->data.extent, NULL));

    /* The layout comes first, so that a wrong one can be stopped before a long file is read. */
    FILE *out = req->png_path && is_pipe_name(req->png_path) ? stderr : stdout;
    print_layout(out, in);
    (void)fflush(out);
    if (box_size(&whole) == 0) {
        return DONE;
    }
    TRY(walk_values(in, req, 0, "reading", visit, show));
    print_range(out, show);
    print_slice(out, show);
    if (req->png_path) {
        TRY(picture_finish(&show->image));
        print_picture(out, &show->image);
    }
    return sink_publish_all();
}

outcome run_show(const request *req) {
    showing show = {.req = req};
    const outcome result = show_array(&show);
    picture_close(&show.image);
    ranges_free(&show.found);
    input_close(&show.in);
    return result;
}
