#include "cpu/work.h"

#include "base/large.h"
#include "cpu/threads.h"

enum {
    TINY_COUNT = 256,
    LARGE_BYTES = 1024 * 1024,     /* about a second-level cache */
    HUGE_BYTES = 24 * 1024 * 1024, /* about a last-level one */
    PARTS_PER_THREAD = 8,
    MIN_PART_COUNT = 32 * 1024,
    PART_COLUMN_BYTES = 4096
};

void pvi_work_measure(pvi_work *work, const pvi_plan *plan) {
    const int64_t count = pvi_plan_count(plan);
    const int bits = (pvi_plan_has(plan, PVI_SRC) ? plan->conv.from.bits : 0) +
                     (pvi_plan_has(plan, PVI_DST) ? plan->conv.to.bits : 0);
    const int64_t bytes = pvi_min(count / 8, INT64_MAX / 128) * bits;
    work->plan = plan;
    work->threads = pvi_thread_count(plan->threads, bytes);
    if (bytes >= HUGE_BYTES || pvi_is_always_large()) {
        work->size = PVI_JOB_HUGE;
    } else if (bytes >= LARGE_BYTES) {
        work->size = PVI_JOB_LARGE;
    } else {
        work->size = count >= TINY_COUNT ? PVI_JOB_CACHED : PVI_JOB_TINY;
    }
}

int64_t pvi_work_part_size(const pvi_work *work) {
    return pvi_max(pvi_plan_count(work->plan) / work->threads / PARTS_PER_THREAD,
                   pvi_is_always_large() ? PVI_UNROLL : MIN_PART_COUNT);
}

int64_t pvi_work_divide(pvi_work *work, bool in_dst_order) {
    const pvi_plan *plan = work->plan;
    const int64_t count = pvi_work_part_size(work);
    const pvi_grid_request request = {
        .limit = plan->extent,
        .row_count = count,
        .tile_count = in_dst_order ? 0 : count,
        .column_bytes = PART_COLUMN_BYTES,
        .max_tile_rows = count,
        .long_row_count = INT64_MAX,
    };
    pvi_grid_init(&work->parts, plan, &request);
    for (int axis = 0; axis < plan->rank; axis++) {
        work->parts.order[axis] = axis;
    }
    return pvi_grid_box_count(&work->parts);
}
