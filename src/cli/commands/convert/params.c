/* Opens the scales, zero points, offsets and levels that the command line gives, and finds each
 * tile's entries in them. */
#include "cli/commands/convert/conversion.h"
#include "cli/stream/scratch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static outcome load_levels(conversion *job) {
    pv_buffer file;
    pv_view levels;
    TRY(check_data(pv_npy_load(&file, job->req->levels_path, PV_HOST, 0), "--levels"));
    outcome result = DONE;
    if (file.view.rank != 1 || file.view.extent[0] < 1 || file.view.extent[0] > MAX_LEVELS ||
        pv_dtype_is_complex(file.view.dtype)) {
        result = MISUSE("--levels: %s must hold one axis of at most %d real numbers",
                        job->req->levels_path, MAX_LEVELS);
    } else {
        job->options.level_count = (int32_t)file.view.extent[0];
        pv_status status =
            pv_view_dense(&levels, job->levels, PV_F32, PV_HOST, 1, file.view.extent);
        status = status == PV_OK ? pv_convert(&levels, &file.view, NULL, NULL) : status;
        result = check_data(status, "--levels");
    }
    (void)pv_free(&file);
    return result;
}

/* With no --block, a file has an entry for each element, or one for a whole axis. A raw file does
 * not say which, so it has a single entry unless its pitches say more. */
static int64_t block_of(const conversion *job, role which, int axis, bool has_header) {
    if (job->req->block.given) {
        return job->req->block.value[axis];
    }
    return has_header || job->req->operand[which].pitch_bits.given ? 1 : WHOLE_AXIS;
}

static int64_t entries_on(const conversion *job, int axis, int64_t block) {
    return block == WHOLE_AXIS ? 1 : ceil_div(job->in.data.extent[axis], block);
}

static outcome hold_for_length(conversion *job) {
    return job->in.is_open_ended
               ? input_hold(&job->in, job->memory.held_bytes,
                            "parameters along the first axis need the input's length")
               : DONE;
}

static outcome open_file(conversion *job, role which) {
    const operand *given = &job->req->operand[which];
    axis_list shape = {.given = true, .count = which == ROLE_GLOBAL_SCALE ? 0 : job->in.data.rank};
    input *file = &job->param[which].in;
    if (given->type.dtype == 0 && !has_npy_suffix(given->path) && !is_pipe_name(given->path) &&
        !end_of_model_name(given->path) && access(given->path, F_OK) != 0) {
        return MISUSE("%s is '%s', which is neither a number, such as 0.5, nor a file",
                      param_option(which), given->path);
    }
    TRY(input_open_file(file, job->req, which));
    const bool is_raw = file->kind == INPUT_RAW;
    if (is_raw && shape.count > 0 && block_of(job, which, 0, false) != WHOLE_AXIS) {
        TRY(hold_for_length(job));
    }
    for (int axis = 0; axis < shape.count; axis++) {
        shape.value[axis] = entries_on(job, axis, block_of(job, which, axis, false));
    }
    TRY(input_describe(file, job->req, which, &shape));
    TRY(input_hold(file, job->memory.table_bytes / PARAM_COUNT,
                   "parameters are read out of order"));
    if (is_raw && !given->pitch_bits.given && !given->has_start &&
        file->from.size_bytes > input_needed_bytes(file)) {
        char text[SHAPE_TEXT_SIZE];
        return FAIL(
            "%s has %" PRId64 " bytes, but %s entries take %" PRId64 "; check --block and %s-type",
            file->from.name, file->from.size_bytes, shape_text(shape.count, shape.value, text),
            input_needed_bytes(file), param_option(which));
    }
    return DONE;
}

static outcome fit_axes(conversion *job, role which) {
    const input *file = &job->param[which].in;
    array *data = &job->param[which].in.data;
    char shape[SHAPE_TEXT_SIZE];
    if (data->rank != 0 && data->rank != job->in.data.rank) {
        return MISUSE(
            "%s: %s has the shape %s; it must have the input's %d axes, with an extent of "
            "1 on those that it repeats along",
            param_option(which), file->from.name, shape_text(data->rank, data->extent, shape),
            job->in.data.rank);
    }
    for (int axis = 0; axis < data->rank; axis++) {
        const int64_t block = block_of(job, which, axis, file->kind != INPUT_RAW);
        data->block[axis] = data->extent[axis] == 1 ? WHOLE_AXIS : block;
        if (data->extent[axis] == 1) {
            continue;
        }
        TRY(axis == 0 ? hold_for_length(job) : DONE);
        if (data->extent[axis] != entries_on(job, axis, block)) {
            return MISUSE("%s: %s has %" PRId64 " entries on axis %d, where the input has %" PRId64
                          " elements; with %s --block it must have 1 or %" PRId64,
                          param_option(which), file->from.name, data->extent[axis], axis,
                          job->in.data.extent[axis], job->req->block.given ? "this" : "no",
                          entries_on(job, axis, block));
        }
    }
    return DONE;
}

