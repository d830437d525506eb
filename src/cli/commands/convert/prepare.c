/* Prepares a conversion before its first byte is written: checks the request against the input, and
 * opens the outputs. */
#include "cli/commands/convert/conversion.h"
#include "cli/commands/measuring.h"
#include "cli/stream/same_file.h"

static outcome check_axes(const axis_list *axes, int rank) {
    unsigned seen = 0;
    for (int place = 0; place < axes->count; place++) {
        seen |= axes->value[place] < rank ? 1U << axes->value[place] : 0;
    }
    if (axes->given && (axes->count != rank || seen != (1U << rank) - 1)) {
        char text[SHAPE_TEXT_SIZE];
        return MISUSE(
            "--axes is %s; it must name each of the input's %d axes once, counting from 0",
            shape_text(axes->count, axes->value, text), rank);
    }
    return DONE;
}

/* A format takes the two parts of a complex element as two values. Scales are not computed again
 * unless that is asked for, since it could change the values. */
static element_type output_type(const conversion *job) {
    element_type given = job->req->operand[ROLE_OUTPUT].type;
    element_type from = job->in.data.type;
    if (job->options.table) {
        from = (element_type){.dtype = job->options.table->dtype | (from.dtype & PV_COMPLEX)};
    }
    if (given.dtype != 0) {
        given.dtype |= given.format ? from.dtype & PV_COMPLEX : 0;
        return given;
    }
    if (job->req->command == COMMAND_PROMOTE) {
        const bool is_64_bit = pv_dtype_bits(pv_dtype_component(from.dtype)) == 64;
        return (element_type){.dtype = (is_64_bit ? PV_F64 : PV_F32) | (from.dtype & PV_COMPLEX)};
    }
    const bool unpacks = job->req->command == COMMAND_UNPACK ||
                         (from.info.flags & PV_FORMAT_SCALED) ||
                         (from.format && output_has_header(job->req->operand[ROLE_OUTPUT].path));
    return unpacks ? (element_type){.dtype = standard_type(from.dtype)} : from;
}

static outcome check_format(const conversion *job, const element_type *type, bool is_output) {
    const command wanted = job->req->command;
    if (!type->format) {
        return DONE;
    }
    if ((wanted == COMMAND_UNPACK || wanted == COMMAND_PACK) &&
        !(type->info.flags & PV_FORMAT_PLAIN)) {
        return MISUSE("%s moves integers, but the values of %s are not its bits; use convert",
                      command_name(wanted), type->format);
    }
    if (is_output && wanted == COMMAND_PROMOTE && conversion_encodes(job)) {
        return MISUSE("promote cannot write %s; use convert or quantize", type->format);
    }
    if (is_output && job->req->computes && conversion_encodes(job)) {
        return MISUSE("--compute needs integers of one type, which %s does not have%s",
                      type->format,
                      type->info.flags & PV_FORMAT_SCALED ? "; it computes its own scales" : "");
    }
    return DONE;
}

static outcome check_complex(pv_dtype from, pv_dtype to) {
    char from_name[PV_DTYPE_NAME_SIZE];
    char to_name[PV_DTYPE_NAME_SIZE];
    pv_dtype_name(from, from_name);
    pv_dtype_name(to, to_name);
    if (pv_dtype_is_complex(from) && !pv_dtype_is_complex(to)) {
        return MISUSE("the input, %s, is complex, but the output, %s, is real; use --to c%s",
                      from_name, to_name, to_name);
    }
    if (!pv_dtype_is_complex(from) && pv_dtype_is_complex(to)) {
        return MISUSE(
            "the output, %s, is complex, but the input, %s, is real; use --to %s, or read "
            "pairs with --type c%s",
            to_name, from_name, to_name + 1, from_name);
    }
    return DONE;
}

static outcome check_missing(const conversion *job) {
    const element_type *to = &job->out.data.type;
    const element_type *type =
        to->format || pv_dtype_is_integer(to->dtype) ? to : &job->in.data.type;
    return check_holds_missing(job->req, type);
}

/* The library checks types and options even for arrays with no elements. */
static outcome check_operation(const conversion *job) {
    const pv_view dst = {.dtype = job->out.data.type.dtype, .rank = 1};
    const pv_view src = {.dtype = job->in.data.type.dtype, .rank = 1};
    pv_device_info gpu;
    TRY(check_complex(src.dtype, dst.dtype));
    TRY(check_format(job, &job->in.data.type, false));
    TRY(check_format(job, &job->out.data.type, true));
    TRY(check_missing(job));
    if (conversion_encodes(job)) {
        const pv_view bytes = {.dtype = PV_U8, .rank = 1};
        TRY(check_call(conversion_call(job, &bytes, &src, &job->options), NULL));
    }
    if (!conversion_encodes(job) || job->req->command == COMMAND_PACK ||
        job->req->command == COMMAND_UNPACK) {
        TRY(check_call(pv_run((pv_op)job->req->command, &dst, &src, &job->options, NULL), NULL));
    }
    return job->req->device == ON_CPU
               ? DONE
               : check_data(pv_device_describe(&gpu, job->req->device), "--device");
}

