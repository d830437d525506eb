/* Chooses the shape of a tile, and the axis that a fragment's items run along. A tile starts as one
 * fragment and doubles along the axis that lengthens its shorter rows, until it fills its shared
 * memory. */
#include "cuda/convert/tile/shape.h"

#include "cuda/convert/convert.h"
#include "cuda/tuning.h"

int pvi_tiling_param_shift(const pvi_tiling *tiling, int role, int axis) {
    const pvi_operand *param = &tiling->plan->operand[role];
    const bool is_whole = tiling->tile[axis] >= tiling->plan->extent[axis];
    return __builtin_ctzll((uint64_t)(param->block[axis] | param->phase[axis] | 1 << 16 |
                                      (is_whole ? 0 : pvi_tiling_advance(tiling, axis))));
}

/* Whether items should run along axis 0 even if that leaves most of a fragment idle. Bit fields
 * cost that much more to write one by one than packed, unless a packed fragment would also have to
 * clear its place between gaps. */
static bool is_worth_packing(const pvi_tiling *tiling) {
    const pvi_side *out = &tiling->out;
    const int64_t array_row = tiling->plan->extent[0];
    const int64_t gap = tiling->plan->rank > 1 ? out->step[1] - array_row * out->width : 0;
    return !pvi_side_has_units(out) && out->step[0] == out->width &&
           (gap == 0 || gap > out->widest_gap) && 3 * array_row > tiling->items;
}

/* Chooses the axis that items run along. The destination's fastest axis is best, since the items
 * can then be packed into words. */
static void place_items(pvi_tiling *tiling) {
    const pvi_plan *plan = tiling->plan;
    const int64_t inner = plan->extent[0];
    tiling->item_axis = 0;
    tiling->minor_items = 1;
    if (pvi_is_power_of_two(inner) && inner < tiling->items && plan->rank > 1 &&
        pvi_suits_items(plan->extent[1], tiling->items / inner)) {
        tiling->item_axis = 1;
        tiling->minor_items = (int)inner;
        return;
    }
    if (is_worth_packing(tiling)) {
        return;
    }
    for (int axis = 0; axis < plan->rank; axis++) {
        if (pvi_suits_items(plan->extent[axis], tiling->items)) {
            tiling->item_axis = axis;
            return;
        }
        tiling->item_axis =
            plan->extent[axis] > plan->extent[tiling->item_axis] ? axis : tiling->item_axis;
    }
}

/* Estimates the shared memory that the tile and its parameters take. */
static int64_t shared_bytes(const pvi_tiling *tiling) {
    const pvi_plan *plan = tiling->plan;
    int64_t bits = 0;
    for (int i = 0; i <= tiling->inputs; i++) {
        const pvi_tile_row_shape row =
            pvi_tiling_row(tiling, i < tiling->inputs ? &tiling->in[i] : &tiling->out);
        bits += row.count * (row.span + PVI_CHUNK_BITS);
    }
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        int64_t entries = pvi_plan_has(plan, role);
        for (int axis = 0; entries != 0 && axis < plan->rank; axis++) {
            if (plan->operand[role].step[axis] != 0) {
                entries *=
                    ((tiling->tile[axis] - 1) >> pvi_tiling_param_shift(tiling, role, axis)) + 1;
            }
        }
        bits += entries * tiling->entry_bytes * 8;
    }
    return bits / 8;
}

/* Whether some parameter may change more often than every 8 indices along an axis. */
static bool param_varies_finely(const pvi_plan *plan, int axis) {
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        const pvi_operand *param = &plan->operand[role];
        if (pvi_plan_has(plan, role) && param->step[axis] != 0 &&
            (param->block[axis] | param->phase[axis]) % 8 != 0) {
            return true;
        }
    }
    return false;
}

/* Returns the axis that lengthens the shorter of the source's and the destination's rows. Once both
 * are long, it prefers an axis that needs no more parameters. Returns -1 if no axis can grow. */
