#include "cpu/cells.h"

#include "plan/scales.h"

enum {
    CELL_COUNT = 16384,            /* components */
    MAX_CACHED_COUNT = 256 * 1024, /* likewise */
    MIN_ROW_COUNT = 1024
};

/* ---- Cutting ---- */

static int64_t count_in_block(const pvi_plan *plan) {
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        count *= pvi_block_extent(plan, axis);
    }
    return count;
}

void pvi_block_grid_init(pvi_grid *grid, const pvi_plan *plan, int64_t count, int64_t max_blocks) {
    const int64_t for_rows = plan->operand[PVI_SCALE_ROLE].step[0] == 0
                                 ? 1
                                 : pvi_ceil_div(MIN_ROW_COUNT, pvi_block_extent(plan, 0));
    int64_t room = pvi_min(pvi_max(count / count_in_block(plan), for_rows), max_blocks);
    pvi_grid_of_blocks(grid, plan);
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t blocks = pvi_block_count(plan, axis);
        const int64_t size = pvi_max(blocks <= room ? blocks : room >= 8 ? room & -8 : room, 1);
        pvi_grid_set_size(grid, axis, size);
        room = size == blocks ? room / size : 1;
    }
}

bool pvi_cells_are_small(const pvi_plan *plan) {
    pvi_grid cells;
    pvi_block_grid_init(&cells, plan, CELL_COUNT, PVI_MAX_BLOCKS);
    return count_in_block(plan) <= MAX_CACHED_COUNT / cells.count;
}

/* ---- Measuring ---- */

typedef struct meter {
    const pvi_scale_config *config;
    pvi_cell_reach *reach;
    bool takes_codes; /* the reach can be found without decoding them */
    pvi_chain decoder;
    pvi_pipeline pipeline;
} meter;

static bool init_meter(meter *self, const pvi_plan *plan, pvi_job_size size, const int64_t *limit) {
    const pvi_kernels *kernels = pvi_kernels_current();
    pvi_chain *decoder = &self->decoder;
    pvi_chain_begin(decoder, kernels, plan->conv.from.bits);
    pvi_chain_decode(decoder, plan->conv.from, plan->conv.in_f64, true);
    const bool negates = plan->conv.conjugate && self->config->method == PV_METHOD_MINMAX;
    if (negates) {
        pvi_chain_add(decoder, kernels->floats[plan->conv.in_f64].negate_odd, decoder->lane_log2);
    }
    self->takes_codes = pvi_is_float(plan->conv.from) && plan->conv.from.bits >= 16 &&
                        !plan->conv.in_f64 && !negates;
    return pvi_pipeline_init(&self->pipeline, plan, size, limit, pvi_chain_widest_log2(decoder));
}

/* The number, in its cell, of the block that holds `index` counted from a box's start. */
static int64_t block_number(const pvi_plan *plan, const pvi_box *cell, const pvi_box *box,
                            const int64_t *index) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    int64_t number = 0;
    for (int axis = plan->rank - 1; axis >= 0; axis--) {
        if (cell->extent[axis] > 1) {
            const int64_t place = scale->phase[axis] + box->first[axis] + index[axis];
            number = number * cell->extent[axis] + pvi_quotient(place, scale->block[axis]) -
                     cell->first[axis];
        }
    }
    return number;
}

/* A box as rows that run up to the first axis along which its cell has several blocks. */
typedef struct block_rows {
    int axis;
    int64_t length;
    int64_t first_run;
    int64_t run;
} block_rows;

static block_rows rows_of(const pvi_plan *plan, const pvi_box *cell, const pvi_box *box) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    int axis = 0;
    int64_t inner = 1;
    for (; axis < plan->rank - 1 && cell->extent[axis] == 1; axis++) {
        inner *= box->extent[axis];
    }
    const int64_t length = inner * box->extent[axis];
    if (cell->extent[axis] == 1) {
        return (block_rows){axis, length, length, length};
    }
    const int64_t block = scale->block[axis];
    const int64_t place = scale->phase[axis] + box->first[axis];
    const int64_t left = (pvi_quotient(place, block) + 1) * block - place;
    return (block_rows){axis, length, inner * pvi_min(left, box->extent[axis]),
                        inner * pvi_min(block, box->extent[axis])};
}

/* Whether the rows are what pvi_code_blocks describes. */
static bool has_code_blocks(const meter *self, block_rows rows) {
    if (!self->takes_codes || rows.first_run != rows.run) {
        return false;
    }
    return rows.run == 1 ? rows.length >= PVI_MAX_F32_LANES
                         : rows.run << self->decoder.first_lane_log2 >= PVI_SEGMENT_BYTES &&
                               pvi_quotient(rows.length, rows.run) * rows.run == rows.length;
}

static const uint8_t *decode_box(meter *self, const uint8_t *lanes, int64_t count,
                                 block_rows rows) {
    uint8_t *const *buffers = self->pipeline.buffers;
    if (self->decoder.count == 0 &&
        (rows.length | rows.first_run | rows.run) % PVI_MAX_F32_LANES != 0) {
        /* The last vector of a run may stick out of the source's own memory. */
        return memmove(buffers[0], lanes, (size_t)count << self->decoder.lane_log2);
    }
    return pvi_chain_run(&self->decoder, lanes, count, buffers, NULL);
}

