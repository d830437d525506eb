/* Converts into a temporary, and copies that to dst: a slab at a time, or else all at once. */
#include "exec/cpu_overlap.h"

#include "base/error.h"
#include "cpu/cpu.h"
#include "plan/slabs.h"
#include "transfer/side.h"

#include <inttypes.h>
#include <stdlib.h>

static bool find_slabs(pvi_slabs *slabs, const pvi_plan *plan, const pvi_scale_config *scales) {
    return !scales && pvi_find_slabs(slabs, plan, pvi_cpu_buffer_bytes(plan));
}

bool pvi_cpu_takes_slabs(const pvi_plan *plan, const pvi_scale_config *scales) {
    pvi_slabs slabs;
    return find_slabs(&slabs, plan, scales);
}

__attribute__((noinline)) static pv_status run_through(uint8_t *temporary, pvi_plan *plan,
                                                       const pvi_scale_config *scales) {
    pvi_side_copies copies;
    pvi_side_redirect(plan, PVI_DST, temporary, &copies);
    PVI_TRY(pvi_side_fetch_kept_bits(plan, &copies));
    PVI_TRY(pvi_cpu_run(plan, scales));
    return pvi_side_copy_on_cpu(&copies);
}

__attribute__((noinline)) static pv_status run_slabs(uint8_t *temporary, const pvi_plan *plan,
                                                     const pvi_slabs *slabs) {
    const int64_t count = pvi_grid_box_count(&slabs->grid);
    for (int64_t i = 0; i < count; i++) {
        pvi_box box;
        pvi_plan slab;
        pvi_grid_box(&slabs->grid, slabs->goes_down ? count - 1 - i : i, &box);
        pvi_plan_of_box(&slab, plan, &box);
        PVI_TRY(run_through(temporary, &slab, NULL));
    }
    return PV_OK;
}

pv_status pvi_run_overlap_on_cpu(pvi_plan *plan, const pvi_scale_config *scales) {
    PVI_TRY(pvi_cpu_reserve());
    pvi_slabs slabs;
    const bool has_slabs = find_slabs(&slabs, plan, scales);
    const int64_t bytes =
        has_slabs ? pvi_ceil_div(slabs.grid.count * plan->operand[PVI_DST].format.bits, 8)
                  : pvi_side_bytes(plan, PVI_DST);
    uint8_t *temporary = malloc((size_t)pvi_max(bytes, 1));
    if (!temporary) {
        return PVI_FAIL(PV_ERR_MEMORY,
                        "out of host memory for the temporary of %" PRId64
                        " bytes that overlapping views need",
                        bytes);
    }
    const pv_status status =
        has_slabs ? run_slabs(temporary, plan, &slabs) : run_through(temporary, plan, scales);
    free(temporary);
    return status;
}
