/* The text that `pitchview show` prints. */
#include "cli/commands/show/show.h"

#include <inttypes.h>
#include <math.h>

static void print_bits(FILE *out, const char *before, int64_t bits) {
    (void)fprintf(out, "%s%" PRId64 "%s", before, bits % 8 ? bits : bits / 8,
                  bits % 8 ? "bit" : "");
}

void print_layout(FILE *out, const input *in) {
    const array *data = &in->whole;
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
    if (in->is_cropped) {
        (void)fprintf(out, "\ncropped %s", shape_text(data->rank, in->data.extent, shape));
    }
    (void)fputc('\n', out);
}

static void print_range(FILE *out, const show_state *show) {
    const summary *parts = show->found;
    const bool is_integer = pv_dtype_is_integer(show->in.data.type.dtype);
    long double low = NAN;
    long double high = NAN;
    for (int component = 0; component < 2; component++) {
        low = parts[component].count > 0 ? fminl(low, parts[component].low) : low;
        high = parts[component].count > 0 ? fmaxl(high, parts[component].high) : high;
    }
    if (isnan(low)) {
        (void)fputs("range   no finite value", out);
    } else {
        const int digits = is_integer ? 20 : 7;
        (void)fprintf(out, "range   %.*Lg to %.*Lg", digits, low, digits, high);
    }
    if (is_integer && show->absent_count > 0) {
        (void)fprintf(out, ", with %" PRId64 " missing", show->absent_count);
    } else if (show->absent_count + show->inf_count > 0) {
        (void)fprintf(out, ", with %" PRId64 " NaN and %" PRId64 " Inf", show->absent_count,
                      show->inf_count);
    }
    (void)fputc('\n', out);
}

/* Seven digits, and more for a mean that is far larger than the deviation. */
static int mean_digits(long double mean, long double deviation) {
    const long double wanted = deviation > 0 && mean != 0 ? 4 + log10l(fabsl(mean) / deviation) : 7;
    return (int)fminl(fmaxl(wanted, 7), 16);
}

void print_summary(FILE *out, const show_state *show) {
    const summary *parts = show->found;
    const int components = component_count(show->in.data.type.dtype);
    print_range(out, show);
    /* As in NumPy, the variance of complex numbers is the sum of those of their two parts. */
    long double variance = 0;
    for (int component = 0; component < components; component++) {
        if (parts[component].count == 0) {
            return;
        }
        variance += parts[component].squares / parts[component].count;
    }
    const long double deviation = sqrtl(variance);
    (void)fprintf(out, "mean    %.*Lg", mean_digits(parts[0].mean, deviation), parts[0].mean);
    if (components == 2) {
        (void)fprintf(out, "%+.*Lgi", mean_digits(parts[1].mean, deviation), parts[1].mean);
    }
    (void)fprintf(out, "\nstd     %.7Lg\n", deviation);
}

static void print_indices(FILE *out, const show_state *show, int channel) {
    (void)fputs("slice   [", out);
    for (int axis = 0; axis < show->in.data.rank; axis++) {
        const int64_t index = axis == show->axis[CHANNELS] ? channel : show->fixed[axis];
        (void)fputs(axis ? ", " : "", out);
        if (index == WHOLE_AXIS) {
            (void)fputc(':', out);
        } else {
            (void)fprintf(out, "%" PRId64, index);
        }
    }
    (void)fputs("]\n", out);
}

outcome print_slice(FILE *out, const show_state *show) {
    for (int channel = 0; channel < show->extent[CHANNELS]; channel++) {
        pv_view plane = show->corners.view;
        for (int dim = CHANNELS; dim >= 0; dim--) {
            if (dim == CHANNELS || show->axis[dim] == NO_AXIS) {
                TRY(check_data(pv_view_index(&plane, &plane, dim, dim == CHANNELS ? channel : 0),
                               NULL));
            }
        }
        print_indices(out, show, channel);
        TRY(check_data(pv_view_print(&plane, out, EDGE_COUNT), NULL));
    }
    return DONE;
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
