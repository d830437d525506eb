/* Refuses a request whose options contradict each other, or that lacks one which it needs. */
#include "cli/args/request.h"

#include <string.h>

static outcome check_shape(const axis_list *shape) {
    for (int axis = 1; axis < shape->count; axis++) {
        if (shape->value[axis] < 0) {
            return MISUSE("--shape has -1 on axis %d; only the first extent can be left open",
                          axis);
        }
        if (shape->value[axis] == 0 && shape->value[0] < 0) {
            return MISUSE("--shape has both -1 and 0, so the file's size cannot tell the first "
                          "extent; give it");
        }
    }
    return DONE;
}

static outcome check_output(const request *req) {
    const operand *output = &req->operand[ROLE_OUTPUT];
    if (!output->path) {
        return MISUSE("%s needs an input and an output: pitchview %s IN OUT [options]",
                      command_name(req->command), command_name(req->command));
    }
    if (output->type.dtype == 0 &&
        (req->command == COMMAND_PACK || req->command == COMMAND_QUANTIZE)) {
        return MISUSE("%s needs the output's type, such as --to i4", command_name(req->command));
    }
    if (output->has_start && output_has_header(output->path)) {
        return MISUSE("%s begins with a header of its own; --to-start is for a raw file",
                      output->path);
    }
    if (output->type.format && output->start_bits % 8 != 0) {
        return MISUSE("--to-start must be whole bytes for %s", output->type.format);
    }
    if (req->has_pad_value && !req->to_shape.given && !req->operand[ROLE_TAKE].path) {
        return MISUSE("--pad needs --to-shape, which gives the padded extents");
    }
    if (req->has_take_axis && !req->operand[ROLE_TAKE].path) {
        return MISUSE("--take-axis needs --take, which gives the indices");
    }
    if (output_has_header(output->path) && (output->pitch_bits.given || output->type.format)) {
        return MISUSE("%s: a %s file cannot hold %s; write a raw file, under another name",
                      output->path, has_npy_suffix(output->path) ? ".npy" : "safetensors",
                      output->type.format ? "a packed format" : "the padding of --to-pitch");
    }
    return DONE;
}

static outcome check_param(const request *req, role which) {
    const operand *param = &req->operand[which];
    const char *name = param_option(which);
    if (param->type.format || pv_dtype_is_complex(param->type.dtype)) {
        return MISUSE("%s-type must be a real type, such as f16 or u4", name);
    }
    if (param->out_path && !req->computes) {
        return MISUSE("%s-out needs a method: --compute absmax|minmax|mx|pow2|range", name);
    }
    if (param->out_path && (param->path || param->is_number)) {
        return MISUSE("%s gives what %s-out would compute; drop one of them", name, name);
    }
    if ((!param->path && (param->pitch_bits.given || param->has_start)) ||
        (!param->path && !param->out_path && param->type.dtype != 0)) {
        return MISUSE("%s-type, -pitch and -start describe a file, but %s names none", name, name);
    }
    return DONE;
}

static outcome check_computing(const request *req) {
    const operand *zero_point = &req->operand[ROLE_ZERO_POINT];
    const operand *offset = &req->operand[ROLE_OFFSET];
    if (!req->operand[ROLE_SCALE].out_path) {
        return MISUSE("--compute needs --scale-out FILE, because the output cannot be decoded "
                      "without its scales");
    }
    if (req->method == PV_METHOD_MINMAX && !zero_point->out_path) {
        return MISUSE("--compute minmax needs --zero-point-out FILE");
    }
    if (req->method == PV_METHOD_RANGE && !offset->out_path) {
        return MISUSE("--compute range needs --offset-out FILE");
    }
    if (req->method != PV_METHOD_RANGE && offset->out_path) {
        return MISUSE("--offset-out is for --compute range; the other methods make no offset");
    }
    if (offset->path || offset->is_number || zero_point->path ||
        (req->options.flags & PV_SCALE_IS_GAIN)) {
        return MISUSE("--compute takes no --offset or --gain, and --zero-point only as a number");
    }
    return DONE;
}

static outcome check_pipes(const request *req) {
    int readers = 0;
    for (int which = 0; which <= ROLE_INPUT; which++) {
        readers += req->operand[which].path && is_pipe_name(req->operand[which].path);
    }
    return readers <= 1 ? DONE
                        : MISUSE("'-' is given %d times, but only one input can come from "
                                 "standard input",
                                 readers);
}

outcome request_check(const request *req) {
    if (req->command > COMMAND_SHOW) {
        return DONE;
    }
    TRY(check_shape(&req->shape));
    if (req->command == COMMAND_SHOW) {
        return req->operand[ROLE_INPUT].path
                   ? DONE
                   : MISUSE("show needs a file: pitchview show IN [options]");
    }
    TRY(check_output(req));
    bool has_array = req->computes;
    for (int which = 0; which < ROLE_INPUT; which++) {
        TRY(check_param(req, (role)which));
        has_array |= req->operand[which].path && which < ROLE_GLOBAL_SCALE;
    }
    if (req->block.given && !has_array) {
        return MISUSE("--block needs --compute, or a file for --scale, --zero-point or --offset");
    }
    TRY(check_pipes(req));
    return req->computes ? check_computing(req) : DONE;
}
