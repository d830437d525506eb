/* Reads a region, in place or a tile at a time, and finds the rows of it that belong to each block.
 */
#include "cpu/reduce/reducer.h"

pvi_reducer pvi_bind_reducer(const pvi_bound_pass *bound, pvi_workspace *workspace) {
    const pvi_pass *pass = bound->pass;
    pvi_pipeline_bind(&workspace->pipeline, &pass->pipeline, pass->plan, bound->binding);
    workspace->pipeline.rows_ahead = bound->rows_ahead;
    workspace->reduction.columns.rows = 0;
    return (pvi_reducer){.schedule = &pass->reduction,
                         .kernels = pass->reduction.decoder.kernels,
                         .pipeline = &workspace->pipeline,
                         .space = &workspace->reduction,
                         .prefetches = pass->reduction.reads_in_place && pass->pipeline.prefetches};
}

void pvi_clear_ranges(pvi_block_ranges *ranges, const pvi_scale_config *config, int64_t count) {
    /* The kernels load and store whole vectors past the last block. */
    count += 2 * (int64_t)PVI_MAX_F32_LANES;
    const size_t bytes = (size_t)count << (PVI_F32_LOG2 + config->in_f64);
    if (config->method != PV_METHOD_RANGE) {
        memset(ranges->max, 0, bytes);
    } else if (config->in_f64) {
        for (int64_t i = 0; i < count; i++) {
            memcpy(ranges->max + i * sizeof(double), &(double){-INFINITY}, sizeof(double));
        }
    } else {
        for (int64_t i = 0; i < count; i++) {
            memcpy(ranges->max + i * sizeof(float), &(float){-INFINITY}, sizeof(float));
        }
    }
    memcpy(ranges->negated_min, ranges->max, bytes);
}

void pvi_clear_summaries(pvi_summaries *summaries, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        summaries->low[i] = INFINITY;
        summaries->high[i] = -INFINITY;
        summaries->count[i] = 0;
    }
}

/* ---- Boxes of codes ---- */

/* A box of the index space, and where its codes are: in the source, or in lanes. */
typedef struct code_box {
    const pvi_box *box;
    const uint8_t *data;
    int64_t start; /* This and the steps are in bits. */
    const int64_t *step;
} code_box;

/* Returns the number, within a block tile, of the block that holds the component at `index` of a
 * box. */
static int64_t block_number(const pvi_plan *plan, const pvi_box *blocks, const pvi_box *box,
                            const int64_t *index) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    int64_t number = 0;
    for (int axis = plan->rank - 1; axis >= 0; axis--) {
        if (blocks->extent[axis] > 1) {
            const int64_t place = scale->phase[axis] + box->first[axis] + index[axis];
            number = number * blocks->extent[axis] + pvi_quotient(place, scale->block[axis]) -
                     blocks->first[axis];
        }
    }
    return number;
}

/* How many of a box's indices on an axis, from `index` on, are in one block. */
static int64_t left_in_block(const pvi_plan *plan, const pvi_box *blocks, const pvi_box *box,
                             int axis, int64_t index) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    const int64_t left = box->extent[axis] - index;
    return blocks->extent[axis] == 1
               ? left
               : pvi_left_in_block(scale->phase[axis] + box->first[axis] + index,
                                   scale->block[axis], left);
}

/* A box seen as dense rows, which run up to the first axis along which the block tile has several
 * blocks. Along a row, the first block has `first_run` components and each later one `run`. */
typedef struct block_rows {
    int axis;
    int64_t length;
    int64_t first_run;
    int64_t run;
} block_rows;

static block_rows rows_of(const pvi_plan *plan, const pvi_box *blocks, const code_box *codes) {
    const pvi_box *box = codes->box;
    int axis = 0;
    int64_t inner = 1;
    for (; axis < plan->rank - 1 && blocks->extent[axis] == 1 &&
           codes->step[axis + 1] == codes->step[axis] * box->extent[axis];
         axis++) {
        inner *= box->extent[axis];
    }
    const int64_t block =
        blocks->extent[axis] == 1 ? INT64_MAX : plan->operand[PVI_SCALE_ROLE].block[axis];
    return (block_rows){axis, inner * box->extent[axis],
                        inner * left_in_block(plan, blocks, box, axis, 0),
                        inner * pvi_min(block, box->extent[axis])};
}

