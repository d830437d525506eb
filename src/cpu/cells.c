#include "cpu/cells.h"

#include "plan/scales.h"

enum {
    CELL_COUNT = 8192,             /* components */
    MAX_CACHED_COUNT = 256 * 1024, /* likewise */
    MIN_ROW_COUNT = 512
};

/* ---- Cutting ---- */

static int64_t block_extent(const pvi_plan *plan, int axis) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    return scale->step[axis] == 0 ? plan->extent[axis]
                                  : pvi_min(scale->block[axis], plan->extent[axis]);
}

static int64_t count_in_block(const pvi_plan *plan) {
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        count *= block_extent(plan, axis);
    }
    return count;
}

void pvi_block_grid_init(pvi_grid *grid, const pvi_plan *plan, int64_t count, int64_t max_blocks) {
    const int64_t for_rows = plan->operand[PVI_SCALE_ROLE].step[0] == 0
                                 ? 1
                                 : pvi_ceil_div(MIN_ROW_COUNT, block_extent(plan, 0));
    int64_t room = pvi_min(pvi_max(count / count_in_block(plan), for_rows), max_blocks);
    *grid = (pvi_grid){.rank = plan->rank, .count = 1};
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t blocks = pvi_block_count(plan, axis);
        const int64_t size = blocks <= room ? blocks : room >= 8 ? room & -8 : room;
        grid->size[axis] = size;
        grid->order[axis] = axis;
        grid->whole |= (uint32_t)(size == blocks) << axis;
        grid->count *= size;
        room = size == blocks ? room / size : 1;
    }
}

void pvi_region_of_blocks(pvi_box *region, const pvi_plan *plan, const pvi_box *blocks) {
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t end = blocks->first[axis] + blocks->extent[axis];
        region->first[axis] = pvi_block_start(plan, axis, blocks->first[axis]);
        region->extent[axis] = pvi_block_start(plan, axis, end) - region->first[axis];
    }
}

bool pvi_cells_are_small(const pvi_plan *plan) {
    pvi_grid cells;
    pvi_block_grid_init(&cells, plan, CELL_COUNT, PVI_MAX_BLOCKS);
    return count_in_block(plan) <= MAX_CACHED_COUNT / cells.count;
}

void pvi_all_blocks(pvi_box *blocks, const pvi_plan *plan) {
    for (int axis = 0; axis < plan->rank; axis++) {
        blocks->first[axis] = 0;
        blocks->extent[axis] = pvi_block_count(plan, axis);
    }
}

/* ---- Measuring ---- */

typedef struct meter {
    const pvi_scale_rule *rule;
    pvi_cell_reach *reach;
    bool takes_halves; /* the largest magnitude can be found among the codes */
    pvi_chain decoder;
    pvi_pipeline pipeline;
} meter;

static bool init_meter(meter *self, const pvi_plan *plan, pvi_job_size size, const int64_t *limit) {
    const pvi_kernels *kernels = pvi_kernels_current();
    pvi_chain *decoder = &self->decoder;
    pvi_chain_begin(decoder, kernels, plan->rule.from.bits);
    pvi_chain_decode(decoder, plan->rule.from, plan->rule.wide, true);
    if (plan->rule.conjugate && self->rule->method == PV_METHOD_MINMAX) {
        pvi_chain_add(decoder, kernels->real[plan->rule.wide].negate_odd, decoder->lane_log2);
    }
    self->takes_halves = pvi_is_float(plan->rule.from) && plan->rule.from.bits == 16 &&
                         !plan->rule.wide && self->rule->method != PV_METHOD_MINMAX;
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
    const int64_t left = block - (scale->phase[axis] + box->first[axis]) % block;
    return (block_rows){axis, length, inner * pvi_min(left, box->extent[axis]),
                        inner * pvi_min(block, box->extent[axis])};
}

/* Only the largest code of each block is decoded. */
static void measure_halves(meter *self, pvi_reach reach, const uint8_t *codes, block_rows rows) {
    enum {
        MAX_COUNT = PVI_ARENA_BYTES / 4 / PVI_HALF_RUN
    };
    uint8_t largest[(MAX_COUNT + PVI_GROUP) * 2];
    uint8_t target[(MAX_COUNT + PVI_GROUP) * 4];
    const pvi_kernels *kernels = self->decoder.kernels;
    const int64_t count = rows.length / rows.run;
    kernels->reach_halves(largest, codes, rows.run, count, self->pipeline.plan->rule.from);
    pvi_chain_run(&self->decoder, largest, count, self->pipeline.buffers, target);
    kernels->real[0].reach(reach, target, 1, 1, count);
}

