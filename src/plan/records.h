/* Plans whose dst or src is rows of records (codec/record.h). Such a plan counts values.
 *
 * Its rows lie along `row_axis`. That is axis 0, unless the values are complex and have gaps; then
 * axis 0 has their two parts. No pass turns or moves those axes. Along the row the records' operand
 * has blocks, as a parameter does: each is a *group*, of one record or two, and a plan is cut only
 * between groups. The operand's format is that of the codes in the lanes. */
#ifndef PVI_PLAN_RECORDS_H
#define PVI_PLAN_RECORDS_H

#include "plan/grid.h"

static inline bool pvi_holds_records(const pvi_plan *plan, int role) {
    return plan->record && plan->record_role == role;
}

static inline int pvi_values_role(const pvi_plan *plan) {
    return plan->record_role == PVI_DST ? PVI_SRC : PVI_DST;
}

/* The values in a row of a box that has these extents. */
static inline int64_t pvi_row_values(const pvi_plan *plan, const int64_t *extent) {
    return extent[plan->row_axis] << plan->row_axis;
}

static inline int64_t pvi_row_bytes(const pvi_plan *plan, const int64_t *extent) {
    return pvi_record_row_bytes(plan->record, pvi_row_values(plan, extent));
}

/* Whether each row of values is dense, and runs forward. */
static inline bool pvi_values_are_dense(const pvi_plan *plan) {
    const pvi_operand *values = &plan->operand[pvi_values_role(plan)];
    return plan->row_axis == 0 && values->step[0] == values->format.bits;
}

/* Whether the plan writes a side, and needs what that held before: the bits of no value. */
static inline bool pvi_keeps_bits(const pvi_plan *plan, int side) {
    return side == PVI_DST && pvi_holds_records(plan, side) &&
           (plan->record->has_gaps ||
            pvi_row_values(plan, plan->extent) % plan->record->length != 0);
}

/* Whether each row of records starts on a byte. */
static inline bool pvi_records_on_bytes(const pvi_plan *plan) {
    return pvi_operand_alignment(plan, plan->record_role, 0, 8) == 8;
}

/* Turns an array of a plan that has both, and its conversion, into rows of records. The plan was
 * begun over the values. */
void pvi_plan_set_records(pvi_plan *plan, int role, const pv_view *bytes, const pvi_record *record);

/* Describes the records as a plain array of u8, with its own extents. */
void pvi_records_as_bytes(pvi_operand *bytes, int64_t *extent, const pvi_plan *plan);

/* Limits on a box. Part of a group counts as all of it. */
typedef struct pvi_record_limits {
    int64_t values;
    int64_t bytes;
} pvi_record_limits;

/* Cuts a plan into the largest boxes within the limits, though never below a group. Where the
 * values run along another axis than the row, a box is long on both. */
void pvi_grid_of_records(pvi_grid *grid, const pvi_plan *plan, pvi_record_limits limits);

/* Splits a plan in two simplified ones, which meet in a buffer of lanes. `*plan` becomes an
 * ordinary conversion, and `*records` has dense values and converts nothing. */
void pvi_plan_split_at_lanes(pvi_plan *plan, void *buffer, pvi_plan *records);

#endif
