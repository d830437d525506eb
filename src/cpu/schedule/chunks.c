#include "cpu/schedule/chunks.h"

#include "base/large.h"
#include "cpu/kernels/lanes.h"
#include "cpu/schedule/passes.h"
#include "cpu/tuning.h"
#include "plan/indices.h"
#include "plan/records.h"

/* Whether each operand's steps are whole bytes apart, so that a pointer can choose one. */
static bool steps_are_bytes(const pvi_plan *plan) {
    int64_t steps = 0;
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        steps |= pvi_plan_has(plan, role) && role != PVI_ORDINAL
                     ? plan->operand[role].step[plan->index_axis]
                     : 0;
    }
    return steps % 8 == 0;
}

static void cut(pvi_grid *grid, const pvi_plan *plan, int64_t count, int64_t most_steps) {
    if (plan->record) {
        pvi_grid_of_records(grid, plan,
                            (pvi_record_limits){count, pvi_max(count, PVI_TUNE_CHUNK_BYTES)});
        return;
    }
    pvi_grid_begin(grid, plan->rank, plan->extent);
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t room = axis == plan->index_axis ? pvi_min(count, most_steps) : count;
        (void)pvi_grid_grow(grid, axis, room, PVI_UNROLL);
        count = grid->whole >> axis & 1 || room < count ? count / grid->size[axis] : 1;
    }
}

static bool threads_own_bytes(const pvi_grid *boxes, const pvi_plan *plan) {
    if (pvi_holds_records(plan, PVI_DST)) {
        return pvi_records_on_bytes(plan);
    }
    const int axis = plan->index_axis;
    pvi_grid steps = *boxes;
    steps.extent[axis] = pvi_max(pvi_positions_of(plan, PVI_DST, axis), 1);
    steps.size[axis] = 1;
    steps.whole &= ~(1U << axis);
    return pvi_grid_owns_bytes(&steps, &plan->operand[PVI_DST]) &&
           (!plan->low_is_dst ||
            (pvi_grid_owns_bytes(&steps, &plan->operand[PVI_LOW]) &&
             !pvi_operands_may_share_bytes(plan, 1U << PVI_DST | 1U << PVI_LOW)));
}

static void share(pvi_chunking *chunking, const pvi_plan *plan) {
    pvi_work *work = &chunking->work;
    const int64_t step_bits = pvi_abs(plan->operand[PVI_DST].step[plan->index_axis]);
    work->threads =
        work->threads > 1 && threads_own_bytes(&chunking->boxes, plan) ? work->threads : 1;
    chunking->shares_by_position = pvi_index_of(plan, PVI_DST) != PVI_NO_INDEX;
    chunking->position_shift = pvi_log2(8L * PVI_TUNE_SHARE_BYTES / step_bits);
    /* Each share by position looks at every step, so those are as few as can be. */
    const int64_t parts =
        (int64_t)work->threads * (chunking->shares_by_position ? 1 : PVI_TUNE_PARTS_PER_THREAD);
    chunking->shares =
        work->threads > 1 ? pvi_ceil_div(parts, pvi_grid_box_count(&chunking->boxes)) : 1;
}

void pvi_choose_chunks(pvi_chunking *chunking, const pvi_plan *plan) {
    const int axis = plan->index_axis;
    pvi_grid *grid = &chunking->boxes;
    pvi_measure_work(&chunking->work, plan, false);
    int64_t count = 8L *
                    (pvi_is_always_large() ? PVI_TUNE_TEST_CHUNK_BYTES : PVI_TUNE_CHUNK_BYTES) /
                    pvi_max(plan->conv.from.bits, plan->conv.to.bits);
    int64_t below = 1;
    for (int inner = 0; inner < axis; inner++) {
        below *= plan->extent[inner];
    }
    if (2 * below > count && steps_are_bytes(plan)) {
        chunking->steps = 1;
        cut(grid, plan,
            chunking->work.threads > 1 ? pvi_part_size(&chunking->work, plan)
                                       : pvi_plan_count(plan),
            1);
    } else {
        do {
            cut(grid, plan, count, PVI_CHUNK_STEPS);
            count /= 2;
        } while (pvi_box_buffer_bytes(grid, plan, PVI_LINE_BYTES) > PVI_CHUNK_BUFFER_BYTES);
        chunking->steps = pvi_min(grid->size[axis], PVI_CHUNK_STEPS);
    }
    grid->count /= grid->size[axis];
    pvi_grid_set_size(grid, axis, plan->extent[axis]);
    share(chunking, plan);
}

/* Whether threads that own their steps of dst own those of the parameters too. */
static bool threads_own_params(const pvi_plan *plan) {
    uint32_t outputs = 1U << PVI_DST | 1U << PVI_LOW;
    for (int role = PVI_FIRST_PARAM; role < PVI_FIRST_PARAM + PVI_GLOBAL_SCALE; role++) {
        if (pvi_plan_has(plan, role) &&
            (pvi_index_of(plan, role) != pvi_index_of(plan, PVI_DST) ||
             plan->operand[role].format.bits % 8 != 0 || !steps_are_bytes(plan) ||
             plan->operand[role].start % 8 != 0)) {
            return false;
        }
        outputs |= 1U << role;
    }
    return !pvi_operands_may_share_bytes(plan, outputs);
}

bool pvi_chunks_compute_scales(const pvi_plan *plan, const pvi_scale_config *config) {
    if (plan->operand[PVI_SCALE_ROLE].step[plan->index_axis] == 0 ||
        !pvi_chunk_computes_scales(plan, config)) {
        return false;
    }
    pvi_chunking chunking;
    pvi_choose_chunks(&chunking, plan);
    return pvi_grid_box_count(&chunking.boxes) == 1 &&
           (chunking.work.threads == 1 || threads_own_params(plan));
}
