/* Chooses the kernels that sum a source, and makes the chains that decode it and encode the
 * outputs. */
#include "cpu/schedule/reduction.h"

#include "cpu/schedule/steps.h"

const char *pvi_reduction_obstacle(const pvi_plan *plan, const pvi_scale_config *config) {
    if (pvi_is_long_integer(plan->conv.from) && (config->measures || plan->conv.from_missing)) {
        return "f64 does not hold every integer of 64 bits";
    }
    return pvi_chain_obstacle(plan);
}

/* ---- Cutting ---- */

void pvi_cut_blocks(pvi_grid *grid, const pvi_plan *plan, int64_t count, int64_t row_count,
                    int64_t max_blocks) {
    const int64_t for_rows = plan->operand[PVI_SCALE_ROLE].step[0] == 0
                                 ? 1
                                 : pvi_ceil_div(row_count, pvi_block_extent(plan, 0));
    int64_t room = pvi_min(pvi_max(count / pvi_count_in_block(plan), for_rows), max_blocks);
    pvi_grid_of_blocks(grid, plan);
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t blocks = pvi_block_count(plan, axis);
        int64_t size = pvi_max(blocks <= room ? blocks : room >= 8 ? room & -8 : room, 1);
        if (size <= 8 && size < blocks) {
            /* A box prefetches as much of the next as it has itself, so they are made alike. Pairs
             * of 4-bit zero points stay together. */
            size = pvi_min(size, pvi_round_up(pvi_ceil_div(blocks, pvi_ceil_div(blocks, size)), 2));
        }
        pvi_grid_set_size(grid, axis, size);
        room = size == blocks ? room / size : 1;
    }
}

bool pvi_boxes_own_outputs(const pvi_grid *boxes, const pvi_plan *plan,
                           const pvi_scale_config *config) {
    bool owns = true;
    for (uint32_t left = pvi_output_roles(config); left != 0; left &= left - 1) {
        owns = owns && pvi_grid_owns_bytes(boxes, &plan->operand[__builtin_ctz(left)]);
    }
    return owns;
}

/* ---- The source ---- */

static bool negates(const pvi_conversion *conv, const pvi_scale_config *config) {
    /* The other methods look only at magnitudes. */
    return conv->conjugate && pvi_spans_range(config->method);
}

/* Whether short codes get their values from a table, which has NaN for a missing one. */
static bool looks_up(const pvi_conversion *conv, const pvi_scale_config *config) {
    return config->measures && conv->level_count != 0;
}

/* The kernels that take a source's codes as they are, or PVI_SUM_KINDS if none does. */
static pvi_sum_kind kind_of_codes(const pvi_conversion *conv, const pvi_scale_config *config) {
    const pvi_format from = conv->from;
    if (negates(conv, config) || looks_up(conv, config)) {
        return PVI_SUM_KINDS;
    }
    if (!pvi_is_float(from) && from.bits == 16) {
        return from.family == PVI_SIGNED ? PVI_SUM_I16 : PVI_SUM_U16;
    }
    if (!pvi_is_float(from)) {
        const bool is_plain = from.bits <= 8 && from.family != PVI_SIGN && !conv->from_missing;
        return is_plain ? PVI_SUM_BYTES : PVI_SUM_KINDS;
    }
    return from.kind == PV_KIND_F16    ? PVI_SUM_F16
           : from.kind == PV_KIND_BF16 ? PVI_SUM_BF16
           : from.kind == PV_KIND_F32  ? PVI_SUM_F32
           : from.kind == PV_KIND_F64  ? PVI_SUM_F64
                                       : PVI_SUM_KINDS;
}

/* Whether the source is rows of dense, aligned codes, which a kernel may read a little beyond. */
static bool has_plain_rows(const pvi_plan *plan, const pvi_read_schedule *reading) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int64_t steps = src->start | pvi_step_bits(src, 0, plan->rank);
    return src->step[0] == src->format.bits && !pvi_reads_low_piece(plan) && reading->gapless &&
           (!src->format.big_endian || src->format.bits == 8) &&
           steps % pvi_min(src->format.bits, 8) == 0;
}

