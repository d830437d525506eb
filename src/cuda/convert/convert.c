/* Cuts a conversion into launches, and gives each to the fastest kernel that takes it. Launches run
 * one after another, so two of them may share a byte. */
#include "cuda/convert/convert.h"

#include "base/error.h"
#include "cuda/device/args.h"
#include "cuda/tuning.h"
#include "plan/grid.h"

/* A copy of dense rows need not look at elements: it can move words. Returns false if the plan is
 * no such copy. Unless `needs_alignment`, the words of long rows may lie at any bit. */
static bool copy_in_words(pvi_plan *wider, const pvi_plan *plan, bool needs_alignment,
                          int64_t known_bits) {
    const int bits = plan->operand[PVI_DST].format.bits;
    if (!pvi_plan_moves_bits(plan) || bits != plan->conv.to.bits || bits == 32 ||
        plan->operand[PVI_DST].step[0] != bits || plan->operand[PVI_SRC].step[0] != bits) {
        return false;
    }
    const int64_t row_bits = plan->extent[0] * bits;
    int64_t unit = pvi_alignment_of(row_bits, 32);
    if (needs_alignment || row_bits < PVI_WORD_COPY_ROW_BITS) {
        unit = pvi_operand_alignment(plan, PVI_DST, 1, pvi_min(unit, known_bits));
        unit = pvi_operand_alignment(plan, PVI_SRC, 1, unit);
    }
    if (unit == bits || (unit < bits && !(needs_alignment && unit >= 8) && unit != 32)) {
        return false;
    }
    pvi_plan_regroup_copy(wider, plan, (int)unit);
    return true;
}

static pv_status schedule_tiles_or_general(const pvi_plan *plan, pvi_scheduler *scheduler) {
    bool taken = false;
    PVI_TRY(pvi_schedule_tiles(plan, scheduler, &taken));
    return taken ? PV_OK : pvi_schedule_general(plan, scheduler);
}

/* Writes the two pieces of each code one after the other. */
__attribute__((noinline)) static pv_status schedule_pieces(const pvi_plan *plan,
                                                           pvi_scheduler *scheduler) {
    pvi_plan piece;
    pvi_plan_piece(&piece, plan, PVI_DST);
    PVI_TRY(schedule_tiles_or_general(&piece, scheduler));
    pvi_plan_piece(&piece, plan, PVI_LOW);
    return schedule_tiles_or_general(&piece, scheduler);
}

__attribute__((noinline)) static pv_status schedule_without_rows(const pvi_plan *plan,
                                                                 pvi_scheduler *scheduler) {
    const pvi_gpu_target *target = &scheduler->target;
    if (!target->over_pcie && !target->is_batched && !pvi_plan_reaches(plan, PVI_TILE_COMPONENTS) &&
        pvi_general_is_one_launch(plan)) {
        return pvi_schedule_general(plan, scheduler);
    }
    bool taken = false;
    PVI_TRY(pvi_schedule_tiles(plan, scheduler, &taken));
    if (taken) {
        return PV_OK;
    }
    scheduler->reason = "the tile kernel takes at most 6 axes, and no tiles of this layout keep "
                        "clear of each other's bytes";
    return plan->low_is_dst ? schedule_pieces(plan, scheduler)
                            : pvi_schedule_general(plan, scheduler);
}

/* Offers one job to the kernel for any rows and to the permute kernel, the faster first. The tests'
 * switch makes the order depend on the shape, so that each gets some of everything. */
__attribute__((noinline)) static pv_status
schedule_rows_or_permute(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    const int64_t bits = plan->conv.from.bits + plan->conv.to.bits;
    const bool may_permute =
        scheduler->target.is_compiled || pvi_plan_reaches(plan, 8L * PVI_PERMUTE_BYTES / bits);
    const bool rows_lead =
        pvi_is_always_large() ? plan->extent[0] % 3 == 0 : pvi_any_rows_beat_permuting(plan);
    if (may_permute && !rows_lead) {
        PVI_TRY(pvi_schedule_permute(plan, scheduler, taken));
    }
    PVI_TRY(*taken ? PV_OK : pvi_schedule_any_rows(plan, scheduler, taken));
    return !*taken && may_permute && rows_lead ? pvi_schedule_permute(plan, scheduler, taken)
                                               : PV_OK;
}

/* For long aligned rows of an awkward length: the aligned kernels take all but the last few
 * components of each. */
