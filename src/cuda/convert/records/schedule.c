/* Schedules a plan with records. One kernel takes the usual jobs in one step. Any other goes
 * through scratch memory a box at a time: its records are copied there if they do not start on
 * bytes, and it is split at its lanes (see plan/records.h). */
#include "cuda/convert/records/builder.h"
#include "cuda/tuning.h"

#include <stdlib.h>

static const char *find_obstacle(const pvi_plan *plan) {
    if (!pvi_records_on_bytes(plan)) {
        return "one step needs records that start on bytes";
    }
    if (pvi_has_table(&plan->conv)) {
        return "one step takes no table";
    }
    if (!pvi_values_are_dense(plan)) {
        return "one step needs rows of values that are dense and run forward";
    }
    return plan->record->is_scaled ? pvi_scaled_records_obstacle(plan)
                                   : pvi_plain_records_obstacle(plan);
}

bool pvi_records_take_steps(const pvi_plan *plan) {
    /* The kernels find a parameter by the step's own number. */
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        if (pvi_plan_has(plan, role) && pvi_index_of(plan, role) != PVI_NO_INDEX &&
            plan->operand[role].step[plan->index_axis] != 0) {
            return false;
        }
    }
    return pvi_kernels_take_positions(plan) && plan->rank < PVI_MAX_AXES && !find_obstacle(plan);
}

static pv_status schedule_one_step(const pvi_plan *plan, pvi_scheduler *scheduler) {
    return plan->record->is_scaled ? pvi_schedule_scaled_records(plan, scheduler)
                                   : pvi_schedule_plain_records(plan, scheduler);
}

/* Kernels index a launch in 32 bits, with room for threads that are idle. */
static void cut(pvi_grid *grid, const pvi_plan *plan, bool has_two_steps) {
    const int64_t scratch =
        pvi_is_always_large() ? PVI_RECORD_TEST_SCRATCH_BYTES : PVI_RECORD_SCRATCH_BYTES;
    pvi_grid_of_records(
        grid, plan,
        has_two_steps ? (pvi_record_limits){scratch / plan->record->lane_bytes, scratch}
                      : (pvi_record_limits){PVI_LAUNCH_COMPONENTS / 8, PVI_LAUNCH_COMPONENTS / 8});
}

static int64_t lanes_bytes_of(const pvi_grid *grid, const pvi_plan *plan) {
    return pvi_round_up(grid->count * plan->record->lane_bytes, PVI_SECTOR_BITS);
}

int64_t pvi_records_scratch_bytes(const pvi_plan *plan) {
    if (!find_obstacle(plan)) {
        return 0;
    }
    pvi_grid grid;
    cut(&grid, plan, true);
    const int64_t length = pvi_row_values(plan, grid.size);
    const int64_t copied =
        grid.count / length * pvi_ceil_div(length, plan->record->length) * plan->record->bytes;
    return lanes_bytes_of(&grid, plan) + (pvi_records_on_bytes(plan) ? 0 : copied);
}

/* The plans of a box are too large for the stack that scheduling a conversion leaves. */
typedef struct box_plans {
    pvi_plan conversion;
    pvi_plan records;
    pvi_plan copy;
} box_plans;

static pv_status schedule_reversed(pvi_plan *copy, pvi_scheduler *scheduler) {
    pvi_plan_reverse_copy(copy);
    const pv_status status = pvi_schedule_conversion(copy, scheduler);
    pvi_plan_reverse_copy(copy);
    return status;
}

static pv_status schedule_two_steps(box_plans *plans, uint8_t *lanes, uint8_t *bytes,
                                    pvi_scheduler *scheduler) {
    pvi_plan *records = &plans->records;
    pvi_plan_split_at_lanes(&plans->conversion, lanes, records);
    const bool copies = !pvi_records_on_bytes(records);
    if (copies) {
        pvi_plan_redirect(records, records->record_role, bytes, &plans->copy);
    }
    if (records->record_role == PVI_SRC) {
        PVI_TRY(copies ? pvi_schedule_conversion(&plans->copy, scheduler) : PV_OK);
        PVI_TRY(schedule_one_step(records, scheduler));
        return pvi_schedule_conversion(&plans->conversion, scheduler);
    }
    PVI_TRY(copies && pvi_keeps_bits(records, PVI_DST) ? schedule_reversed(&plans->copy, scheduler)
                                                       : PV_OK);
    PVI_TRY(pvi_schedule_conversion(&plans->conversion, scheduler));
    PVI_TRY(schedule_one_step(records, scheduler));
    return copies ? pvi_schedule_conversion(&plans->copy, scheduler) : PV_OK;
}

pv_status pvi_schedule_records(const pvi_plan *plan, uint8_t *scratch, pvi_scheduler *scheduler) {
    const char *obstacle = find_obstacle(plan);
    pvi_grid grid;
    cut(&grid, plan, obstacle != NULL);
    if (!obstacle && pvi_grid_box_count(&grid) == 1) {
        return schedule_one_step(plan, scheduler);
    }
    pvi_note_reason(scheduler, obstacle);
    box_plans *plans = malloc(sizeof *plans);
    pv_status status = plans ? PV_OK : PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a schedule");
    for (int64_t number = 0; status == PV_OK && number < pvi_grid_box_count(&grid); number++) {
        pvi_box box;
        pvi_grid_box(&grid, number, &box);
        pvi_plan_of_box(&plans->conversion, plan, &box);
        status = obstacle ? schedule_two_steps(plans, scratch,
                                               scratch + lanes_bytes_of(&grid, plan), scheduler)
                          : schedule_one_step(&plans->conversion, scheduler);
    }
    free(plans);
    return status;
}