static int axis_to_grow(const pvi_tiling *tiling, unsigned closed) {
    const pvi_plan *plan = tiling->plan;
    int chosen = -1;
    int64_t shortest = PVI_TILE_LONG_ROW_BITS;
    bool awaits_room = false;
    for (int i = 0; i <= pvi_min(tiling->inputs, 1); i++) {
        const pvi_tile_row_shape row =
            pvi_tiling_row(tiling, i == 0 ? &tiling->out : &tiling->in[0]);
        const int64_t weighed = i == 0 ? row.span / tiling->out_weight : row.span;
        const bool is_short =
            row.open_axis >= 0 && weighed < shortest &&
            (row.span < PVI_TILE_FAIR_ROW_BITS || !param_varies_finely(plan, row.open_axis));
        if (is_short && !(closed >> row.open_axis & 1)) {
            chosen = row.open_axis;
            shortest = weighed;
        }
        awaits_room |= is_short;
    }
    for (int axis = 0; !(awaits_room && chosen >= 0) && axis < plan->rank; axis++) {
        if (tiling->tile[axis] >= plan->extent[axis] || (closed >> axis & 1)) {
            continue;
        }
        if (!param_varies_finely(plan, axis)) {
            return axis;
        }
        chosen = chosen < 0 ? axis : chosen;
    }
    return chosen;
}

static int tile_axes(const pvi_tiling *tiling) {
    int count = 0;
    for (int axis = 0; axis < tiling->plan->rank; axis++) {
        count += tiling->tile[axis] > 1;
    }
    return count;
}

static int64_t tile_size(const pvi_tiling *tiling) {
    int64_t size = 1;
    for (int axis = 0; axis < tiling->plan->rank; axis++) {
        size *= tiling->tile[axis];
    }
    return size;
}

/* The components beyond which a tile should not grow, so that a small job still fills the GPU. */
static int64_t enough_size(const pvi_tiling *tiling) {
    return pvi_max((int64_t)PVI_BLOCK_THREADS * tiling->items * tiling->swar.count,
                   pvi_plan_count(tiling->plan) / (tiling->is_batched      ? 1
                                                   : pvi_is_always_large() ? 4
                                                                           : PVI_TILE_BUSY_TILES));
}

/* Grows the tile until it is large enough, or fills the budget. The axes whose bits are set in
 * `closed` keep their extents. */
static void grow_tile(pvi_tiling *tiling, int64_t budget_bytes, unsigned closed) {
    const int64_t enough = enough_size(tiling);
    for (int axis; tile_size(tiling) < enough && (axis = axis_to_grow(tiling, closed)) >= 0;) {
        const int64_t before = tiling->tile[axis];
        pvi_tiling_set_tile(tiling, axis, 2 * before);
        if (tile_axes(tiling) > PVI_TILE_AXES || shared_bytes(tiling) > budget_bytes) {
            closed |= 1U << axis;
            int64_t quarters = before >= 8 ? 7 : 6;
            do {
                pvi_tiling_set_tile(tiling, axis, before * quarters / 4);
            } while (shared_bytes(tiling) > budget_bytes && quarters-- > 4);
        }
    }
}

/* One very long row can leave much of the budget unused, if two do not fit. Three rows of half the
 * length may fit, so this tries a tile of half rows. */
static void try_half_rows(pvi_tiling *tiling, int64_t budget_bytes) {
    const pvi_tile_row_shape row = pvi_tiling_row(tiling, &tiling->out);
    const int axis = tiling->item_axis;
    if (tile_size(tiling) >= enough_size(tiling) || 3 * shared_bytes(tiling) > 2 * budget_bytes ||
        row.span < PVI_TILE_HALVED_ROW_BITS || tiling->tile[axis] < PVI_TILE_HALVED_EXTENT) {
        return;
    }
    pvi_tiling halved = *tiling;
    pvi_tiling_set_tile(&halved, axis, pvi_round_up(tiling->tile[axis] / 2, PVI_TILE_EXTENT_GRAIN));
    grow_tile(&halved, budget_bytes, 1U << axis);
    if (tile_size(&halved) > tile_size(tiling) + tile_size(tiling) / 4) {
        *tiling = halved;
    }
}

