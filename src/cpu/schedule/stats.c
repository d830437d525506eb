/* Cuts a plan that computes statistics into block tiles, and those into slices. */
#include "cpu/schedule/stats.h"

#include "base/large.h"
#include "cpu/tuning.h"

/* The components that a slice should have. */
static int64_t slice_size(const pvi_plan *plan) {
    const int64_t least = pvi_is_always_large()
                              ? PVI_TUNE_PREPARE_COUNT
                              : 8 * (int64_t)PVI_TUNE_MIN_SLICE_BYTES / plan->conv.from.bits;
    return pvi_max(pvi_plan_count(plan) / PVI_TUNE_SLICES, least);
}

/* Slices cut only axes along which a block tile has one block, from the outermost in. */
static void cut_slices(pvi_grid *slices, const pvi_plan *plan, const pvi_grid *block_tiles) {
    int64_t extent[PVI_MAX_AXES];
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        extent[axis] = block_tiles->size[axis] * pvi_block_extent(plan, axis);
        count *= extent[axis];
    }
    pvi_grid_begin(slices, plan->rank, extent);
    const int64_t least_of_block =
        pvi_is_always_large() ? 1 : 8 * PVI_TUNE_MIN_SLICE_BLOCK_BYTES / plan->conv.from.bits;
    int64_t wanted = pvi_min(count / slice_size(plan), pvi_count_in_block(plan) / least_of_block);
    for (int axis = plan->rank - 1; axis >= 0; axis--) {
        const int64_t pieces =
            block_tiles->size[axis] == 1 ? pvi_min(pvi_max(wanted, 1), extent[axis]) : 1;
        const int64_t size = pvi_ceil_div(extent[axis], pieces);
        /* Round sizes keep the kernels' vectors and folded rows whole. */
        pvi_grid_set_size(slices, axis,
                          size / 8 < PVI_TUNE_SLICE_GRAIN
                              ? size
                              : pvi_min(pvi_round_up(size, PVI_TUNE_SLICE_GRAIN), extent[axis]));
        wanted /= pieces;
    }
}

static void swap(int64_t *pair) {
    const int64_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

void pvi_turn_short_runs(pvi_plan *plan) {
    const int64_t length = pvi_block_extent(plan, 0);
    if (length == 1 || length > PVI_TUNE_SHORT_RUN_COUNT || length != pvi_count_in_block(plan) ||
        pvi_plan_count(plan) < PVI_TUNE_PREPARE_COUNT) {
        return;
    }
    if (length < plan->extent[0]) {
        pvi_plan_split_first_axis(plan, length);
    }
    swap(plan->extent);
    for (uint32_t left = plan->roles; left != 0; left &= left - 1) {
        pvi_operand *operand = &plan->operand[__builtin_ctz(left)];
        swap(operand->step);
        swap(operand->block);
    }
}

void pvi_schedule_stats(pvi_reduction_schedule *schedule, pvi_pipeline_schedule *pipeline,
                        const pvi_plan *plan, pvi_work *work) {
    /* Tiles of columns are as wide as can be, and even, so that each row is a long stretch. */
    const int64_t columns =
        pvi_block_extent(plan, 0) == 1 && pvi_count_in_block(plan) > PVI_TUNE_SHORT_RUN_COUNT
            ? plan->extent[0]
            : 1;
    const int64_t widest =
        pvi_min(8 * PVI_TUNE_COLUMN_TILE_BYTES / plan->conv.from.bits, PVI_MAX_SUMMARIES);
    const int64_t width = pvi_round_up(pvi_ceil_div(columns, pvi_ceil_div(columns, widest)),
                                       columns > widest ? PVI_TUNE_SLICE_GRAIN : 1);
    pvi_cut_blocks(&schedule->block_tiles, plan, slice_size(plan), PVI_MAX_SUMMARIES,
                   pvi_max(width, PVI_TUNE_STATS_TILE_BLOCKS));
    cut_slices(&schedule->slices, plan, &schedule->block_tiles);
    pvi_schedule_reduction_of(schedule, pipeline, plan, work->size, schedule->slices.size);
    /* Tiles go down the columns, so that the running sums serve many of them. */
    pvi_grid *tiles = &pipeline->tiles;
    if (pvi_block_extent(plan, 0) == 1 && plan->rank > 1 && tiles->order[0] == 0 &&
        tiles->order[1] == 1) {
        tiles->order[0] = 1;
        tiles->order[1] = 0;
    }
    schedule->commits_in_order =
        pvi_grid_box_count(&schedule->slices) > 1 ||
        !pvi_boxes_own_outputs(&schedule->block_tiles, plan, schedule->config);
    const int64_t count = pvi_slice_count(schedule);
    work->threads = (int)pvi_min(work->threads, count);
    pvi_grid_begin(&work->parts, 1, &count);
    pvi_grid_set_size(
        &work->parts, 0,
        schedule->commits_in_order
            ? 1
            : pvi_max(count / ((int64_t)work->threads * PVI_TUNE_PARTS_PER_THREAD), 1));
    work->rounds = 1;
    work->apart_roles = schedule->commits_in_order ? 0 : pvi_output_roles(schedule->config);
}
