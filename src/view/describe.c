/* Views as text, for pv_view_describe() and for error messages. */
#include "view/check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Appends to a terminated string, cutting what does not fit. */
__attribute__((format(printf, 3, 4))) static void append(char *text, size_t size,
                                                         const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

const char *pvi_space_name(pv_space space) {
    static const char *const names[] = {"host", "pinned", "device", "managed"};
    return names[space];
}

const char *pvi_shape_text(const pv_view *view, char text[PVI_SHAPE_TEXT_BYTES]) {
    text[0] = '\0';
    append(text, PVI_SHAPE_TEXT_BYTES, "[");
    for (int axis = 0; axis < view->rank; axis++) {
        append(text, PVI_SHAPE_TEXT_BYTES, "%s%" PRId64, axis ? ", " : "", view->extent[axis]);
    }
    append(text, PVI_SHAPE_TEXT_BYTES, "]");
    return text;
}

const char *pv_view_describe(const pv_view *view, char *text, size_t size) {
    if (!text || size == 0) {
        return "";
    }
    text[0] = '\0';
    if (pv_view_check(view) != PV_OK) {
        append(text, size, "invalid: %s", pv_last_error());
        return text;
    }
    char name[PV_DTYPE_NAME_SIZE];
    char shape[PVI_SHAPE_TEXT_BYTES];
    append(text, size, "%s %s pitch [", pv_dtype_name(view->dtype, name),
           pvi_shape_text(view, shape));
    for (int axis = 0; axis < view->rank; axis++) {
        const bool in_bits = view->pitch_bits[axis] != 0;
        append(text, size, "%s%" PRId64 "%s", axis ? ", " : "",
               in_bits ? pv_view_step_bits(view, axis) : view->pitch[axis], in_bits ? "bit" : "");
    }
    append(text, size, "]");
    if (view->bit_offset) {
        append(text, size, " from bit %d", view->bit_offset);
    }
    append(text, size, " %s", pvi_space_name(view->space));
    if (view->space >= PV_DEVICE) {
        append(text, size, " %d", view->device);
    }
    if (view->flags & PV_READ_ONLY) {
        append(text, size, " read-only");
    }
    return text;
}