/* The output can grow as a pipe arrives only if the input's first axis is outermost in the output.
 */
static bool first_axis_is_outermost(const conversion *job) {
    const output *out = &job->out;
    const int64_t *pitch = out->pitch_bits.value;
    const box work = conversion_work(job);
    bool outermost = out->order[0] == 0;
    for (int place = 1; place < min_of(out->pitch_bits.count, out->data.rank); place++) {
        const bool moves = work.count[out->order[place]] > 1;
        outermost &= moves ? pitch[place] < pitch[0] : pitch[place] <= pitch[0];
    }
    return outermost;
}

int conversion_outputs(conversion *job, output *list[MAX_OUTPUTS]) {
    int count = 0;
    list[count++] = &job->out;
    for (int which = 0; which < PARAM_COUNT; which++) {
        if (job->param[which].is_computed) {
            list[count++] = &job->param[which].out;
        }
    }
    return count;
}

outcome conversion_lay_out(conversion *job) {
    output *outputs[MAX_OUTPUTS];
    const int count = conversion_outputs(job, outputs);
    const box work = conversion_work(job);
    for (int i = 0; i < count; i++) {
        TRY(output_lay_out(outputs[i], i == 0 ? work.count : job->in.data.extent));
    }
    return DONE;
}

/* An output may replace an input, but not the other tensors of a model. */
static outcome keep_models(const conversion *job, const output *out) {
    const input *const others[] = {&job->lookup.in, &job->take.file, &job->in};
    for (int which = 0; which <= ROLE_INPUT; which++) {
        const input *in = which < PARAM_COUNT ? &job->param[which].in : others[which - PARAM_COUNT];
        if (in->tensor.tensors > 1 && is_same_file(out->path, in->model.file)) {
            return MISUSE(
                "%s has other tensors, which would be lost; give the output a file of its own",
                out->path);
        }
    }
    return DONE;
}

static outcome open_outputs(conversion *job) {
    const char *input_path = input_file_path(&job->in, job->req);
    output *outputs[MAX_OUTPUTS];
    const int count = conversion_outputs(job, outputs);
    for (int i = 0; i < count; i++) {
        output *out = outputs[i];
        if (i > 0 && !is_pipe_name(input_path) && is_same_file(out->path, input_path)) {
            return MISUSE("%s is the input; give the computed parameters a file of their own",
                          out->path);
        }
        TRY(keep_models(job, out));
        TRY(output_open(out));
        if (job->in.is_open_ended && out->has_header && !sink_can_go_back(&out->to)) {
            TRY(conversion_hold_input(job,
                                      "a header that goes into a pipe needs the input's length"));
        }
    }
    return DONE;
}

/* Parameter files go with the packed side. So those of promote are for the whole input, and are
 * cropped and taken with it, while those of quantize are for the elements that are chosen. */
static outcome describe_arrays(conversion *job) {
    const request *req = job->req;
    const operand *given = &req->operand[ROLE_OUTPUT];
    TRY(input_open(&job->in, req, ROLE_INPUT, &req->shape));
    TRY(check_axes(&req->axes, job->in.data.rank));
    TRY(req->operand[ROLE_TABLE].path ? lookup_open(job) : DONE);
    output_begin(&job->out, req, given->path, output_type(job), job->in.data.rank);
    job->out.pitch_bits = given->pitch_bits;
    job->out.data.stored.start_bits = given->start_bits;
    if (job->in.tensor.name[0] != '\0') {
        job->out.tensor_name = job->in.tensor.name;
    }
    TRY(req->command == COMMAND_PROMOTE ? params_open(job) : selection_apply(job));
    TRY(req->command == COMMAND_PROMOTE ? selection_apply(job) : params_open(job));
    return req->to_shape.given ? selection_pad(job) : DONE;
}

outcome conversion_prepare(conversion *job, tiling *tiles) {
    const request *req = job->req;
    TRY(describe_arrays(job));
    TRY(check_operation(job));
    TRY(params_upload(job));
    TRY(req->computes ? scales_begin(job) : DONE);
    if (job->in.is_open_ended && !first_axis_is_outermost(job)) {
        TRY(conversion_hold_input(
            job, "a transpose that moves the first axis needs the input's length"));
    }
    TRY(conversion_lay_out(job));
    if (!job->in.is_open_ended || job->out.data.row_axis != 0) {
        TRY(array_check_rows(&job->out.data, job->out.path));
    }
    if (job->param[ROLE_GLOBAL_SCALE].is_computed) {
        TRY(conversion_hold_input(
            job, "a global scale is computed from the whole array before any of it is "
                 "quantized"));
    }
    TRY(open_outputs(job));
    return conversion_choose_tiling(job, tiles);
}
