/* Running a plan with the tile kernel: its slots, its program, and which tiles each launch takes.
 */
#include "base/error.h"
#include "cuda/launch/tile_builder.h"

#include <stddef.h>

enum {
    BUSY_BLOCKS = 6144,  /* a block takes more tiles only while this many blocks remain */
    LARGE_JOB = 1 << 21, /* a smaller one has small tiles anyway, and spares asking the GPU */
    LEAST_SHARED_BYTES = 32 * 1024
};

/* The box's axes come first, in the source's order, so that neighbouring threads read neighbouring
 * words of its image. */
static void order_axes(pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    const int *order = tiling->inputs > 0 ? tiling->in[0].order : tiling->out.order;
    int count = 0;
    for (int in_box = 1; in_box >= 0; in_box--) {
        for (int i = 0; i < b->plan->rank; i++) {
            if ((tiling->tile[order[i]] > 1) == in_box) {
                b->axes[count++] = order[i];
            }
        }
    }
    while (count < PVI_KERNEL_AXES) {
        b->axes[count++] = -1;
    }
}

static void set_slots(pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    pvi_tiles_args *args = b->args;
    const int along = tiling->lanes / tiling->minor_lanes;
    /* Lanes that are written one by one are spread over the tile, so that at each write it is
     * neighbouring threads that have neighbouring components. */
    const bool spreads = pvi_tile_writes_units(b);
    b->lane_spacing = spreads ? (int)(tiling->tile[tiling->lane_axis] / along) : 1;
    args->lane_spacing = pvi_make_divisor(b->lane_spacing);
    args->minor_shift = (uint32_t)__builtin_ctz((unsigned)tiling->minor_lanes);
    int64_t count[1 + PVI_BOX_AXES] = {1};
    for (int i = 0; i < PVI_BOX_AXES; i++) {
        const bool has_lanes = b->axes[i] == tiling->lane_axis;
        count[1 + i] = b->axes[i] == 0 && tiling->minor_lanes > 1
                           ? 1
                           : pvi_tile_on(b, i) / (has_lanes ? along : 1);
        args->slot_spacing[i] = has_lanes && !spreads ? (uint32_t)along : 1;
        args->off_lane_axis[i] = has_lanes ? 0 : UINT32_MAX;
    }
    b->stride_axis = pvi_make_walk(&args->slots, count, 1, 1) - 1;
    args->slots.stride *= args->slot_spacing[b->stride_axis];
    args->slot_limit = (uint32_t)(count[1 + b->stride_axis] * args->slot_spacing[b->stride_axis]);
}

static void set_index(const pvi_tile_builder *b) {
    const pvi_operand *index = &b->plan->operand[PVI_INDEX];
    pvi_tiles_args *args = b->args;
    args->index_start = index->start;
    for (int i = 0; i < b->plan->rank; i++) {
        args->index_step[i] = index->step[b->axes[i]];
    }
    args->index_lane[0] = index->step[0];
    args->index_lane[1] = index->step[b->tiling->lane_axis] * b->lane_spacing;
    for (int lane = 0; lane < b->tiling->lanes; lane++) {
        args->odd_lanes |= (uint32_t)(pvi_tile_lane_offset(b, index->step, lane) & 1) << lane;
    }
}

static void add_rule(pvi_tiles_args *args, const pvi_plan *plan) {
    const pvi_rule *rule = &plan->rule;
    args->clipped = plan->clipped;
    args->has_lookup = pvi_plan_is_table(plan) && rule->from.bits <= PVI_LOOKUP_BITS &&
                       rule->to.bits <= 32 && rule->action != PVI_KEEP_BITS &&
                       !pvi_plan_has(plan, PVI_LOW);
    if (!args->has_lookup) {
        pvi_program_add_rule(&args->program, plan);
        memcpy(args->extra.levels.value, plan->levels.value,
               (size_t)rule->level_count * sizeof(float));
        memcpy(args->extra.levels.code, plan->levels.code, (size_t)rule->level_count);
        return;
    }
    for (uint32_t code = 0; code >> rule->from.bits == 0; code++) {
        for (uint32_t odd = 0; odd <= rule->conjugate; odd++) {
            args->extra.lookup[odd << PVI_LOOKUP_BITS | code] =
                (uint32_t)pvi_table_entry(plan, code, odd);
        }
    }
    if (rule->conjugate) {
        pvi_program_add(&args->program, PVI_MARK_IMAGINARY, 1U << PVI_LOOKUP_BITS);
    }
    pvi_program_add(&args->program, PVI_LOOK_UP, 0);
}

/* Fills in all but which tiles a launch takes. False if that is too much for the kernel. */
static bool lay_out(pvi_tile_builder *b) {
    pvi_tiles_args *args = b->args;
    memset(args, 0, offsetof(pvi_tiles_args, program));
    if (pvi_plan_has(b->plan, PVI_LOW)) {
        memset(&args->extra.low, 0, sizeof args->extra.low);
    }
    b->used_bytes = PVI_TILE_HEADER_BYTES + PVI_IMAGE_MARGIN_BYTES;
    pvi_program_begin(&args->program, b->plan);
    order_axes(b);
    set_slots(b);
    if (b->tiling->inputs > 0) {
        pvi_tile_set_inputs(b);
    } else {
        args->read.mode = PVI_ACCESS_STREAM + 1; /* the cheapest read; a fill drops its result */
    }
    add_rule(args, b->plan);
    pvi_tile_set_output(b);
    if (pvi_plan_has(b->plan, PVI_INDEX)) {
        set_index(b);
    }
    const bool fits = pvi_tile_set_params(b) && b->used_bytes <= b->shared_limit;
    args->shared_bytes = (uint32_t)b->used_bytes;
    return fits;
}