__attribute__((noinline)) static pv_status
schedule_rows_and_ends(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    const int64_t prefix = pvi_rows_prefix(plan);
    const int64_t rest = plan->extent[0] - prefix;
    if (rest == 0 || prefix < rest * PVI_SPLIT_ROW_RATIO) {
        return PV_OK;
    }
    pvi_plan part = *plan;
    pvi_plan_crop(&part, 0, 0, prefix);
    PVI_TRY(pvi_schedule_rows(&part, scheduler, taken));
    if (!*taken) {
        return PV_OK;
    }
    pvi_plan_crop(&part, 0, prefix, rest);
    pvi_plan_simplify(&part);
    return schedule_without_rows(&part, scheduler);
}

/* The aligned row kernels are compiled for each pair of widths, so a batch would need a launch for
 * each pair. Across PCIe, their accesses on the narrower side are too small. */
static pv_status schedule_aligned_rows(const pvi_plan *plan, pvi_scheduler *scheduler,
                                       bool *taken) {
    if (scheduler->target.over_pcie || scheduler->target.is_batched) {
        return PV_OK;
    }
    PVI_TRY(pvi_schedule_rows(plan, scheduler, taken));
    return !*taken && pvi_plan_reaches(plan, PVI_SPLIT_ROW_COMPONENTS)
               ? schedule_rows_and_ends(plan, scheduler, taken)
               : PV_OK;
}

/* For a plan of fewer than PVI_LAUNCH_COMPONENTS. */
static pv_status schedule_part(const pvi_plan *plan, pvi_scheduler *scheduler) {
    const pvi_gpu_target *target = &scheduler->target;
    const int64_t known_bits = 8 * (int64_t)target->address_period;
    bool taken = false;
    pvi_plan wider;
    const pvi_plan *rows = copy_in_words(&wider, plan, true, known_bits) ? &wider : plan;
    PVI_TRY(schedule_aligned_rows(rows, scheduler, &taken));
    if (!taken && target->is_batched) {
        PVI_TRY(pvi_schedule_any_rows(rows, scheduler, &taken));
    } else if (!taken && !target->over_pcie && pvi_plan_has(plan, PVI_SRC) &&
               pvi_plan_reaches(plan, PVI_TILE_COMPONENTS)) {
        PVI_TRY(schedule_rows_or_permute(rows, scheduler, &taken));
    }
    if (taken) {
        return PV_OK;
    }
    pvi_note_reason(scheduler, "the tile kernel crosses PCIe in the widest accesses");
    return schedule_without_rows(copy_in_words(&wider, plan, false, known_bits) ? &wider : plan,
                                 scheduler);
}

/* A launch takes fewer components than this. A copy may become one of bytes, and so count more. */
static int64_t most_components(const pvi_plan *plan) {
    const int64_t bytes = pvi_plan_moves_bits(plan) ? pvi_ceil_div(plan->conv.to.bits, 8) : 1;
    return bytes > 1 ? PVI_LAUNCH_COMPONENTS / bytes : PVI_LAUNCH_COMPONENTS;
}

/* Cuts a plan that is too large for 32-bit indices into boxes that are not. */
__attribute__((noinline)) static pv_status schedule_in_parts(const pvi_plan *plan,
                                                             pvi_scheduler *scheduler) {
    pvi_grid grid;
    pvi_grid_begin(&grid, plan->rank, plan->extent);
    int64_t room = most_components(plan) - 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        room = pvi_grid_grow(&grid, axis, room, PVI_LAUNCH_CUT_INDICES);
    }
    for (int64_t number = 0; number < pvi_grid_box_count(&grid); number++) {
        pvi_box box;
        pvi_plan part;
        pvi_grid_box(&grid, number, &box);
        pvi_plan_of_box(&part, plan, &box);
        PVI_TRY(schedule_part(&part, scheduler));
    }
    return PV_OK;
}

pv_status pvi_schedule_conversion(const pvi_plan *plan, pvi_scheduler *scheduler) {
    return pvi_plan_count(plan) < most_components(plan) ? schedule_part(plan, scheduler)
                                                        : schedule_in_parts(plan, scheduler);
}

pv_status pvi_schedule_rows_of_pairs(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    const pvi_gpu_target *target = &scheduler->target;
    const int64_t known_bits = 8 * (int64_t)target->address_period;
    *taken = false;
    if (plan->record || pvi_plan_count(plan) >= most_components(plan)) {
        return PV_OK;
    }
    pvi_plan wider;
    const pvi_plan *rows = copy_in_words(&wider, plan, true, known_bits) ? &wider : plan;
    /* In the aligned kernels, the pairs take the place of the planes. */
    if (!target->over_pcie && known_bits >= PVI_CHUNK_BITS && rows->rank <= 2) {
        PVI_TRY(pvi_schedule_rows(rows, scheduler, taken));
    }
    return *taken ? PV_OK : pvi_schedule_any_rows(rows, scheduler, taken);
}
