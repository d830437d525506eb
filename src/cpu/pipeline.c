#include "cpu/pipeline.h"

enum {
    /* In a large job, small boxes let reading, computing and writing overlap. */
    ROW_BOX_BYTES = 4096,
    /* Of the arena, for a box that may use all of its buffers and should stay in the cache. */
    FULL_BOX_BYTES = 35 * 1024,
    TILE_COLUMN_BYTES = 64,
    LONG_ROW_COUNT = 512
};

/* ---- Setting up ---- */

static bool has_low_source(const pvi_plan *plan) {
    return pvi_plan_has(plan, PVI_LOW) && !plan->low_is_dst;
}

/* Whether the odd lanes of every box are the imaginary parts. */
static bool lanes_alternate(const pvi_plan *plan) {
    const pvi_operand *index = &plan->operand[PVI_ORDINAL];
    int64_t odd = index->start | plan->extent[0] | ~index->step[0];
    for (int axis = 1; axis < plan->rank; axis++) {
        odd |= index->step[axis];
    }
    return (odd & 1) == 0;
}

static bool init_chain(pvi_pipeline *pipeline, const pvi_kernels *kernels) {
    const pvi_plan *plan = pipeline->plan;
    const pvi_conversion *conv = &plan->conv;
    pvi_chain_begin(&pipeline->chain, kernels, conv->from.bits);
    pipeline->view_count = 0;
    if (pvi_plan_has(plan, PVI_ORDINAL) && (conv->conjugate || conv->action == PVI_FILL) &&
        !lanes_alternate(plan)) {
        return false;
    }
    if (!pvi_plan_has(plan, PVI_DST)) {
        return true;
    }
    for (int param = 0; param < PVI_GLOBAL_SCALE; param++) {
        pvi_feed *feed = &pipeline->feeds[param];
        pipeline->inputs.param[param] = NULL;
        if (param == PVI_SCALE ? pvi_has_scale(conv) : conv->has[param]) {
            pvi_feed_init(feed, kernels, plan, param);
            pipeline->inputs.param[param] = &feed->spread;
            if (feed->operand) {
                pipeline->views[pipeline->view_count++] = feed;
            }
        }
    }
    if (!pvi_chain_rule(&pipeline->chain, plan, &pipeline->inputs, pipeline->size > PVI_JOB_TINY)) {
        return false;
    }
    if (!plan->low_is_dst) {
        pvi_chain_shift(&pipeline->chain, -plan->dst_shift);
        pvi_chain_resize(&pipeline->chain, pvi_lane_log2(plan->operand[PVI_DST].format.bits));
    }
    return true;
}

static uint8_t *take_buffer(uint8_t **free_bytes, int64_t count, int lane_log2) {
    uint8_t *buffer = *free_bytes;
    *free_bytes += (((count + PVI_UNROLL - 1) & -PVI_UNROLL) << lane_log2) + PVI_SLACK_BYTES;
    return buffer;
}

/* Whether a parameter would be decoded again for each box of a long row, but serves the next row
 * too. */
static bool rows_share_values(const pvi_pipeline *pipeline) {
    const pvi_grid *grid = &pipeline->grid;
    if (grid->rank < 2 || (grid->whole & 1) || grid->count != grid->size[0] ||
        grid->order[0] != 0 || grid->order[1] != 1) {
        return false;
    }
    bool shares = false;
    for (int i = 0; i < pipeline->view_count; i++) {
        const pvi_operand *view = pipeline->views[i]->operand;
        shares |= pipeline->views[i]->decoder.count > 0 && view->step[0] != 0 &&
                  view->block[0] < PVI_MAX_F32_LANES && (view->step[1] == 0 || view->block[1] > 1);
    }
    return shares;
}

