/* The text that `pitchview show` prints. */
#include "cli/commands/show/show.h"

#include <inttypes.h>
#include <math.h>

enum {
    NUMBER_SIZE = 32,
    CELL_SIZE = RGB_CHANNELS * 2 * NUMBER_SIZE
};

static const char *number_text(const show_state *show, double value, char text[NUMBER_SIZE]) {
    /* Beyond 2^53 a 64-bit integer has been rounded, and its last digits would mislead. */
    const bool is_exact = pv_dtype_is_integer(show->in.data.type.dtype) && fabs(value) < 0x1p53;
    (void)snprintf(text, NUMBER_SIZE, "%.*g", is_exact ? 16 : 7, isnan(value) ? NAN : value);
    return text;
}

static void print_bits(FILE *out, const char *before, int64_t bits) {
    (void)fprintf(out, "%s%" PRId64 "%s", before, bits % 8 ? bits : bits / 8,
                  bits % 8 ? "bit" : "");
}

void print_layout(FILE *out, const input *in) {
    const array *data = &in->data;
    char type[PV_DTYPE_NAME_SIZE];
    char shape[SHAPE_TEXT_SIZE];
    (void)fprintf(out, "type    %s\nshape   %s\npitch   [", type_text(&data->type, type),
                  shape_text(data->rank, data->extent, shape));
    for (int axis = 0; axis < data->rank - (data->type.format != NULL); axis++) {
        print_bits(out, axis ? ", " : "", data->stored.step_bits[axis]);
    }
    print_bits(out, "]\nstart   ", data->stored.start_bits);
    (void)fprintf(out, "\nend     %" PRId64, input_needed_bytes(in));
    if (in->from.size_bytes != UNKNOWN_SIZE) {
        (void)fprintf(out, " of %" PRId64 " bytes", in->from.size_bytes);
    }
    (void)fputc('\n', out);
}

void print_range(FILE *out, const show_state *show) {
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

/* Writes the values of one cell of the printed table, and returns the length of the text. */
static int cell_text(const show_state *show, int row, int column, char text[CELL_SIZE]) {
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

static void print_corners(FILE *out, const show_state *show) {
    const int rows = (int)min_of(show->extent[ROWS], PRINTED_COUNT);
    const int columns = (int)min_of(show->extent[COLUMNS], PRINTED_COUNT);
    char text[CELL_SIZE];
    int width = 0;
    for (int cell = 0; cell < rows * columns; cell++) {
        width = (int)max_of(width, cell_text(show, cell / columns, cell % columns, text));
    }
    for (int row = 0; row < rows; row++) {
        (void)fputs(row == EDGE_COUNT && show->extent[ROWS] > PRINTED_COUNT ? "  ...\n" : "", out);
        for (int column = 0; column < columns; column++) {
            const bool skips = column == EDGE_COUNT && show->extent[COLUMNS] > PRINTED_COUNT;
            cell_text(show, row, column, text);
            (void)fprintf(out, "%s  %*s", skips ? "  ..." : "", width, text);
        }
        (void)fputc('\n', out);
    }
}

void print_slice(FILE *out, const show_state *show) {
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

void print_picture(FILE *out, const picture *image) {
    (void)fprintf(out, "picture %s: %" PRId64 " rows of %" PRId64 ", black at %.7g, white at %.7g",
                  image->to.name, image->rows, image->columns, image->black, image->white);
    if (image->row_stride > 1 || image->column_stride > 1) {
        (void)fprintf(out, ", from 1 row in %" PRId64 " and 1 column in %" PRId64,
                      image->row_stride, image->column_stride);
    }
    (void)fputc('\n', out);
}
