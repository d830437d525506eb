/* Decides what must be done to a plan's indices before its kernels run, and schedules that. */
#include "base/error.h"
#include "cuda/convert/convert.h"
#include "cuda/convert/steps/args.h"
#include "cuda/tuning.h"

enum {
    ALIGN_BYTES = 256
};

/* Whether every kernel writes each element with one store, so that steps which meet cannot mix. */
static bool stores_whole_elements(const pvi_plan *plan) {
    const int bits = plan->operand[PVI_DST].format.bits;
    return !plan->has_joined_results && bits >= 8 && pvi_is_power_of_two(bits) &&
           pvi_operand_alignment(plan, PVI_DST, 0, bits) == bits &&
           (!pvi_plan_moves_bits(plan) || pvi_operand_alignment(plan, PVI_SRC, 0, bits) == bits);
}

/* The index whose steps must not meet, or PVI_NO_INDEX. */
static int claimed_index(const pvi_plan *plan) {
    const int which = pvi_plan_has(plan, PVI_DST) ? pvi_index_of(plan, PVI_DST) : PVI_NO_INDEX;
    return which == PVI_NO_INDEX || plan->extent[plan->index_axis] == 1 ||
                   stores_whole_elements(plan)
               ? PVI_NO_INDEX
               : which;
}

static int64_t words_bytes(int64_t count) {
    return pvi_round_up(pvi_min(count, INT64_MAX / 128) * (int64_t)sizeof(int64_t), ALIGN_BYTES);
}

static int64_t rewritten_bytes(const pvi_plan *plan, int which) {
    const bool is_rewritten =
        pvi_plan_has_list(plan, which) &&
        (which == claimed_index(plan) || !pvi_index_is_plain(&plan->list[which]));
    return is_rewritten ? words_bytes(plan->extent[plan->index_axis]) : 0;
}

int64_t pvi_index_scratch_bytes(const pvi_plan *plan) {
    const int claimed = claimed_index(plan);
    return rewritten_bytes(plan, PVI_DST_INDEX) + rewritten_bytes(plan, PVI_SRC_INDEX) +
           (claimed == PVI_NO_INDEX ? 0 : words_bytes(plan->list[claimed].limit));
}

static pv_status emit(pvi_index_args *args, uint32_t first_phase, uint32_t end_phase,
                      int64_t blocks, pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {
        offsetof(pvi_index_args, index[0].data), offsetof(pvi_index_args, index[1].data),
        offsetof(pvi_index_args, rewritten[0]),  offsetof(pvi_index_args, rewritten[1]),
        offsetof(pvi_index_args, owners),        offsetof(pvi_index_args, clipped)};
    args->first_phase = first_phase;
    args->end_phase = end_phase;
    args->threads = (uint32_t)blocks * PVI_BLOCK_THREADS;
    const pvi_launch launch = {
        .kernel = {PVI_KERNEL_INDICES, 0, 0},
        .blocks = (uint32_t)blocks,
        .shared_bytes = sizeof(uint32_t),
        .args = args,
        .args_bytes = sizeof *args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    PVI_TRY(scheduler->emit(scheduler, &launch));
    args->clipped = NULL; /* The first launch counts. */
    return PV_OK;
}

static pv_status emit_phases(pvi_index_args *args, pvi_scheduler *scheduler) {
    const int64_t blocks =
        pvi_min(pvi_ceil_div(args->steps, PVI_BLOCK_THREADS), PVI_INDEX_MOST_BLOCKS);
    if (!args->owners) {
        return emit(args, PVI_REWRITE_PHASE, PVI_INDEX_PHASES, blocks, scheduler);
    }
    if (args->steps <= (pvi_is_always_large() ? PVI_WARP_THREADS : PVI_INDEX_ONE_BLOCK_STEPS)) {
        return emit(args, 0, PVI_INDEX_PHASES, 1, scheduler);
    }
    for (uint32_t phase = 0; phase < PVI_INDEX_PHASES; phase++) {
        PVI_TRY(emit(args, phase, phase + 1, blocks, scheduler));
    }
    return PV_OK;
}

pv_status pvi_schedule_indices(pvi_plan *plan, uint8_t *scratch, pvi_scheduler *scheduler) {
    const int claimed = claimed_index(plan);
    pvi_index_args args = {.clipped = plan->clipped,
                           .steps = plan->extent[plan->index_axis],
                           .lists = plan->lists & PVI_INDEX_LISTS,
                           .claimed = claimed == PVI_SRC_INDEX};
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        const int64_t bytes = rewritten_bytes(plan, which);
        pvi_list *index = &plan->list[which];
        args.index[which] = pvi_plan_has_list(plan, which) ? *index : (pvi_list){0};
        args.plain_lists |= (uint32_t)pvi_index_is_plain(&args.index[which]) << which;
        if (bytes != 0) {
            args.rewritten[which] = (int64_t *)(void *)scratch;
            *index =
                (pvi_list){scratch, 0, 64, pvi_format_of(PV_I64), index->limit, index->roles, 0};
            scratch += bytes;
        }
    }
    args.owners = claimed == PVI_NO_INDEX ? NULL : (uint64_t *)(void *)scratch;
    plan->clipped = plan->counts_only_steps ? NULL : plan->clipped;
    return args.clipped || args.rewritten[0] || args.rewritten[1] ? emit_phases(&args, scheduler)
                                                                  : PV_OK;
}
