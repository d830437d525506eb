/* Sizes up a job, and cuts it for threads. */
#include "cpu/schedule/parts.h"

#include "base/large.h"
#include "cpu/kernels/lanes.h"
#include "cpu/schedule/tile_shape.h"
#include "cpu/threads.h"
#include "cpu/tuning.h"
#include "plan/records.h"

void pvi_measure_work(pvi_work *work, const pvi_plan *plan, bool is_kept) {
    const int64_t count = pvi_plan_count(plan);
    const int bits = (pvi_plan_has(plan, PVI_SRC) ? plan->conv.from.bits : 0) +
                     (pvi_plan_has(plan, PVI_DST) ? plan->conv.to.bits : 0);
    work->bytes = pvi_min(count / 8, INT64_MAX / 128) * bits;
    work->threads = (is_kept ? pvi_thread_limit : pvi_thread_count)(plan->threads, work->bytes);
    if (work->bytes >= PVI_TUNE_STREAM_BYTES || pvi_is_always_large()) {
        work->size = PVI_JOB_HUGE;
    } else if (work->bytes >= PVI_TUNE_PREFETCH_BYTES) {
        work->size = PVI_JOB_LARGE;
    } else {
        work->size = count >= PVI_TUNE_PREPARE_COUNT ? PVI_JOB_CACHED : PVI_JOB_TINY;
    }
}

int64_t pvi_part_size(const pvi_work *work, const pvi_plan *plan) {
    return pvi_max(pvi_plan_count(plan) / work->threads / PVI_TUNE_PARTS_PER_THREAD,
                   pvi_is_always_large() ? PVI_UNROLL : PVI_TUNE_MIN_PART_COUNT);
}

void pvi_cut_parts(pvi_work *work, const pvi_plan *plan, bool in_dst_order) {
    const int64_t count = pvi_part_size(work, plan);
    const pvi_shape_request request = {
        .limit = plan->extent,
        .row_count = count,
        .transpose_count = in_dst_order ? 0 : count,
        .column_bytes = PVI_TUNE_PART_COLUMN_BYTES,
        .max_rows = count,
        .long_row_count = INT64_MAX,
    };
    pvi_choose_box_shape(&work->parts, plan, &request);
    for (int axis = 0; axis < plan->rank; axis++) {
        work->parts.order[axis] = axis;
    }
    work->rounds = 1;
    work->apart_roles = 0;
}

/* Parts that would share a byte are left to one thread. */
static void share_records(pvi_work *work, const pvi_plan *plan) {
    pvi_grid_of_records(&work->parts, plan,
                        (pvi_record_limits){pvi_part_size(work, plan), INT64_MAX});
    work->rounds = 1;
    work->apart_roles = 0;
    const bool owns_bytes = plan->record_role == PVI_DST
                                ? pvi_records_on_bytes(plan)
                                : pvi_grid_owns_bytes(&work->parts, &plan->operand[PVI_DST]);
    work->threads = owns_bytes ? work->threads : 1;
}

/* How many parts read each line of the source, where they cut its fastest axis short. */
static int64_t parts_per_line(const pvi_grid *parts, const pvi_plan *plan) {
    const int axis = pvi_plan_has(plan, PVI_SRC) ? pvi_plan_fastest_axis(plan, PVI_SRC, 0) : -1;
    if (axis < 0) {
        return 1;
    }
    const int64_t in_line =
        8 * (int64_t)PVI_LINE_BYTES / pvi_abs(plan->operand[PVI_SRC].step[axis]);
    return pvi_min(in_line, plan->extent[axis]) / parts->size[axis];
}

bool pvi_share_conversion(pvi_work *work, const pvi_plan *plan) {
    if (plan->record) {
        share_records(work, plan);
        return true;
    }
    pvi_cut_parts(work, plan, false);
    /* The last part of a row has its padding, so cutting that too can only find more shared bytes.
     */
    pvi_grid padded = work->parts;
    padded.extent[0] += plan->padding;
    const bool owns_dst = pvi_grid_owns_bytes(&padded, &plan->operand[PVI_DST]);
    if (plan->low_is_dst) {
        work->apart_roles = 1U << PVI_DST | 1U << PVI_LOW;
        return owns_dst && pvi_grid_owns_bytes(&work->parts, &plan->operand[PVI_LOW]) &&
               !pvi_operands_may_share_bytes(plan, work->apart_roles);
    }
    if (!owns_dst) {
        /* Neighbouring parts share a byte, so they take turns. Of any two parts in a row one is
         * longer than a byte, and so every third can run at once. */
        pvi_cut_parts(work, plan, true);
        work->rounds = 3;
        /* Such parts can spoil a transpose by more than the threads gain. */
        work->threads = parts_per_line(&work->parts, plan) > work->threads ? 1 : work->threads;
    }
    return true;
}