static void choose_tile(pvi_tiling *tiling, int64_t budget_bytes) {
    for (int axis = 0; axis < tiling->plan->rank; axis++) {
        const bool is_whole = axis < tiling->group_axes || (axis == 0 && tiling->minor_items > 1);
        pvi_tiling_set_tile(tiling, axis, is_whole ? tiling->plan->extent[axis] : 1);
    }
    grow_tile(tiling, budget_bytes, 0);
    try_half_rows(tiling, budget_bytes);
}

/* Where an axis holds only a few tiles, makes them equal, so that the last is not nearly empty. */
static void even_out(pvi_tiling *tiling) {
    for (int axis = 0; axis < tiling->plan->rank; axis++) {
        const int64_t tile = tiling->tile[axis];
        const int64_t extent = tiling->plan->extent[axis];
        if (tile >= PVI_TILE_EVEN_LEAST_EXTENT && tile < extent &&
            extent < PVI_TILE_EVEN_TILES * tile) {
            const bool may_overlap =
                tiling->out_weight > 1 && axis == pvi_tiling_row(tiling, &tiling->out).open_axis;
            const int64_t sector =
                may_overlap ? pvi_ceil_div(PVI_SECTOR_BITS, tiling->out.step[axis]) : 0;
            const int64_t spare = PVI_TILE_OVERLAP_RATIO * sector <= tile ? sector : 0;
            const int64_t even =
                spare + pvi_ceil_div(extent - spare, pvi_ceil_div(extent - spare, tile - spare));
            pvi_tiling_set_tile(tiling, axis,
                                pvi_min(pvi_round_up(even, tile >= PVI_TILE_EVEN_COARSE_EXTENT
                                                               ? PVI_TILE_EXTENT_GRAIN
                                                               : PVI_TILE_FINE_EXTENT_GRAIN),
                                        tile));
        }
    }
}

/* Decides whether fragments are packed before they are written to the shared tile. */
static void choose_writing(pvi_tiling *tiling) {
    const pvi_plan *plan = tiling->plan;
    pvi_side *out = &tiling->out;
    const pvi_tile_row_shape row = pvi_tiling_row(tiling, out);
    int64_t filled = out->width;
    bool has_dense_items = true;
    for (int i = 0; i < row.axes; i++) {
        const int axis = out->order[i];
        tiling->keeps_gaps |= tiling->tile[axis] > 1 && out->step[axis] != filled;
        has_dense_items &= axis > tiling->item_axis || !tiling->keeps_gaps;
        filled *= plan->extent[axis];
    }
    const bool is_one_piece = !plan->low_is_dst && plan->dst_shift == 0;
    const bool items_lead = tiling->item_axis == 0 || tiling->minor_items > 1;
    if (!is_one_piece || !has_dense_items || !items_lead || row.axes <= tiling->item_axis) {
        return;
    }
    /* An aligned store of packed items needs each row of the array to hold whole fragments, or else
     * to be a row of the tile on its own. */
    const int64_t array_row = plan->extent[tiling->item_axis] * tiling->minor_items;
    const int64_t array_row_bits = array_row * out->width;
    const bool is_long = array_row_bits >= PVI_TILE_JOINED_ROW_BITS &&
                         (array_row_bits % 8 == 0 || array_row > PVI_TILE_JOINED_ROW_COMPONENTS);
    const bool has_whole_fragments =
        plan->extent[tiling->item_axis] % pvi_tiling_fragment_extent(tiling, tiling->item_axis) ==
        0;
    tiling->writes_dense = !tiling->keeps_gaps &&
                           (row.axes == tiling->item_axis + 1 || has_whole_fragments || is_long);
    tiling->merges_packed = !tiling->writes_dense && out->width <= PVI_WIDEST_MERGE;
    if (tiling->writes_dense && !has_whole_fragments) {
        out->row_axes = tiling->item_axis + 1;
    }
}

