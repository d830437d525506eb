/* The policy for the shape of boxes; tile_shape.h gives the outline. */
#include "cpu/schedule/tile_shape.h"

#include "base/order.h"
#include "cpu/schedule/pattern.h"
#include "cpu/tuning.h"

/* Rounds a size down, to keep boxes on byte and vector boundaries. */
static int64_t round_size(int64_t size) {
    return size >= PVI_UNROLL ? size & -PVI_UNROLL : size >= 8 ? size & -8 : size;
}

static void set_size(pvi_grid *grid, int axis, int64_t limit, int64_t room) {
    pvi_grid_set_size(grid, axis, limit <= room ? limit : pvi_max(round_size(room), 1));
}

/* Lengthens a box on the axes from `axis` up to `end`: it takes each whole while that fits, and
 * then a part of one. */
static void grow(pvi_grid *grid, const pvi_plan *plan, const int64_t *limit, int axis, int end,
                 int64_t max_count) {
    for (; axis < end; axis++) {
        set_size(grid, axis, limit[axis], axis == 0 ? max_count : max_count / grid->count);
        if (grid->size[axis] < plan->extent[axis]) {
            return;
        }
    }
}

/* Picks the axis to transpose with. That is src's fastest, unless the codes are packed: those can
 * be transposed at any short step, so an axis with many more columns in each load is better. */
static int choose_column_axis(const pvi_plan *plan, int row_axis) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    int best = pvi_plan_fastest_axis(plan, PVI_SRC, row_axis);
    if (best <= row_axis || !pvi_suits_bit_transpose(src->format)) {
        return best;
    }
    for (int axis = row_axis + 1; axis < plan->rank; axis++) {
        if (pvi_groups_per_load(src->step[axis], plan->extent[axis], src->format.bits) >
            2 * pvi_groups_per_load(src->step[best], plan->extent[best], src->format.bits)) {
            best = axis;
        }
    }
    return best;
}

/* Whether so few columns are better gathered one by one. In src's order of tiles, each then finds
 * its source in the cache. */
static bool gathers_columns(const pvi_operand *src, int64_t unit, int64_t columns,
                            int64_t row_step) {
    const int64_t unit_bytes = unit << pvi_lane_log2(src->format.bits);
    if (columns >= PVI_SEGMENT_BYTES / unit_bytes || row_step / 8 >= PVI_LINE_BYTES) {
        return false;
    }
    if (pvi_suits_bit_transpose(src->format)) {
        return unit > PVI_TUNE_MIN_TILE_ROWS || row_step <= PVI_TUNE_GATHER_STEP_BITS;
    }
    return unit_bytes > 2 || row_step / 8 * columns <= PVI_TUNE_GATHERED_BYTES;
}

/* A bit transpose takes whole loads of columns, so many that each tile starts at the same bit. */
static int64_t fit_to_loads(const pvi_plan *plan, int axis, int64_t wanted) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int64_t step = pvi_abs(src->step[axis]);
    const int64_t stray_bits = (src->start + (src->step[axis] < 0 ? src->format.bits : 0)) |
                               pvi_step_bits(src, 0, axis) |
                               pvi_step_bits(src, axis + 1, plan->rank);
    const int64_t usable_bits = 8 * (int64_t)(PVI_SEGMENT_BYTES - (stray_bits % 8 != 0));
    const int64_t each = usable_bits / step & -(8 / pvi_alignment_of(step, 8));
    return each == 0 ? wanted : pvi_max((wanted + each / 2) / each, 1) * each;
}

/* Shares the rows evenly among the boxes, so that the last has not just a few. */
static int64_t even_rows(int64_t limit, int64_t most) {
    const int64_t size = pvi_max(round_size(most), 1);
    return limit <= most
               ? most
               : pvi_min(pvi_round_up(pvi_ceil_div(limit, pvi_ceil_div(limit, size)), PVI_UNROLL),
                         size);
}

/* Where src's fastest axis is short and its next is no row either, the columns are both. Returns
 * false if that is not so. */
