/* Lists the options, finds one by its name, and stores its value in a request. */
#include "cli/args/options.h"

#include "cli/args/spelling.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    NAME_SIZE = 32
};

static const option options[] = {
    {"--type", READERS, SET_TYPE, ROLE_INPUT},
    {"--shape", READERS, SET_SHAPE, 0},
    {"--pitch", READERS, SET_PITCH, ROLE_INPUT},
    {"--start", READERS, SET_START, ROLE_INPUT},
    {"--to", CONVERSIONS, SET_TYPE, ROLE_OUTPUT},
    {"--to-pitch", CONVERSIONS, SET_PITCH, ROLE_OUTPUT},
    {"--to-start", CONVERSIONS, SET_START, ROLE_OUTPUT},
    {"--to-shape", CONVERSIONS, SET_TO_SHAPE, 0},
    {"--pad", CONVERSIONS, SET_PAD, 0},
    {"--axes", CONVERSIONS, SET_AXES, 0},
    {"--crop", READERS, SET_CROP, 0},
    {"--take", CONVERSIONS, SET_PATH, ROLE_TAKE},
    {"--take-axis", CONVERSIONS, SET_TAKE_AXIS, 0},
    {"--take-type", CONVERSIONS, SET_TYPE, ROLE_TAKE},
    {"--take-start", CONVERSIONS, SET_START, ROLE_TAKE},
    {"--table", LOOKUPS, SET_PATH, ROLE_TABLE},
    {"--table-type", LOOKUPS, SET_TYPE, ROLE_TABLE},
    {"--table-start", LOOKUPS, SET_START, ROLE_TABLE},
    {"--missing", READERS, SET_MISSING, 0},
    {"--scale", ARITHMETIC, SET_PARAM, ROLE_SCALE},
    {"--scale-type", ARITHMETIC, SET_TYPE, ROLE_SCALE},
    {"--scale-pitch", ARITHMETIC, SET_PITCH, ROLE_SCALE},
    {"--scale-start", ARITHMETIC, SET_START, ROLE_SCALE},
    {"--scale-out", QUANTIZE, SET_OUT_PATH, ROLE_SCALE},
    {"--zero-point", ARITHMETIC, SET_PARAM, ROLE_ZERO_POINT},
    {"--zero-point-type", ARITHMETIC, SET_TYPE, ROLE_ZERO_POINT},
    {"--zero-point-pitch", ARITHMETIC, SET_PITCH, ROLE_ZERO_POINT},
    {"--zero-point-start", ARITHMETIC, SET_START, ROLE_ZERO_POINT},
    {"--zero-point-out", QUANTIZE, SET_OUT_PATH, ROLE_ZERO_POINT},
    {"--offset", ARITHMETIC, SET_PARAM, ROLE_OFFSET},
    {"--offset-type", ARITHMETIC, SET_TYPE, ROLE_OFFSET},
    {"--offset-pitch", ARITHMETIC, SET_PITCH, ROLE_OFFSET},
    {"--offset-start", ARITHMETIC, SET_START, ROLE_OFFSET},
    {"--offset-out", QUANTIZE, SET_OUT_PATH, ROLE_OFFSET},
    {"--global-scale", ARITHMETIC, SET_PARAM, ROLE_GLOBAL_SCALE},
    {"--global-scale-type", ARITHMETIC, SET_TYPE, ROLE_GLOBAL_SCALE},
    {"--global-scale-start", ARITHMETIC, SET_START, ROLE_GLOBAL_SCALE},
    {"--global-scale-out", QUANTIZE, SET_OUT_PATH, ROLE_GLOBAL_SCALE},
    {"--block", ARITHMETIC, SET_BLOCK, 0},
    {"--levels", ARITHMETIC, SET_LEVELS, 0},
    {"--compute", QUANTIZE, SET_COMPUTE, 0},
    {"--round", CONVERSIONS, SET_ROUND, 0},
    {"--seed", CONVERSIONS, SET_SEED, 0},
    {"--first-index", CONVERSIONS, SET_FIRST_INDEX, 0},
    {"--clipped", CONVERSIONS & ~(1 << COMMAND_PROMOTE), SET_CLIPPED, 0},
    {"--conjugate", CONVERSIONS, SET_FLAG, PV_CONJUGATE},
    {"--align-msb", PACKING, SET_FLAG, PV_ALIGN_MSB},
    {"--symmetric", CONVERSIONS, SET_FLAG, PV_SYMMETRIC},
    {"--gain", ARITHMETIC, SET_FLAG, PV_SCALE_IS_GAIN},
    {"--no-saturate", CONVERSIONS, SET_FLAG, PV_NO_SATURATE},
    {"--f64", CONVERSIONS, SET_FLAG, PV_MATH_F64},
    {"--device", CONVERSIONS, SET_DEVICE, 0},
    {"--specialize", CONVERSIONS, SET_FLAG, PV_SPECIALIZE},
    {"--threads", READERS, SET_THREADS, 0},
    {"--memory", READERS, SET_MEMORY, 0},
    {"--slice", SHOW, SET_SLICE, 0},
    {"--png", SHOW, SET_PNG, 0},
};

enum {
    OPTION_COUNT = sizeof options / sizeof options[0]
};

const char *param_option(role which) {
    static const char *const names[ROLE_INPUT] = {"--scale",        "--zero-point", "--offset",
                                                  "--global-scale", "--table",      "--take"};
    return names[which];
}

