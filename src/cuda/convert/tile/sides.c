/* Describes a plan's operands as the tile kernel's sides, and measures the rows that a tile has in
 * each: their length, number and alignment. */
#include "base/order.h"
#include "cuda/convert/convert.h"
#include "cuda/convert/tile/shape.h"
#include "cuda/tuning.h"

enum {
    LARGEST_GROUP = 64 /* The most codes whose two pieces may interleave. */
};

static void describe_side(pvi_side *side, const pvi_plan *plan, int role, int64_t widest_gap) {
    const pvi_operand *operand = &plan->operand[role];
    const uintptr_t skew = (uintptr_t)operand->data % (PVI_CACHE_LINE_BITS / 8);
    *side = (pvi_side){.data = operand->data - skew,
                       .start = operand->start + 8 * (int64_t)skew,
                       .width = operand->format.bits,
                       .widest_gap = widest_gap,
                       .row_axes = plan->rank,
                       .big_endian = operand->format.big_endian};
    memcpy(side->step, operand->step, (size_t)plan->rank * sizeof side->step[0]);
}

static void order_side(pvi_side *side, int rank) {
    int order[PVI_KERNEL_AXES];
    pvi_order_by_step(order, side->step, rank);
    int still = 0;
    while (still < rank && side->step[order[still]] == 0) {
        still++;
    }
    side->moving_axes = rank - still;
    for (int i = 0; i < rank; i++) {
        side->order[i < still ? side->moving_axes + i : i - still] = order[i];
    }
}

/* Makes one side of a destination's two pieces, if together they fill a group of bits, as in camera
 * packings. Returns false if they do not. */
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
        const int64_t distance = (plan->extent[axis] - 1) * low->step[axis];
        end[0] += (plan->extent[axis] - 1) * high->step[axis];
        *(distance < 0 ? &first[1] : &end[1]) += distance;
        count *= plan->extent[axis];
        out->step[axis] = 0;
    }
    tiling->group_axes = axes;
    out->start = pvi_min(first[0], first[1]);
    out->width = pvi_max(end[0], end[1]) - out->start;
    /* Groups must nest as the elements of a single view do, or rows could overlap. */
    int64_t span = out->width;
    for (int axis = axes; axis < plan->rank; axis++) {
        if (out->step[axis] < span) {
            return false;
        }
        span += (plan->extent[axis] - 1) * out->step[axis];
    }
    return count <= LARGEST_GROUP && out->width == count * plan->conv.to.bits;
}

pvi_tile_row_shape pvi_tiling_row(const pvi_tiling *tiling, const pvi_side *side) {
    pvi_tile_row_shape row = {.span = side->width, .count = 1, .open_axis = -1};
    int64_t true_span = side->width;
    bool runs_on = true;
    for (int i = 0; i < side->moving_axes; i++) {
        const int axis = side->order[i];
        const int64_t step = pvi_abs(side->step[axis]);
        runs_on = runs_on && i < side->row_axes && step - true_span <= side->widest_gap;
        if (!runs_on) {
            row.count *= tiling->tile[axis];
            continue;
        }
        row.axes++;
        row.span += (tiling->tile[axis] - 1) * step;
        true_span += (tiling->plan->extent[axis] - 1) * step;
        if (tiling->tile[axis] < tiling->plan->extent[axis]) {
            row.open_axis = axis;
            runs_on = false;
        }
    }
    return row;
}

int64_t pvi_tiling_alignment(const pvi_tiling *tiling, const pvi_side *side, bool and_ends) {
    const int row_axes = pvi_tiling_row(tiling, side).axes;
    int64_t bits = side->start | PVI_SECTOR_BITS;
    int64_t run = side->width;
    for (int i = 0; i < side->moving_axes; i++) {
        const int axis = side->order[i];
        const int64_t step = side->step[axis];
        if (i >= row_axes || step < 0) {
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

int64_t pvi_tiling_written_span(const pvi_tiling *tiling) {
    const pvi_side *out = &tiling->out;
    int64_t span = out->width;
    for (int i = pvi_tiling_row(tiling, out).axes - 1; i >= 0; i--) {
        const int axis = out->order[i];
        span += (pvi_min(tiling->tile[axis], tiling->plan->extent[axis]) - 1) * out->step[axis];
    }
    return span;
}

/* The bits from a side's first element to the end of its first `axes` axes. */
static int64_t run_bits(const pvi_plan *plan, const pvi_side *side, int axes) {
    int64_t run = side->width;
    for (int i = 0; i < axes; i++) {
        run += (plan->extent[side->order[i]] - 1) * side->step[side->order[i]];
    }
    return run;
}

bool pvi_tiling_has_partial_sectors(const pvi_tiling *tiling) {
    const pvi_side *out = &tiling->out;
    const pvi_tile_row_shape row = pvi_tiling_row(tiling, out);
    if (row.axes == out->moving_axes ||
        pvi_tiling_alignment(tiling, out, true) == PVI_SECTOR_BITS) {
        return false;
    }
    const int next = out->order[row.axes];
    const int64_t span = pvi_tiling_written_span(tiling);
    if (out->step[next] != run_bits(tiling->plan, out, row.axes)) {
        return span < PVI_TILE_PARTIAL_PADDED_BITS;
    }
    return row.open_axis < 0 && tiling->tile[next] == 1 && span < PVI_TILE_PARTIAL_DENSE_BITS;
}

/* Short runs that end inside bytes cost too much as rows of their own. For those, this lets a row
 * continue across the first gap that holds whole bytes, and returns the bits in a run. Otherwise it
 * returns 0. */
static int64_t bridge_runs(pvi_side *out, const pvi_plan *plan) {
    for (int i = 0; i < out->moving_axes; i++) {
        const int64_t run = run_bits(plan, out, i);
        const int64_t step = out->step[out->order[i]];
        if (step - run <= out->widest_gap) {
            continue;
        }
        if (step > PVI_TILE_RUN_PITCH_BITS || run > PVI_TILE_RUN_ELEMENTS * out->width ||
            (out->start | run | step) % 8 == 0 ||
            step * plan->extent[out->order[i]] < PVI_CACHE_LINE_BITS) {
            return 0;
        }
        out->widest_gap = step - run;
        out->row_axes = i + 1;
        return run;
    }
    return 0;
}

bool pvi_tiling_set_sides(pvi_tiling *tiling) {
    const pvi_plan *plan = tiling->plan;
    tiling->inputs = 0;
    tiling->group_axes = 0;
    for (int role = PVI_SRC; role <= (plan->low_is_dst ? PVI_SRC : PVI_LOW); role++) {
        if (pvi_plan_has(plan, role)) {
            /* A gap of up to a sector would be read anyway. */
            describe_side(&tiling->in[tiling->inputs], plan, role, PVI_SECTOR_BITS);
            order_side(&tiling->in[tiling->inputs++], plan->rank);
        }
    }
    /* A gap of less than a byte holds no whole byte that belongs to another array. */
    describe_side(&tiling->out, plan, PVI_DST, 7);
    if (plan->low_is_dst && !join_pieces(tiling)) {
        return false;
    }
    order_side(&tiling->out, plan->rank);
    tiling->run_bits = bridge_runs(&tiling->out, plan);
    return true;
}
