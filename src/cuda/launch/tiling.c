#include "cuda/launch/tiling.h"

#include "cuda/launch/launch.h"

enum {
    LONG_LINE_BITS = 4096,     /* a longer line gains little */
    FAIR_LINE_BITS = 1024,     /* and this will do where a longer one needs more parameters */
    SHORT_ROW_BITS = 1024,     /* shorter rows of a dense destination are written as one line */
    LONGEST_SHARED_ROW = 1024, /* and so are rows of up to this many that share bytes */
    LARGEST_GROUP = 64,
    BUSY_TILES = 512 /* a small job is still cut into this many, if threads have a slot each */
};

static void describe_side(pvi_side *side, const pvi_plan *plan, int role, int64_t widest_gap) {
    const pvi_operand *operand = &plan->operand[role];
    const uintptr_t skew = (uintptr_t)operand->data % (PVI_CHUNK_BITS / 8);
    *side = (pvi_side){.data = operand->data - skew,
                       .start = operand->start + 8 * (int64_t)skew,
                       .width = operand->format.bits,
                       .widest_gap = widest_gap,
                       .line_axes = plan->rank,
                       .big_endian = operand->format.big_endian};
    memcpy(side->step, operand->step, (size_t)plan->rank * sizeof side->step[0]);
}

static void order_side(pvi_side *side, int rank) {
    side->moving_axes = 0;
    for (int axis = 0; axis < rank; axis++) {
        const uint64_t key = (uint64_t)pvi_abs(side->step[axis]) - 1; /* 0 sorts last */
        int place = axis;
        for (; place > 0 && (uint64_t)pvi_abs(side->step[side->order[place - 1]]) - 1 > key;
             place--) {
            side->order[place] = side->order[place - 1];
        }
        side->order[place] = axis;
        side->moving_axes += side->step[axis] != 0;
    }
}

/* Makes one side of two pieces that fill a group of bits between them, as camera packings do. */
static bool join_pieces(pvi_tiling *tiling) {
    const pvi_plan *plan = tiling->plan;
    const pvi_operand *high = &plan->operand[PVI_DST];
    const pvi_operand *low = &plan->operand[PVI_LOW];
    pvi_side *out = &tiling->out;
    int axes = plan->rank;
    while (axes > 0 && high->step[axes - 1] == low->step[axes - 1]) {
        axes--;
    }
    const int64_t apart = (int64_t)((uintptr_t)low->data - (uintptr_t)out->data);
    if (axes > 2 || high->format.big_endian != low->format.big_endian ||
        pvi_abs(apart) > INT64_MAX / 32) {
        return false;
    }
    int64_t first[2] = {out->start, 8 * apart + low->start};
    int64_t end[2] = {first[0] + high->format.bits, first[1] + low->format.bits};
    int64_t count = 1;
    for (int axis = 0; axis < axes; axis++) {
        const int64_t reach = (plan->extent[axis] - 1) * low->step[axis];
        end[0] += (plan->extent[axis] - 1) * high->step[axis];
        *(reach < 0 ? &first[1] : &end[1]) += reach;
        count *= plan->extent[axis];
        out->step[axis] = 0;
    }
    tiling->group_axes = axes;
    out->start = pvi_min(first[0], first[1]);
    out->width = pvi_max(end[0], end[1]) - out->start;
    /* Groups must nest as a single view's elements do, for lines to be apart. */
    int64_t span = out->width;
    for (int axis = axes; axis < plan->rank; axis++) {
        if (out->step[axis] < span) {
            return false;
        }
        span += (plan->extent[axis] - 1) * out->step[axis];
    }
    return count <= LARGEST_GROUP && out->width == count * plan->rule.to.bits;
}

