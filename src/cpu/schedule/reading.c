/* Chooses among copying runs, gathering with a pattern, and three ways to transpose. */
#include "cpu/schedule/reading.h"

#include "cpu/tuning.h"

#include <math.h>

/* Returns the unused bits between one index of an axis and the next, supposing that the axes
 * nest. */
static int64_t gap_bits(const pvi_plan *plan, const pvi_operand *operand, int axis) {
    const int64_t step = pvi_abs(operand->step[axis]);
    int64_t gap = step;
    for (int inner = 0; inner < plan->rank; inner++) {
        if (pvi_abs(operand->step[inner]) < step) {
            gap -= pvi_abs(pvi_operand_offset(operand, inner, plan->extent[inner] - 1));
        }
    }
    return gap;
}

bool pvi_is_gapless(const pvi_plan *plan, int role) {
    bool gapless = true;
    for (int axis = 0; axis < plan->rank; axis++) {
        gapless &= gap_bits(plan, &plan->operand[role], axis) / 8 < PVI_PAGE_BYTES;
    }
    return gapless;
}

static void find_span(pvi_read_schedule *reading, const pvi_plan *plan, int role) {
    int64_t first_bit = 0;
    int64_t end_bit = 0;
    pvi_plan_span(plan, role, &first_bit, &end_bit);
    reading->span = (pvi_bounds){first_bit >> 3, (end_bit + 7) >> 3};
    reading->gapless = pvi_is_gapless(plan, role);
}

static bool steps_are_bytes(const pvi_layout *layout, const pvi_operand *operand,
                            const pvi_grid *tiles, int64_t unit) {
    const int first = unit > 1 ? layout->dim[0].axis + 1 : 0;
    return (operand->start | pvi_step_bits(operand, first, tiles->rank)) % 8 == 0;
}

/* Finds a dimension along which units are dense, and which has few enough rows below it. Returns 0
 * if there is none. */
static int find_column_dim(const pvi_layout *layout, int64_t unit, int64_t unit_bits) {
    int64_t rows = 1;
    for (int i = unit > 1 ? 1 : 0; i < layout->rank && rows <= PVI_MAX_TRANSPOSE_ROWS; i++) {
        if (pvi_abs(layout->dim[i].step) == unit_bits && rows > 1) {
            return i;
        }
        rows *= layout->dim[i].size;
    }
    return 0;
}

static float bit_transpose_cost(int64_t rows, int64_t columns_per_load) {
    return (PVI_TUNE_ROW_LOAD_COST / (float)columns_per_load + PVI_TUNE_COLUMN_CODE_COST) *
           (float)pvi_round_up(rows, PVI_TUNE_BAND_ROWS) / (float)rows;
}

static int64_t count_below(const pvi_layout *layout, int dim) {
    int64_t count = 1;
    for (int i = 0; i < dim; i++) {
        count *= layout->dim[i].size;
    }
    return count;
}

/* Makes the pattern that unpacks one row. */
static void choose_row_pattern(pvi_read_schedule *reading, int64_t step) {
    const pvi_dim row = {.step = step};
    reading->pattern_depth =
        !pvi_runs_are_lanes(reading) &&
        pvi_pattern_init(&reading->pattern, reading->format, reading->gapless, &row, 1, 0);
}

/* Rows of bytes that do not fill a segment are taken only if that costs less than `other_cost`. */
static bool choose_transpose(pvi_read_schedule *reading, const pvi_operand *operand,
                             const pvi_grid *tiles, float other_cost) {
    const pvi_layout *layout = &reading->layout;
    const int bits = operand->format.bits;
    const int64_t unit = layout->dim[0].step == bits ? layout->dim[0].size : 1;
    const int64_t unit_bytes = pvi_lane_bytes(reading, unit);
    if (!pvi_is_power_of_two(unit) || unit_bytes > PVI_SEGMENT_BYTES ||
        (unit > 1 && !layout->dim[0].whole)) {
        return false;
    }
    const int dim = find_column_dim(layout, unit, unit * bits);
    const bool moves_bytes = pvi_is_power_of_two(bits) && unit * bits >= 8 &&
                             steps_are_bytes(layout, operand, tiles, unit);
    const int64_t columns = layout->dim[dim].size;
    const int64_t moved_bytes = moves_bytes ? unit * bits / 8 : unit_bytes;
    const bool has_enough =
        columns * moved_bytes >= PVI_SEGMENT_BYTES ||
        (dim != 0 && moves_bytes && moved_bytes <= 2 && columns >= PVI_TUNE_MIN_SHORT_COLUMNS &&
         bit_transpose_cost(count_below(layout, dim) / unit, columns) < other_cost * (float)unit);
    if (dim == 0 || !has_enough || (!moves_bytes && unit > 1 && layout->dim[dim].step < 0)) {
        return false;
    }
    reading->method = moves_bytes ? PVI_TRANSPOSE_BYTES : PVI_TRANSPOSE_LANES;
    reading->unit = unit;
    reading->column_dim = dim;
    choose_row_pattern(reading, !moves_bytes && layout->dim[dim].step < 0 ? -bits : bits);
    return true;
}

