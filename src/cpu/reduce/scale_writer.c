/* Computes scales with the vector kernels where f32 suffices, and otherwise with the scalar
 * function. */
#include "cpu/reduce/scale_writer.h"

void pvi_scale_writer_bind(pvi_scale_writer *writer, const pvi_bound_pass *bound,
                           pvi_workspace *workspace) {
    const pvi_scales_schedule *schedule = &bound->pass->scales;
    const pvi_kernels *kernels = schedule->scale_encoder.kernels;
    uint8_t *const *data = bound->binding->data;
    writer->plan = bound->pass->plan;
    writer->schedule = schedule;
    writer->config = schedule->config;
    writer->global_scale = pvi_global_scale(writer->plan, bound->binding);
    writer->buffers[0] = workspace->scale_buffers[0];
    writer->buffers[1] = workspace->scale_buffers[1];
    pvi_writer_bind(&writer->scales, &schedule->scale_writing, kernels, data[PVI_SCALE_ROLE],
                    false);
    if (pvi_plan_has(writer->plan, PVI_ZERO_POINT_ROLE)) {
        pvi_writer_bind(&writer->zero_points, &schedule->zero_writing, kernels,
                        data[PVI_ZERO_POINT_ROLE], false);
    }
}

static void write_lanes(pvi_scale_writer *writer, int role, const pvi_box *blocks,
                        const uint8_t *lanes) {
    const int rank = writer->plan->rank;
    pvi_write(role == PVI_SCALE_ROLE ? &writer->scales : &writer->zero_points,
              pvi_box_bit(blocks, rank, &writer->plan->operand[role]), blocks->extent,
              pvi_box_count(blocks, rank), lanes, writer->buffers[lanes == writer->buffers[0]]);
}

static double float_at(const void *floats, int64_t i, bool in_f64) {
    return in_f64 ? ((const double *)floats)[i] : ((const float *)floats)[i];
}

static void write_one_by_one(pvi_scale_writer *writer, int role, const pvi_box *blocks,
                             pvi_minmax ranges) {
    const bool in_f64 = writer->config->in_f64;
    const int lane_log2 = pvi_lane_log2(writer->plan->operand[role].format.bits);
    for (int64_t i = 0; i < pvi_box_count(blocks, writer->plan->rank); i++) {
        const pvi_range range = {ranges.negated_min ? 0 - float_at(ranges.negated_min, i, in_f64)
                                                    : 0,
                                 float_at(ranges.max, i, in_f64)};
        const uint64_t code =
            pvi_param_code(writer->config, role - PVI_FIRST_PARAM, range, writer->global_scale);
        memcpy(writer->buffers[0] + (i << lane_log2), &code, sizeof code);
    }
    write_lanes(writer, role, blocks, writer->buffers[0]);
}

static void write_in_f32(pvi_scale_writer *writer, const pvi_box *blocks, pvi_minmax ranges,
                         float divisor) {
    const pvi_kernels *kernels = writer->scales.kernels;
    const int64_t count = pvi_box_count(blocks, writer->plan->rank);
    uint8_t *const *buffers = writer->buffers;
    kernels->scales((void *)buffers[0], ranges, count, writer->config, divisor);
    const uint8_t *lanes =
        pvi_chain_run(&writer->schedule->scale_encoder, buffers[0], count, buffers, NULL);
    write_lanes(writer, PVI_SCALE_ROLE, blocks, lanes);
    if (!pvi_plan_has(writer->plan, PVI_ZERO_POINT_ROLE)) {
        return;
    }
    if (writer->config->method == PV_METHOD_MINMAX) {
        lanes = pvi_chain_run(&writer->schedule->scale_decoder, lanes, count, buffers, NULL);
        kernels->zero_points((void *)buffers[0], ranges.negated_min, (const void *)lanes, count,
                             writer->config, (float)writer->global_scale);
        lanes = pvi_chain_run(&writer->schedule->zero_encoder, buffers[0], count, buffers, NULL);
    } else {
        lanes = memset(buffers[0], 0, (size_t)count << writer->schedule->zero_encoder.lane_log2);
    }
    write_lanes(writer, PVI_ZERO_POINT_ROLE, blocks, lanes);
}

void pvi_write_scales(pvi_scale_writer *writer, const pvi_box *blocks, pvi_minmax ranges) {
    const pvi_scale_config *config = writer->config;
    const double divisor = config->headroom * writer->global_scale;
    /* A power of two can lie beyond f32 until it has been divided. */
    const bool divides_a_power =
        divisor != 1 && (config->method == PV_METHOD_MX || config->method == PV_METHOD_POW2);
    if (!config->in_f64 && !divides_a_power) {
        write_in_f32(writer, blocks, ranges, (float)divisor);
        return;
    }
    write_one_by_one(writer, PVI_SCALE_ROLE, blocks, ranges);
    if (pvi_plan_has(writer->plan, PVI_ZERO_POINT_ROLE)) {
        write_one_by_one(writer, PVI_ZERO_POINT_ROLE, blocks, ranges);
    }
}
