/* The loop over tiles: prefetch the next, and load, convert and write this one. */
#include "cpu/run/pipeline.h"

/* ---- One tile ---- */

const uint8_t *pvi_pipeline_read(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count) {
    if (!pvi_plan_has(pipeline->plan, PVI_SRC)) {
        return pipeline->buffers[2];
    }
    if (pvi_reads_low_piece(pipeline->plan)) {
        return pvi_read_pieces(pipeline, tile, count);
    }
    return pvi_read(&pipeline->reader, pvi_tile_bit(pipeline, tile, PVI_SRC), tile->extent, count,
                    pipeline->buffers[0], pipeline->buffers[1]);
}

static void fill_randoms(const pvi_pipeline *pipeline, const pvi_box *tile) {
    const pvi_binding *binding = pipeline->binding;
    const pvi_layout *ordinals = &pipeline->schedule->ordinals;
    const int64_t length = pvi_dim_extent(ordinals->dim, tile->extent);
    float *out = pipeline->randoms;
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, ordinals, tile->extent, 1, pvi_tile_bit(pipeline, tile, PVI_ORDINAL));
    do {
        pipeline->chain.kernels->fill_randoms(out, binding->key,
                                              binding->first_index + (uint64_t)at.bit,
                                              (uint64_t)ordinals->dim->step, length);
        out += length;
    } while (pvi_dim_walk_next(&at));
}

void pvi_pipeline_load_params(pvi_pipeline *pipeline, const pvi_box *tile) {
    for (int i = 0; i < pipeline->schedule->view_count; i++) {
        pvi_load_param(&pipeline->loaders[i], tile, pipeline->buffers);
    }
    if (pipeline->randoms) {
        fill_randoms(pipeline, tile);
    }
}

void pvi_pipeline_write(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count,
                        const uint8_t *lanes) {
    uint8_t *const *buffers = pipeline->buffers;
    pvi_writer *writer = &pipeline->writer;
    pvi_chain *chain = &pipeline->chain;
    const int64_t bit = pvi_tile_bit(pipeline, tile, PVI_DST);
    const bool pads = pipeline->plan->padding != 0;
    int64_t room[PVI_MAX_AXES];
    const int64_t *extent = pvi_dst_extent(pipeline->plan, tile, room);
    if (pads) {
        pvi_padding_args *rows = &chain->stage[chain->count - 1].padding;
        rows->in_bytes = tile->extent[0] << chain->lane_log2;
        rows->out_bytes = extent[0] << chain->lane_log2;
    }
    if (chain->count > 0) {
        const pvi_stage *last = &chain->stage[chain->count - 1];
        lanes = pvi_chain_run_first(chain, chain->count - 1, lanes, count, buffers);
        uint8_t *out = buffers[lanes == buffers[0]];
        if (pipeline->last_stage_writes &&
            pvi_write_by_stage(pipeline, writer->data + (bit >> 3), lanes, count, out)) {
            return;
        }
        last->run(out, lanes, count, last);
        lanes = out;
    }
    pvi_write(writer, bit, extent, pads ? count / pvi_max(tile->extent[0], 1) * extent[0] : count,
              lanes, buffers[lanes == buffers[0]]);
}

static void convert_tile(pvi_pipeline *pipeline, const pvi_box *tile) {
    const int64_t count = pvi_box_count(tile, pipeline->plan->rank);
    pvi_pipeline_load_params(pipeline, tile);
    if (pipeline->writer.streams && pipeline->writer.layout->rank > 1) {
        int64_t room[PVI_MAX_AXES];
        pvi_writer_prefetch_partial_lines(&pipeline->writer, pvi_tile_bit(pipeline, tile, PVI_DST),
                                          pvi_dst_extent(pipeline->plan, tile, room));
    }
    const uint8_t *lanes = pvi_pipeline_read(pipeline, tile, count);
    if (pipeline->plan->low_is_dst) {
        pvi_write_pieces(pipeline, tile, count,
                         pvi_chain_run(&pipeline->chain, lanes, count, pipeline->buffers, NULL));
    } else {
        pvi_pipeline_write(pipeline, tile, count, lanes);
    }
}

/* ---- A region ---- */

void pvi_pipeline_run(pvi_pipeline *pipeline, const pvi_box *region, int64_t ahead_bits) {
    const pvi_grid *grid = &pipeline->schedule->tiles;
    const bool prefetches = pipeline->schedule->prefetches;
    pvi_box tile = {0};
    pvi_grid_first(grid, region, &tile);
    pvi_box next = tile;
    bool has_next = prefetches && ahead_bits == 0;
    do {
        has_next = has_next && pvi_grid_next(grid, region, &next);
        if (has_next) {
            pvi_pipeline_prefetch_next(pipeline, &tile, &next);
        } else if (prefetches && (ahead_bits != 0 || pvi_has_rows_ahead(pipeline))) {
            pvi_pipeline_prefetch_src(pipeline, pvi_tile_bit(pipeline, &tile, PVI_SRC) + ahead_bits,
                                      tile.extent, pvi_box_count(&tile, grid->rank));
        }
        convert_tile(pipeline, &tile);
    } while (pvi_grid_next(grid, region, &tile));
}
