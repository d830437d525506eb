/* Chooses among the three transposes, and the dimensions that are their columns. */
#include "cpu/schedule/transposing.h"

#include "cpu/tuning.h"

#include <math.h>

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
    const int64_t steps =
        pvi_step_bits(operand, unit > 1 ? layout->dim[0].axis + 1 : 0, tiles->rank);
    const bool moves_bytes =
        pvi_is_power_of_two(bits) && unit * bits >= 8 && (operand->start | steps) % 8 == 0;
    const int64_t columns = layout->dim[dim].size;
    const int64_t moved_bytes = moves_bytes ? unit * bits / 8 : unit_bytes;
    const bool has_enough =
        columns * moved_bytes >= PVI_SEGMENT_BYTES ||
        (dim != 0 && moves_bytes && moved_bytes <= 2 && columns >= PVI_TUNE_MIN_SHORT_COLUMNS &&
         bit_transpose_cost(pvi_count_below(layout, dim) / unit, columns) <
             other_cost * (float)unit);
    if (dim == 0 || !has_enough || (!moves_bytes && unit > 1 && layout->dim[dim].step < 0)) {
        return false;
    }
    reading->method = moves_bytes ? PVI_TRANSPOSE_BYTES : PVI_TRANSPOSE_LANES;
    reading->unit = unit;
    reading->column_dim = dim;
    pvi_choose_row_pattern(reading, !moves_bytes && layout->dim[dim].step < 0 ? -bits : bits);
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
    const int64_t rows = pvi_count_below(
        &reading->layout, has_groups ? (int)pvi_min(column_dim, group_dim) : column_dim);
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

static float lane_transpose_cost(const pvi_read_schedule *reading) {
    const pvi_layout *layout = &reading->layout;
    const int64_t count = pvi_count_below(layout, reading->column_dim);
    return 2 * PVI_TUNE_GATHER_CALL_COST /
               (float)(reading->unit * layout->dim[reading->column_dim].size) +
           PVI_TUNE_COLUMN_CODE_COST *
               (1 + (float)pvi_max(count, PVI_SEGMENT_BYTES) / (float)count);
}

bool pvi_try_long_columns(pvi_read_schedule *reading, const pvi_operand *operand,
                          const pvi_grid *tiles) {
    if (!choose_transpose(reading, operand, tiles, 0)) {
        return false;
    }
    if (reading->method == PVI_TRANSPOSE_LANES) {
        const bit_columns bits = find_bit_columns(reading);
        if (bits.cost < lane_transpose_cost(reading)) {
            choose_bit_transpose(reading, bits);
        }
    }
    return true;
}

bool pvi_try_short_columns(pvi_read_schedule *reading, const pvi_operand *operand,
                           const pvi_grid *tiles, float other_cost) {
    const bit_columns bits = find_bit_columns(reading);
    if (!choose_transpose(reading, operand, tiles, fminf(other_cost, bits.cost)) &&
        bits.cost < other_cost) {
        choose_bit_transpose(reading, bits);
    }
    return reading->column_dim != 0;
}
