/* Chooses among copying runs, gathering with a pattern, and three ways to transpose. */
#include "cpu/schedule/reading.h"

#include "cpu/tuning.h"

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
    int64_t stray_bits = operand->start;
    for (int axis = unit > 1 ? layout->dim[0].axis + 1 : 0; axis < tiles->rank; axis++) {
        stray_bits |= operand->step[axis];
    }
    return (stray_bits & 7) == 0;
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

static bool choose_transpose(pvi_read_schedule *reading, const pvi_operand *operand,
                             const pvi_grid *tiles) {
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
    if (dim == 0 || layout->dim[dim].size * unit_bytes < PVI_SEGMENT_BYTES ||
        (!moves_bytes && unit > 1 && layout->dim[dim].step < 0) ||
        (moves_bytes && layout->dim[dim].size * unit * bits / 8 < PVI_SEGMENT_BYTES)) {
        return false;
    }
    reading->method = moves_bytes ? PVI_TRANSPOSE_BYTES : PVI_TRANSPOSE_LANES;
    reading->unit = unit;
    reading->column_dim = dim;
    const pvi_dim row = {.step = moves_bytes || layout->dim[dim].step > 0 ? bits : -bits};
    reading->pattern_depth =
        !pvi_runs_are_lanes(reading) &&
        pvi_pattern_init(&reading->pattern, reading->format, reading->gapless, &row, 1, 0);
    return true;
}

static void try_bit_transpose(pvi_read_schedule *reading) {
    const pvi_layout *layout = &reading->layout;
    int64_t most = 0;
    int64_t rows = layout->dim[0].size;
    for (int i = 1; i < layout->rank && rows <= PVI_MAX_TRANSPOSE_ROWS; i++) {
        const int64_t columns = pvi_bit_transpose_columns(layout->dim[i].step, layout->dim[i].size);
        if (rows >= PVI_TUNE_MIN_BIT_TRANSPOSE_ROWS && columns > most) {
            most = columns;
            reading->column_dim = i;
            reading->method = PVI_TRANSPOSE_BITS;
            reading->unit = 1;
        }
        rows *= layout->dim[i].size;
    }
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

/* The codes that one gather reads of a tile. */
static int64_t gathered_count(const pvi_read_schedule *reading) {
    const pvi_dim *dim = reading->layout.dim;
    int64_t count = reading->pattern_depth > 0 ? dim->size : 1;
    for (int i = 1; i < reading->pattern_depth; i++) {
        count *= dim[i].size;
    }
    return count;
}

/* Whether gathers would be mostly set-up, or mostly loads. */
static bool has_poor_gathers(const pvi_read_schedule *reading, int64_t bit) {
    return gathered_count(reading) < PVI_TUNE_SHORT_GATHER_COUNT ||
           pvi_codes_per_load(&reading->pattern, bit) < 2;
}

/* Whether a tile is many small matrices, each of which fits a period. */
static bool has_small_matrices(const pvi_layout *layout) {
    int64_t count = 1;
    for (int i = 0; i < layout->rank - 1; i++) {
        count *= layout->dim[i].size;
    }
    return layout->rank > 2 && count <= PVI_MAX_PERIOD && layout->dim[layout->rank - 1].size > 2;
}

/* Whether every tile is long runs that the `unpack` kernel takes, so that it needs no pattern. */
static bool unpacks_every_run(const pvi_layout *layout, const pvi_operand *operand,
                              const pvi_grid *tiles) {
    const pvi_dim *run = layout->dim;
    return pvi_has_unpack_kernel(operand->format) && run->step == operand->format.bits &&
           run->whole && run->size >= PVI_TUNE_SHORT_GATHER_COUNT && (tiles->whole & 1) &&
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
    const bool transposes = choose_transpose(reading, operand, tiles);
    if (!transposes) {
        choose_pattern(reading, operand->start);
    }
    if (pvi_suits_bit_transpose(operand->format) &&
        (transposes ? reading->method == PVI_TRANSPOSE_LANES
                    : has_poor_gathers(reading, operand->start))) {
        try_bit_transpose(reading);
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
    reading->column_dim = 0;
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
    if (reading->pattern_depth > 0 && reading->column_dim == 0) {
        prepare_row_starts(reading, plan, operand);
    }
}