/* Chooses a tile whose rows span at most `row_axes` of the destination's axes. */
static void shape_tile(pvi_tiling *tiling, int row_axes, int64_t budget_bytes) {
    tiling->out.row_axes = row_axes;
    tiling->writes_dense = false;
    tiling->keeps_gaps = false;
    tiling->merges_packed = false;
    choose_tile(tiling, budget_bytes);
    even_out(tiling);
    choose_writing(tiling);
}

/* Returns pvi_tiling.out_weight. The side with most of the traffic deserves the longer rows, and a
 * row that ends inside a sector costs much more to write than to read. */
static int weigh_output(const pvi_plan *plan) {
    const int growth = plan->conv.to.bits / plan->conv.from.bits;
    const int first_axis = plan->extent[0] > 2 ? 1 : 2;
    if (pvi_operand_alignment(plan, PVI_DST, first_axis, PVI_CHUNK_BITS) == PVI_CHUNK_BITS) {
        return growth >= PVI_TILE_MOST_OUT_WEIGHT ? PVI_TILE_MOST_OUT_WEIGHT : 1;
    }
    return growth >= PVI_TILE_MISALIGNED_GROWTH ? PVI_TILE_MOST_OUT_WEIGHT
           : growth >= 1                        ? PVI_TILE_MISALIGNED_OUT_WEIGHT
                                                : PVI_TILE_NARROWING_OUT_WEIGHT;
}

static bool waits_on_ends(const pvi_tiling *tiling) {
    const pvi_conversion *conv = &tiling->plan->conv;
    return conv->to.bits >= pvi_max(conv->from.bits, 8) && pvi_tiling_has_partial_sectors(tiling) &&
           pvi_tiling_written_span(tiling) <= PVI_TILE_ENDS_BOUND_ROW_BITS;
}

bool pvi_choose_tiling(pvi_tiling *tiling, const pvi_plan *plan, bool in_f64,
                       int64_t budget_bytes) {
    tiling->plan = plan;
    tiling->boundary_axis = 0;
    tiling->overlap = 0;
    tiling->entry_bytes = in_f64 ? sizeof(double) : sizeof(float);
    tiling->items = in_f64 ? PVI_F64_ITEMS : PVI_MAX_ITEMS;
    tiling->out_weight = weigh_output(plan);
    if (!pvi_tiling_set_sides(tiling)) {
        return false;
    }
    const int row_axes = tiling->out.row_axes;
    place_items(tiling);

    const pvi_swar single = {1, 0};
    tiling->swar =
        in_f64 || tiling->item_axis != 0 ? single : pvi_choose_swar(plan, tiling->is_batched);
    shape_tile(tiling, row_axes, budget_bytes);
    if (tiling->swar.count > 1 && !tiling->writes_dense) {
        tiling->swar = single;
        shape_tile(tiling, row_axes, budget_bytes);
    }
    /* Prefetched sectors must stay in the cache until they are written, so a job that waits on them
     * takes smaller tiles, and has less in flight. */
    tiling->waits_on_ends = waits_on_ends(tiling);
    if (tiling->waits_on_ends && tiling->swar.count == 1) {
        shape_tile(tiling, row_axes, budget_bytes * PVI_TILE_ENDS_BOUND_TENTHS / 10);
    }
    if (pvi_tiling_row(tiling, &tiling->out).axes < row_axes || !tiling->keeps_gaps) {
        tiling->run_bits = 0; /* No row holds a second run. */
    }
    const int64_t size = tile_size(tiling);
    if (!pvi_tiling_set_boundaries(tiling)) {
        return false;
    }
    /* A tile whose rows were shortened for the colouring passes has room for more rows. */
    if (tile_size(tiling) < size) {
        grow_tile(tiling, budget_bytes, 1U << tiling->boundary_axis);
    }
    return true;
}