typedef struct bit_columns {
    int column_dim;
    int group_dim;
    float cost;
} bit_columns;

static bit_columns weigh_columns(const pvi_read_schedule *reading, int column_dim, int group_dim) {
    const pvi_dim *dim = reading->layout.dim;
    const bool has_groups = group_dim != 0;
    const int64_t in_group = has_groups ? dim[group_dim].size : 1;
    const int64_t width = (in_group - 1) * pvi_abs(dim[group_dim].step) + reading->format.bits;
    const int64_t rows = count_below(&reading->layout,
                                     has_groups ? (int)pvi_min(column_dim, group_dim) : column_dim);
    const int64_t groups = pvi_groups_per_load(dim[column_dim].step, dim[column_dim].size, width);
    const bool fits = groups > 0 && rows <= PVI_MAX_TRANSPOSE_ROWS &&
                      rows >= (has_groups ? 4 * pvi_kernels_current()->f32_lanes
                                          : PVI_TUNE_MIN_BIT_TRANSPOSE_ROWS) &&
                      (!has_groups || width <= pvi_abs(dim[column_dim].step));
    return (bit_columns){column_dim, group_dim,
                         fits ? bit_transpose_cost(rows, groups * in_group) : INFINITY};
}

/* Finds the columns that the bit transpose reads at the least cost for each code. */
static bit_columns find_bit_columns(const pvi_read_schedule *reading) {
    const int rank = reading->format.bits <= 16 ? reading->layout.rank : 0;
    bit_columns best = {0, 0, INFINITY};
    for (int column_dim = 1; column_dim < rank; column_dim++) {
        for (int group_dim = 0; group_dim < rank; group_dim++) {
            const bit_columns other = weigh_columns(reading, column_dim, group_dim);
            best = group_dim != column_dim && other.cost < best.cost ? other : best;
        }
    }
    return best;
}

static void choose_bit_transpose(pvi_read_schedule *reading, bit_columns columns) {
    reading->column_dim = columns.column_dim;
    reading->group_dim = columns.group_dim;
    reading->method = PVI_TRANSPOSE_BITS;
    reading->unit = 1;
}

static void choose_pattern(pvi_read_schedule *reading, int64_t bit) {
    const pvi_layout *layout = &reading->layout;
    const bool has_long_runs =
        layout->dim[0].step == reading->format.bits &&
        pvi_lane_bytes(reading, layout->dim[0].size) >= PVI_TUNE_LONG_RUN_BYTES;
    if (has_long_runs && pvi_runs_are_lanes(reading)) {
        reading->pattern_depth = 0;
        return;
    }
    int depth = layout->rank;
    while (depth > 0 && !pvi_pattern_init(&reading->pattern, reading->format, reading->gapless,
                                          layout->dim, depth, bit)) {
        depth--;
    }
    /* Long series of lanes that each need a load of their own are simply copied. */
    const bool copies = depth > 0 && pvi_runs_are_lanes(reading) &&
                        layout->dim[0].size >= PVI_TUNE_MIN_TILE_ROWS &&
                        pvi_codes_per_load(&reading->pattern, bit) < 2;
    reading->pattern_depth = copies ? 0 : depth;
    /* So are short runs, where no pattern takes several of them. */
    if (depth == 1 && layout->rank > 1 && pvi_runs_are_lanes(reading) &&
        layout->dim[0].step == reading->format.bits) {
        reading->pattern_depth = 0;
    }
}

/* What reading in the lanes' order costs for each code. */
static float cost_in_order(const pvi_read_schedule *reading, int64_t bit) {
    const pvi_layout *layout = &reading->layout;
    const int depth = reading->pattern_depth;
    if (depth == 0) {
        const int64_t run = layout->dim->step == reading->format.bits ? layout->dim->size : 1;
        return pvi_runs_are_lanes(reading) ? PVI_TUNE_LOAD_COST / (float)run : INFINITY;
    }
    const pvi_period *period = &reading->pattern.shuffles.period[bit & 7];
    const float loads = (float)period->shuffle_count / (float)period->length;
    const bool rows_are_alike = depth == layout->rank || layout->dim[depth].step % 8 == 0;
    return PVI_TUNE_LOAD_COST * loads * (layout->on_bytes ? 1.0F : 2.0F) +
           (rows_are_alike ? PVI_TUNE_GATHER_ROW_COST : PVI_TUNE_GATHER_CALL_COST) /
               (float)(reading->pattern.record_count * layout->dim[depth - 1].size);
}

static float lane_transpose_cost(const pvi_read_schedule *reading) {
    const pvi_layout *layout = &reading->layout;
    const int64_t count = count_below(layout, reading->column_dim);
    return 2 * PVI_TUNE_GATHER_CALL_COST /
               (float)(reading->unit * layout->dim[reading->column_dim].size) +
           PVI_TUNE_COLUMN_CODE_COST *
               (1 + (float)pvi_max(count, PVI_SEGMENT_BYTES) / (float)count);
}