/* Makes the boxes as large as the arena allows, and shares it out. */
static void init_boxes(pvi_pipeline *pipeline, const int64_t *limit, int lane_log2) {
    const pvi_plan *plan = pipeline->plan;
    const int real_log2 = plan->conv.in_f64 ? 3 : 2;
    const int view_count = pipeline->view_count;
    const int buffer_count = pvi_plan_has(plan, PVI_LOW) || !pvi_plan_has(plan, PVI_SRC) ? 3 : 2;
    const int draw_count = plan->conv.rounding == PV_ROUND_STOCHASTIC;
    for (int i = 0; i < view_count; i++) {
        lane_log2 = (int)pvi_max(lane_log2, pvi_chain_widest_log2(&pipeline->views[i]->decoder));
    }
    const int room = PVI_ARENA_BYTES - (buffer_count + view_count + draw_count) * PVI_SLACK_BYTES;
    const int each = (buffer_count << lane_log2) + (view_count << real_log2) + 4 * draw_count;
    const int64_t capacity = room / each & -PVI_UNROLL;
    const int64_t full_count = FULL_BOX_BYTES / each & -PVI_UNROLL;
    const int stored_log2 = pvi_lane_log2((int)pvi_max(plan->conv.from.bits, plan->conv.to.bits));
    /* Parameters add to the set-up of a box, and packed codes leave little to read for it. */
    const int64_t box_bytes = ROW_BOX_BYTES << (view_count > 0 || plan->conv.from.bits < 8);
    const int64_t small_count = box_bytes >> pvi_max(stored_log2, lane_log2 - 1);
    /* Beyond the cache, long runs of dst matter more than taking a whole line of src at once. */
    const bool is_tall = pipeline->size == PVI_JOB_HUGE && plan->conv.from.bits >= 4;
    const pvi_grid_request request = {
        .limit = limit,
        .row_count = pipeline->size < PVI_JOB_LARGE ? full_count : pvi_min(capacity, small_count),
        .tile_count = full_count,
        .column_bytes = TILE_COLUMN_BYTES >> is_tall,
        .max_tile_rows = PVI_MAX_TILE_ROWS,
        .long_row_count = LONG_ROW_COUNT,
    };
    pvi_grid_init(&pipeline->grid, plan, &request);
    if (rows_share_values(pipeline)) {
        pipeline->grid.order[0] = 1;
        pipeline->grid.order[1] = 0;
    }

    const int64_t count = pipeline->grid.count;
    uint8_t *free_bytes = pipeline->arena;
    for (int i = 0; i < buffer_count; i++) {
        pipeline->buffers[i] = take_buffer(&free_bytes, count, lane_log2);
    }
    for (int i = 0; i < view_count; i++) {
        pvi_feed_prepare(pipeline->views[i], &pipeline->grid,
                         take_buffer(&free_bytes, count, real_log2), pipeline->size > PVI_JOB_TINY);
    }
    pipeline->randoms = NULL;
    if (draw_count > 0) {
        pipeline->inputs.randoms = pipeline->randoms = (void *)take_buffer(&free_bytes, count, 2);
        pvi_layout_init(&pipeline->index_layout, &plan->operand[PVI_ORDINAL], &pipeline->grid);
    }
}

static void init_fill(pvi_pipeline *pipeline) {
    const pvi_conversion *conv = &pipeline->plan->conv;
    const int lane_log2 = pvi_lane_log2(conv->to.bits);
    for (int64_t i = 0; i < pipeline->grid.count; i++) {
        memcpy(pipeline->buffers[2] + (i << lane_log2), &conv->fill[i & 1], sizeof conv->fill[0]);
    }
}

static void add_prefetcher(pvi_pipeline *pipeline, int role, const pvi_layout *layout) {
    if (pipeline->size >= PVI_JOB_LARGE) {
        pvi_prefetcher_init(&pipeline->prefetchers[pipeline->prefetcher_count++],
                            &pipeline->plan->operand[role], layout);
    }
}

/* Of the stages that can prefetch, the one that does so most often. */
static void choose_carrier(pvi_pipeline *pipeline) {
    pvi_chain *chain = &pipeline->chain;
    for (pvi_stage *stage = chain->stage; stage < chain->stage + chain->count; stage++) {
        const int lanes = pvi_lanes_per_prefetch(chain->kernels, stage);
        if (lanes > 0 && (!pipeline->carrier || lanes <= 1 << pipeline->carrier_log2)) {
            pipeline->carrier = stage;
            pipeline->carrier_log2 = __builtin_ctz((unsigned)lanes);
        }
    }
}

