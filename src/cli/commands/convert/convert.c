/* Runs a conversion: reads each tile, converts it on the CPU or a GPU, and writes it. */
#include "cli/commands/commands.h"
#include "cli/commands/convert/conversion.h"
#include "cli/stream/pass.h"
#include "cli/stream/scratch.h"

#include <inttypes.h>

static outcome run_tile(const conversion *job, const box *tile, const pv_view *dst,
                        const pv_view *src, const pv_options *options) {
    const request *req = job->req;
    const bool computes = req->computes && !job->has_table;
    if (options->rounding != PV_ROUND_STOCHASTIC && !conversion_encodes(job)) {
        return check_data(computes ? pv_quantize_auto(dst, src, req->method, options, NULL)
                                   : conversion_call(job, dst, src, options),
                          NULL);
    }
    if (computes) {
        TRY(check_data(pv_compute_scales(src, dst->dtype, req->method, options, NULL), NULL));
    }
    return run_in_order(job, tile, dst, src, options);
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

static outcome convert_tile(void *context, const box *tile, const pv_view *elements) {
    conversion *job = context;
    const int32_t device = job->req->device;
    pv_options options = job->options;
    pv_view src = *elements;
    pv_view target;
    TRY(conversion_lay_out(job)); /* An open-ended input may have grown. */
    TRY(params_for_tile(job, tile, &options));
    TRY(scratch_upload(&src, &job->src_on_gpu, device));
    TRY(output_target(&job->out, tile, &target));
    pv_view dst = target;
    TRY(device != ON_CPU ? make_room_on_gpu(job, &dst) : DONE);
    TRY(run_tile(job, tile, &dst, &src, &options));
    TRY(device != ON_CPU ? check_data(pv_copy(&target, &dst, NULL), NULL) : DONE);
    TRY(scales_write(job, tile));
    return output_write(&job->out, tile, &target);
}

static outcome begin_count(conversion *job, pv_view *counter) {
    TRY(scratch_array(counter, &job->counter, job->req->device, PV_U64, 0, NULL));
    job->options.clipped = counter;
    return check_data(pv_fill(counter, 0, NULL), NULL);
}

static outcome report_count(const conversion *job, const pv_view *counter) {
    const box work = whole_box(job->in.data.rank, job->in.data.extent);
    const int64_t total = box_size(&work) * components_of(job);
    uint64_t clipped;
    const pv_view on_host = {.data = &clipped, .dtype = PV_U64};
    TRY(check_data(pv_copy(&on_host, counter, NULL), NULL));
    report("clipped %" PRIu64 " of %" PRId64 " values (%.3g%%)", clipped, total,
           100.0 * (double)clipped / (double)max_of(total, 1));
    return DONE;
}

static outcome finish_outputs(conversion *job) {
    output *outputs[MAX_OUTPUTS];
    const int count = conversion_outputs(job, outputs);
    TRY(conversion_lay_out(job));
    for (int i = 0; i < count; i++) {
        TRY(output_finish(outputs[i]));
    }
    return DONE;
}

static outcome convert(conversion *job, pv_view *counter) {
    const request *req = job->req;
    tiling tiles;
    TRY(conversion_prepare(job, &tiles));
    TRY(req->computes ? scales_first_pass(job) : DONE);
    TRY(req->counts_clipped ? begin_count(job, counter) : DONE);
    TRY(for_each_tile(&job->in, &tiles, command_name(req->command), convert_tile, job));
    TRY(finish_outputs(job));
    TRY(req->counts_clipped ? report_count(job, counter) : DONE);
    return sink_publish_all();
}

outcome run_conversion(const request *req) {
    conversion job = {.req = req, .memory = budget_of(req)};
    pv_view counter;
    const outcome result = convert(&job, &counter);
    for (int which = 0; which < PARAM_COUNT; which++) {
        input_close(&job.param[which].in);
        output_close(&job.param[which].out);
        (void)pv_free(&job.param[which].table);
        (void)pv_free(&job.param[which].scratch);
    }
    input_close(&job.in);
    output_close(&job.out);
    (void)pv_free(&job.src_on_gpu);
    (void)pv_free(&job.dst_on_gpu);
    (void)pv_free(&job.counter);
    return result;
}
