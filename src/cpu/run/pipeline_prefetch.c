/* Decides what prefetches the next tile. Memory and arithmetic overlap only where that is a loop
 * which works on the present one: the reader's, a stage's or the writer's. The rest is a burst. */
#include "cpu/run/pipeline.h"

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
    const int64_t *extent = pvi_dst_extent(pipeline->plan, tile, room);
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

/* Says where the rows of the next tile lie, for the reader. */
static pvi_ahead next_rows(const pvi_read_schedule *src, const pvi_box *tile, const pvi_box *next,
                           int64_t moved_bits) {
    if (src->column_dim == 0) {
        return (pvi_ahead){moved_bits >> 3, moved_bits >> 3};
    }
    const pvi_dim *along = &src->layout.dim[src->column_dim];
    if (next->first[along->axis] > tile->first[along->axis]) {
        const int64_t bytes = pvi_max(pvi_abs(moved_bits) / 8, PVI_LINE_BYTES);
        return along->step > 0 ? (pvi_ahead){0, bytes}
                               : (pvi_ahead){-bytes, bytes > PVI_LINE_BYTES ? -bytes : 0};
    }
    const int64_t longer_bits =
        (pvi_dim_extent(along, next->extent) - pvi_dim_extent(along, tile->extent)) * along->step;
    return (pvi_ahead){(moved_bits + pvi_min(longer_bits, 0)) >> 3,
                       (moved_bits + pvi_max(longer_bits, 0)) >> 3};
}

/* Leaves the next tile's dst to a stage that has nothing else to prefetch, or to the writer. */
static bool leave_dst(pvi_pipeline *pipeline, const pvi_box *tile, const pvi_box *next,
                      bool stage_is_free) {
    const pvi_pipeline_schedule *schedule = pipeline->schedule;
    pvi_writer *writer = &pipeline->writer;
    const int64_t bit = pvi_tile_bit(pipeline, next, PVI_DST);
    if (stage_is_free && schedule->dst_prefetching.near == writer->layout->rank) {
        int64_t room[PVI_MAX_AXES];
        pipeline->chain.stage[schedule->prefetch_stage].ahead = pvi_prefetch_later(
            &schedule->dst_prefetching, (uintptr_t)writer->data, bit,
            pvi_dst_extent(pipeline->plan, next, room),
            pvi_box_count(tile, pipeline->plan->rank) >> schedule->prefetch_lanes_log2);
        return true;
    }
    if (!writer->layout->on_bytes || pipeline->last_stage_writes) {
        return false;
    }
    writer->ahead_bytes = (bit - pvi_tile_bit(pipeline, tile, PVI_DST)) >> 3;
    return true;
}

void pvi_pipeline_prefetch_next(pvi_pipeline *pipeline, const pvi_box *tile, const pvi_box *next) {
    const pvi_pipeline_schedule *schedule = pipeline->schedule;
    bool stage_is_free = schedule->prefetch_stage != PVI_NO_STAGE;
    if (pvi_plan_has(pipeline->plan, PVI_SRC)) {
        const int64_t bit = pvi_tile_bit(pipeline, next, PVI_SRC);
        if (schedule->reader_prefetches && !pvi_has_rows_ahead(pipeline)) {
            pipeline->reader.ahead =
                next_rows(&schedule->src, tile, next, bit - pvi_tile_bit(pipeline, tile, PVI_SRC));
        } else {
            pvi_pipeline_prefetch_src(pipeline, bit, next->extent,
                                      pvi_box_count(tile, pipeline->plan->rank));
            stage_is_free = false;
        }
    }
    if (pipeline->writer.streams || !leave_dst(pipeline, tile, next, stage_is_free)) {
        prefetch_dst(pipeline, next);
    }
}
