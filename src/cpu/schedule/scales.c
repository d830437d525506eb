/* Cuts a plan that computes scales into block tiles, and into parts for threads. */
#include "cpu/schedule/scales.h"

#include "cpu/tuning.h"

static void cut_blocks(pvi_grid *grid, const pvi_plan *plan, int64_t count, int64_t max_blocks) {
    pvi_cut_blocks(grid, plan, count, PVI_TUNE_BLOCK_TILE_ROW_COUNT, max_blocks);
}

static int64_t total_blocks(const pvi_plan *plan) {
    pvi_box blocks;
    pvi_all_blocks(&blocks, plan);
    return pvi_box_count(&blocks, plan->rank);
}

/* Whether each byte of each output belongs to one part. The parts count blocks. */
static bool parts_own_bytes(const pvi_plan *plan, const pvi_grid *parts,
                            const pvi_scale_config *config) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    pvi_grid regions = *parts;
    bool is_regular = true;
    for (int axis = 0; axis < plan->rank; axis++) {
        regions.extent[axis] = plan->extent[axis];
        regions.size[axis] = pvi_block_start(plan, axis, parts->size[axis]);
        is_regular &= scale->phase[axis] == 0 || (parts->whole >> axis & 1);
    }
    return pvi_boxes_own_outputs(parts, plan, config) &&
           (!pvi_plan_has(plan, PVI_DST) ||
            (is_regular && pvi_grid_owns_bytes(&regions, &plan->operand[PVI_DST]))) &&
           (!plan->low_is_dst || pvi_grid_owns_bytes(&regions, &plan->operand[PVI_LOW]));
}

/* Cuts parts of whole blocks. Returns false if they would share a byte, or leave threads idle that
 * could merge ranges instead. */
static bool share_blocks(pvi_work *work, const pvi_plan *plan, const pvi_scale_config *config) {
    cut_blocks(&work->parts, plan, pvi_part_size(work, plan), INT64_MAX);
    work->rounds = 1;
    work->apart_roles = 1U << PVI_DST | 1U << PVI_LOW | pvi_output_roles(config);
    const bool are_too_few =
        total_blocks(plan) <= PVI_MAX_BLOCKS && pvi_grid_box_count(&work->parts) < work->threads;
    return !are_too_few && !pvi_operands_may_share_bytes(plan, work->apart_roles) &&
           parts_own_bytes(plan, &work->parts, config);
}

const char *pvi_share_one_pass(pvi_work *work, const pvi_plan *plan,
                               const pvi_scale_config *config) {
    if (pvi_plan_fastest_axis(plan, PVI_SRC, 0) != 0) {
        return "the source is transposed, and is faster to measure in its own order";
    }
    pvi_grid block_tiles;
    cut_blocks(&block_tiles, plan, PVI_TUNE_BLOCK_TILE_COUNT, PVI_MAX_BLOCKS);
    const int64_t most = PVI_TUNE_MAX_ONE_PASS_BYTES >> pvi_lane_log2(plan->conv.from.bits);
    if (pvi_count_in_block(plan) > most / block_tiles.count) {
        return "the blocks are too large to stay in the cache until they are quantized";
    }
    return work->threads == 1 || share_blocks(work, plan, config)
               ? NULL
               : "the blocks are too few for the threads, or share bytes of an output";
}

bool pvi_share_scales(pvi_work *work, const pvi_plan *plan, const pvi_scale_config *config,
                      bool may_merge) {
    if (work->threads == 1 || share_blocks(work, plan, config)) {
        return false;
    }
    if (may_merge && total_blocks(plan) <= PVI_MAX_BLOCKS) {
        pvi_cut_parts(work, plan, false);
        return true;
    }
    work->threads = 1;
    return false;
}

/* Finds the extents of the largest block tile. The first on an axis may start within a block, and
 * then the second is the larger. */
static void largest_region(int64_t *extent, const pvi_plan *plan, const pvi_grid *block_tiles) {
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t first_end = pvi_block_start(plan, axis, block_tiles->size[axis]);
        const int64_t second_end = pvi_block_start(plan, axis, 2 * block_tiles->size[axis]);
        extent[axis] = pvi_max(first_end, second_end - first_end);
    }
}

void pvi_schedule_scales(pvi_reduction_schedule *scales, pvi_pipeline_schedule *pipeline,
                         const pvi_plan *plan, const pvi_work *work) {
    int64_t largest[PVI_MAX_AXES];
    if (scales->merges_ranges) {
        cut_blocks(&scales->block_tiles, plan, INT64_MAX, PVI_MAX_BLOCKS);
    } else {
        /* A block tile is no larger than a part, so a part covers each axis that it covers. */
        const int64_t most = work->threads > 1 ? pvi_part_size(work, plan) : INT64_MAX;
        cut_blocks(&scales->block_tiles, plan, pvi_min(PVI_TUNE_BLOCK_TILE_COUNT, most),
                   PVI_MAX_BLOCKS);
        largest_region(largest, plan, &scales->block_tiles);
    }
    pvi_schedule_reduction_of(scales, pipeline, plan, work->size,
                              scales->merges_ranges ? work->parts.size : largest);
}
