/* Which elements are converted, and where they go: --crop, --take and --to-shape. */
#include "cli/commands/convert/conversion.h"

#include <inttypes.h>

/* Finds the entries that a crop keeps on one axis. A block's entry can stay with its elements only
 * if the crop leaves the blocks as they are. */
static outcome crop_entries(const conversion *job, role which, int axis, axis_range *range) {
    const int64_t block = job->param[which].in.data.block[axis];
    const int64_t first = job->in.kept.first[axis];
    const int64_t count = job->in.kept.count[axis];
    if (block == 1 || block == WHOLE_AXIS) {
        *range = block == 1 ? job->in.crop[axis] : WHOLE_RANGE;
        return DONE;
    }
    if (count > 1 && (job->in.crop[axis].step != 1 || first % block != 0)) {
        return MISUSE("%s has blocks of %" PRId64 " on axis %d, so --crop must start there at a "
                      "multiple of that, with a step of 1",
                      param_option(which), block, axis);
    }
    const int64_t start = count > 0 ? first / block : 0;
    *range = (axis_range){start, start + ceil_div(count, block), 1};
    return DONE;
}

static outcome select_entries(conversion *job, role which) {
    input *file = &job->param[which].in;
    range_list ranges = {.count = file->data.rank, .leading = file->data.rank};
    for (int axis = 0; axis < ranges.count; axis++) {
        TRY(crop_entries(job, which, axis, &ranges.range[axis]));
    }
    TRY(input_crop(file, &ranges, 0));
    if (!job->in.take || file->data.rank == 0 || file->data.block[job->take.axis] == WHOLE_AXIS) {
        return DONE;
    }
    if (file->data.block[job->take.axis] > 1) {
        return MISUSE("%s has blocks of %" PRId64 " on axis %d, which --take would break up; give "
                      "that axis a --block of 1 or all",
                      param_option(which), file->data.block[job->take.axis], job->take.axis);
    }
    return input_take(file, &job->take, 0);
}

static outcome open_indices(conversion *job) {
    const request *req = job->req;
    TRY(take_open(&job->take, req, &job->in));
    if (job->take.skips && (req->computes || conversion_encodes(job))) {
        return MISUSE("--take has a negative index, which leaves padding in the output, but %s",
                      req->computes ? "--compute has no scale for that"
                                    : "this format cannot be padded");
    }
    if (req->has_pad_value && conversion_encodes(job)) {
        return MISUSE("--pad cannot write %s", job->out.data.type.format);
    }
    return input_take(&job->in, &job->take, job->memory.held_bytes);
}

outcome selection_apply(conversion *job) {
    const request *req = job->req;
    if (!req->crop.given && !req->operand[ROLE_TAKE].path) {
        return DONE;
    }
    TRY(req->crop.given ? input_crop(&job->in, &req->crop, job->memory.held_bytes) : DONE);
    TRY(req->operand[ROLE_TAKE].path ? open_indices(job) : DONE);
    for (int which = 0; which < ROLE_GLOBAL_SCALE; which++) {
        TRY(job->param[which].is_read ? select_entries(job, (role)which) : DONE);
    }
    return DONE;
}

outcome selection_pad(conversion *job) {
    const axis_list *shape = &job->req->to_shape;
    if (conversion_encodes(job)) {
        return MISUSE("--to-shape cannot pad %s; pad into a file of plain values, and convert that",
                      job->out.data.type.format);
    }
    if (shape->count != job->in.data.rank) {
        return MISUSE("--to-shape needs an extent for each of the %d axes, but has %d",
                      job->in.data.rank, shape->count);
    }
    for (int place = 0; place < shape->count; place++) {
        const int axis = job->out.order[place];
        if (shape->value[place] < 0) {
            continue;
        }
        if (axis == 0 && job->in.is_open_ended) {
            TRY(conversion_hold_input(job, "padding the first axis needs the input's length"));
        }
        const int64_t extent = job->in.data.extent[axis];
        if (shape->value[place] < extent) {
            return MISUSE("--to-shape has %" PRId64 " on axis %d, where there are %" PRId64
                          " elements; it only pads, and --crop cuts",
                          shape->value[place], place, extent);
        }
        job->padded[axis] = shape->value[place] > extent ? shape->value[place] : 0;
    }
    return DONE;
}

box conversion_work(const conversion *job) {
    box work = whole_box(job->in.data.rank, job->in.data.extent);
    for (int axis = 0; axis < work.rank; axis++) {
        work.count[axis] = max_of(work.count[axis], job->padded[axis]);
    }
    return work;
}
