/* Computes outputs with the vector kernels, or with the scalar function for scales that need more
 * than f32. */
#include "cpu/reduce/outputs.h"

#include "cpu/reduce/reducer.h"

void pvi_output_writer_bind(pvi_output_writer *writer, const pvi_bound_pass *bound,
                            pvi_workspace *workspace) {
    const pvi_reduction_schedule *schedule = &bound->pass->reduction;
    writer->plan = bound->pass->plan;
    writer->schedule = schedule;
    writer->config = schedule->config;
    writer->global_scale = pvi_global_scale(writer->plan, bound->binding);
    writer->buffers[0] = workspace->reduction.buffers[0];
    writer->buffers[1] = workspace->reduction.buffers[1];
    for (int output = 0; output < PVI_MAX_OUTPUTS; output++) {
        if (pvi_writes_output(writer->config, output)) {
            pvi_writer_bind(&writer->output[output], &schedule->output[output].writing,
                            schedule->decoder.kernels,
                            bound->binding->data[PVI_FIRST_PARAM + output], false);
        }
    }
}

static void write_lanes(pvi_output_writer *writer, int output, const pvi_box *blocks,
                        const uint8_t *lanes) {
    const int rank = writer->plan->rank;
    pvi_write(&writer->output[output],
              pvi_box_bit(blocks, rank, &writer->plan->operand[PVI_FIRST_PARAM + output]),
              blocks->extent, pvi_box_count(blocks, rank), lanes,
              writer->buffers[lanes == writer->buffers[0]]);
}

/* Encodes and writes the floats in the first buffer, and returns their codes. */
static const uint8_t *write_floats(pvi_output_writer *writer, int output, const pvi_box *blocks) {
    const uint8_t *lanes =
        pvi_chain_run(&writer->schedule->output[output].encoder, writer->buffers[0],
                      pvi_box_count(blocks, writer->plan->rank), writer->buffers, NULL);
    write_lanes(writer, output, blocks, lanes);
    return lanes;
}

void pvi_write_stats(pvi_output_writer *writer, const pvi_box *blocks,
                     const pvi_summaries *summaries) {
    const pvi_scale_config *config = writer->config;
    for (int output = 0; output < PVI_MAX_OUTPUTS && pvi_writes_output(config, output); output++) {
        writer->schedule->decoder.kernels->statistics((void *)writer->buffers[0], summaries,
                                                      pvi_box_count(blocks, writer->plan->rank),
                                                      config->statistic[output], config->is_whole);
        (void)write_floats(writer, output, blocks);
    }
}

/* ---- Scales ---- */

static void write_one_by_one(pvi_output_writer *writer, int param, const pvi_box *blocks,
                             pvi_minmax ranges) {
    const pvi_scale_config *config = writer->config;
    const int lane_log2 = pvi_lane_log2(config->format[param].bits);
    for (int64_t i = 0; i < pvi_box_count(blocks, writer->plan->rank); i++) {
        const pvi_range range = {
            ranges.negated_min ? 0 - pvi_float_at(ranges.negated_min, i, config->in_f64) : 0,
            pvi_float_at(ranges.max, i, config->in_f64)};
        const uint64_t code =
            pvi_param_code(config, param, range.low <= range.high ? range : (pvi_range){0, 0},
                           writer->global_scale);
        memcpy(writer->buffers[0] + (i << lane_log2), &code, sizeof code);
    }
    write_lanes(writer, param, blocks, writer->buffers[0]);
}

static void write_in_f32(pvi_output_writer *writer, const pvi_box *blocks, pvi_minmax ranges,
                         float divisor) {
    const pvi_scale_config *config = writer->config;
    const pvi_kernels *kernels = writer->schedule->decoder.kernels;
    const int64_t count = pvi_box_count(blocks, writer->plan->rank);
    uint8_t *const *buffers = writer->buffers;
    kernels->scales((void *)buffers[0], ranges, count, config, divisor);
    const uint8_t *lanes = write_floats(writer, PVI_SCALE, blocks);
    const int shifting = config->method == PV_METHOD_RANGE ? PVI_OFFSET : PVI_ZERO_POINT;
    if (pvi_spans_range(config->method) && pvi_writes_output(config, shifting)) {
        lanes = pvi_chain_run(&writer->schedule->scale_decoder, lanes, count, buffers, NULL);
        kernels->shifts((void *)buffers[0], ranges.negated_min, (const void *)lanes, count, config,
                        (float)writer->global_scale);
        (void)write_floats(writer, shifting, blocks);
    }
    if (config->method != PV_METHOD_MINMAX && pvi_writes_output(config, PVI_ZERO_POINT)) {
        const size_t bytes = (size_t)count << pvi_lane_log2(config->format[PVI_ZERO_POINT].bits);
        write_lanes(writer, PVI_ZERO_POINT, blocks, memset(buffers[0], 0, bytes));
    }
}

void pvi_write_scales(pvi_output_writer *writer, const pvi_box *blocks, pvi_minmax ranges) {
    const pvi_scale_config *config = writer->config;
    const double divisor = config->headroom * writer->global_scale;
    /* A power of two can lie beyond f32 until it has been divided. */
    const bool divides_a_power =
        divisor != 1 && (config->method == PV_METHOD_MX || config->method == PV_METHOD_POW2);
    if (!config->in_f64 && !divides_a_power) {
        write_in_f32(writer, blocks, ranges, (float)divisor);
        return;
    }
    for (int param = PVI_SCALE; param <= PVI_OFFSET; param++) {
        if (pvi_writes_output(config, param)) {
            write_one_by_one(writer, param, blocks, ranges);
        }
    }
}
