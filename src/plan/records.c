#include "plan/records.h"

#include "base/order.h"
#include "plan/indices.h"

enum {
    /* A row is cut at a multiple of so many groups where it can be, which keeps boxes aligned. */
    ROUND_GROUPS = 64,
    /* A box that is long on two axes has about this many values of each row. */
    TRANSPOSED_ROW_VALUES = 256
};

void pvi_plan_set_records(pvi_plan *plan, int role, const pv_view *bytes,
                          const pvi_record *record) {
    const int row_axis = plan->rank - bytes->rank;
    const int records = row_axis == 1 && record->length % 2 != 0 ? 2 : 1;
    plan->record = record;
    plan->record_role = (uint8_t)role;
    plan->row_axis = (uint8_t)row_axis;
    pvi_operand *operand = &plan->operand[role];
    operand->step[0] = 0;
    operand->block[0] = 1;
    operand->phase[0] = 0;
    operand->format = role == PVI_DST ? plan->conv.to : plan->conv.from;
    operand->step[row_axis] = 8L * records * record->bytes;
    operand->block[row_axis] = records * record->length >> row_axis;
    if (plan->extent[row_axis] == 1) {
        pvi_operand *values = &plan->operand[pvi_values_role(plan)];
        values->step[row_axis] = values->format.bits << row_axis;
    }
}

void pvi_records_as_bytes(pvi_operand *bytes, int64_t *extent, const pvi_plan *plan) {
    const int64_t row_bytes = pvi_row_bytes(plan, plan->extent);
    *bytes = plan->operand[plan->record_role];
    bytes->format = pvi_format_of(PV_U8);
    bytes->step[plan->row_axis] = 8;
    bytes->block[plan->row_axis] = 1;
    memmove(extent, plan->extent, (size_t)plan->rank * sizeof *extent);
    extent[0] = 1;
    extent[plan->row_axis] = row_bytes;
}

void pvi_grid_of_records(pvi_grid *grid, const pvi_plan *plan, pvi_record_limits limits) {
    const int row_axis = plan->row_axis;
    const pvi_operand *records = &plan->operand[plan->record_role];
    const int64_t group = records->block[row_axis];
    const int values_role = pvi_values_role(plan);
    int64_t room = pvi_max(
        pvi_min(limits.values / (group << row_axis), limits.bytes / (records->step[row_axis] / 8)),
        1);
    int64_t row_room = room;
    if (!pvi_values_are_dense(plan) &&
        pvi_plan_fastest_axis(plan, values_role, row_axis) > row_axis) {
        const int64_t rows = pvi_plan_count(plan) / pvi_row_values(plan, plan->extent);
        row_room = pvi_min(room, pvi_max(pvi_ceil_div(TRANSPOSED_ROW_VALUES, group), room / rows));
    }
    pvi_grid groups;
    pvi_grid_begin(&groups, 1, &(int64_t){pvi_ceil_div(plan->extent[row_axis], group)});
    (void)pvi_grid_grow(&groups, 0, row_room, ROUND_GROUPS);
    room = groups.whole || row_room < room ? room / groups.count : 1;

    pvi_grid_begin(grid, plan->rank, plan->extent);
    if (row_axis > 0) {
        pvi_grid_set_size(grid, 0, 2);
    }
    pvi_grid_set_size(grid, row_axis, pvi_min(groups.count * group, plan->extent[row_axis]));
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, plan->operand[values_role].step, plan->rank);
    for (int place = 0; place < plan->rank; place++) {
        const int axis = pvi_values_are_dense(plan) ? place : order[place];
        room = axis > row_axis ? pvi_grid_grow(grid, axis, room, ROUND_GROUPS) : room;
    }
}

/* The type of a whole lane, which can stand for the codes in it. */
static pvi_format lane_format(const pvi_plan *plan) {
    const pvi_format codes = plan->operand[plan->record_role].format;
    const int bits = 8 * plan->record->lane_bytes;
    return codes.bits == bits ? codes : pvi_format_of(pv_uint(bits));
}

void pvi_plan_split_at_lanes(pvi_plan *plan, void *buffer, pvi_plan *records) {
    const pvi_format whole = lane_format(plan);
    pvi_operand lanes = pvi_dense_operand(plan, whole, buffer);
    *records = *plan;
    records->roles = 1U << PVI_DST | 1U << PVI_SRC;
    records->lists = plan->lists & PVI_INDEX_LISTS;
    records->conv = (pvi_conversion){.from = whole, .to = whole, .action = PVI_KEEP_BITS};
    records->operand[pvi_values_role(plan)] = lanes;
    records->operand[plan->record_role].format = whole;
    pvi_plan_unplace(records, pvi_values_role(plan));
    pvi_plan_unplace(plan, plan->record_role);
    pvi_plan_simplify(records);

    /* Unsigned codes are read faster as whole lanes, and have the same values. */
    pvi_conversion *conv = &plan->conv;
    if (plan->record_role == PVI_SRC && conv->from.family == PVI_UNSIGNED &&
        conv->level_count == 0 && conv->shift == 0 && conv->action != PVI_KEEP_BITS &&
        !pvi_has_table(conv)) {
        conv->from = whole;
    }
    lanes.format = plan->record_role == PVI_SRC ? conv->from : conv->to;
    plan->operand[plan->record_role] = lanes;
    plan->clipped = plan->record->conversion_counts ? plan->clipped : NULL;
    plan->record = NULL;
    pvi_plan_simplify(plan);
}