static outcome set_device(request *req, const char *text) {
    uint64_t ordinal = 0;
    if (strcasecmp(text, "cpu") == 0) {
        req->device = ON_CPU;
        return DONE;
    }
    if (strncasecmp(text, "cuda:", 5) == 0) {
        TRY(parse_count(&ordinal, INT32_MAX, "the GPU of --device", text + 5));
    } else if (strcasecmp(text, "cuda") != 0) {
        return MISUSE("--device is '%s'; it must be cpu, cuda or cuda:N", text);
    }
    req->device = (int32_t)ordinal;
    return DONE;
}

static outcome set_threads(request *req, const char *text) {
    uint64_t count;
    TRY(parse_count(&count, 4096, "--threads", text));
    req->options.threads = (int32_t)count;
    return DONE;
}

static outcome set_take_axis(request *req, const char *text) {
    whole_number axis;
    req->has_take_axis = read_whole(&axis, text) && axis.dtype == PV_I64;
    req->take_axis = (int64_t)axis.bits;
    return req->has_take_axis
               ? DONE
               : MISUSE("--take-axis is '%s'; it takes an axis, counted from 0", text);
}

static outcome set_missing(request *req, const char *text) {
    if (!read_whole(&req->missing, text)) {
        return MISUSE("--missing is '%s'; it takes the integer that stands for no data, such as "
                      "-32768",
                      text);
    }
    req->options.flags |= PV_MISSING;
    req->options.missing = (int64_t)req->missing.bits;
    return DONE;
}

static outcome set_operand(operand *target, const option *opt, const char *text) {
    switch (opt->setting) {
    case SET_PARAM:
        /* A fraction such as 1/255 is also a path, and then a file of that name wins. */
        target->is_number =
            read_real(&target->number, text) && !(strchr(text, '/') && access(text, F_OK) == 0);
        target->path = target->is_number ? NULL : text;
        (void)read_whole(&target->whole, text);
        return DONE;
    case SET_PATH:
        target->path = text;
        return DONE;
    case SET_OUT_PATH:
        target->out_path = text;
        return DONE;
    case SET_TYPE:
        return parse_type(&target->type, opt->name, text);
    case SET_START:
        target->has_start = true;
        return parse_length(&target->start_bits, opt->name, text);
    default:
        return parse_list(&target->pitch_bits, LIST_OF_LENGTHS, opt->name, text);
    }
}

outcome option_apply(request *req, const option *opt, const char *text) {
    switch (opt->setting) {
    case SET_FLAG:
        req->options.flags |= (uint32_t)opt->which;
        return DONE;
    case SET_CLIPPED:
        req->counts_clipped = true;
        return DONE;
    case SET_COMPUTE:
        req->computes = true;
        return parse_choice(&req->method, "absmax|minmax|mx|pow2|range", opt->name, text);
    case SET_ROUND:
        return parse_choice(&req->options.rounding, "even|away|zero|down|up|stochastic", opt->name,
                            text);
    case SET_SEED:
        return parse_count(&req->options.seed, UINT64_MAX, opt->name, text);
    case SET_FIRST_INDEX:
        return parse_count(&req->options.first_index, UINT64_MAX, opt->name, text);
    case SET_DEVICE:
        return set_device(req, text);
    case SET_THREADS:
        return set_threads(req, text);
    case SET_MEMORY:
        return parse_size(&req->memory_bytes, opt->name, text);
    case SET_PNG:
        req->png_path = text;
        return DONE;
    case SET_SHAPE:
        return parse_list(&req->shape, LIST_OF_EXTENTS, opt->name, text);
    case SET_TO_SHAPE:
        return parse_list(&req->to_shape, LIST_OF_EXTENTS, opt->name, text);
    case SET_CROP:
        return parse_ranges(&req->crop, opt->name, text);
    case SET_PAD:
        req->has_pad_value = read_real(&req->pad_value, text);
        return req->has_pad_value
                   ? DONE
                   : MISUSE("--pad is '%s'; it takes a number, such as 255 or nan", text);
    case SET_TAKE_AXIS:
        return set_take_axis(req, text);
    case SET_MISSING:
        return set_missing(req, text);
    case SET_AXES:
        return parse_list(&req->axes, LIST_OF_AXES, opt->name, text);
    case SET_BLOCK:
        return parse_list(&req->block, LIST_OF_BLOCKS, opt->name, text);
    case SET_SLICE:
        return parse_list(&req->slice, LIST_OF_INDICES, opt->name, text);
    case SET_LEVELS:
        req->levels_path = has_npy_suffix(text) ? text : NULL;
        return req->levels_path ? DONE : parse_levels(req->levels, &req->options.level_count, text);
    default:
        return set_operand(&req->operand[opt->which], opt, text);
    }
}

outcome option_find(const option **found, const char *word, size_t length) {
    char name[NAME_SIZE];
    int least = NAME_SIZE;
    (void)snprintf(name, sizeof name, "%.*s", (int)length, word);
    for (char *mark = name; (mark = strchr(mark, '_'));) {
        *mark = '-';
    }
    *found = &options[0];
    for (int i = 0; i < OPTION_COUNT; i++) {
        const int distance = edit_distance(name, options[i].name);
        if (distance < least) {
            least = distance;
            *found = &options[i];
        }
    }
    if (least > 2) {
        return MISUSE("unknown option %s; see pitchview --help", name);
    }
    return least == 0 ? DONE : MISUSE("unknown option %s; did you mean %s?", name, (*found)->name);
}
