/* Reads a region tile by tile, and reduces each row of a tile into the ranges of its blocks. */
#include "cpu/reduce/minmax.h"

/* Returns the number, within a block tile, of the block that holds the component at `index` of a
 * tile. */
static int64_t block_number(const pvi_plan *plan, const pvi_box *blocks, const pvi_box *tile,
                            const int64_t *index) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    int64_t number = 0;
    for (int axis = plan->rank - 1; axis >= 0; axis--) {
        if (blocks->extent[axis] > 1) {
            const int64_t place = scale->phase[axis] + tile->first[axis] + index[axis];
            number = number * blocks->extent[axis] + pvi_quotient(place, scale->block[axis]) -
                     blocks->first[axis];
        }
    }
    return number;
}

/* A tile seen as rows, which run up to the first axis along which the block tile has several
 * blocks. Along a row, the first block has `first_run` components and each later one `run`. */
typedef struct block_rows {
    int axis;
    int64_t length;
    int64_t first_run;
    int64_t run;
} block_rows;

static block_rows rows_of(const pvi_plan *plan, const pvi_box *blocks, const pvi_box *tile) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    int axis = 0;
    int64_t inner = 1;
    for (; axis < plan->rank - 1 && blocks->extent[axis] == 1; axis++) {
        inner *= tile->extent[axis];
    }
    const int64_t length = inner * tile->extent[axis];
    if (blocks->extent[axis] == 1) {
        return (block_rows){axis, length, length, length};
    }
    const int64_t block = scale->block[axis];
    const int64_t place = scale->phase[axis] + tile->first[axis];
    const int64_t left = (pvi_quotient(place, block) + 1) * block - place;
    return (block_rows){axis, length, inner * pvi_min(left, tile->extent[axis]),
                        inner * pvi_min(block, tile->extent[axis])};
}

/* Whether the rows are what pvi_code_blocks describes. */
static bool has_code_blocks(const pvi_reducer *self, block_rows rows) {
    if (!self->schedule->compares_codes || rows.first_run != rows.run) {
        return false;
    }
    return rows.run == 1
               ? rows.length >= PVI_MAX_F32_LANES
               : rows.run << self->schedule->src_decoder.first_lane_log2 >= PVI_SEGMENT_BYTES &&
                     pvi_quotient(rows.length, rows.run) * rows.run == rows.length;
}

static const uint8_t *decode_tile(const pvi_reducer *self, const uint8_t *lanes, int64_t count,
                                  block_rows rows) {
    uint8_t *const *buffers = self->pipeline->buffers;
    if (self->schedule->src_decoder.count == 0 &&
        (rows.length | rows.first_run | rows.run) % PVI_MAX_F32_LANES != 0) {
        /* The last vector of a run may pass the end of the source's own memory. */
        return memmove(buffers[0], lanes, (size_t)count << self->schedule->src_decoder.lane_log2);
    }
    return pvi_chain_run(&self->schedule->src_decoder, lanes, count, buffers, NULL);
}

/* Reduces one tile, and prefetches the source of `next` unless that is NULL. */
static void reduce_tile(const pvi_reducer *self, const pvi_box *blocks, const pvi_box *tile,
                        const pvi_box *next) {
    pvi_pipeline *pipeline = self->pipeline;
    const pvi_plan *plan = pipeline->plan;
    const pvi_kernels *kernels = self->schedule->src_decoder.kernels;
    const int64_t count = pvi_box_count(tile, plan->rank);
    const block_rows rows = rows_of(plan, blocks, tile);
    const bool by_codes = has_code_blocks(self, rows);
    pvi_code_blocks code_blocks = {NULL, rows.run, pvi_quotient(rows.length, rows.run), 0,
                                   plan->conv.from};
    const uint8_t *lanes = pvi_pipeline_read(pipeline, tile, count);
    if (next && by_codes && pipeline->schedule->src.is_lanes && lanes != pipeline->buffers[0]) {
        const pvi_operand *src = &plan->operand[PVI_SRC];
        code_blocks.ahead_bytes =
            (pvi_box_bit(next, plan->rank, src) - pvi_box_bit(tile, plan->rank, src)) / 8;
    } else if (next) {
        pvi_pipeline_prefetch(pipeline, next);
    }
    lanes = by_codes ? lanes : decode_tile(self, lanes, count, rows);
    int64_t index[PVI_MAX_AXES] = {0};
    do {
        const pvi_minmax ranges = pvi_ranges_from(self->ranges, self->schedule->config,
                                                  block_number(plan, blocks, tile, index));
        if (by_codes) {
            code_blocks.codes = lanes;
            kernels->minmax_codes(ranges, &code_blocks);
        } else {
            kernels->floats[plan->conv.in_f64].minmax(ranges, lanes, rows.first_run, rows.run,
                                                      rows.length);
        }
        lanes += rows.length << (by_codes ? self->schedule->src_decoder.first_lane_log2
                                          : self->schedule->src_decoder.lane_log2);
    } while (pvi_next_index(index, tile->extent, rows.axis + 1, plan->rank));
}

void pvi_clear_ranges(pvi_block_ranges *ranges, const pvi_scale_config *config, int64_t count) {
    /* The kernels load and store whole vectors past the last block. */
    const size_t bytes = (size_t)(count + 2 * (int64_t)PVI_MAX_F32_LANES)
                         << (PVI_F32_LOG2 + config->in_f64);
    memset(ranges->max, 0, bytes);
    memset(ranges->negated_min, 0, bytes);
}

void pvi_reduce_region(const pvi_reducer *self, const pvi_box *blocks, const pvi_box *region,
                       bool prefetches) {
    const pvi_grid *tiles = &self->pipeline->schedule->tiles;
    pvi_box tile = {0};
    pvi_grid_first(tiles, region, &tile);
    pvi_box next = tile;
    do {
        prefetches = prefetches && pvi_grid_next(tiles, region, &next);
        reduce_tile(self, blocks, &tile, prefetches ? &next : NULL);
    } while (pvi_grid_next(tiles, region, &tile));
}
