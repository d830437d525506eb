#include "cuda/indexed.h"

#include "base/error.h"
#include "cuda/convert/convert.h"
#include "cuda/gpu.h"
#include "cuda/reduce/reduce.h"
#include "cuda/tuning.h"
#include "plan/indexed_scales.h"
#include "plan/indices.h"
#include "plan/records.h"

#include <stdlib.h>

enum {
    ALIGN_BYTES = 256
};

/* These plans are too large for the stack that scheduling a conversion leaves. */
typedef struct indexed_plans {
    pvi_plan whole;
    pvi_plan box;
    pvi_plan records;
    pvi_plan copy;
    pvi_plan scatters[2];
} indexed_plans;

/* ---- Through scratch memory ---- */

static bool counts_values(const pvi_plan *plan) {
    return plan->clipped && !plan->counts_only_steps;
}

/* An ordinary plan would also count the values of steps that are skipped. */
static bool goes_through_scratch(const pvi_plan *plan) {
    return plan->record
               ? !pvi_records_take_steps(plan)
               : (!counts_values(plan) && pvi_plan_reaches(plan, PVI_INDEX_SCRATCH_COMPONENTS) &&
                  !pvi_copies_steps_in_units(plan) && !pvi_any_rows_take_steps(plan) &&
                  !pvi_plan_moves_bits(plan));
}

static void cut(pvi_grid *grid, const pvi_plan *plan) {
    const int64_t bytes =
        pvi_is_always_large() ? PVI_RECORD_TEST_SCRATCH_BYTES : PVI_INDEX_SCRATCH_BYTES;
    int64_t room = 8 * bytes / pvi_max(pvi_max(plan->conv.from.bits, plan->conv.to.bits), 8);
    if (plan->record) {
        pvi_grid_of_records(grid, plan, (pvi_record_limits){room, bytes});
        return;
    }
    pvi_grid_begin(grid, plan->rank, plan->extent);
    for (int axis = 0; axis < plan->rank; axis++) {
        room = pvi_grid_grow(grid, axis, room, PVI_LAUNCH_CUT_INDICES);
    }
}

static int64_t lanes_bytes(const pvi_grid *grid, const pvi_plan *plan) {
    return plan->record ? pvi_round_up(grid->count * plan->record->lane_bytes, ALIGN_BYTES) : 0;
}

/* A box of records may be split at its lanes here, or by the records' own two steps. Those get
 * their bytes aligned, and so need no more. */
static int64_t box_scratch_bytes(const pvi_plan *plan) {
    pvi_grid grid;
    cut(&grid, plan);
    return lanes_bytes(&grid, plan) + pvi_box_buffer_bytes(&grid, plan, ALIGN_BYTES);
}

/* Gathers the inputs that an index places, and has the outputs written to buffers. */
static pv_status take_out_indices(indexed_plans *plans, pvi_plan *plan, uint8_t *buffer,
                                  int *scatter_count, pvi_scheduler *scheduler) {
    *scatter_count = 0;
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        const bool is_written = role == PVI_DST || (role == PVI_LOW && plan->low_is_dst);
        if (!pvi_plan_has(plan, role) || role == PVI_ORDINAL) {
            continue;
        }
        const bool is_placed = pvi_index_of(plan, role) != PVI_NO_INDEX &&
                               plan->operand[role].step[plan->index_axis] != 0;
        if (!is_written && !is_placed &&
            !(pvi_holds_records(plan, role) && !pvi_records_on_bytes(plan))) {
            continue;
        }
        const int64_t bytes = pvi_plan_packed_bytes(plan, role);
        pvi_plan *copy = is_written ? &plans->scatters[(*scatter_count)++] : &plans->copy;
        pvi_plan_redirect(plan, role, buffer, copy);
        buffer += pvi_round_up(bytes, ALIGN_BYTES);
        if (pvi_keeps_bits(plan, role)) {
            plans->copy = *copy;
            pvi_plan_reverse_copy(&plans->copy);
        }
        PVI_TRY(!is_written || pvi_keeps_bits(plan, role)
                    ? pvi_schedule_conversion(&plans->copy, scheduler)
                    : PV_OK);
    }
    plan->lists &= (uint8_t)~PVI_INDEX_LISTS;
    pvi_plan_simplify(plan);
    return PV_OK;
}

/* Converts the values of the steps that are not skipped into lanes, and leaves zeros in the others,
 * which no record clips. `plans->records` is what remains to be done. */
static pv_status convert_to_lanes(indexed_plans *plans, uint8_t *lanes, pvi_scheduler *scheduler) {
    pvi_plan_split_at_lanes(&plans->box, lanes, &plans->records);
    const pvi_operand *codes = &plans->records.operand[PVI_SRC];
    plans->copy =
        (pvi_plan){.rank = 1,
                   .roles = 1U << PVI_DST,
                   .extent = {pvi_plan_count(&plans->box)},
                   .conv = {.from = codes->format, .to = codes->format, .action = PVI_FILL},
                   .levels = plans->box.levels};
    plans->copy.operand[PVI_DST] = pvi_dense_operand(&plans->copy, codes->format, lanes);
    PVI_TRY(pvi_schedule_conversion(&plans->copy, scheduler));
    return pvi_schedule_conversion(&plans->box, scheduler);
}