/* Whether packed rows would each take a call of the gather, since they start at various bits, and
 * take no more room than their lanes. */
static bool gathers_each_run(const pvi_read_schedule *reading) {
    const pvi_layout *layout = &reading->layout;
    return layout->rank > 1 && reading->pattern_depth <= 1 &&
           pvi_abs(layout->dim->step) >= reading->format.bits &&
           pvi_abs(layout->dim->step) <= pvi_lane_bytes(reading, 8) && layout->dim[1].step % 8 != 0;
}

/* Whether a tile is many small matrices, each of which fits a period. */
static bool has_small_matrices(const pvi_layout *layout) {
    return layout->rank > 2 && count_below(layout, layout->rank - 1) <= PVI_MAX_PERIOD &&
           layout->dim[layout->rank - 1].size > 2;
}

/* Whether every tile is long runs that the `unpack` kernel takes, so that it needs no pattern. */
static bool unpacks_every_run(const pvi_layout *layout, const pvi_operand *operand,
                              const pvi_grid *tiles) {
    const pvi_dim *run = layout->dim;
    return pvi_has_unpack_kernel(operand->format) && run->step == operand->format.bits &&
           run->whole && run->size >= PVI_TUNE_LONG_PACKED_RUN_COUNT && (tiles->whole & 1) &&
           steps_are_bytes(layout, operand, tiles, run->size);
}

static void choose_method(pvi_read_schedule *reading, const pvi_operand *operand,
                          const pvi_grid *tiles) {
    if (unpacks_every_run(&reading->layout, operand, tiles)) {
        return;
    }
    if (has_small_matrices(&reading->layout)) {
        choose_pattern(reading, operand->start);
        if (reading->pattern_depth == reading->layout.rank) {
            return;
        }
    }
    if (choose_transpose(reading, operand, tiles, 0)) {
        if (reading->method == PVI_TRANSPOSE_LANES) {
            const bit_columns bits = find_bit_columns(reading);
            if (bits.cost < lane_transpose_cost(reading)) {
                choose_bit_transpose(reading, bits);
            }
        }
        return;
    }
    choose_pattern(reading, operand->start);
    const float cost = cost_in_order(reading, operand->start);
    const bit_columns bits = find_bit_columns(reading);
    if (choose_transpose(reading, operand, tiles, fminf(cost, bits.cost))) {
        return;
    }
    if (bits.cost < cost) {
        choose_bit_transpose(reading, bits);
    } else if (gathers_each_run(reading)) {
        reading->joins_runs = true;
        choose_row_pattern(reading, reading->layout.dim->step);
    }
}

/* Rows at a pitch that is no whole number of bytes start at several bits in turn. This adds the
 * shuffles for those, while there is room. */
static void prepare_row_starts(pvi_read_schedule *reading, const pvi_plan *plan,
                               const pvi_operand *operand) {
    pvi_shuffle_set *set = &reading->pattern.shuffles;
    const int top_axis = reading->layout.dim[reading->pattern_depth - 1].axis;
    for (int axis = top_axis + 1; axis < plan->rank; axis++) {
        const int64_t rows = operand->step[axis] % 8 == 0 ? 0 : pvi_min(plan->extent[axis], 8);
        for (int64_t row = 1; row < rows; row++) {
            const int64_t bit = operand->start + pvi_operand_offset(operand, axis, row);
            if (!pvi_shuffle_set_has(set, bit) && !pvi_shuffle_set_is_full(set)) {
                pvi_shuffle_set_add(set, &reading->pattern, bit);
            }
        }
    }
}

void pvi_schedule_reading(pvi_read_schedule *reading, const pvi_plan *plan, int role,
                          const pvi_grid *tiles, bool prepare) {
    const pvi_operand *operand = &plan->operand[role];
    reading->format = operand->format;
    pvi_layout_init(&reading->layout, operand, tiles);
    reading->is_lanes = reading->layout.rank == 1 && pvi_runs_are_lanes(reading) &&
                        reading->layout.dim[0].step == operand->format.bits;
    reading->may_point = true;
    reading->column_dim = reading->group_dim = 0;
    reading->joins_runs = false;
    reading->pattern_depth = 0;
    if (!prepare && pvi_runs_are_lanes(reading)) {
        /* Such codes are copied exactly, so a tiny job need not know what else may be read. */
        reading->span = (pvi_bounds){INT64_MAX, INT64_MIN};
        reading->gapless = false;
        return;
    }
    find_span(reading, plan, role);
    if (prepare && !reading->is_lanes) {
        choose_method(reading, operand, tiles);
    }
    if (reading->pattern_depth > 0 && reading->column_dim == 0 && !reading->joins_runs) {
        prepare_row_starts(reading, plan, operand);
    }
}