pvi_line_shape pvi_tiling_line(const pvi_tiling *tiling, const pvi_side *side) {
    pvi_line_shape line = {.span = side->width, .count = 1, .open_axis = -1};
    int64_t true_span = side->width;
    bool runs_on = true;
    for (int i = 0; i < side->moving_axes; i++) {
        const int axis = side->order[i];
        const int64_t step = pvi_abs(side->step[axis]);
        runs_on = runs_on && i < side->line_axes && step - true_span <= side->widest_gap;
        if (!runs_on) {
            line.count *= tiling->tile[axis];
            continue;
        }
        line.axes++;
        line.span += (tiling->tile[axis] - 1) * step;
        true_span += (tiling->plan->extent[axis] - 1) * step;
        if (tiling->tile[axis] < tiling->plan->extent[axis]) {
            line.open_axis = axis;
            runs_on = false;
        }
    }
    return line;
}

int64_t pvi_tiling_alignment(const pvi_tiling *tiling, const pvi_side *side, bool and_ends) {
    const int line_axes = pvi_tiling_line(tiling, side).axes;
    int64_t bits = side->start | PVI_CHUNK_BITS;
    int64_t run = side->width;
    for (int i = 0; i < side->moving_axes; i++) {
        const int axis = side->order[i];
        const int64_t step = side->step[axis];
        if (i >= line_axes || step < 0) {
            bits |= step;
            continue;
        }
        if (tiling->tile[axis] < tiling->plan->extent[axis]) {
            bits |= pvi_tiling_advance(tiling, axis) * step |
                    (and_ends ? run + (tiling->tile[axis] - 1) * step : 0);
        }
        run += (tiling->plan->extent[axis] - 1) * step;
    }
    bits |= and_ends ? run : 0;
    return bits & -bits;
}

int pvi_tiling_param_shift(const pvi_tiling *tiling, int role, int axis) {
    const pvi_operand *param = &tiling->plan->operand[role];
    const bool is_whole = tiling->tile[axis] >= tiling->plan->extent[axis];
    return __builtin_ctzll((uint64_t)(param->block[axis] | param->phase[axis] | 1 << 16 |
                                      (is_whole ? 0 : pvi_tiling_advance(tiling, axis))));
}

/* Whether at most a quarter of the lanes would be idle. */
static bool suits_lanes(int64_t extent, int64_t lanes) {
    return 3 * pvi_round_up(extent, lanes) <= 4 * extent;
}

/* Lanes along the destination's fastest axis are best, since they can be packed together. */
static void place_lanes(pvi_tiling *tiling) {
    const pvi_plan *plan = tiling->plan;
    const int64_t inner = plan->extent[0];
    tiling->lane_axis = 0;
    tiling->minor_lanes = 1;
    if (pvi_is_power_of_two(inner) && inner < tiling->lanes && plan->rank > 1 &&
        suits_lanes(plan->extent[1], tiling->lanes / inner)) {
        tiling->lane_axis = 1;
        tiling->minor_lanes = (int)inner;
        return;
    }
    for (int axis = 0; axis < plan->rank; axis++) {
        if (suits_lanes(plan->extent[axis], tiling->lanes)) {
            tiling->lane_axis = axis;
            return;
        }
        tiling->lane_axis =
            plan->extent[axis] > plan->extent[tiling->lane_axis] ? axis : tiling->lane_axis;
    }
}

/* A tile's extent on an axis is a multiple of this. */
static int64_t tile_unit(const pvi_tiling *tiling, int axis) {
    return axis == tiling->lane_axis ? tiling->lanes / tiling->minor_lanes : 1;
}

static void set_tile(pvi_tiling *tiling, int axis, int64_t extent) {
    tiling->tile[axis] =
        pvi_round_up(pvi_min(extent, tiling->plan->extent[axis]), tile_unit(tiling, axis));
}