/* A row as three stretches of equal blocks: a short first one, whole ones, and a short last one. */
typedef struct row_stretches {
    int64_t length[3];
    int64_t count[3];
} row_stretches;

static row_stretches stretches_of(block_rows rows) {
    const int64_t head = rows.first_run == rows.run ? 0 : rows.first_run;
    const int64_t whole = pvi_quotient(rows.length - head, rows.run);
    const int64_t tail = rows.length - head - whole * rows.run;
    return (row_stretches){{head, rows.run, tail}, {head > 0, whole, tail > 0}};
}

static void add_blocks_of_row(pvi_reducer *self, pvi_code_rows row, block_rows rows,
                              int64_t block) {
    const int64_t bits = self->schedule->rules.bits;
    const row_stretches cut = stretches_of(rows);
    for (int i = 0; i < 3; i++) {
        row.length = cut.length[i];
        row.pitch = row.length * bits;
        row.count = cut.count[i];
        pvi_add_runs(self, row, block, 1);
        row.start += row.count * row.pitch;
        block += row.count;
    }
}

/* Adds the rows of a box that differ only on the next axis. */
static void add_plane(pvi_reducer *self, const pvi_box *blocks, const code_box *codes,
                      block_rows rows, int64_t *index) {
    const pvi_plan *plan = self->pipeline->plan;
    const int across = rows.axis + 1;
    const bool is_last = across == plan->rank;
    const int64_t count = is_last ? 1 : codes->box->extent[across];
    const bool is_one_run = blocks->extent[rows.axis] == 1;
    const bool has_a_block_each = !is_last && is_one_run && blocks->extent[across] > 1 &&
                                  plan->operand[PVI_SCALE_ROLE].block[across] == 1;
    pvi_code_rows taken = {codes->data, codes->start, is_last ? 0 : codes->step[across],
                           0,           rows.length,  0};
    for (int axis = across + 1; axis < plan->rank; axis++) {
        taken.start += index[axis] * codes->step[axis];
    }
    for (int64_t row = 0; row < count; row += taken.count) {
        index[across] = row;
        const int64_t block = block_number(plan, blocks, codes->box, index);
        taken.count = is_last || has_a_block_each
                          ? count
                          : left_in_block(plan, blocks, codes->box, across, row);
        if (is_one_run) {
            pvi_add_runs(self, taken, block, has_a_block_each);
        } else if (rows.run == 1) {
            pvi_add_columns(self, taken, block);
        } else {
            taken.count = 1;
            add_blocks_of_row(self, taken, rows, block);
        }
        taken.start += taken.count * taken.pitch;
    }
}

static void add_box(pvi_reducer *self, const pvi_box *blocks, const code_box *codes,
                    block_rows rows) {
    int64_t index[PVI_MAX_AXES + 1] = {0};
    do {
        add_plane(self, blocks, codes, rows, index);
    } while (pvi_next_index(index, codes->box->extent, rows.axis + 2, self->pipeline->plan->rank));
}

/* ---- Tiles ---- */

/* Whether each stretch of the rows is what pvi_code_blocks describes. */
static bool has_code_blocks(const pvi_reducer *self, block_rows rows) {
    if (!self->schedule->compares_codes || rows.run == 1) {
        return self->schedule->compares_codes && rows.length >= PVI_MAX_F32_LANES;
    }
    const row_stretches cut = stretches_of(rows);
    bool has = true;
    for (int i = 0; i < 3; i++) {
        has &= cut.count[i] == 0 ||
               cut.length[i] << self->schedule->decoder.lane_log2 >= PVI_SEGMENT_BYTES;
    }
    return has;
}

