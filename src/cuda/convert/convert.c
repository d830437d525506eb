/* Cuts a conversion into launches, and gives each to the fastest kernel that takes it. Launches run
 * one after another, so two of them may share a byte. */
#include "cuda/convert/convert.h"

#include "base/error.h"
#include "cuda/device/bytecode.h"
#include "cuda/tuning.h"
#include "plan/grid.h"

#include <stdlib.h>

/* Whether only the general kernel can convert a plan. */
static bool needs_general(const pvi_plan *plan, pvi_scheduler *scheduler) {
    const char *obstacle = pvi_plan_is_indexed(plan)
                               ? "with indices, the fast kernels take only copies and plain rows"
                               : pvi_bytecode_obstacle(plan);
    scheduler->reason = obstacle ? obstacle : scheduler->reason;
    return obstacle != NULL;
}

static pv_status schedule_tiles_or_general(const pvi_plan *plan, pvi_scheduler *scheduler) {
    bool taken = false;
    PVI_TRY(needs_general(plan, scheduler) ? PV_OK : pvi_schedule_tiles(plan, scheduler, &taken));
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
    if (!needs_general(plan, scheduler)) {
        bool taken = false;
        PVI_TRY(pvi_schedule_tiles(plan, scheduler, &taken));
        if (taken) {
            return PV_OK;
        }
        scheduler->reason =
            "the tile kernel takes at most 6 axes, and no tiles of this layout keep "
            "clear of each other's bytes";
    }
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

/* Offers a plan, or the same copy in words, to the kernel for any rows. */
__attribute__((noinline)) static pv_status
offer_to_any_rows(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    pvi_plan wider;
    const bool has_words =
        pvi_copy_in_words(&wider, plan, true, 8 * (int64_t)scheduler->target.address_period);
    return pvi_schedule_any_rows(has_words ? &wider : plan, scheduler, taken);
}

static pv_status schedule_steps(const pvi_plan *plan, pvi_scheduler *scheduler) {
    bool taken = false;
    PVI_TRY(offer_to_any_rows(plan, scheduler, &taken));
    PVI_TRY(taken ? PV_OK : pvi_schedule_step_copy(plan, scheduler, &taken));
    return taken ? PV_OK : schedule_without_rows(plan, scheduler);
}

/* It is not inlined, so that a plan with indices does not pay for its frame. */
__attribute__((noinline)) static pv_status schedule_plain(const pvi_plan *plan,
                                                          pvi_scheduler *scheduler) {
    const pvi_gpu_target *target = &scheduler->target;
    const int64_t known_bits = 8 * (int64_t)target->address_period;
    bool taken = false;
    pvi_plan wider;
    const pvi_plan *rows = pvi_copy_in_words(&wider, plan, true, known_bits) ? &wider : plan;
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
    return schedule_without_rows(pvi_copy_in_words(&wider, plan, false, known_bits) ? &wider : plan,
                                 scheduler);
}

/* For a plan of fewer than PVI_LAUNCH_COMPONENTS, with no padding. */
static pv_status schedule_part(const pvi_plan *plan, pvi_scheduler *scheduler) {
    return (pvi_plan_is_indexed(plan) ? schedule_steps : schedule_plain)(plan, scheduler);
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

static pv_status schedule_unpadded(const pvi_plan *plan, pvi_scheduler *scheduler) {
    return pvi_plan_count(plan) < most_components(plan) ? schedule_part(plan, scheduler)
                                                        : schedule_in_parts(plan, scheduler);
}

/* `plans` is room for two. */
static pv_status schedule_padded_in(pvi_plan *plans, const pvi_plan *plan,
                                    pvi_scheduler *scheduler) {
    if (pvi_padded_rows_as_words(plans, plan)) {
        return schedule_unpadded(plans, scheduler);
    }
    bool taken = false;
    if (pvi_plan_count(plan) / plan->extent[0] * (plan->extent[0] + plan->padding) <
        most_components(plan)) {
        PVI_TRY(offer_to_any_rows(plan, scheduler, &taken));
    }
    if (taken) {
        return PV_OK;
    }
    plans[0] = *plan;
    pvi_plan_split_padding(&plans[0], &plans[1]);
    PVI_TRY(schedule_unpadded(&plans[0], scheduler));
    return schedule_unpadded(&plans[1], scheduler);
}

pv_status pvi_schedule_conversion(const pvi_plan *plan, pvi_scheduler *scheduler) {
    if (plan->padding == 0) {
        return schedule_unpadded(plan, scheduler);
    }
    /* Two more plans are too much for the stack that the tile kernel's scheduling leaves. */
    pvi_plan *plans = malloc(2 * sizeof *plans);
    const pv_status status = plans ? schedule_padded_in(plans, plan, scheduler)
                                   : PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a schedule");
    free(plans);
    return status;
}

pv_status pvi_schedule_rows_of_pairs(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    const pvi_gpu_target *target = &scheduler->target;
    const int64_t known_bits = 8 * (int64_t)target->address_period;
    *taken = false;
    if (plan->record || plan->padding != 0 || pvi_plan_count(plan) >= most_components(plan)) {
        return PV_OK;
    }
    pvi_plan wider;
    const pvi_plan *rows = pvi_copy_in_words(&wider, plan, true, known_bits) ? &wider : plan;
    /* In the aligned kernels, the pairs take the place of the planes. */
    if (!target->over_pcie && known_bits >= PVI_CHUNK_BITS && rows->rank <= 2) {
        PVI_TRY(pvi_schedule_rows(rows, scheduler, taken));
    }
    return *taken ? PV_OK : pvi_schedule_any_rows(rows, scheduler, taken);
}