static bool shape_for_groups(pvi_grid *grid, const pvi_plan *plan,
                             const pvi_shape_request *request) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, src->step, plan->rank);
    const int group_axis = order[0];
    const int column_axis = order[1];
    const int rows_end = (int)pvi_min(group_axis, column_axis);
    const int64_t in_group = plan->extent[group_axis];
    const int64_t step = pvi_abs(src->step[column_axis]);
    int64_t rows = 1;
    for (int axis = 0; axis < rows_end; axis++) {
        rows *= pvi_min(request->limit[axis], PVI_UNROLL);
    }
    if (rows < PVI_UNROLL || src->step[group_axis] == 0 || step == 0 || step > PVI_MAX_GROUP_BITS ||
        request->limit[group_axis] < in_group) {
        return false;
    }
    const int64_t wanted =
        pvi_max((request->column_bytes >> pvi_lane_log2(src->format.bits)) / in_group, 1);
    const int64_t columns =
        pvi_min(fit_to_loads(plan, column_axis, wanted), request->limit[column_axis]);
    rows = pvi_min(request->transpose_count / in_group / columns, request->max_rows);
    if (rows < PVI_UNROLL) {
        return false;
    }
    memcpy(grid->order, order, (size_t)plan->rank * sizeof *order);
    grow(grid, plan, request->limit, 0, rows_end, even_rows(request->limit[0], rows));
    pvi_grid_set_size(grid, group_axis, in_group);
    pvi_grid_set_size(grid, column_axis,
                      pvi_min(request->transpose_count / grid->count / columns * columns,
                              request->limit[column_axis]));
    return true;
}

/* Shapes a box that is long in both src and dst, or returns false if no transpose is needed. A
 * short row that they share, such as a complex pair or a pixel, is transposed as one unit. */
static bool shape_for_transpose(pvi_grid *grid, const pvi_plan *plan,
                                const pvi_shape_request *request) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int64_t *limit = request->limit;
    const bool shares_rows = pvi_plan_fastest_axis(plan, PVI_SRC, 0) == 0;
    if (shares_rows && plan->extent[0] > PVI_TUNE_SHORT_ROW_BITS / pvi_abs(src->step[0])) {
        return false;
    }
    const int row_axis = shares_rows ? 1 : 0;
    const int column_axis = choose_column_axis(plan, row_axis);
    const int64_t unit = shares_rows ? limit[0] : 1;
    if (column_axis <= row_axis || unit * 2 > request->transpose_count) {
        return false;
    }
    pvi_order_by_step(grid->order, src->step, grid->rank);
    const int64_t unit_bytes = unit << pvi_lane_log2(src->format.bits);
    if (!shares_rows && plan->rank > 2 && shape_for_groups(grid, plan, request)) {
        return true;
    }
    if (limit[row_axis] >= request->long_row_count &&
        gathers_columns(src, unit, limit[column_axis], pvi_abs(src->step[row_axis]))) {
        return false;
    }
    /* A pair of packed codes is transposed before it is unpacked, so twice as many fit. */
    const int64_t wanted =
        pvi_max(request->column_bytes / unit_bytes, 1)
        << (unit == 2 && src->format.bits < 8 && request->column_bytes < PVI_LINE_BYTES);
    const int64_t most = pvi_max(request->transpose_count / unit / PVI_TUNE_MIN_TILE_ROWS, 2);
    const bool takes_bits =
        unit == 1 && pvi_suits_bit_transpose(src->format) && src->step[column_axis] != 0;
    const int64_t columns =
        pvi_min(pvi_min(takes_bits ? fit_to_loads(plan, column_axis, wanted) : wanted, most),
                limit[column_axis]);
    /* Unless units can be transposed whole, each of their packed codes is a row of its own. */
    const bool splits_unit =
        pvi_suits_bit_transpose(src->format) && unit <= PVI_TUNE_MIN_TILE_ROWS &&
        (!pvi_is_power_of_two(unit) || pvi_abs(src->step[column_axis]) != unit * src->format.bits);
    const int64_t rows = pvi_min(request->transpose_count / unit / columns,
                                 request->max_rows / (splits_unit ? unit : 1));
    grow(grid, plan, limit, 0, column_axis, rows * unit);
    const int64_t room = request->transpose_count / grid->count;
    if (takes_bits && room < limit[column_axis] && room >= columns) {
        pvi_grid_set_size(grid, column_axis, room / columns * columns);
    } else if (grid->size[column_axis - 1] == plan->extent[column_axis - 1]) {
        /* Short records, each transposed within itself, follow each other as rows do. */
        const bool has_records = grid->count * plan->extent[column_axis] <= PVI_MAX_PERIOD;
        grow(grid, plan, limit, column_axis, grid->rank,
             has_records ? pvi_max(request->row_count, request->transpose_count)
                         : request->transpose_count);
    } else {
        set_size(grid, column_axis, limit[column_axis], room);
    }
    return true;
}

void pvi_choose_box_shape(pvi_grid *grid, const pvi_plan *plan, const pvi_shape_request *request) {
    pvi_grid_begin(grid, plan->rank, plan->extent);
    const bool may_transpose =
        plan->rank > 1 && request->transpose_count > 0 && pvi_plan_has(plan, PVI_SRC);
    if (!may_transpose || !shape_for_transpose(grid, plan, request)) {
        const int end = plan->extent[0] >= request->long_row_count ? 1 : plan->rank;
        grow(grid, plan, request->limit, 0, end, request->row_count);
    }
}
