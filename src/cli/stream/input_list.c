/* Opens a table or a list of indices: a file with one long axis, or numbers written as text. */
#include "cli/stream/input.h"
#include "cli/stream/scratch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A list may take this much however small --memory is, since the largest table needs it. */
    LEAST_LIST_BYTES = 2 << 20
};

static const char separators[] = " \t\r\n,;[]()";

static const char *skip_to_number(const char *text, bool *began_line) {
    for (;;) {
        const size_t length = strspn(text, separators);
        *began_line |= memchr(text, '\n', length) != NULL;
        text += length;
        if (*text != '#') {
            return text;
        }
        text += strcspn(text, "\n");
    }
}

typedef struct text_list {
    int64_t count;
    int64_t lines;
    const char *stray; /* the first word that is no number, or NULL */
} text_list;

/* Counts the numbers of a text, and stores them unless `numbers` is NULL. */
static text_list scan_numbers(const char *text, double *numbers) {
    text_list found = {0};
    bool began_line = true;
    for (; *(text = skip_to_number(text, &began_line)) != '\0'; began_line = false) {
        char *end;
        const double number = strtod(text, &end);
        if (end == text || !strchr(separators, *end)) {
            found.stray = text;
            break;
        }
        if (numbers) {
            numbers[found.count] = number;
        }
        found.count++;
        found.lines += began_line;
        text = end;
    }
    return found;
}

/* Makes the input an array of `f64` in memory. */
static outcome parse_text(input *in, const request *req, role which, const char *text) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *option = param_option(which);
    text += strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    const text_list found = scan_numbers(text, NULL);
    if (found.stray) {
        return MISUSE("%s: %s has '%.*s' where number %" PRId64 " should be", option, in->from.name,
                      (int)min_of((int64_t)strcspn(found.stray, separators), 20), found.stray,
                      found.count + 1);
    }
    /* A printed list in brackets may be wrapped, but anything else is a table with columns. */
    if (found.lines > 1 && found.lines < found.count && !strpbrk(text, "[(")) {
        return MISUSE("%s: %s has several rows and columns; it must have one of either", option,
                      in->from.name);
    }
    double *numbers = malloc((size_t)max_of(found.count, 1) * sizeof *numbers);
    if (!numbers) {
        return check_system(ENOMEM, "read", in->from.name);
    }
    (void)scan_numbers(text, numbers);
    source_replace(&in->from, numbers, found.count * (int64_t)sizeof *numbers);
    array_begin(&in->whole, req, (element_type){.dtype = PV_F64}, 1, &found.count);
    return array_lay_out(&in->whole, &(axis_list){0}, NULL, option);
}

static bool is_text(const uint8_t *bytes, int64_t size_bytes) {
    for (int64_t i = 0; i < size_bytes; i++) {
        if (bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r')) {
            return false;
        }
    }
    return true;
}

static outcome read_text(input *in, const request *req, role which, int64_t limit_bytes,
                         pv_buffer *text) {
    const char *option = param_option(which);
    int64_t size_bytes;
    TRY(source_advance(&in->from, 0, limit_bytes + 1));
    const int64_t room_bytes = in->from.size_bytes == UNKNOWN_SIZE
                                   ? limit_bytes + 1
                                   : min_of(in->from.size_bytes, limit_bytes + 1);
    TRY(scratch_reserve(text, ON_CPU, room_bytes + 1));
    TRY(source_read(&in->from, text->memory, 0, room_bytes, &size_bytes));
    if (!is_text(text->memory, size_bytes)) {
        return MISUSE("%s is raw data, so it needs its element type, such as %s-type %s",
                      in->from.name, option, which == ROLE_TAKE ? "i64" : "u16");
    }
    if (size_bytes > limit_bytes) {
        return FAIL("%s: %s has over %.4g MiB of text; save it as .npy, or raise --memory", option,
                    in->from.name, (double)limit_bytes / (1 << 20));
    }
    ((char *)text->memory)[size_bytes] = '\0';
    return parse_text(in, req, which, text->memory);
}

/* Drops the axes of extent 1, which np.nonzero() and np.argwhere() leave around a list. */
static outcome keep_long_axis(input *in, const char *option) {
    array *data = &in->whole;
    int kept = 0;
    for (int axis = 1; axis < data->rank; axis++) {
        if (data->extent[axis] != 1 && data->extent[kept] != 1) {
            char shape[SHAPE_TEXT_SIZE];
            return MISUSE("%s: %s has the shape %s; it must be one row or one column", option,
                          in->from.name, shape_text(data->rank, data->extent, shape));
        }
        kept = data->extent[axis] != 1 ? axis : kept;
    }
    data->extent[0] = data->stored.extent[0] = data->rank > 0 ? data->extent[kept] : 1;
    data->stored.step_bits[0] = data->stored.step_bits[kept];
    data->rank = data->stored.rank = 1;
    data->block[0] = 1;
    return DONE;
}

static outcome open_any_list(input *in, const request *req, role which) {
    const operand *given = &req->operand[which];
    const int64_t limit_bytes = max_of(budget_of(req).table_bytes / 4, LEAST_LIST_BYTES);
    const text_list typed = scan_numbers(given->path, NULL);
    if (typed.count > 0 && !typed.stray && given->type.dtype == 0 &&
        access(given->path, F_OK) != 0) {
        in->kind = INPUT_TEXT;
        in->from.name = "the list";
        return parse_text(in, req, which, given->path);
    }
    TRY(input_open_file(in, req, which));
    if (in->kind == INPUT_TEXT && !given->has_start) {
        pv_buffer text = {0};
        const outcome result = read_text(in, req, which, limit_bytes, &text);
        (void)pv_free(&text);
        return result;
    }
    if (in->kind == INPUT_TEXT) {
        return MISUSE("%s-start describes a raw file, which needs %s-type too", param_option(which),
                      param_option(which));
    }
    TRY(input_describe(in, req, which, &(axis_list){0}));
    return input_hold(in, limit_bytes, "a list is read more than once");
}

outcome input_open_list(input *in, const request *req, role which) {
    const char *option = param_option(which);
    TRY(open_any_list(in, req, which));
    if (in->whole.type.format || pv_dtype_is_complex(in->whole.type.dtype)) {
        char type[PV_DTYPE_NAME_SIZE];
        return MISUSE("%s: %s holds %s; it must hold plain real numbers", option, in->from.name,
                      type_text(&in->whole.type, type));
    }
    TRY(keep_long_axis(in, option));
    return input_update(in);
}
