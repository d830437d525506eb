/* Runs a conversion: prepares it, makes its passes, and publishes its outputs. */
#include "cli/commands/commands.h"
#include "cli/commands/convert/conversion.h"
#include "cli/stream/pass.h"
#include "cli/stream/scratch.h"

#include <inttypes.h>

static outcome begin_count(conversion *job, pv_view *counter) {
    TRY(scratch_array(counter, &job->counter, job->req->device, PV_U64, 0, NULL));
    job->options.clipped = counter;
    return check_data(pv_fill(counter, 0, NULL), NULL);
}

static outcome report_count(const conversion *job, const pv_view *counter) {
    const int64_t total = job->converted_count * components_of(job);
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
    conversion job = {.req = req, .memory = budget_of(req), .options = req->options};
    pv_view counter;
    const outcome result = convert(&job, &counter);
    for (int which = 0; which < PARAM_COUNT; which++) {
        input_close(&job.param[which].in);
        output_close(&job.param[which].out);
        (void)pv_free(&job.param[which].ahead);
        (void)pv_free(&job.param[which].scratch);
    }
    input_close(&job.lookup.in);
    (void)pv_free(&job.lookup.scratch);
    take_close(&job.take);
    input_close(&job.in);
    output_close(&job.out);
    (void)pv_free(&job.src_on_gpu);
    (void)pv_free(&job.dst_on_gpu);
    (void)pv_free(&job.counter);
    return result;
}