static void init_reading(pvi_pipeline *pipeline, const pvi_kernels *kernels) {
    const pvi_plan *plan = pipeline->plan;
    const bool prepare = pipeline->size > PVI_JOB_TINY;
    pvi_reader_init(&pipeline->reader, kernels, plan, PVI_SRC, &pipeline->grid, prepare);
    add_prefetcher(pipeline, PVI_SRC, &pipeline->reader.layout);
    choose_carrier(pipeline);
    if (has_low_source(plan)) {
        pvi_reader_init(&pipeline->low_reader, kernels, plan, PVI_LOW, &pipeline->grid, prepare);
        pipeline->reader.may_point = false;
    }
}

static void init_writing(pvi_pipeline *pipeline, const pvi_kernels *kernels) {
    const pvi_plan *plan = pipeline->plan;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const bool has_src = pvi_plan_has(plan, PVI_SRC);
    /* In place, reading has brought each line into the cache already. */
    const bool may_stream =
        pipeline->size == PVI_JOB_HUGE && !(has_src && plan->operand[PVI_SRC].data == dst->data);
    pvi_writer_init(&pipeline->writer, kernels, plan, PVI_DST, &pipeline->grid, may_stream);
    if (plan->low_is_dst) {
        pvi_writer_init(&pipeline->low_writer, kernels, plan, PVI_LOW, &pipeline->grid, may_stream);
    }
    if (!pipeline->writer.streams) {
        add_prefetcher(pipeline, PVI_DST, &pipeline->writer.layout);
    }
    const pvi_chain *chain = &pipeline->chain;
    pipeline->chain_writes = pipeline->writer.is_lanes && chain->count > 0 &&
                             (!pipeline->writer.streams ||
                              pvi_lanes_per_prefetch(kernels, &chain->stage[chain->count - 1]) > 0);
    if (has_src && pipeline->chain.count == 0 &&
        (plan->low_is_dst || !pvi_writer_reads_groups(&pipeline->writer))) {
        pipeline->reader.may_point = false;
    }
}

bool pvi_pipeline_init(pvi_pipeline *pipeline, const pvi_plan *plan, pvi_job_size size,
                       const int64_t *limit, int min_lane_log2) {
    const pvi_kernels *kernels = pvi_kernels_current();
    pipeline->plan = plan;
    pipeline->size = size;
    pipeline->carrier = NULL;
    pipeline->prefetcher_count = 0;
    if (!init_chain(pipeline, kernels)) {
        return false;
    }
    init_boxes(pipeline, limit,
               (int)pvi_max(pvi_chain_widest_log2(&pipeline->chain), min_lane_log2));
    if (pvi_plan_has(plan, PVI_SRC)) {
        init_reading(pipeline, kernels);
    } else {
        init_fill(pipeline);
    }
    if (pvi_plan_has(plan, PVI_DST)) {
        init_writing(pipeline, kernels);
    }
    return true;
}

/* ---- One box ---- */

static int64_t bit_of(const pvi_pipeline *pipeline, const pvi_box *box, int role) {
    return pvi_box_bit(box, pipeline->grid.rank, &pipeline->plan->operand[role]);
}

/* Returns `lanes` if they have that size already, and otherwise `out`. */
static const uint8_t *resize(const pvi_pipeline *pipeline, uint8_t *out, const uint8_t *lanes,
                             int64_t count, int from_bits, int to_bits) {
    const pvi_stage stage = {.lane_log2 = pvi_lane_log2(to_bits)};
    if (pvi_lane_log2(from_bits) == stage.lane_log2) {
        return lanes;
    }
    pipeline->chain.kernels->resize[pvi_lane_log2(from_bits)](out, lanes, count, &stage);
    return out;
}

static const uint8_t *read_two_pieces(pvi_pipeline *pipeline, const pvi_box *box, int64_t count) {
    uint8_t *const *buffers = pipeline->buffers;
    const int bits = pipeline->plan->conv.from.bits;
    const int low_bits = pipeline->low_reader.source.format.bits;
    const uint8_t *high = pvi_read(&pipeline->reader, bit_of(pipeline, box, PVI_SRC), box->extent,
                                   count, buffers[0], buffers[1]);
    const bool moved = resize(pipeline, buffers[1], high, count, bits - low_bits, bits) != high;
    uint8_t *spare = buffers[!moved];
    const uint8_t *low = pvi_read(&pipeline->low_reader, bit_of(pipeline, box, PVI_LOW),
                                  box->extent, count, buffers[2], spare);
    low = resize(pipeline, spare, low, count, low_bits, bits);
    pipeline->chain.kernels->join(buffers[moved], low, count << pvi_lane_log2(bits), low_bits);
    return buffers[moved];
}

