/* Chooses among copying runs, gathering with a pattern, joining rows, and a transpose. */
#include "cpu/schedule/reading.h"

#include "cpu/schedule/transposing.h"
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
    return layout->rank > 2 && pvi_count_below(layout, layout->rank - 1) <= PVI_MAX_PERIOD &&
           layout->dim[layout->rank - 1].size > 2;
}

/* Whether every tile is long runs that the `unpack` kernel takes, so that it needs no pattern. */
static bool unpacks_every_run(const pvi_layout *layout, const pvi_operand *operand,
                              const pvi_grid *tiles) {
    const pvi_dim *run = layout->dim;
    return pvi_has_unpack_kernel(operand->format) && run->step == operand->format.bits &&
           run->whole && run->size >= PVI_TUNE_LONG_PACKED_RUN_COUNT && (tiles->whole & 1) &&
           (operand->start | pvi_step_bits(operand, run->axis + 1, tiles->rank)) % 8 == 0;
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
    if (pvi_try_long_columns(reading, operand, tiles)) {
        return;
    }
    choose_pattern(reading, operand->start);
    if (!pvi_try_short_columns(reading, operand, tiles, cost_in_order(reading, operand->start)) &&
        gathers_each_run(reading)) {
        reading->joins_runs = true;
        pvi_choose_row_pattern(reading, reading->layout.dim->step);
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