static pvi_sum_kind schedule_decoder(pvi_reduction_schedule *schedule, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    pvi_chain *decoder = &schedule->decoder;
    const pvi_kernels *kernels = decoder->kernels;
    if (looks_up(conv, schedule->config)) {
        pvi_values_of_codes(schedule->values, plan, schedule->config);
        pvi_chain_add(decoder, kernels->look_up_f32, PVI_F32_LOG2)->table.entries =
            schedule->values;
        schedule->rules.missing = NAN;
        return PVI_SUM_F32;
    }
    /* Only exact values can be compared with the missing one. */
    const bool in_f64 = !pvi_fits_f32(conv->from) && (conv->in_f64 || conv->from_missing);
    pvi_chain_decode(decoder, conv->from, in_f64, true);
    if (negates(conv, schedule->config)) {
        if (conv->from_missing) {
            pvi_chain_add_float(decoder, kernels->floats[in_f64].mark_missing, decoder->lane_log2,
                                in_f64)
                ->floats.missing = schedule->rules.missing;
            schedule->rules.missing = NAN;
        }
        pvi_chain_add(decoder, kernels->floats[in_f64].negate_odd, decoder->lane_log2);
    }
    return in_f64 ? PVI_SUM_F64 : PVI_SUM_F32;
}

/* Chooses the kernels for tiles. Returns whether they take the codes as they are. */
static bool schedule_tile_sums(pvi_reduction_schedule *schedule, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_scale_config *config = schedule->config;
    const pvi_sum_kind kind = kind_of_codes(conv, config);
    schedule->rules = (pvi_sum_rules){
        .measures = config->measures,
        .sign = (uint8_t)(conv->from.family == PVI_SIGNED ? 1ULL << pvi_top_bit(conv->from) : 0),
        .missing = pvi_missing_value(conv)};
    pvi_chain_begin(&schedule->decoder, pvi_kernels_current(), conv->from.bits);
    schedule->sums = &schedule->decoder.kernels
                          ->sums[kind != PVI_SUM_KINDS ? kind : schedule_decoder(schedule, plan)];
    schedule->rules.bits = 8 << schedule->decoder.lane_log2;
    schedule->compares_codes = !config->measures && config->method != PV_METHOD_RANGE &&
                               !conv->in_f64 && kind >= PVI_SUM_F16 && kind <= PVI_SUM_F32;
    return kind != PVI_SUM_KINDS;
}

/* Codes of 1 or 2 bits are counted where they lie, whatever they mean. */
static bool schedule_counting(pvi_reduction_schedule *schedule, const pvi_plan *plan) {
    if (plan->conv.from.bits > 2 || negates(&plan->conv, schedule->config)) {
        return false;
    }
    schedule->sums = &schedule->decoder.kernels->sums[PVI_SUM_BITS];
    schedule->rules.bits = plan->conv.from.bits;
    schedule->rules.values[2] = schedule->rules.values[3] = NAN;
    pvi_values_of_codes(schedule->rules.values, plan, schedule->config);
    return true;
}

/* ---- The outputs ---- */

static void schedule_outputs(pvi_reduction_schedule *schedule, const pvi_plan *plan) {
    const pvi_scale_config *config = schedule->config;
    const pvi_kernels *kernels = schedule->decoder.kernels;
    for (int output = 0; output < PVI_MAX_OUTPUTS; output++) {
        const pvi_format to = config->format[output];
        pvi_output_schedule *made = &schedule->output[output];
        if (pvi_writes_output(config, output)) {
            pvi_chain_begin(&made->encoder, kernels, config->measures ? 64 : 32);
            pvi_chain_encode(&made->encoder, to, false, !config->measures || to.bits <= 8);
            pvi_schedule_writing(&made->writing, plan, PVI_FIRST_PARAM + output,
                                 &schedule->block_tiles, false);
        }
    }
    if (!config->measures && pvi_spans_range(config->method)) {
        pvi_chain_begin(&schedule->scale_decoder, kernels, config->format[PVI_SCALE].bits);
        pvi_chain_decode(&schedule->scale_decoder, config->format[PVI_SCALE], false, true);
    }
}

void pvi_schedule_reduction_of(pvi_reduction_schedule *schedule, pvi_pipeline_schedule *pipeline,
                               const pvi_plan *plan, pvi_job_size size, const int64_t *limit) {
    const bool takes_codes = schedule_tile_sums(schedule, plan);
    schedule_outputs(schedule, plan);
    pvi_schedule_pipeline(pipeline, plan, size, limit, pvi_chain_widest_log2(&schedule->decoder));
    schedule->reads_in_place =
        !schedule->compares_codes && has_plain_rows(plan, &pipeline->src) &&
        (schedule_counting(schedule, plan) || (takes_codes && plan->conv.from.bits >= 8));
}
