/* Lists the tensors of a model file. */
#include "cli/commands/show/show.h"

#include "cli/args/spelling.h"

#include <inttypes.h>
#include <string.h>

/* The widths of the columns. */
typedef struct columns {
    int name;
    int type;
    int shape;
} columns;

typedef struct tensor_line {
    char name[SHOWN_NAME_SIZE];
    char type[SHOWN_NAME_SIZE];
    char shape[SHAPE_TEXT_SIZE];
} tensor_line;

static void write_line(tensor_line *line, const tensor *one) {
    shown_name(one->name, line->name);
    if (one->dtype != 0) {
        pv_dtype_name(one->dtype, line->type);
    } else {
        shown_name(one->format ? one->format : one->type_name, line->type);
        make_lower_case(line->type);
    }
    if (one->rank <= PV_MAX_RANK) {
        shape_text(one->rank, one->extent, line->shape);
    } else {
        (void)snprintf(line->shape, sizeof line->shape, "%d axes", one->rank);
    }
}

static outcome widen_columns(void *context, const tensor *one) {
    columns *width = context;
    tensor_line line;
    write_line(&line, one);
    *width = (columns){(int)max_of(width->name, (int64_t)strlen(line.name)),
                       (int)max_of(width->type, (int64_t)strlen(line.type)),
                       (int)max_of(width->shape, (int64_t)strlen(line.shape))};
    return DONE;
}

static outcome print_tensor(void *context, const tensor *one) {
    const columns *width = context;
    tensor_line line;
    write_line(&line, one);
    printf("%-*s  %-*s  %-*s  %" PRId64 "\n", width->name, line.name, width->type, line.type,
           width->shape, line.shape, one->first_byte);
    return DONE;
}

outcome print_tensors(input *in, const request *req) {
    columns width = {sizeof "name" - 1, sizeof "type" - 1, sizeof "shape" - 1};
    TRY(model_walk(&in->from, req, widen_columns, &width));
    printf("%-*s  %-*s  %-*s  start\n", width.name, "name", width.type, "type", width.shape,
           "shape");
    return model_walk(&in->from, req, print_tensor, &width);
}
