/* Converts one tile on the CPU or a GPU, with its padding, and writes it. */
#include "cli/commands/convert/conversion.h"
#include "cli/commands/measuring.h"
#include "cli/stream/scratch.h"

/* Whether a tile is converted in the output's axis order, and perhaps in several calls. */
static bool runs_in_order(const conversion *job) {
    return job->options.rounding == PV_ROUND_STOCHASTIC || conversion_encodes(job);
}

static outcome run_box(conversion *job, const box *part, const pv_view *dst, const pv_view *src,
                       const pv_options *options) {
    const request *req = job->req;
    const bool computes = req->computes && !job->computes_ahead;
    job->converted_count += box_size(part);
    if (!runs_in_order(job)) {
        return check_data(computes ? pv_quantize_auto(dst, src, req->method, options, NULL)
                                   : conversion_call(job, dst, src, options),
                          NULL);
    }
    if (computes) {
        TRY(check_data(pv_compute_scales(src, dst->dtype, req->method, options, NULL), NULL));
    }
    return run_in_order(job, part, dst, src, options);
}

/* Converts the steps from `first` to `end` of a box's take axis, counted from the box's start. */
static outcome run_steps(conversion *job, box part, pv_view dst, pv_view src, pv_options options,
                         int64_t first, int64_t end) {
    const int axis = job->take.axis;
    pv_view entries[PARAM_COUNT];
    part.first[axis] += first;
    part.count[axis] = end - first;
    TRY(check_data(pv_view_slice(&dst, &dst, axis, first, end, 1), NULL));
    TRY(check_data(pv_view_slice(&src, &src, axis, first, end, 1), NULL));
    for (int which = 0; which < PARAM_COUNT; which++) {
        pv_param *option = option_for(&options, which);
        if (option->view && option->view->rank > 0 && option->view->extent[axis] > 1) {
            const int64_t block = option->block[axis];
            TRY(check_data(pv_view_slice(&entries[which], option->view, axis, first / block,
                                         ceil_div(end, block), 1),
                           NULL));
            option->view = &entries[which];
        }
    }
    return run_box(job, &part, &dst, &src, &options);
}

/* Converts each stretch of steps that --take does not skip. A stretch also ends with a block. */
static outcome run_taken_steps(conversion *job, const box *part, const pv_view *dst,
                               const pv_view *src, const pv_options *options) {
    const int axis = job->take.axis;
    const int64_t origin = part->first[axis];
    const int64_t block = job->req->block.given ? job->req->block.value[axis] : 1;
    for (int64_t first = 0, end = 1; first < part->count[axis]; first = end++) {
        if (take_skips(&job->take, origin + first)) {
            continue;
        }
        while (end < part->count[axis] && !take_skips(&job->take, origin + end) &&
               (block == 1 || (origin + end) % block != 0)) {
            end++;
        }
        TRY(run_steps(job, *part, *dst, *src, *options, first, end));
    }
    return DONE;
}

/* Sets all of a view to the padding. Unlike pv_fill(), this knows --missing. */
static outcome fill_with_padding(const conversion *job, const pv_view *dst) {
    pv_options options = options_for_reading(job->req, dst->dtype);
    pv_view nothing = *dst;
    nothing.extent[0] = 0;
    options.flags |= PV_PAD;
    options.pad_value = job->req->pad_value;
    return check_data(pv_convert(dst, &nothing, &options, NULL), NULL);
}

/* `part` is what the input has of a tile. `dst` is the whole tile, and longer if that `pads`. */
static outcome convert_part(conversion *job, const box *part, bool pads, pv_view dst, pv_view src) {
    pv_options options = job->options;
    TRY(params_for_tile(job, part, &options));
    TRY(scratch_upload(&src, &job->src_on_gpu, job->req->device));
    if (job->take.skips || (pads && runs_in_order(job))) {
        const box filled = whole_box(part->rank, part->count);
        TRY(fill_with_padding(job, &dst));
        TRY(slice_view(&dst, &filled));
    } else if (pads) {
        options.flags |= PV_PAD;
        options.pad_value = job->req->pad_value;
    }
    TRY(job->take.skips ? run_taken_steps(job, part, &dst, &src, &options)
                        : run_box(job, part, &dst, &src, &options));
    return scales_write(job, part);
}

/* Replaces a view by one of its shape on the GPU. Encoding needs dense rows, and keeps some bits.
 */
static outcome make_room_on_gpu(conversion *job, pv_view *view) {
    const array *data = &job->out.data;
    const bool encodes = conversion_encodes(job);
    pv_view like = *view;
    TRY(encodes ? array_rows_last(data, &like) : DONE);
    TRY(scratch_array(view, &job->dst_on_gpu, job->req->device, like.dtype, like.rank,
                      like.extent));
    TRY(encodes ? check_data(pv_fill(view, 0, NULL), NULL) : DONE);
    return encodes ? array_rows_last(data, view) : DONE;
}

outcome convert_tile(void *context, const box *tile, const pv_view *elements) {
    conversion *job = context;
    const bool on_gpu = elements && job->req->device != ON_CPU;
    const box part = box_within(tile, job->in.data.extent);
    const bool pads = box_size(&part) < box_size(tile);
    pv_view target;
    TRY(conversion_lay_out(job)); /* An open-ended input may have grown. */
    TRY(output_target(&job->out, tile, &target));
    pv_view dst = target;
    TRY(on_gpu ? make_room_on_gpu(job, &dst) : DONE);
    TRY(elements ? convert_part(job, &part, pads, dst, *elements) : fill_with_padding(job, &dst));
    TRY(on_gpu ? check_data(pv_copy(&target, &dst, NULL), NULL) : DONE);
    return output_write(&job->out, tile, &target);
}
