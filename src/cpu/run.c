/* Running a plan: on how many threads, and in what parts. */
#include "base/large.h"
#include "cpu/cpu.h"
#include "cpu/direct.h"
#include "cpu/reference.h"
#include "cpu/threads.h"
#include "cpu/work.h"

enum {
    GROUP_BITS = 4 /* that index a table */
};

/* Not inlined, so that its large frame is on the stack only once. */
__attribute__((noinline)) static void run_here(const pvi_plan *plan, pvi_job_size size) {
    pvi_pipeline pipeline;
    if (!pvi_pipeline_init(&pipeline, plan, size, plan->extent, 0)) {
        pvi_reference_run(plan);
        return;
    }
    pvi_box all;
    pvi_box_of_plan(&all, plan);
    pvi_pipeline_run(&pipeline, &all, 0);
    pvi_pipeline_finish(&pipeline);
}

static void run_part(void *context, int64_t number) {
    const pvi_work *work = context;
    pvi_box box;
    pvi_plan part;
    pvi_grid_box(&work->parts, number, &box);
    pvi_plan_of_box(&part, work->plan, &box);
    run_here(&part, work->size);
}

/* Returns false, with nothing done, if the parts of two pieces would share bytes. */
static bool run_on_threads(pvi_work *work) {
    const pvi_operand *dst = &work->plan->operand[PVI_DST];
    const pvi_operand *low = work->plan->low_is_dst ? &work->plan->operand[PVI_LOW] : NULL;
    int64_t part_count = pvi_work_divide(work, false);
    if (pvi_grid_owns_bytes(&work->parts, dst) &&
        (!low || (pvi_grid_owns_bytes(&work->parts, low) &&
                  !pvi_operands_may_share_bytes(work->plan, 1U << PVI_DST | 1U << PVI_LOW)))) {
        pvi_run_tasks(work->threads, run_part, work, 0, 1, part_count);
        return true;
    }
    if (low) {
        return false;
    }
    /* Neighbours share a byte, so they take turns. Of any two parts in a row one is longer than a
     * byte, and so every third can run at once. */
    part_count = pvi_work_divide(work, true);
    for (int turn = 0; turn < 3; turn++) {
        pvi_run_tasks(work->threads, run_part, work, turn, 3, part_count);
    }
    return true;
}

static void run_work(pvi_work *work) {
    if (work->threads == 1) {
        run_here(work->plan, work->size);
    } else if (!run_on_threads(work)) {
        static const int roles[] = {PVI_DST, PVI_LOW};
        for (int i = 0; i < 2; i++) {
            pvi_plan piece;
            pvi_plan_piece(&piece, work->plan, roles[i]);
            pvi_work piece_work = {.plan = &piece, .size = work->size, .threads = work->threads};
            (void)run_on_threads(&piece_work);
        }
    }
}

/* Codes of 1 or 2 bits that stay below a byte would be many lanes for few bytes. */
static bool can_group_codes(const pvi_work *work) {
    const pvi_plan *plan = work->plan;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    return work->size > PVI_JOB_TINY && plan->roles == (1U << PVI_DST | 1U << PVI_SRC) &&
           plan->conv.from.bits <= 2 && plan->conv.to.bits <= 4 && !plan->clipped &&
           plan->conv.action != PVI_KEEP_BITS && src->step[0] == plan->conv.from.bits &&
           dst->step[0] == plan->conv.to.bits && dst->format.bits == plan->conv.to.bits &&
           plan->extent[0] * src->step[0] % GROUP_BITS == 0;
}

/* Reads a nibble of codes as one, which the table turns into all their results. */
__attribute__((noinline)) static void run_in_groups(pvi_work *work) {
    pvi_plan groups = *work->plan;
    const int count = GROUP_BITS / groups.conv.from.bits;
    groups.extent[0] /= count;
    for (int role = PVI_DST; role <= PVI_SRC; role++) {
        groups.operand[role].format.bits = (uint8_t)(groups.operand[role].format.bits * count);
        groups.operand[role].step[0] *= count;
    }
    pvi_plan_simplify(&groups);
    pvi_work grouped = {.plan = &groups, .size = work->size, .threads = work->threads};
    run_work(&grouped);
}

static void measure_and_run(const pvi_plan *plan) {
    pvi_work work;
    pvi_work_measure(&work, plan);
    (can_group_codes(&work) ? run_in_groups : run_work)(&work);
}

static bool has_byte_rows(const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    int64_t stray_bits = operand->start | plan->extent[0] * operand->format.bits;
    for (int axis = 1; axis < plan->rank; axis++) {
        stray_bits |= operand->step[axis];
    }
    return operand->step[0] == operand->format.bits && (stray_bits & 7) == 0;
}

/* A copy of packed rows that are whole bytes has no need to unpack them. */
static bool is_packed_copy(const pvi_plan *plan) {
    const pvi_format format = plan->operand[PVI_DST].format;
    return pvi_plan_moves_bits(plan) && !pvi_is_lane_format(format) &&
           format.bits == plan->conv.to.bits && format.bits == plan->operand[PVI_SRC].format.bits &&
           has_byte_rows(plan, PVI_DST) && has_byte_rows(plan, PVI_SRC);
}

__attribute__((noinline)) static void copy_as_bytes(const pvi_plan *plan) {
    pvi_plan bytes;
    pvi_plan_regroup_copy(&bytes, plan, 8);
    measure_and_run(&bytes);
}

void pvi_cpu_convert(const pvi_plan *plan) {
    if (!pvi_is_always_large() && pvi_run_direct_rows(plan)) {
        return;
    }
    (is_packed_copy(plan) ? copy_as_bytes : measure_and_run)(plan);
}