static outcome read_global_scale(conversion *job) {
    input *file = &job->param[ROLE_GLOBAL_SCALE].in;
    const box whole = whole_box(file->data.rank, file->data.extent);
    pv_view view;
    if (box_size(&whole) != 1) {
        return MISUSE("--global-scale: %s must hold a single number", file->from.name);
    }
    TRY(input_read(file, &whole, &view));
    job->options.global_scale.kind = PV_PARAM_VALUE;
    return check_data(pv_view_value(&view, whole.first, &job->options.global_scale.value, NULL),
                      NULL);
}

static void set_number(conversion *job, role which) {
    const operand *given = &job->req->operand[which];
    param *one = &job->param[which];
    const bool between_integers = pv_dtype_is_integer(job->in.data.type.dtype) &&
                                  pv_dtype_is_integer(job->out.data.type.dtype);
    /* The library is exact between integers only with no scale, and headers say 1 for none. */
    if (which == ROLE_SCALE && given->number == 1 && between_integers) {
        return;
    }
    *option_for(&job->options, which) = (pv_param)PV_VALUE(given->number);
    if ((which == ROLE_ZERO_POINT || which == ROLE_OFFSET) && given->whole.dtype != 0 &&
        fabs(given->number) >= 0x1p53 && !job->req->computes) {
        one->whole = given->whole.bits;
        one->view = (pv_view){.data = &one->whole, .dtype = given->whole.dtype};
        *option_for(&job->options, which) = (pv_param)PV_ARRAY(&one->view);
    }
}

static outcome open_param(conversion *job, role which) {
    const operand *given = &job->req->operand[which];
    if (given->is_number) {
        set_number(job, which);
    }
    if (!given->path) {
        return DONE;
    }
    TRY(open_file(job, which));
    if (pv_dtype_is_complex(job->param[which].in.data.type.dtype)) {
        return MISUSE("%s: %s is complex; it must be real", param_option(which), given->path);
    }
    if (job->param[which].in.data.type.format) {
        return MISUSE("%s: %s is stored as %s; convert it to a file of its own first",
                      param_option(which), given->path, job->param[which].in.data.type.format);
    }
    if (which == ROLE_GLOBAL_SCALE) {
        return read_global_scale(job);
    }
    job->param[which].is_read = true;
    return fit_axes(job, which);
}

outcome params_open(conversion *job) {
    const request *req = job->req;
    if (req->block.given && req->block.count != job->in.data.rank) {
        return MISUSE(
            "--block has %d value%s, but it needs one for each of the input's %d axes, as "
            "in 1,32",
            req->block.count, req->block.count == 1 ? "" : "s", job->in.data.rank);
    }
    memcpy(job->levels, req->levels, sizeof job->levels);
    TRY(req->levels_path ? load_levels(job) : DONE);
    job->options.levels = job->options.level_count > 0 ? job->levels : NULL;
    for (int which = 0; which < PARAM_COUNT; which++) {
        TRY(open_param(job, (role)which));
    }
    return DONE;
}

outcome params_upload(conversion *job) {
    for (int which = 0; which <= PARAM_COUNT; which++) {
        param *one = which == PARAM_COUNT ? &job->lookup : &job->param[which];
        if (one->view.data) {
            TRY(scratch_upload(&one->view, &one->scratch, job->req->device));
        }
    }
    return DONE;
}

static outcome find_entries(const conversion *job, param *one, const box *tile) {
    const int32_t device = job->req->device;
    if (one->is_read) {
        TRY(input_read(&one->in, tile, &one->view));
        return scratch_upload(&one->view, &one->scratch, device);
    }
    const box entries = array_elements(&one->out.data, tile);
    if (!job->computes_ahead) {
        return scratch_array(&one->view, &one->scratch, device, one->dtype, entries.rank,
                             entries.count);
    }
    one->view = one->ahead_view;
    TRY(slice_view(&one->view, &entries));
    return scratch_upload(&one->view, &one->scratch, device);
}

outcome params_for_tile(conversion *job, const box *tile, pv_options *options) {
    for (int which = 0; which < ROLE_GLOBAL_SCALE; which++) {
        param *one = &job->param[which];
        if (!one->is_read && !one->is_computed) {
            continue;
        }
        TRY(find_entries(job, one, tile));
        const array *data = one->is_read ? &one->in.data : &one->out.data;
        pv_param *option = option_for(options, which);
        *option = (pv_param)PV_ARRAY(&one->view);
        for (int axis = 0; axis < data->rank; axis++) {
            option->block[axis] = one->view.extent[axis] > 1 ? data->block[axis] : 1;
        }
    }
    return DONE;
}