const uint8_t *pvi_pipeline_read(pvi_pipeline *pipeline, const pvi_box *box, int64_t count) {
    if (!pvi_plan_has(pipeline->plan, PVI_SRC)) {
        return pipeline->buffers[2];
    }
    if (has_low_source(pipeline->plan)) {
        return read_two_pieces(pipeline, box, count);
    }
    return pvi_read(&pipeline->reader, bit_of(pipeline, box, PVI_SRC), box->extent, count,
                    pipeline->buffers[0], pipeline->buffers[1]);
}

/* `codes` is one of the first two buffers. */
static void write_two_pieces(pvi_pipeline *pipeline, const pvi_box *box, int64_t count,
                             const uint8_t *codes) {
    uint8_t *spare = pipeline->buffers[codes == pipeline->buffers[0]];
    uint8_t *third = pipeline->buffers[2];
    const int bits = pipeline->plan->conv.to.bits;
    const int low_bits = pipeline->low_writer.format.bits;
    const uint8_t *low = resize(pipeline, spare, codes, count, bits, low_bits);
    pvi_write(&pipeline->low_writer, bit_of(pipeline, box, PVI_LOW), box->extent, count, low,
              third);

    const pvi_stage shift = {.lane_log2 = pvi_lane_log2(bits), .shift = {.right = low_bits}};
    pipeline->chain.kernels->shift(spare, codes, count, &shift);
    const uint8_t *high = resize(pipeline, third, spare, count, bits, bits - low_bits);
    pvi_write(&pipeline->writer, bit_of(pipeline, box, PVI_DST), box->extent, count, high,
              high == spare ? third : spare);
}

static void draw_for_box(const pvi_pipeline *pipeline, const pvi_box *box) {
    const pvi_conversion *conv = &pipeline->plan->conv;
    const pvi_level *level = pipeline->index_layout.level;
    const int64_t length = pvi_level_extent(level, box->extent);
    float *out = pipeline->randoms;
    pvi_slices at;
    pvi_slices_begin(&at, &pipeline->index_layout, box->extent, 1,
                     bit_of(pipeline, box, PVI_ORDINAL));
    do {
        pipeline->chain.kernels->fill_randoms(out, conv->key, conv->first_index + (uint64_t)at.bit,
                                              (uint64_t)level->step, length);
        out += length;
    } while (pvi_slices_next(&at));
}

static void convert_box(pvi_pipeline *pipeline, const pvi_box *box) {
    uint8_t *const *buffers = pipeline->buffers;
    const int64_t count = pvi_box_count(box, pipeline->grid.rank);
    for (int i = 0; i < pipeline->view_count; i++) {
        pvi_feed_box(pipeline->views[i], box, buffers);
    }
    if (pipeline->writer.streams && pipeline->writer.layout.rank > 1) {
        pvi_writer_prefetch_ends(&pipeline->writer, bit_of(pipeline, box, PVI_DST), box->extent);
    }
    if (pipeline->randoms) {
        draw_for_box(pipeline, box);
    }
    const uint8_t *lanes = pvi_pipeline_read(pipeline, box, count);
    if (pipeline->plan->low_is_dst) {
        write_two_pieces(pipeline, box, count,
                         pvi_chain_run(&pipeline->chain, lanes, count, buffers, NULL));
        return;
    }
    pvi_writer *writer = &pipeline->writer;
    const int64_t bit = bit_of(pipeline, box, PVI_DST);
    uint8_t *target = NULL;
    if (pipeline->chain_writes) {
        target = count % PVI_UNROLL == 0 ? writer->data + (bit >> 3) : NULL;
        pipeline->chain.stage[pipeline->chain.count - 1].streams =
            target && writer->streams && (uintptr_t)target % PVI_SEGMENT_BYTES == 0;
    }
    lanes = pvi_chain_run(&pipeline->chain, lanes, count, buffers, target);
    if (!target) {
        pvi_write(writer, bit, box->extent, count, lanes, buffers[lanes == buffers[0]]);
    }
}