static int64_t image_bytes(const pvi_tiling *tiling) {
    const pvi_plan *plan = tiling->plan;
    int64_t bits = 0;
    for (int i = 0; i <= tiling->inputs; i++) {
        const pvi_line_shape line =
            pvi_tiling_line(tiling, i < tiling->inputs ? &tiling->in[i] : &tiling->out);
        bits += line.count * (line.span + PVI_CHUNK_BITS);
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

/* The axis that lengthens the shorter line; once both are long, one that needs no more parameters.
 */
static int axis_to_grow(const pvi_tiling *tiling, unsigned closed) {
    const pvi_plan *plan = tiling->plan;
    int chosen = -1;
    int64_t shortest = LONG_LINE_BITS;
    bool awaits_room = false;
    for (int i = 0; i <= pvi_min(tiling->inputs, 1); i++) {
        const pvi_line_shape line = pvi_tiling_line(tiling, i == 0 ? &tiling->out : &tiling->in[0]);
        const int64_t weighed = i == 0 ? line.span / tiling->out_weight : line.span;
        const bool is_short =
            line.open_axis >= 0 && weighed < shortest &&
            (line.span < FAIR_LINE_BITS || !param_varies_finely(plan, line.open_axis));
        if (is_short && !(closed >> line.open_axis & 1)) {
            chosen = line.open_axis;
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

static int box_axes(const pvi_tiling *tiling) {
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

static int64_t enough_size(const pvi_tiling *tiling) {
    return pvi_max((int64_t)PVI_BLOCK_THREADS * tiling->lanes,
                   pvi_plan_count(tiling->plan) / (pvi_is_always_large() ? 4 : BUSY_TILES));
}

/* Leaves alone the axes whose bits are set in `closed`. */
static void grow_tile(pvi_tiling *tiling, int64_t budget_bytes, unsigned closed) {
    const int64_t enough = enough_size(tiling);
    for (int axis; tile_size(tiling) < enough && (axis = axis_to_grow(tiling, closed)) >= 0;) {
        const int64_t before = tiling->tile[axis];
        set_tile(tiling, axis, 2 * before);
        if (box_axes(tiling) > PVI_BOX_AXES || image_bytes(tiling) > budget_bytes) {
            closed |= 1U << axis;
            int64_t quarters = before >= 8 ? 7 : 6;
            do {
                set_tile(tiling, axis, before * quarters / 4);
            } while (image_bytes(tiling) > budget_bytes && quarters-- > 4);
        }
    }
}

/* A long row can leave much of the budget unused, where two rows do not fit; three halves may. */
static void try_half_rows(pvi_tiling *tiling, int64_t budget_bytes) {
    const pvi_line_shape line = pvi_tiling_line(tiling, &tiling->out);
    const int axis = tiling->lane_axis;
    if (tile_size(tiling) >= enough_size(tiling) || 3 * image_bytes(tiling) > 2 * budget_bytes ||
        line.span < 8 * (int64_t)LONG_LINE_BITS || tiling->tile[axis] < 1024) {
        return;
    }
    pvi_tiling halved = *tiling;
    set_tile(&halved, axis, pvi_round_up(tiling->tile[axis] / 2, 32));
    grow_tile(&halved, budget_bytes, 1U << axis);
    if (tile_size(&halved) > tile_size(tiling) + tile_size(tiling) / 4) {
        *tiling = halved;
    }
}

static void choose_tile(pvi_tiling *tiling, int64_t budget_bytes) {
    for (int axis = 0; axis < tiling->plan->rank; axis++) {
        const bool is_whole = axis < tiling->group_axes || (axis == 0 && tiling->minor_lanes > 1);
        set_tile(tiling, axis, is_whole ? tiling->plan->extent[axis] : 1);
    }
    grow_tile(tiling, budget_bytes, 0);
    try_half_rows(tiling, budget_bytes);
}

/* Where an axis holds only a few tiles, they are made equal, so that the last is not nearly empty.
 */
static void even_out(pvi_tiling *tiling) {
    for (int axis = 0; axis < tiling->plan->rank; axis++) {
        const int64_t tile = tiling->tile[axis];
        const int64_t extent = tiling->plan->extent[axis];
        if (tile >= 16 && tile < extent && extent < 16 * tile) {
            const bool may_overlap =
                tiling->out_weight > 1 && axis == pvi_tiling_line(tiling, &tiling->out).open_axis;
            const int64_t sector =
                may_overlap ? pvi_ceil_div(PVI_SECTOR_BITS, tiling->out.step[axis]) : 0;
            const int64_t spare = 3 * sector <= tile ? sector : 0;
            const int64_t even =
                spare + pvi_ceil_div(extent - spare, pvi_ceil_div(extent - spare, tile - spare));
            set_tile(tiling, axis, pvi_min(pvi_round_up(even, tile >= 256 ? 32 : 8), tile));
        }
    }
}

static void choose_writing(pvi_tiling *tiling) {
    const pvi_plan *plan = tiling->plan;
    pvi_side *out = &tiling->out;
    const pvi_line_shape line = pvi_tiling_line(tiling, out);
    int64_t filled = out->width;
    for (int i = 0; i < line.axes; i++) {
        const int axis = out->order[i];
        tiling->keeps_gaps |= tiling->tile[axis] > 1 && out->step[axis] != filled;
        filled *= plan->extent[axis];
    }
    const bool is_one_piece = !plan->low_is_dst && plan->dst_shift == 0;
    const bool lanes_lead = tiling->lane_axis == 0 || tiling->minor_lanes > 1;
    if (!is_one_piece || tiling->keeps_gaps || !lanes_lead || line.axes <= tiling->lane_axis) {
        return;
    }
    /* Packed lanes need each row to hold whole slots, or else to be a line of its own. */
    const int64_t row = plan->extent[tiling->lane_axis] * tiling->minor_lanes;
    const int64_t row_bits = row * out->width;
    const bool is_long =
        row_bits >= SHORT_ROW_BITS && (row_bits % 8 == 0 || row > LONGEST_SHARED_ROW);
    tiling->writes_dense =
        line.axes == tiling->lane_axis + 1 || row % tiling->lanes == 0 || is_long;
    tiling->merges_rows = !tiling->writes_dense && out->width <= PVI_WIDEST_MERGE;
    if (tiling->writes_dense && row % tiling->lanes != 0) {
        out->line_axes = tiling->lane_axis + 1;
    }
}

/* Whether no byte holds the ends of two runs; a run is a line taken to the array's full extent. */
static bool runs_are_apart(const pvi_tiling *tiling, int line_axes, bool *start_on_bytes) {
    const pvi_side *out = &tiling->out;
    bool same_phase = true;
    for (int i = line_axes; i < out->moving_axes; i++) {
        same_phase &= out->step[out->order[i]] % 8 == 0;
    }
    const int64_t phase = same_phase ? pvi_modulo(out->start, 8) : 7;
    *start_on_bytes = phase == 0;
    int64_t span = out->width;
    for (int i = 0; i < out->moving_axes; i++) {
        const int axis = out->order[i];
        if (i >= line_axes && out->step[axis] < phase + span) {
            return false;
        }
        span += (tiling->plan->extent[axis] - 1) * out->step[axis];
    }
    return true;
}

static bool is_in_place(const pvi_tiling *tiling) {
    return tiling->inputs > 0 && tiling->in[0].data + (tiling->in[0].start >> 3) ==
                                     tiling->out.data + (tiling->out.start >> 3);
}

/* Where a tile would end inside a sector, it converts a little of the next, and writes to the
 * sector's end. Those components are converted twice, which counting and working in place forbid.
 */
static void overlap_tiles(pvi_tiling *tiling) {
    const pvi_line_shape line = pvi_tiling_line(tiling, &tiling->out);
    const int axis = line.open_axis;
    if (axis < 0 || tiling->keeps_gaps || tiling->plan->clipped || is_in_place(tiling) ||
        pvi_tiling_alignment(tiling, &tiling->out, false) == PVI_CHUNK_BITS) {
        return;
    }
    const int64_t tile = tiling->tile[axis];
    const int64_t overlap =
        pvi_round_up(pvi_ceil_div(PVI_SECTOR_BITS, tiling->out.step[axis]), tile >= 512 ? 32 : 1);
    if (3 * overlap <= tile && line.span > SHORT_ROW_BITS / 2) {
        tiling->turn_axis = axis;
        tiling->overlap = overlap;
    }
}

/* Two threads must not write one byte. Where lines end inside bytes, their axis is cut into
 * stretches of a byte or more, and neighbouring stretches take turns. */
static bool settle_shared_bytes(pvi_tiling *tiling) {
    pvi_side *out = &tiling->out;
    const int line_axes = pvi_tiling_line(tiling, out).axes;
    bool start_on_bytes;
    const bool apart = runs_are_apart(tiling, line_axes, &start_on_bytes);
    tiling->turns = 1;
    if (line_axes == 0) {
        return apart;
    }
    if (tiling->overlap != 0) {
        tiling->turns = apart ? 1 : 2;
        return true;
    }
    const int axis = tiling->turn_axis = out->order[line_axes - 1];
    const int64_t extent = tiling->plan->extent[axis];
    const int64_t step = out->step[axis];
    int64_t *tile = &tiling->tile[axis];
    if (apart && (*tile >= extent || (start_on_bytes && *tile * step % 8 == 0))) {
        return true;
    }
    if (*tile >= extent) {
        set_tile(tiling, axis, pvi_ceil_div(extent, 2));
    }
    /* A step holds at most 7 bits that are not dst's, so 15 bits of steps hold a byte that is. */
    enum {
        LEAST_BITS = 15
    };
    while (*tile * step >= LEAST_BITS && !apart && ((extent - 1) % *tile + 1) * step < LEAST_BITS) {
        *tile -= tile_unit(tiling, axis);
    }
    if (*tile * step < LEAST_BITS || *tile >= extent) {
        return false;
    }
    /* The last stretch of a run neighbours the first of the next. */
    tiling->turns = apart || pvi_ceil_div(extent, *tile) % 2 == 0 ? 2 : 3;
    return true;
}

bool pvi_choose_tiling(pvi_tiling *tiling, const pvi_plan *plan, bool is_wide,
                       int64_t budget_bytes) {
    tiling->plan = plan;
    tiling->inputs = 0;
    tiling->group_axes = 0;
    tiling->turn_axis = 0;
    tiling->overlap = 0;
    tiling->writes_dense = false;
    tiling->keeps_gaps = false;
    tiling->merges_rows = false;
    tiling->entry_bytes = is_wide ? sizeof(double) : sizeof(float);
    for (int role = PVI_SRC; role <= (plan->low_is_dst ? PVI_SRC : PVI_LOW); role++) {
        if (pvi_plan_has(plan, role)) {
            /* A gap of up to a sector is read anyway. */
            describe_side(&tiling->in[tiling->inputs], plan, role, PVI_SECTOR_BITS);
            order_side(&tiling->in[tiling->inputs++], plan->rank);
        }
    }
    /* A gap of less than a byte holds no byte that is wholly another's. */
    describe_side(&tiling->out, plan, PVI_DST, 7);
    if (plan->low_is_dst && !join_pieces(tiling)) {
        return false;
    }
    order_side(&tiling->out, plan->rank);

    tiling->lanes = is_wide ? PVI_WIDE_LANES : PVI_MAX_LANES;
    place_lanes(tiling);
    /* A line that ends inside a sector costs much more to write than to read. */
    tiling->out_weight = 1;
    if (pvi_operand_alignment(plan, PVI_DST, plan->extent[0] > 2 ? 1 : 2, PVI_CHUNK_BITS) <
        PVI_CHUNK_BITS) {
        const int from = plan->rule.from.bits;
        tiling->out_weight = plan->rule.to.bits >= 4 * from ? 8
                             : plan->rule.to.bits >= from   ? 4
                                                            : 2;
    }
    choose_tile(tiling, budget_bytes);
    even_out(tiling);
    choose_writing(tiling);
    overlap_tiles(tiling);
    return settle_shared_bytes(tiling);
}
