/* A request is what the command line asks for. Parsing and checking it opens no file. */
#ifndef CLI_ARGS_REQUEST_H
#define CLI_ARGS_REQUEST_H

#include "cli/args/paths.h"
#include "cli/args/values.h"

/* The conversions have the numbers of their pv_op. */
typedef enum command {
    COMMAND_CONVERT = PV_OP_CONVERT,
    COMMAND_UNPACK = PV_OP_UNPACK,
    COMMAND_PACK = PV_OP_PACK,
    COMMAND_PROMOTE = PV_OP_PROMOTE,
    COMMAND_QUANTIZE = PV_OP_QUANTIZE,
    COMMAND_SHOW,
    COMMAND_FORMATS,
    COMMAND_INFO,
    COMMAND_HELP,
    COMMAND_VERSION
} command;

/* The arrays that a command line can describe. The parameters come first. */
typedef enum role {
    ROLE_SCALE,
    ROLE_ZERO_POINT,
    ROLE_OFFSET,
    ROLE_GLOBAL_SCALE,
    ROLE_TABLE,
    ROLE_TAKE,
    ROLE_INPUT,
    ROLE_OUTPUT,
    ROLE_COUNT,
    PARAM_COUNT = ROLE_TABLE
} role;

typedef struct operand {
    const char *path;     /* NULL for a number, or if absent */
    const char *out_path; /* where a computed parameter goes */
    bool is_number;
    double number;
    whole_number whole; /* the same number exactly, if it is whole */
    element_type type;
    axis_list pitch_bits;
    bool has_start;
    int64_t start_bits;
} operand;

enum {
    ON_CPU = -1
};

typedef struct request {
    command command;
    operand operand[ROLE_COUNT];
    axis_list shape;
    axis_list axes;
    axis_list block;
    axis_list slice;
    range_list crop;
    axis_list to_shape;
    bool has_pad_value;
    double pad_value;
    bool has_take_axis;
    int64_t take_axis;    /* a negative one counts from the last */
    whole_number missing; /* it is in `options` too */
    const char *png_path;
    const char *levels_path;
    float levels[MAX_LEVELS];
    pv_options options; /* the members that are plain numbers */
    bool computes;
    pv_method method;
    bool counts_clipped;
    int32_t device;
    int64_t memory_bytes;
} request;

/* Parses and checks the arguments. The request keeps pointers into `argv`. */
outcome request_parse(request *req, int argc, char *const *argv);

/* Checks that the options go together, as far as that can be told without the files. */
outcome request_check(const request *req);

const char *command_name(command which);

/* The option that gives a parameter, a table or indices, such as "--scale". */
const char *param_option(role which);

#endif