/* ---- Regions ---- */

/* The first prefetcher is that of the source, if there is one. */
static void prefetch_from(const pvi_pipeline *pipeline, const pvi_box *box, int first) {
    for (int i = first; i < pipeline->prefetcher_count; i++) {
        const pvi_prefetcher *prefetcher = &pipeline->prefetchers[i];
        pvi_prefetch(prefetcher, pvi_box_bit(box, pipeline->grid.rank, prefetcher->operand),
                     box->extent);
    }
}

void pvi_pipeline_prefetch(const pvi_pipeline *pipeline, const pvi_box *box) {
    prefetch_from(pipeline, box, 0);
}

/* Asks for the source of a box with these extents, as far as it can during the conversion of
 * `count` components, and otherwise at once. */
static void prefetch_source(pvi_pipeline *pipeline, int64_t bit, const int64_t *extent,
                            int64_t count) {
    const pvi_prefetcher *prefetcher = pipeline->prefetchers;
    if (pipeline->carrier) {
        pipeline->carrier->ahead =
            pvi_prefetch_later(prefetcher, bit, extent, count >> pipeline->carrier_log2);
    } else {
        pvi_prefetch(prefetcher, bit, extent);
    }
}

/* A transposition prefetches as it goes, where the next box continues the same rows. */
static bool let_reader_prefetch(pvi_pipeline *pipeline, const pvi_box *box, const pvi_box *next,
                                int64_t next_bit) {
    pvi_reader *reader = &pipeline->reader;
    if (reader->column_level == 0) {
        return false;
    }
    const pvi_level *columns = &reader->layout.level[reader->column_level];
    const bool continues = (columns->step > 0 || reader->tiles != PVI_TILES_UNPACKED) &&
                           next->first[columns->axis] > box->first[columns->axis];
    const int64_t bytes =
        pvi_max(pvi_abs(next_bit - bit_of(pipeline, box, PVI_SRC)) / 8, PVI_LINE_BYTES);
    reader->ahead_bytes = !continues ? 0 : columns->step > 0 ? bytes : -bytes;
    return continues;
}

static void prefetch_next(pvi_pipeline *pipeline, const pvi_box *box, const pvi_box *next) {
    const bool has_src = pvi_plan_has(pipeline->plan, PVI_SRC);
    if (has_src) {
        const int64_t bit = bit_of(pipeline, next, PVI_SRC);
        if (!let_reader_prefetch(pipeline, box, next, bit)) {
            prefetch_source(pipeline, bit, next->extent, pvi_box_count(box, pipeline->grid.rank));
        }
    }
    prefetch_from(pipeline, next, has_src);
}

void pvi_pipeline_run(pvi_pipeline *pipeline, const pvi_box *region, int64_t ahead_bits) {
    const pvi_grid *grid = &pipeline->grid;
    const bool prefetches = pipeline->prefetcher_count > 0;
    pvi_box box = {0};
    pvi_grid_first(grid, region, &box);
    pvi_box next = box;
    bool has_next = prefetches && ahead_bits == 0;
    do {
        has_next = has_next && pvi_grid_next(grid, region, &next);
        if (has_next) {
            prefetch_next(pipeline, &box, &next);
        } else if (prefetches && ahead_bits != 0) {
            prefetch_source(pipeline, bit_of(pipeline, &box, PVI_SRC) + ahead_bits, box.extent,
                            pvi_box_count(&box, grid->rank));
        }
        convert_box(pipeline, &box);
    } while (pvi_grid_next(grid, region, &box));
}

void pvi_pipeline_finish(pvi_pipeline *pipeline) {
    const pvi_plan *plan = pipeline->plan;
    if (!pvi_plan_has(plan, PVI_DST)) {
        return;
    }
    pvi_writer_finish(&pipeline->writer);
    if (plan->low_is_dst) {
        pvi_writer_finish(&pipeline->low_writer);
    }
    if (plan->clipped) {
        __atomic_fetch_add(plan->clipped, pipeline->inputs.clipped, __ATOMIC_RELAXED);
    }
}
