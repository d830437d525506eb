/* Cuts a plan into block tiles and into parts for threads, and makes the chains that decode its
 * source and encode its scales. */
#include "cpu/schedule/scales.h"

#include "cpu/tuning.h"

/* ---- Cutting ---- */

static int64_t count_in_block(const pvi_plan *plan) {
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        count *= pvi_block_extent(plan, axis);
    }
    return count;
}

/* Makes a grid of boxes of whole blocks, counted in blocks. A box has at most `max_blocks`, and
 * about `count` components, but more where blocks are tall and thin. */
static void cut_blocks(pvi_grid *grid, const pvi_plan *plan, int64_t count, int64_t max_blocks) {
    const int64_t for_rows =
        plan->operand[PVI_SCALE_ROLE].step[0] == 0
            ? 1
            : pvi_ceil_div(PVI_TUNE_BLOCK_TILE_ROW_COUNT, pvi_block_extent(plan, 0));
    int64_t room = pvi_min(pvi_max(count / count_in_block(plan), for_rows), max_blocks);
    pvi_grid_of_blocks(grid, plan);
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t blocks = pvi_block_count(plan, axis);
        const int64_t size = pvi_max(blocks <= room ? blocks : room >= 8 ? room & -8 : room, 1);
        pvi_grid_set_size(grid, axis, size);
        room = size == blocks ? room / size : 1;
    }
}

static int64_t total_blocks(const pvi_plan *plan) {
    pvi_box blocks;
    pvi_all_blocks(&blocks, plan);
    return pvi_box_count(&blocks, plan->rank);
}

/* Whether each byte of each output belongs to one part. The parts count blocks. */
static bool parts_own_bytes(const pvi_plan *plan, const pvi_grid *parts) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    pvi_grid regions = *parts;
    bool is_regular = true;
    for (int axis = 0; axis < plan->rank; axis++) {
        regions.extent[axis] = plan->extent[axis];
        regions.size[axis] = pvi_block_start(plan, axis, parts->size[axis]);
        is_regular &= scale->phase[axis] == 0 || (parts->whole >> axis & 1);
    }
    return pvi_grid_owns_bytes(parts, scale) &&
           (!pvi_plan_has(plan, PVI_ZERO_POINT_ROLE) ||
            pvi_grid_owns_bytes(parts, &plan->operand[PVI_ZERO_POINT_ROLE])) &&
           (!pvi_plan_has(plan, PVI_DST) ||
            (is_regular && pvi_grid_owns_bytes(&regions, &plan->operand[PVI_DST]))) &&
           (!plan->low_is_dst || pvi_grid_owns_bytes(&regions, &plan->operand[PVI_LOW]));
}

/* Cuts parts of whole blocks. Returns false if they would share a byte, or leave threads idle that
 * could merge ranges instead. */
static bool share_blocks(pvi_work *work, const pvi_plan *plan) {
    cut_blocks(&work->parts, plan, pvi_part_size(work, plan), INT64_MAX);
    work->rounds = 1;
    work->apart_roles =
        1U << PVI_DST | 1U << PVI_LOW | 1U << PVI_SCALE_ROLE | 1U << PVI_ZERO_POINT_ROLE;
    const bool are_too_few =
        total_blocks(plan) <= PVI_MAX_BLOCKS && pvi_grid_box_count(&work->parts) < work->threads;
    return !are_too_few && !pvi_operands_may_share_bytes(plan, work->apart_roles) &&
           parts_own_bytes(plan, &work->parts);
}

const char *pvi_share_one_pass(pvi_work *work, const pvi_plan *plan) {
    pvi_grid block_tiles;
    cut_blocks(&block_tiles, plan, PVI_TUNE_BLOCK_TILE_COUNT, PVI_MAX_BLOCKS);
    if (count_in_block(plan) > PVI_TUNE_MAX_ONE_PASS_COUNT / block_tiles.count) {
        return "the blocks are too large to stay in the cache until they are quantized";
    }
    return work->threads == 1 || share_blocks(work, plan)
               ? NULL
               : "the blocks are too few for the threads, or share bytes of an output";
}

bool pvi_share_scales(pvi_work *work, const pvi_plan *plan, bool may_merge) {
    if (work->threads == 1 || share_blocks(work, plan)) {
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

/* ---- Chains ---- */

static void schedule_src_decoder(pvi_scales_schedule *scales, const pvi_kernels *kernels,
                                 const pvi_conversion *conv) {
    pvi_chain *decoder = &scales->src_decoder;
    pvi_chain_begin(decoder, kernels, conv->from.bits);
    pvi_chain_decode(decoder, conv->from, conv->in_f64, true);
    /* The other methods look only at magnitudes. */
    const bool negates = conv->conjugate && scales->config->method == PV_METHOD_MINMAX;
    if (negates) {
        pvi_chain_add(decoder, kernels->floats[conv->in_f64].negate_odd, decoder->lane_log2);
    }
    scales->compares_codes =
        pvi_is_float(conv->from) && conv->from.bits >= 16 && !conv->in_f64 && !negates;
}

static void schedule_encoder(pvi_chain *chain, const pvi_kernels *kernels, pvi_format to) {
    pvi_chain_begin(chain, kernels, 32);
    pvi_chain_encode(chain, to, false, true);
}

static void schedule_outputs(pvi_scales_schedule *scales, const pvi_kernels *kernels,
                             const pvi_plan *plan) {
    const pvi_scale_config *config = scales->config;
    const pvi_grid *grid = &scales->block_tiles;
    schedule_encoder(&scales->scale_encoder, kernels, config->format[PVI_SCALE]);
    pvi_schedule_writing(&scales->scale_writing, plan, PVI_SCALE_ROLE, grid, false);
    if (pvi_plan_has(plan, PVI_ZERO_POINT_ROLE)) {
        pvi_chain_begin(&scales->scale_decoder, kernels, config->format[PVI_SCALE].bits);
        pvi_chain_decode(&scales->scale_decoder, config->format[PVI_SCALE], false, true);
        schedule_encoder(&scales->zero_encoder, kernels, config->format[PVI_ZERO_POINT]);
        pvi_schedule_writing(&scales->zero_writing, plan, PVI_ZERO_POINT_ROLE, grid, false);
    }
}

void pvi_schedule_scales(pvi_scales_schedule *scales, pvi_pipeline_schedule *pipeline,
                         const pvi_plan *plan, const pvi_work *work) {
    const pvi_kernels *kernels = pvi_kernels_current();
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
    schedule_src_decoder(scales, kernels, &plan->conv);
    schedule_outputs(scales, kernels, plan);
    pvi_schedule_pipeline(pipeline, plan, work->size,
                          scales->merges_ranges ? work->parts.size : largest,
                          pvi_chain_widest_log2(&scales->src_decoder));
}
