/* The loop over tiles: prefetch the next, and load, convert and write this one. */
#include "cpu/run/pipeline.h"

#include "cpu/run/prefetch.h"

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

/* Returns a tile's extents in dst, which may be put in `room`. The last of a row has its padding.
 */
static const int64_t *dst_extent(const pvi_plan *plan, const pvi_box *tile,
                                 int64_t room[PVI_MAX_AXES]) {
    if (plan->padding == 0 || tile->first[0] + tile->extent[0] < plan->extent[0]) {
        return tile->extent;
    }
    memcpy(room, tile->extent, sizeof tile->extent);
    room[0] += plan->padding;
    return room;
}

void pvi_pipeline_write(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count,
                        const uint8_t *lanes) {
    uint8_t *const *buffers = pipeline->buffers;
    pvi_writer *writer = &pipeline->writer;
    pvi_chain *chain = &pipeline->chain;
    const int64_t bit = pvi_tile_bit(pipeline, tile, PVI_DST);
    const bool pads = pipeline->plan->padding != 0;
    int64_t room[PVI_MAX_AXES];
    const int64_t *extent = dst_extent(pipeline->plan, tile, room);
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
                                          dst_extent(pipeline->plan, tile, room));
    }
    const uint8_t *lanes = pvi_pipeline_read(pipeline, tile, count);
    if (pipeline->plan->low_is_dst) {
        pvi_write_pieces(pipeline, tile, count,
                         pvi_chain_run(&pipeline->chain, lanes, count, pipeline->buffers, NULL));
    } else {
        pvi_pipeline_write(pipeline, tile, count, lanes);
    }
}

/* ---- Prefetching ---- */

/* Lines that non-temporal stores will write need not be read first. Those at the ends of a row
 * between gaps get plain stores. */
static void prefetch_dst(const pvi_pipeline *pipeline, const pvi_box *tile) {
    const pvi_writer *writer = &pipeline->writer;
    if (!pvi_plan_has(pipeline->plan, PVI_DST) ||
        (writer->streams && !pipeline->schedule->dst.has_gaps)) {
        return;
    }
    int64_t room[PVI_MAX_AXES];
    const int64_t bit = pvi_tile_bit(pipeline, tile, PVI_DST);
    const int64_t *extent = dst_extent(pipeline->plan, tile, room);
    const int axis = writer->layout->dim->axis;
    if (!writer->streams) {
        pvi_prefetch(&pipeline->schedule->dst_prefetching, (uintptr_t)writer->data, bit, extent);
        return;
    }
    if (tile->first[axis] == 0) {
        pvi_prefetch_if_shared((uintptr_t)writer->data + (uintptr_t)(bit >> 3));
    }
    if (tile->first[axis] + tile->extent[axis] == pipeline->plan->extent[axis]) {
        const int64_t bits = pvi_dim_extent(writer->layout->dim, extent) * writer->format.bits;
        pvi_prefetch_if_shared((uintptr_t)writer->data + (uintptr_t)((bit + bits) >> 3));
    }
}

void pvi_pipeline_prefetch(const pvi_pipeline *pipeline, const pvi_box *tile) {
    if (pipeline->schedule->prefetches) {
        pvi_prefetch(&pipeline->schedule->src_prefetching, (uintptr_t)pipeline->reader.source.data,
                     pvi_tile_bit(pipeline, tile, PVI_SRC), tile->extent);
        prefetch_dst(pipeline, tile);
    }
}

void pvi_pipeline_prefetch_src(pvi_pipeline *pipeline, int64_t bit, const int64_t *extent,
                               int64_t count) {
    const pvi_pipeline_schedule *schedule = pipeline->schedule;
    const uintptr_t data = (uintptr_t)pipeline->reader.source.data;
    if (pvi_has_rows_ahead(pipeline)) {
        const bool has_stage = schedule->prefetch_stage != PVI_NO_STAGE;
        const pvi_prefetch_cursor rest = pvi_prefetch_rows_later(
            pipeline->rows_ahead, count, has_stage ? count >> schedule->prefetch_lanes_log2 : 0);
        if (has_stage) {
            pipeline->chain.stage[schedule->prefetch_stage].ahead = rest;
        }
    } else if (schedule->prefetch_stage == PVI_NO_STAGE && pipeline->writer.streams) {
        /* Reading and writing then overlap, as they do in a plain copy. */
        pvi_writer *writer = &pipeline->writer;
        const int64_t lines = count * writer->format.bits / (8 * (int64_t)PVI_LINE_BYTES);
        writer->ahead.per_line = schedule->prefetches_per_line;
        writer->ahead.at = pvi_prefetch_later(&schedule->src_prefetching, data, bit, extent,
                                              lines * writer->ahead.per_line);
    } else if (schedule->prefetch_stage == PVI_NO_STAGE) {
        pvi_prefetch(&schedule->src_prefetching, data, bit, extent);
    } else {
        pipeline->chain.stage[schedule->prefetch_stage].ahead = pvi_prefetch_later(
            &schedule->src_prefetching, data, bit, extent, count >> schedule->prefetch_lanes_log2);
    }
}

/* A transpose prefetches as it goes, if the next tile continues the same rows. Returns whether that
 * is so. */
static bool let_transpose_prefetch(pvi_pipeline *pipeline, const pvi_box *tile, const pvi_box *next,
                                   int64_t next_bit) {
    const pvi_read_schedule *src = &pipeline->schedule->src;
    if (src->column_dim == 0) {
        return false;
    }
    const pvi_dim *columns = &src->layout.dim[src->column_dim];
    const bool continues = (columns->step > 0 || src->method != PVI_TRANSPOSE_LANES) &&
                           next->first[columns->axis] > tile->first[columns->axis];
    const int64_t bytes =
        pvi_max(pvi_abs(next_bit - pvi_tile_bit(pipeline, tile, PVI_SRC)) / 8, PVI_LINE_BYTES);
    pipeline->reader.ahead_bytes = !continues ? 0 : columns->step > 0 ? bytes : -bytes;
    return continues;
}

static void prefetch_next(pvi_pipeline *pipeline, const pvi_box *tile, const pvi_box *next) {
    if (pvi_plan_has(pipeline->plan, PVI_SRC)) {
        const int64_t bit = pvi_tile_bit(pipeline, next, PVI_SRC);
        if (!let_transpose_prefetch(pipeline, tile, next, bit)) {
            pvi_pipeline_prefetch_src(pipeline, bit, next->extent,
                                      pvi_box_count(tile, pipeline->plan->rank));
        }
    }
    prefetch_dst(pipeline, next);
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
            prefetch_next(pipeline, &tile, &next);
        } else if (prefetches && (ahead_bits != 0 || pvi_has_rows_ahead(pipeline))) {
            pvi_pipeline_prefetch_src(pipeline, pvi_tile_bit(pipeline, &tile, PVI_SRC) + ahead_bits,
                                      tile.extent, pvi_box_count(&tile, grid->rank));
        }
        convert_tile(pipeline, &tile);
    } while (pvi_grid_next(grid, region, &tile));
}