/* Tiles are numbered in the destination's order, so that writes to one sector meet in the cache. */
static void set_turn(const pvi_tile_builder *b, int turn) {
    const pvi_tiling *tiling = b->tiling;
    int64_t inside = 1;
    for (int axis = 0; axis < PVI_KERNEL_AXES; axis++) {
        int i = 0;
        if (axis >= b->plan->rank) {
            b->args->axis[axis] =
                (pvi_tile_axis){.extent = 1, .tile = 1}; /* its origin has no step */
            continue;
        }
        while (b->axes[i] != axis) {
            i++;
        }
        const int64_t advance = pvi_tiling_advance(tiling, axis);
        int64_t tiles =
            1 + pvi_ceil_div(pvi_max(b->plan->extent[axis] - tiling->tile[axis], 0), advance);
        int64_t first = 0;
        int64_t stride = 1;
        if (tiling->turns > 1 && axis == tiling->turn_axis) {
            /* The even tiles and then the odd ones, or where they overlap all of them. Either way,
             * the last can have a turn alone. */
            stride = tiling->overlap != 0 ? 1 : 2;
            first = turn == stride ? tiles - 1 : turn;
            tiles =
                turn == stride ? 1 : pvi_ceil_div(tiles - (tiling->turns > stride) - turn, stride);
        }
        bool has_params = false;
        for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
            has_params |= b->args->param[which].source.data && b->args->param[which].step[i] != 0;
        }
        b->args->axis[i] = (pvi_tile_axis){.extent = (uint32_t)b->plan->extent[axis],
                                           .tile = (uint32_t)tiling->tile[axis],
                                           .param_weight = has_params ? (uint32_t)inside : 0,
                                           .first_origin = (uint32_t)(first * advance),
                                           .origin_step = (uint32_t)(stride * advance),
                                           .tiles = pvi_make_divisor(tiles),
                                           .tiles_inside = pvi_make_divisor(inside)};
        inside *= tiles;
    }
    b->args->tiles = (uint32_t)inside;
    b->args->block_tiles = (uint32_t)pvi_min(
        pvi_max(inside / BUSY_BLOCKS, pvi_is_always_large() ? 3 : 1), PVI_MAX_BLOCK_TILES);
}

/* Rows that were merged although each has its own scale: if their length is odd, a tile would need
 * an entry for every component, so they are taken apart again. */
static bool split_odd_blocks(pvi_plan *split, const pvi_plan *plan) {
    int64_t length = 0;
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        const pvi_operand *param = &plan->operand[role];
        if (!pvi_plan_has(plan, role) || param->block[0] == 1) {
            continue;
        }
        if (param->phase[0] != 0 || (length != 0 && length != param->block[0])) {
            return false;
        }
        length = param->block[0];
    }
    if (length <= 2 || length % 16 == 0 || plan->extent[0] % length != 0 ||
        plan->rank == PVI_KERNEL_AXES) {
        return false;
    }
    *split = *plan;
    pvi_plan_split_first_axis(split, length);
    return true;
}

pv_status pvi_run_tiles(const pvi_plan *plan, pv_stream stream, bool *taken) {
    *taken = false;
    if (plan->rank > PVI_KERNEL_AXES ||
        (pvi_plan_has(plan, PVI_LOW) && plan->rule.level_count != 0)) {
        return PV_OK;
    }
    pvi_plan split;
    if (split_odd_blocks(&split, plan)) {
        plan = &split;
    }
    pvi_tiles_args args;
    pvi_tiling tiling;
    pvi_tile_builder b = {.args = &args, .plan = plan, .tiling = &tiling};
    const bool is_wide = pvi_plan_is_wide(plan);
    b.shared_limit = LEAST_SHARED_BYTES;
    if (pvi_plan_reaches(plan, LARGE_JOB)) {
        PVI_TRY(pvi_tile_shared_limit(&b.shared_limit));
        b.shared_limit = (uint32_t)pvi_max(b.shared_limit, LEAST_SHARED_BYTES);
    }
    const int64_t first_budget = b.shared_limit - PVI_TILE_HEADER_BYTES - 512;
    /* The budget is spent on an estimate, so the true layout may call for a smaller one. */
    for (int64_t budget = first_budget; !*taken && budget > 1024; budget = budget * 7 / 8) {
        if (!pvi_choose_tiling(&tiling, plan, is_wide, budget)) {
            return PV_OK;
        }
        *taken = lay_out(&b);
    }
    for (int turn = 0; *taken && turn < tiling.turns; turn++) {
        set_turn(&b, turn);
        PVI_TRY(is_wide ? pvi_launch_tiles_wide(&args, stream)
                        : pvi_launch_tiles_narrow(&args, stream));
    }
    return PV_OK;
}
