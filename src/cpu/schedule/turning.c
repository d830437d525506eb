/* Chooses the order of the buffer's axes, and the shape of its boxes. */
#include "cpu/schedule/turning.h"

#include "base/order.h"
#include "cpu/schedule/layout.h"
#include "cpu/tuning.h"

static int lane_log2_of(const pvi_plan *plan) {
    return pvi_lane_log2(plan->conv.to.bits);
}

/* The axes of the buffer, fastest first. */
typedef struct buffer_order {
    int axis[PVI_MAX_AXES];
    int column_axis; /* The first that is long enough to transpose with, or -1. */
} buffer_order;

/* That is src's order, with the column axis moved to the front. Only a short row that both sides
 * share, and that the transpose takes as one unit, stays before it. */
static buffer_order order_buffer(const pvi_plan *plan) {
    buffer_order order = {.column_axis = -1};
    pvi_order_by_step(order.axis, plan->operand[PVI_SRC].step, plan->rank);
    const int64_t lane_bytes = (int64_t)1 << lane_log2_of(plan);
    const int first = order.axis[0] == 0 && pvi_is_power_of_two(plan->extent[0]) &&
                      plan->extent[0] <= PVI_SEGMENT_BYTES / lane_bytes;
    const int64_t unit_bytes = first ? plan->extent[0] * lane_bytes : lane_bytes;
    for (int i = first; i < plan->rank; i++) {
        const int axis = order.axis[i];
        if (plan->extent[axis] >= pvi_max(PVI_SEGMENT_BYTES / unit_bytes, 4)) {
            memmove(order.axis + first + 1, order.axis + first, (size_t)(i - first) * sizeof(int));
            order.axis[first] = order.column_axis = axis;
            break;
        }
    }
    return order;
}

bool pvi_should_turn(const pvi_plan *plan, pvi_job_size size) {
    if (size < PVI_JOB_LARGE || plan->rank < 2 || !pvi_plan_has(plan, PVI_SRC) || plan->record ||
        plan->lists || plan->low_is_dst || plan->padding != 0 ||
        plan->operand[PVI_DST].format.bits != plan->conv.to.bits) {
        return false;
    }
    const buffer_order order = order_buffer(plan);
    const int64_t *step = plan->operand[PVI_SRC].step;
    bool crosses = false;
    for (int axis = 0; axis < order.column_axis; axis++) {
        crosses |= pvi_abs(step[axis]) > pvi_abs(step[order.column_axis]);
    }
    if (!crosses || step[order.axis[0]] == 0 || step[order.column_axis] == 0) {
        return false;
    }
    return pvi_lane_log2(plan->conv.from.bits) - lane_log2_of(plan) >=
               PVI_TUNE_TURNING_NARROWING_LOG2 &&
           pvi_dense_count(&plan->operand[PVI_DST], plan->extent, order.column_axis) >=
               PVI_TUNE_MIN_TILE_ROWS;
}

/* Returns the first axis in an order that the box does not cover, or -1, and the run up to there.
 */
static int open_axis(const pvi_plan *plan, const int64_t *size, const int *order, int64_t *run) {
    *run = 1;
    for (int i = 0; i < plan->rank; i++) {
        *run *= size[order[i]];
        if (size[order[i]] < plan->extent[order[i]]) {
            return order[i];
        }
    }
    return -1;
}

void pvi_grid_for_turning(pvi_grid *grid, const pvi_plan *plan, int64_t buffer_bytes) {
    const int64_t most = buffer_bytes >> lane_log2_of(plan);
    int64_t size[PVI_MAX_AXES];
    pvi_grid_begin(grid, plan->rank, plan->extent);
    int dst_order[PVI_MAX_AXES];
    for (int axis = 0; axis < plan->rank; axis++) {
        dst_order[axis] = axis;
        size[axis] = 1;
    }
    pvi_order_by_step(grid->order, plan->operand[PVI_SRC].step, plan->rank);
    /* The side with the shorter runs gets twice the length, until the buffer is full. */
    for (int64_t count = 1;;) {
        int64_t src_run;
        int64_t dst_run;
        const int src_axis = open_axis(plan, size, grid->order, &src_run);
        const int dst_axis = open_axis(plan, size, dst_order, &dst_run);
        const int axis = src_run * plan->conv.from.bits <
                                 dst_run * plan->conv.to.bits * PVI_TUNE_TURNING_SRC_WEIGHT
                             ? src_axis
                             : dst_axis;
        const int64_t longer = axis < 0 ? 0 : pvi_min(2 * size[axis], plan->extent[axis]);
        if (axis < 0 || count / size[axis] * longer > most) {
            break;
        }
        count = count / size[axis] * longer;
        size[axis] = longer;
    }
    for (int axis = 0; axis < plan->rank; axis++) {
        pvi_grid_set_size(grid, axis, size[axis]);
    }
}

void pvi_split_for_turning(pvi_plan *plan, void *buffer, pvi_plan *move) {
    const buffer_order order = order_buffer(plan);
    const pvi_format format = pvi_format_of(pv_uint(8 << lane_log2_of(plan)));
    /* The buffer runs the same way as src, so that the first step reads forward. */
    pvi_operand lanes = pvi_dense_operand(plan, format, buffer);
    int64_t step = format.bits;
    for (int i = 0; i < plan->rank; step *= plan->extent[order.axis[i++]]) {
        const int axis = order.axis[i];
        const bool is_flipped = plan->operand[PVI_SRC].step[axis] < 0;
        lanes.step[axis] = is_flipped ? -step : step;
        lanes.start += is_flipped ? step * (plan->extent[axis] - 1) : 0;
    }
    *move = *plan;
    move->roles = 1U << PVI_DST | 1U << PVI_SRC;
    move->clipped = NULL;
    move->conv = (pvi_conversion){.from = format, .to = format, .action = PVI_KEEP_BITS};
    move->operand[PVI_SRC] = lanes;
    plan->operand[PVI_DST] = lanes;
    pvi_plan_simplify(plan);
    pvi_plan_simplify(move);
}