static pv_status schedule_box(indexed_plans *plans, uint8_t *lanes, uint8_t *buffers,
                              pvi_scheduler *scheduler) {
    pvi_plan *plan = &plans->box;
    if (plan->clipped) {
        PVI_TRY(convert_to_lanes(plans, lanes, scheduler));
        plan = &plans->records;
    }
    int scatter_count;
    PVI_TRY(take_out_indices(plans, plan, buffers, &scatter_count, scheduler));
    PVI_TRY(plan->record ? pvi_schedule_records(plan, lanes, scheduler)
                         : pvi_schedule_conversion(plan, scheduler));
    for (int piece = 0; piece < scatter_count; piece++) {
        PVI_TRY(pvi_schedule_conversion(&plans->scatters[piece], scheduler));
    }
    return PV_OK;
}

static pv_status schedule_boxes(indexed_plans *plans, uint8_t *scratch, pvi_scheduler *scheduler) {
    pvi_grid grid;
    cut(&grid, &plans->whole);
    pvi_note_reason(scheduler,
                    "with indices, one kernel takes only plain rows of a few vectors or more");
    for (int64_t number = 0; number < pvi_grid_box_count(&grid); number++) {
        pvi_box box;
        pvi_grid_box(&grid, number, &box);
        pvi_plan_of_box(&plans->box, &plans->whole, &box);
        PVI_TRY(
            schedule_box(plans, scratch, scratch + lanes_bytes(&grid, &plans->whole), scheduler));
    }
    return PV_OK;
}

/* ---- Computed scales ---- */

__attribute__((noinline)) static int64_t scales_scratch_bytes(const pvi_plan *plan,
                                                              const pvi_scale_config *config) {
    /* Only the alignment of the scratch memory matters here. */
    static _Alignas(ALIGN_BYTES) uint8_t nowhere[1];
    pvi_plan stage;
    (void)pvi_indexed_scales_stage(&stage, plan, nowhere, PVI_REDUCE_STAGE);
    return pvi_indexed_scales_bytes(plan) + pvi_gpu_scratch_bytes(&stage, config);
}

/* A step that loses its place in dst still counts toward a shared scale, and still writes one that
 * dst_index does not place. Those stages follow the indices as they were `given`. */
static pv_status schedule_scales(indexed_plans *plans, const pvi_plan *given,
                                 const pvi_scale_config *config, uint8_t *scratch,
                                 pvi_scheduler *scheduler) {
    uint8_t *beyond = scratch + pvi_indexed_scales_bytes(&plans->whole);
    for (int number = 0; number < PVI_INDEXED_SCALES_STAGES; number++) {
        const bool has_losers =
            number == PVI_GATHER_STAGE || pvi_index_of(given, PVI_SCALE_ROLE) != PVI_DST_INDEX;
        if (pvi_indexed_scales_stage(&plans->box, has_losers ? given : &plans->whole, scratch,
                                     number)) {
            PVI_TRY(number == PVI_REDUCE_STAGE
                        ? pvi_schedule_reduction(&plans->box, config, beyond, scheduler)
                        : pvi_schedule_conversion(&plans->box, scheduler));
        }
    }
    return PV_OK;
}

/* ---- The whole ---- */

/* The scales are done with their scratch memory before the conversion takes the same. */
int64_t pvi_indexed_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config) {
    if (config && pvi_fused_takes_steps(plan, config)) {
        return pvi_index_scratch_bytes(plan);
    }
    const bool has_boxes = pvi_plan_has(plan, PVI_DST) && goes_through_scratch(plan);
    return pvi_index_scratch_bytes(plan) + pvi_max(config ? scales_scratch_bytes(plan, config) : 0,
                                                   has_boxes ? box_scratch_bytes(plan) : 0);
}

static pv_status schedule_all(indexed_plans *plans, const pvi_plan *given,
                              const pvi_scale_config *config, uint8_t *scratch,
                              pvi_scheduler *scheduler) {
    pvi_plan *plan = &plans->whole;
    *plan = *given;
    const bool has_boxes = pvi_plan_has(plan, PVI_DST) && goes_through_scratch(plan);
    const int64_t index_bytes = pvi_index_scratch_bytes(plan);
    PVI_TRY(pvi_schedule_indices(plan, scratch, scheduler));
    if (config && pvi_fused_takes_steps(given, config)) {
        bool taken = false;
        return pvi_schedule_fused(plan, config, scheduler, &taken);
    }
    scratch = index_bytes != 0 ? scratch + index_bytes : scratch;
    PVI_TRY(config ? schedule_scales(plans, given, config, scratch, scheduler) : PV_OK);
    if (has_boxes) {
        return schedule_boxes(plans, scratch, scheduler);
    }
    if (plan->record) {
        return pvi_schedule_records(plan, NULL, scheduler);
    }
    return pvi_plan_has(plan, PVI_DST) ? pvi_schedule_conversion(plan, scheduler) : PV_OK;
}

pv_status pvi_schedule_indexed(const pvi_plan *plan, const pvi_scale_config *config,
                               uint8_t *scratch, pvi_scheduler *scheduler) {
    indexed_plans *plans = malloc(sizeof *plans);
    if (!plans) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a schedule");
    }
    const pv_status status = schedule_all(plans, plan, config, scratch, scheduler);
    free(plans);
    return status;
}
