/* Starts and ends a run of the pipeline. Binding hands out the buffers, points the stages, readers
 * and writers at memory, and settles the few choices that depend on addresses. */
#include "cpu/run/pipeline.h"

#include "plan/records.h"

/* Fills the third buffer with a tile of the fill's codes. */
static void bind_fill(pvi_pipeline *pipeline) {
    const pvi_conversion *conv = &pipeline->plan->conv;
    const int lane_log2 = pvi_lane_log2(conv->to.bits);
    const int64_t bytes = pipeline->schedule->tiles.count << lane_log2;
    uint64_t words[2] = {conv->fill[0], conv->fill[1]};
    if (lane_log2 < 3) {
        const int lane_bits = 8 << lane_log2;
        const uint64_t pair = (words[0] & pvi_mask(lane_bits)) | words[1] << lane_bits;
        words[0] = words[1] = pvi_repeat_lane(pair, 2 * lane_bits);
    }
    uint8_t *lanes = pipeline->buffers[2];
    for (int64_t i = 0; i < bytes; i += sizeof words) {
        memcpy(lanes + i, words, sizeof words);
    }
}

/* `free_bytes` is the part of the arena after the buffers of lanes. */
static void bind_chain(pvi_pipeline *pipeline, uint8_t *free_bytes) {
    const pvi_pipeline_schedule *schedule = pipeline->schedule;
    const pvi_plan *plan = pipeline->plan;
    const pvi_conversion *conv = &plan->conv;
    pvi_chain *chain = &pipeline->chain;
    for (int i = 0; i < schedule->view_count; i++, free_bytes += schedule->values_bytes) {
        pvi_param_loader_bind(&pipeline->loaders[i], &schedule->views[i], plan, pipeline->binding,
                              chain, free_bytes);
    }
    if (pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE) &&
        !pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_SCALE)) {
        const double scale = conv->has[PVI_SCALE] ? conv->number[PVI_SCALE] : 1;
        *pvi_chain_param(chain, PVI_SCALE) = pvi_broadcast_scalar(
            &pipeline->scale, scale * pvi_global_scale(plan, pipeline->binding), conv->in_f64,
            PVI_SCALE);
    }
    if (pvi_has_table(conv)) {
        chain->stage[0].list.data = pipeline->binding->data[PVI_FIRST_LIST + PVI_TABLE];
    }
    pipeline->randoms = conv->rounding == PV_ROUND_STOCHASTIC ? (void *)free_bytes : NULL;
    pipeline->clipped = 0;
    const bool counts = !plan->record || plan->record->conversion_counts;
    for (pvi_stage *stage = chain->stage; stage < chain->stage + chain->count; stage++) {
        stage->clipped = stage->counts && counts ? &pipeline->clipped : NULL;
        if (stage->has_floats) {
            stage->floats.randoms = pipeline->randoms;
        }
    }
}

static void bind_writers(pvi_pipeline *pipeline) {
    const pvi_pipeline_schedule *schedule = pipeline->schedule;
    const pvi_kernels *kernels = schedule->chain.kernels;
    uint8_t *const *data = pipeline->binding->data;
    const bool in_place = pvi_plan_has(pipeline->plan, PVI_SRC) && data[PVI_SRC] == data[PVI_DST];
    pvi_writer *writer = &pipeline->writer;
    pvi_writer_bind(writer, &schedule->dst, kernels, data[PVI_DST], in_place);
    if (pipeline->plan->low_is_dst) {
        pvi_writer_bind(&pipeline->low_writer, &schedule->low_dst, kernels, data[PVI_LOW],
                        in_place);
    }
    pipeline->last_stage_writes = schedule->dst.is_lanes && schedule->chain.count > 0 &&
                                  (!writer->streams || schedule->last_stage_streams);
}

void pvi_pipeline_bind(pvi_pipeline *pipeline, const pvi_pipeline_schedule *schedule,
                       const pvi_plan *plan, const pvi_binding *binding) {
    const pvi_kernels *kernels = schedule->chain.kernels;
    uint8_t *free_bytes = pipeline->arena;
    pipeline->schedule = schedule;
    pipeline->plan = plan;
    pipeline->binding = binding;
    pipeline->rows_ahead = NULL;
    for (int i = 0; i < schedule->buffer_count; i++, free_bytes += schedule->buffer_bytes) {
        pipeline->buffers[i] = free_bytes;
    }
    pvi_chain_copy(&pipeline->chain, &schedule->chain);
    if (pvi_plan_has(plan, PVI_SRC)) {
        pvi_reader_bind(&pipeline->reader, &schedule->src, kernels, binding->data[PVI_SRC]);
    } else {
        bind_fill(pipeline);
    }
    if (pvi_reads_low_piece(plan) || schedule->keeps_bits) {
        pvi_reader_bind(&pipeline->low_reader, &schedule->low_src, kernels,
                        binding->data[schedule->keeps_bits ? PVI_DST : PVI_LOW]);
    }
    if (pvi_plan_has(plan, PVI_DST)) {
        bind_chain(pipeline, free_bytes);
        bind_writers(pipeline);
    }
}

void pvi_pipeline_confine(pvi_pipeline *pipeline, const pvi_box *region) {
    const pvi_plan *plan = pipeline->plan;
    if (pvi_plan_has(plan, PVI_SRC) && !pvi_holds_records(plan, PVI_SRC)) {
        pvi_source_confine(&pipeline->reader.source, &plan->operand[PVI_SRC], plan->rank, region);
    }
    if (pipeline->schedule->keeps_bits) {
        /* Other threads write the bytes around each tile, so only the tile's own are read. */
        pipeline->low_reader.source.span = (pvi_bounds){INT64_MAX, INT64_MIN};
        pipeline->low_reader.source.gapless = false;
    }
    for (int i = 0; i < pipeline->schedule->view_count; i++) {
        pvi_param_loader *loader = &pipeline->loaders[i];
        pvi_source_confine(&loader->reader.source, loader->operand, plan->rank, region);
    }
}

void pvi_pipeline_finish(pvi_pipeline *pipeline) {
    const pvi_plan *plan = pipeline->plan;
    if (!pvi_plan_has(plan, PVI_DST)) {
        return;
    }
    pvi_writer_finish(&pipeline->writer, !pipeline->rows_ahead);
    if (plan->low_is_dst) {
        pvi_writer_finish(&pipeline->low_writer, !pipeline->rows_ahead);
    }
    if (plan->clipped) {
        __atomic_fetch_add(pipeline->binding->clipped, pipeline->clipped, __ATOMIC_RELAXED);
    }
}
