#include "cpu/tile_shape.h"

#include "base/order.h"
#include "cpu/pattern.h"

enum {
    /* A row of src this short wastes too much of its cache lines to be visited on its own. */
    SHORT_ROW_BITS = 1024,
    GATHERED_STEP_BITS = 32, /* at which a window still holds several codes */
    MIN_TILE_ROWS = 16
};

/* Round sizes keep boxes on byte and vector boundaries. */
static int64_t round_size(int64_t size) {
    return size >= PVI_UNROLL ? size & -PVI_UNROLL : size >= 8 ? size & -8 : size;
}

static void set_size(pvi_grid *grid, int axis, int64_t limit, int64_t room) {
    pvi_grid_set_size(grid, axis, limit <= room ? limit : pvi_max(round_size(room), 1));
}

/* Takes axes from `axis` up to `end` while they fit whole, and then a part of one. */
static void grow(pvi_grid *grid, const pvi_plan *plan, const int64_t *limit, int axis, int end,
                 int64_t max_count) {
    for (; axis < end; axis++) {
        set_size(grid, axis, limit[axis], axis == 0 ? max_count : max_count / grid->count);
        if (grid->size[axis] < plan->extent[axis]) {
            return;
        }
    }
}

/* Packed codes are transposed at any short step, so the axis with the most in a line serves best.
 */
static int choose_column_axis(const pvi_plan *plan, int row_axis) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    int best = pvi_plan_fastest_axis(plan, PVI_SRC, row_axis);
    if (best <= row_axis || !pvi_suits_bit_transpose(src->format)) {
        return best;
    }
    for (int axis = row_axis + 1; axis < plan->rank; axis++) {
        if (pvi_bit_transpose_columns(src->step[axis], plan->extent[axis]) >
            2 * pvi_bit_transpose_columns(src->step[best], plan->extent[best])) {
            best = axis;
        }
    }
    return best;
}

/* Sizes a box that is long on both sides, if they run along different axes. A short row that they
 * share (a complex pair, a pixel) is a unit. */
static bool cut_tiles(pvi_grid *grid, const pvi_plan *plan, const pvi_grid_request *request) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int64_t *limit = request->limit;
    const bool shares_rows = pvi_plan_fastest_axis(plan, PVI_SRC, 0) == 0;
    if (shares_rows && plan->extent[0] > SHORT_ROW_BITS / pvi_abs(src->step[0])) {
        return false;
    }
    const int row_axis = shares_rows ? 1 : 0;
    const int column_axis = choose_column_axis(plan, row_axis);
    const int64_t unit = shares_rows ? limit[0] : 1;
    if (column_axis <= row_axis || unit * 2 > request->tile_count) {
        return false;
    }
    pvi_order_by_step(grid->order, src->step, grid->rank);
    const int64_t unit_bytes = unit << pvi_lane_log2(src->format.bits);
    if (limit[column_axis] < PVI_SEGMENT_BYTES / unit_bytes &&
        limit[row_axis] >= request->long_row_count &&
        (!pvi_suits_bit_transpose(src->format) || unit > MIN_TILE_ROWS ||
         pvi_abs(src->step[row_axis]) <= GATHERED_STEP_BITS)) {
        /* Few columns are gathered one by one: in this order, each finds its source in the cache.
         */
        return false;
    }
    /* Packed units are transposed as they lie in memory, where they are smaller. */
    const int64_t wanted =
        pvi_max(request->column_bytes / unit_bytes, 1)
        << (unit == 2 && src->format.bits < 8 && request->column_bytes < PVI_LINE_BYTES);
    const int64_t most = pvi_max(request->tile_count / unit / MIN_TILE_ROWS, 2);
    const int64_t columns = pvi_min(pvi_min(wanted, most), limit[column_axis]);
    /* Unless units can be transposed whole, each of their packed codes is a row of its own. */
    const bool splits_unit =
        pvi_suits_bit_transpose(src->format) && unit <= MIN_TILE_ROWS &&
        (!pvi_is_power_of_two(unit) || pvi_abs(src->step[column_axis]) != unit * src->format.bits);
    const int64_t rows = pvi_min(request->tile_count / unit / columns,
                                 request->max_tile_rows / (splits_unit ? unit : 1));
    grow(grid, plan, limit, 0, column_axis, rows * unit);
    if (grid->size[column_axis - 1] == plan->extent[column_axis - 1]) {
        /* Short records, each transposed within itself, follow each other as rows do. */
        const bool has_records = grid->count * plan->extent[column_axis] <= PVI_MAX_PERIOD;
        grow(grid, plan, limit, column_axis, grid->rank,
             has_records ? pvi_max(request->row_count, request->tile_count) : request->tile_count);
    } else {
        set_size(grid, column_axis, limit[column_axis], request->tile_count / grid->count);
    }
    return true;
}

void pvi_grid_init(pvi_grid *grid, const pvi_plan *plan, const pvi_grid_request *request) {
    pvi_grid_begin(grid, plan->rank, plan->extent);
    const bool may_tile = plan->rank > 1 && request->tile_count > 0 && pvi_plan_has(plan, PVI_SRC);
    if (!may_tile || !cut_tiles(grid, plan, request)) {
        const int end = plan->extent[0] >= request->long_row_count ? 1 : plan->rank;
        grow(grid, plan, request->limit, 0, end, request->row_count);
    }
}
