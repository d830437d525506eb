/* pv_view_print(): a view's elements as text, laid out as NumPy lays them out. */
#include "base/fpenv.h"
#include "codec/bits.h"
#include "codec/integer_codes.h"
#include "view/check.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    /* NumPy leaves out the middle of an array with more elements than this, and keeps this edge. */
    NUMPY_THRESHOLD = 1000,
    NUMPY_EDGE = 3,
    NUMBER_SIZE = 40,
    ELEMENT_SIZE = 2 * NUMBER_SIZE + 2
};

/* Writes a float with the fewest digits that identify it as an f64, or for any narrower type as an
 * f32. */
static void float_text(char text[NUMBER_SIZE], double value, bool is_f64) {
    const int most = is_f64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    for (int digits = is_f64 ? DBL_DIG : FLT_DIG; digits <= most; digits++) {
        (void)snprintf(text, NUMBER_SIZE, "%.*g", digits, isnan(value) ? NAN : value);
        if ((is_f64 ? strtod(text, NULL) : strtof(text, NULL)) == value) {
            return;
        }
    }
}

static void component_text(char text[NUMBER_SIZE], const pv_view *view, int64_t bit) {
    const pvi_format format = pvi_format_of(view->dtype);
    const uint64_t code = pvi_load_code(view->data, bit, format);
    if (pvi_is_float(format)) {
        float_text(text, pvi_float_decode(format, code), format.bits == 64);
    } else {
        const pvi_integer value = pvi_integer_decode(format, code);
        (void)snprintf(text, NUMBER_SIZE, "%s%" PRIu64, value.negative ? "-" : "", value.magnitude);
    }
}

/* Returns the length of the text. */
static int element_text(char text[ELEMENT_SIZE], const pv_view *view, const int64_t *index) {
    const int64_t bit = pv_view_offset_bits(view, index);
    component_text(text, view, bit);
    const size_t used = strlen(text);
    if (pv_dtype_is_complex(view->dtype)) {
        char imag[NUMBER_SIZE];
        component_text(imag, view, bit + pv_dtype_bits(view->dtype) / 2);
        (void)snprintf(text + used, ELEMENT_SIZE - used, "%s%si", imag[0] == '-' ? "" : "+", imag);
    }
    return (int)strlen(text);
}

/* Steps to the next element that is shown. Returns the axis that moved on, or -1 after the last
 * element, and tells whether that axis jumped over its middle. */
static int next_shown(const pv_view *view, int64_t edge, int64_t *index, bool *jumped) {
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        const int64_t extent = view->extent[axis];
        *jumped = ++index[axis] == edge && extent - edge > edge;
        index[axis] = *jumped ? extent - edge : index[axis];
        if (index[axis] < extent) {
            return axis;
        }
        index[axis] = 0;
    }
    return -1;
}

/* Separates two neighbours on an axis: by a space on the last, by a new line on the one before it,
 * and by one more empty line for each axis further out. */
static bool separate(FILE *file, int rank, int axis) {
    const int lines = rank - 1 - axis;
    return fprintf(file, "%.*s%*s", lines, "\n\n\n\n\n\n\n", lines > 0 ? axis + 1 : 1, "") >= 0;
}

/* Returns false if a write failed. Not inlined: see base/fpenv.h. */
__attribute__((noinline)) static bool print_elements(const pv_view *view, FILE *file,
                                                     int64_t edge) {
    int64_t index[PV_MAX_RANK] = {0};
    char text[ELEMENT_SIZE];
    bool jumped = false;
    int width = 0;
    do {
        width = (int)pvi_max(width, element_text(text, view, index));
    } while (next_shown(view, edge, index, &jumped) >= 0);

    bool written = true;
    for (int axis = -1; written;) {
        const int opened = view->rank - 1 - axis;
        element_text(text, view, index);
        axis = next_shown(view, edge, index, &jumped);
        written = fprintf(file, "%.*s%*s%.*s", opened, "[[[[[[[[", width, text,
                          view->rank - 1 - axis, "]]]]]]]]") >= 0;
        if (axis < 0) {
            return written && fputc('\n', file) != EOF;
        }
        written = written && separate(file, view->rank, axis) &&
                  (!jumped || (fputs("...", file) >= 0 && separate(file, view->rank, axis)));
    }
    return false;
}

pv_status pv_view_print(const pv_view *view, FILE *file, int64_t edge) {
    PVI_TRY(pvi_view_check_on_host(view));
    PVI_TRY(pvi_require(file, "file"));
    if (edge < 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "edge is %" PRId64 "; it must be a count, or 0 to do as NumPy does", edge);
    }
    const int64_t count = pv_view_count(view);
    if (edge == 0) {
        edge = count > NUMPY_THRESHOLD ? NUMPY_EDGE : INT64_MAX;
    }
    const pvi_fpenv saved = pvi_fpenv_enter();
    const bool written = count == 0 ? fputs("[]\n", file) >= 0 : print_elements(view, file, edge);
    pvi_fpenv_leave(saved);
    return written ? PV_OK : PVI_FAIL(PV_ERR_IO, "cannot print the view: the write failed");
}
