#include "cpu/scale_writer.h"

#include "plan/scales.h"

static void init_encoder(pvi_chain *chain, const pvi_kernels *kernels, pvi_format to) {
    pvi_chain_begin(chain, kernels, 32);
    pvi_chain_encode(chain, to, false, true);
}

void pvi_scale_writer_init(pvi_scale_writer *writer, const pvi_plan *plan,
                           const pvi_scale_config *config, const pvi_grid *grid) {
    static const int64_t origin[PVI_MAX_AXES];
    const pvi_kernels *kernels = pvi_kernels_current();
    writer->plan = plan;
    writer->config = config;
    writer->global_scale =
        plan->conv.has[PVI_GLOBAL_SCALE] ? pvi_param_at(plan, PVI_GLOBAL_SCALE, origin) : 1;
    init_encoder(&writer->scale_encoder, kernels, config->scale_format);
    pvi_writer_init(&writer->scales, kernels, plan, PVI_SCALE_ROLE, grid, false);
    if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        pvi_chain_begin(&writer->scale_decoder, kernels, config->scale_format.bits);
        pvi_chain_decode(&writer->scale_decoder, config->scale_format, false, true);
        init_encoder(&writer->zero_encoder, kernels, config->zero_format);
        pvi_writer_init(&writer->zero_points, kernels, plan, PVI_ZERO_POINT_ROLE, grid, false);
    }
}

static void write_lanes(pvi_scale_writer *writer, int role, const pvi_box *blocks,
                        const uint8_t *lanes) {
    const int rank = writer->plan->rank;
    pvi_write(role == PVI_SCALE_ROLE ? &writer->scales : &writer->zero_points,
              pvi_box_bit(blocks, rank, &writer->plan->operand[role]), blocks->extent,
              pvi_box_count(blocks, rank), lanes, writer->buffers[lanes == writer->buffers[0]]);
}

static double real_at(const void *reals, int64_t i, bool in_f64) {
    return in_f64 ? ((const double *)reals)[i] : ((const float *)reals)[i];
}

static void write_one_by_one(pvi_scale_writer *writer, int role, const pvi_box *blocks,
                             pvi_minmax reach) {
    const bool in_f64 = writer->config->in_f64;
    const int lane_log2 = pvi_lane_log2(writer->plan->operand[role].format.bits);
    for (int64_t i = 0; i < pvi_box_count(blocks, writer->plan->rank); i++) {
        const pvi_range range = {reach.negated_min ? 0 - real_at(reach.negated_min, i, in_f64) : 0,
                                 real_at(reach.max, i, in_f64)};
        const pvi_scale_codes codes = pvi_scale_for(writer->config, range, writer->global_scale);
        const uint64_t code = role == PVI_SCALE_ROLE ? codes.scale : codes.zero_point;
        memcpy(writer->buffers[0] + (i << lane_log2), &code, sizeof code);
    }
    write_lanes(writer, role, blocks, writer->buffers[0]);
}

static void write_in_f32(pvi_scale_writer *writer, const pvi_box *blocks, pvi_minmax reach,
                         float divisor) {
    const pvi_kernels *kernels = writer->scales.kernels;
    const int64_t count = pvi_box_count(blocks, writer->plan->rank);
    uint8_t *const buffers[2] = {writer->buffers[0], writer->buffers[1]};
    kernels->scales((void *)buffers[0], reach, count, writer->config, divisor);
    const uint8_t *lanes = pvi_chain_run(&writer->scale_encoder, buffers[0], count, buffers, NULL);
    write_lanes(writer, PVI_SCALE_ROLE, blocks, lanes);
    if (!pvi_plan_has(writer->plan, PVI_ZERO_POINT_ROLE)) {
        return;
    }
    if (writer->config->method == PV_METHOD_MINMAX) {
        lanes = pvi_chain_run(&writer->scale_decoder, lanes, count, buffers, NULL);
        kernels->zero_points((void *)buffers[0], reach.negated_min, (const void *)lanes, count,
                             writer->config, (float)writer->global_scale);
        lanes = pvi_chain_run(&writer->zero_encoder, buffers[0], count, buffers, NULL);
    } else {
        lanes = memset(buffers[0], 0, (size_t)count << writer->zero_encoder.lane_log2);
    }
    write_lanes(writer, PVI_ZERO_POINT_ROLE, blocks, lanes);
}

void pvi_write_scales(pvi_scale_writer *writer, const pvi_box *blocks, pvi_minmax reach) {
    const pvi_scale_config *config = writer->config;
    const double divisor = config->headroom * writer->global_scale;
    /* A power of two can lie beyond f32 until it has been divided. */
    const bool divides_a_power =
        divisor != 1 && (config->method == PV_METHOD_MX || config->method == PV_METHOD_POW2);
    if (!config->in_f64 && !divides_a_power) {
        write_in_f32(writer, blocks, reach, (float)divisor);
        return;
    }
    write_one_by_one(writer, PVI_SCALE_ROLE, blocks, reach);
    if (pvi_plan_has(writer->plan, PVI_ZERO_POINT_ROLE)) {
        write_one_by_one(writer, PVI_ZERO_POINT_ROLE, blocks, reach);
    }
}