static void compare_codes(pvi_reducer *self, const pvi_box *blocks, const code_box *codes,
                          block_rows rows, int64_t ahead_bytes) {
    const pvi_plan *plan = self->pipeline->plan;
    const row_stretches cut = stretches_of(rows);
    const uint8_t *data = codes->data;
    int64_t index[PVI_MAX_AXES] = {0};
    do {
        int64_t block = block_number(plan, blocks, codes->box, index);
        for (int i = 0; i < 3; block += cut.count[i++]) {
            if (cut.count[i] != 0) {
                self->kernels->minmax_codes(
                    pvi_ranges_from(&self->space->ranges, self->schedule->config, block),
                    &(pvi_code_blocks){data, cut.length[i], cut.count[i], ahead_bytes,
                                       plan->conv.from});
                data += cut.length[i] * cut.count[i] << self->schedule->decoder.lane_log2;
            }
        }
    } while (pvi_next_index(index, codes->box->extent, rows.axis + 1, plan->rank));
}

/* Reduces one tile, and prefetches the source of `next` unless that is NULL. */
static void reduce_tile(pvi_reducer *self, const pvi_box *blocks, const pvi_box *tile,
                        const pvi_box *next) {
    pvi_pipeline *pipeline = self->pipeline;
    const pvi_plan *plan = pipeline->plan;
    const pvi_chain *decoder = &self->schedule->decoder;
    int64_t step[PVI_MAX_AXES] = {0};
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; count *= tile->extent[axis++]) {
        step[axis] = count * self->schedule->rules.bits;
    }
    code_box codes = {tile, pvi_pipeline_read(pipeline, tile, count), 0, step};
    const block_rows rows = rows_of(plan, blocks, &codes);
    const bool by_codes = has_code_blocks(self, rows);
    const bool points = pipeline->schedule->src.is_lanes && codes.data != pipeline->buffers[0];
    int64_t ahead_bytes = 0;
    if (next && by_codes && points) {
        const pvi_operand *src = &plan->operand[PVI_SRC];
        ahead_bytes = (pvi_box_bit(next, plan->rank, src) - pvi_box_bit(tile, plan->rank, src)) / 8;
    } else if (next) {
        pvi_pipeline_prefetch(pipeline, next);
    }
    if (by_codes) {
        compare_codes(self, blocks, &codes, rows, ahead_bytes);
        return;
    }
    codes.data = pvi_chain_run(decoder, codes.data, count, pipeline->buffers, NULL);
    const bool is_buffered =
        codes.data == pipeline->buffers[0] || codes.data == pipeline->buffers[1];
    self->readable_end =
        codes.data + (count << decoder->lane_log2) + (is_buffered ? PVI_SLACK_BYTES : 0);
    add_box(self, blocks, &codes, rows);
}

void pvi_reduce_region(pvi_reducer *self, const pvi_box *blocks, const pvi_box *region,
                       bool prefetches) {
    const pvi_pipeline *pipeline = self->pipeline;
    self->block_count = pvi_box_count(blocks, pipeline->plan->rank);
    if (self->schedule->reads_in_place) {
        const pvi_source *source = &pipeline->reader.source;
        const code_box codes = {region, source->data, pvi_tile_bit(pipeline, region, PVI_SRC),
                                pipeline->plan->operand[PVI_SRC].step};
        self->readable_end = source->data + source->span.end;
        add_box(self, blocks, &codes, rows_of(pipeline->plan, blocks, &codes));
    } else {
        const pvi_grid *tiles = &pipeline->schedule->tiles;
        pvi_box tile = {0};
        pvi_grid_first(tiles, region, &tile);
        pvi_box next = tile;
        do {
            prefetches = prefetches && pvi_grid_next(tiles, region, &next);
            reduce_tile(self, blocks, &tile, prefetches ? &next : NULL);
        } while (pvi_grid_next(tiles, region, &tile));
    }
    pvi_settle_columns(self);
}