/* Prefetches the source of `next`, unless that is NULL. */
static void measure_box(meter *self, const pvi_box *cell, const pvi_box *box, const pvi_box *next) {
    pvi_pipeline *pipeline = &self->pipeline;
    const pvi_plan *plan = pipeline->plan;
    const pvi_kernels *kernels = self->decoder.kernels;
    const int64_t count = pvi_box_count(box, plan->rank);
    const block_rows rows = rows_of(plan, cell, box);
    const bool by_codes = has_code_blocks(self, rows);
    pvi_code_blocks blocks = {NULL, rows.run, pvi_quotient(rows.length, rows.run), 0,
                              plan->conv.from};
    const uint8_t *lanes = pvi_pipeline_read(pipeline, box, count);
    if (next && by_codes && pipeline->reader.is_lanes && lanes != pipeline->buffers[0]) {
        const pvi_operand *src = &plan->operand[PVI_SRC];
        blocks.ahead_bytes =
            (pvi_box_bit(next, plan->rank, src) - pvi_box_bit(box, plan->rank, src)) / 8;
    } else if (next) {
        pvi_pipeline_prefetch(pipeline, next);
    }
    lanes = by_codes ? lanes : decode_box(self, lanes, count, rows);
    int64_t index[PVI_MAX_AXES] = {0};
    do {
        const pvi_minmax reach =
            pvi_reach_at(self->reach, self->config, block_number(plan, cell, box, index));
        if (by_codes) {
            blocks.codes = lanes;
            kernels->minmax_codes(reach, &blocks);
        } else {
            kernels->floats[plan->conv.in_f64].minmax(reach, lanes, rows.first_run, rows.run,
                                                      rows.length);
        }
        lanes +=
            rows.length << (by_codes ? self->decoder.first_lane_log2 : self->decoder.lane_log2);
    } while (pvi_next_index(index, box->extent, rows.axis + 1, plan->rank));
}

static void measure(meter *self, const pvi_box *cell, const pvi_box *region, bool prefetches) {
    const pvi_grid *grid = &self->pipeline.grid;
    const size_t bytes = (size_t)(pvi_box_count(cell, grid->rank) + 2 * (int64_t)PVI_MAX_F32_LANES)
                         << self->decoder.lane_log2;
    memset(self->reach->above, 0, bytes);
    memset(self->reach->below, 0, bytes);
    pvi_box box = {0};
    pvi_grid_first(grid, region, &box);
    pvi_box next = box;
    do {
        prefetches = prefetches && pvi_grid_next(grid, region, &next);
        measure_box(self, cell, &box, prefetches ? &next : NULL);
    } while (pvi_grid_next(grid, region, &box));
}

bool pvi_measure_region(pvi_cell_reach *reach, const pvi_plan *plan, const pvi_scale_config *config,
                        pvi_job_size size, const pvi_box *region) {
    meter self;
    self.config = config;
    self.reach = reach;
    if (!init_meter(&self, plan, size, region->extent)) {
        return false;
    }
    pvi_box cell = {0};
    pvi_all_blocks(&cell, plan);
    measure(&self, &cell, region, true);
    return true;
}

/* ---- The whole plan ---- */

/* The first cell on an axis may start within a block, and then the second is the larger. */
static void largest_region(int64_t *extent, const pvi_plan *plan, const pvi_grid *cells) {
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t first_end = pvi_block_start(plan, axis, cells->size[axis]);
        const int64_t second_end = pvi_block_start(plan, axis, 2 * cells->size[axis]);
        extent[axis] = pvi_max(first_end, second_end - first_end);
    }
}

bool pvi_run_cells(const pvi_plan *plan, const pvi_scale_config *config, pvi_job_size size) {
    pvi_grid cells;
    int64_t limit[PVI_MAX_AXES];
    pvi_block_grid_init(&cells, plan, CELL_COUNT, PVI_MAX_BLOCKS);
    largest_region(limit, plan, &cells);
    pvi_cell_reach reach;
    meter self;
    self.config = config;
    self.reach = &reach;
    if (!init_meter(&self, plan, size, limit)) {
        return false;
    }
    pvi_scale_writer writer;
    pvi_scale_writer_init(&writer, plan, config, &cells);

    const bool quantizes = pvi_plan_has(plan, PVI_DST);
    const pvi_operand *src = &plan->operand[PVI_SRC];
    pvi_box all = {0};
    pvi_box cell = {0};
    pvi_box region = {0};
    pvi_all_blocks(&all, plan);
    pvi_grid_first(&cells, &all, &cell);
    pvi_region_of_blocks(&region, plan, &cell);
    for (bool more = true; more;) {
        measure(&self, &cell, &region, !quantizes);
        pvi_write_scales(&writer, &cell, pvi_reach_at(&reach, config, 0));
        const pvi_box measured = region;
        more = pvi_grid_next(&cells, &all, &cell);
        pvi_region_of_blocks(&region, plan, &cell);
        if (quantizes) {
            /* This pass reads from the cache, so it has the memory free for the next cell. */
            pvi_pipeline_run(&self.pipeline, &measured,
                             pvi_box_bit(&region, plan->rank, src) -
                                 pvi_box_bit(&measured, plan->rank, src));
        }
    }
    pvi_pipeline_finish(&self.pipeline);
    return true;
}