static void measure_box(meter *self, const pvi_box *cell, const pvi_box *box) {
    pvi_pipeline *pipeline = &self->pipeline;
    const pvi_plan *plan = pipeline->plan;
    const int64_t count = pvi_box_count(box, plan->rank);
    const block_rows rows = rows_of(plan, cell, box);
    const bool in_halves = self->takes_halves && rows.first_run == rows.run &&
                           rows.run % PVI_HALF_RUN == 0 && rows.length % rows.run == 0;
    const uint8_t *lanes = pvi_pipeline_read(pipeline, box, count);
    const int lane_log2 = in_halves ? 1 : self->decoder.lane_log2;
    if (!in_halves) {
        lanes = pvi_chain_run(&self->decoder, lanes, count, pipeline->buffers, NULL);
    }
    if (self->decoder.count == 0 && (rows.length | rows.first_run | rows.run) % PVI_GRANULE != 0) {
        /* The last vector of a run may stick out of the source's own memory. */
        lanes = memmove(pipeline->buffers[0], lanes, (size_t)count << lane_log2);
    }
    int64_t index[PVI_MAX_AXES] = {0};
    do {
        const pvi_reach reach =
            pvi_reach_at(self->reach, self->rule, block_number(plan, cell, box, index));
        if (in_halves) {
            measure_halves(self, reach, lanes, rows);
        } else {
            self->decoder.kernels->real[plan->rule.wide].reach(reach, lanes, rows.first_run,
                                                               rows.run, rows.length);
        }
        lanes += rows.length << lane_log2;
    } while (pvi_next_index(index, box->extent, rows.axis + 1, plan->rank));
}

static void measure(meter *self, const pvi_box *cell, const pvi_box *region, bool prefetches) {
    const pvi_grid *grid = &self->pipeline.grid;
    const size_t bytes = (size_t)(pvi_box_count(cell, grid->rank) + PVI_GRANULE)
                         << self->decoder.lane_log2;
    memset(self->reach->above, 0, bytes);
    memset(self->reach->below, 0, bytes);
    pvi_box box;
    pvi_grid_first(grid, region, &box);
    pvi_box next = box;
    do {
        prefetches = prefetches && pvi_grid_next(grid, region, &next);
        if (prefetches) {
            pvi_pipeline_prefetch(&self->pipeline, &next);
        }
        measure_box(self, cell, &box);
    } while (pvi_grid_next(grid, region, &box));
}

bool pvi_measure_region(pvi_cell_reach *reach, const pvi_plan *plan, const pvi_scale_rule *rule,
                        pvi_job_size size, const pvi_box *region) {
    meter self;
    self.rule = rule;
    self.reach = reach;
    if (!init_meter(&self, plan, size, region->extent)) {
        return false;
    }
    pvi_box cell;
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

bool pvi_run_cells(const pvi_plan *plan, const pvi_scale_rule *rule, pvi_job_size size) {
    pvi_grid cells;
    int64_t limit[PVI_MAX_AXES];
    pvi_block_grid_init(&cells, plan, CELL_COUNT, PVI_MAX_BLOCKS);
    largest_region(limit, plan, &cells);
    pvi_cell_reach reach;
    meter self;
    self.rule = rule;
    self.reach = &reach;
    if (!init_meter(&self, plan, size, limit)) {
        return false;
    }
    pvi_scale_writer writer;
    pvi_scale_writer_init(&writer, plan, rule, &cells);

    const bool quantizes = pvi_plan_has(plan, PVI_DST);
    const pvi_operand *src = &plan->operand[PVI_SRC];
    pvi_box all;
    pvi_box cell;
    pvi_box region;
    pvi_all_blocks(&all, plan);
    pvi_grid_first(&cells, &all, &cell);
    pvi_region_of_blocks(&region, plan, &cell);
    for (bool more = true; more;) {
        measure(&self, &cell, &region, !quantizes);
        pvi_write_scales(&writer, &cell, pvi_reach_at(&reach, rule, 0));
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
