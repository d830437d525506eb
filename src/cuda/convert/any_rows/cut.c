/* Chooses the runs and the sections of the kernel for any rows, by roughly the instructions that
 * each choice would take. */
#include "cuda/convert/any_rows/builder.h"
#include "cuda/tuning.h"

enum {
    ROUND_SECTIONS = 4,
    MOST_SECTIONS = 32
};

typedef struct cutter {
    const pvi_plan *plan;
    const pvi_any_vectors *vectors;
    const pvi_gpu_target *target;
    int64_t sections; /* That a thread should take. */
} cutter;

/* Short threads keep memory's accesses closer together. So a compiled kernel's take only as many
 * sections as pay for the start, which is longer with each thing that it has to work out. */
static int64_t most_sections(const pvi_plan *plan, const pvi_any_vectors *vectors,
                             const pvi_gpu_target *target) {
    if (!target->is_compiled) {
        return target->has_pairs ? PVI_ANY_PAIR_SECTIONS : PVI_ANY_MOST_SECTIONS;
    }
    if (pvi_has_table(&plan->conv)) {
        return MOST_SECTIONS; /* Each thread block copies the table. */
    }
    const bool has_items_to_place = vectors->looks_up || vectors->straddles || !vectors->in_windows;
    const bool is_narrow =
        vectors->length * (plan->conv.from.bits + plan->conv.to.bits) < PVI_CHUNK_BITS;
    const bool has_long_start =
        plan->rank > 2 || is_narrow ||
        ((plan->padding || plan->lists) && plan->conv.from.bits > plan->conv.to.bits);
    return ROUND_SECTIONS << (has_long_start +
                              (has_items_to_place || is_narrow || pvi_pads_small_pixels(plan)));
}

/* A small job gets fewer sections, so that it still has enough threads. In a batch, a job's threads
 * should fill whole thread blocks. */
static int64_t wanted_sections(const pvi_gpu_target *target, int64_t most, int64_t vectors) {
    if (target->is_batched && !target->has_pairs && !pvi_is_always_large()) {
        const int64_t blocks =
            pvi_ceil_div(vectors, (int64_t)PVI_BLOCK_THREADS * PVI_ANY_BATCHED_SECTIONS);
        return pvi_round_up(pvi_ceil_div(vectors, PVI_BLOCK_THREADS * blocks), ROUND_SECTIONS);
    }
    const int64_t busy = pvi_is_always_large() ? PVI_WARP_THREADS / 4
                         : target->has_pairs   ? PVI_ANY_PAIR_THREADS
                                               : PVI_ANY_BUSY_THREADS;
    int64_t sections = most;
    while (sections > ROUND_SECTIONS && sections * busy > vectors) {
        sections /= 2;
    }
    return sections;
}

/* The parameters that may change within a vector. */
static uint32_t find_item_views(const cutter *c, const pvi_any_cut *cut) {
    const pvi_plan *plan = c->plan;
    const bool keeps_to_rows = pvi_any_keeps_to_rows(plan, c->vectors, cut);
    uint32_t found = 0;
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        const pvi_operand *param = &plan->operand[role];
        for (int axis = 0; axis < cut->run_axes && pvi_plan_has(plan, role); axis++) {
            const bool has_short_blocks =
                axis == 0 && (param->block[0] | param->phase[0]) % c->vectors->length != 0;
            if (param->step[axis] != 0 && (!keeps_to_rows || has_short_blocks)) {
                found |= 1U << (role - PVI_FIRST_PARAM);
            }
        }
    }
    return found;
}

/* Whether the offsets within a vector of scattered components fit 31 bits. */
static bool offsets_fit(const cutter *c, int run_axes) {
    const bool in_bytes = pvi_any_scattered_load(c->plan, c->target) < PVI_ANY_IN_BYTE;
    int64_t room = ((int64_t)INT32_MAX - 2L * PVI_WORD_BITS) * (in_bytes ? 8 : 1);
    for (int axis = 0; axis < run_axes && room >= 0; axis++) {
        room -= pvi_min(pvi_abs(c->plan->operand[PVI_SRC].step[axis]), room + 1) *
                (axis + 1 < run_axes ? c->plan->extent[axis] - 1 : PVI_ANY_MOST_ITEMS);
    }
    return room >= 0;
}

/* Describes the runs that span so many axes, or returns why they will not do. */
static const char *set_runs(const cutter *c, pvi_any_cut *cut, int run_axes) {
    const pvi_plan *plan = c->plan;
    cut->run_axes = run_axes;
    cut->run_length = pvi_run_length(plan, run_axes);
    cut->run_alignment = pvi_any_alignment(plan, c->target, PVI_DST, run_axes);
    const pvi_run_sharing sharing = pvi_sharing_of_runs(plan, run_axes);
    cut->merges = sharing == PVI_RUNS_MERGE_BYTES;
    if (sharing == PVI_RUNS_NEED_PASSES ||
        (cut->merges && (c->target->over_pcie || c->target->is_batched))) {
        return "the destination's rows share bytes";
    }
    cut->item_views = find_item_views(c, cut);
    if (cut->item_views != 0 && !c->target->is_compiled) {
        return "a parameter changes within a few components of a row";
    }
    if (run_axes > 1 && !c->target->is_compiled && !pvi_any_keeps_to_rows(plan, c->vectors, cut) &&
        !PVI_ANY_CROSSES_ROWS(c->vectors->items,
                              c->vectors->length * pvi_abs(plan->operand[PVI_SRC].step[0]))) {
        return "the built-in kernel has no registers for wide vectors that cross rows";
    }
    const bool keeps_parity =
        run_axes == 1 || !pvi_plan_has(plan, PVI_ORDINAL) || plan->extent[0] % 2 == 0;
    return keeps_parity && (c->vectors->in_windows || offsets_fit(c, run_axes))
               ? NULL
               : "neighbouring components lie too far apart in the source";
}

/* The fewest indices on an axis that keep the alignment of both arrays. */
static int64_t grain_on(const cutter *c, int axis, int64_t granule) {
    const pvi_operand *operand = c->plan->operand;
    return pvi_max(PVI_WORD_BITS >>
                       __builtin_ctzll((uint64_t)(operand[PVI_SRC].step[axis] | PVI_WORD_BITS)),
                   granule >> __builtin_ctzll((uint64_t)(operand[PVI_DST].step[axis] | granule)));
}

/* The most bits that can lie between the start of a granule and that of a run. */
static int64_t most_skew(const cutter *c, const pvi_any_cut *cut) {
    const pvi_operand *dst = &c->plan->operand[PVI_DST];
    int64_t steps = 8 * (int64_t)c->target->address_period;
    for (int axis = cut->run_axes; axis < c->plan->rank; axis++) {
        steps |= dst->step[axis];
    }
    const int64_t grain = pvi_alignment_of(steps, cut->granule);
    const uint64_t first = 8 * (uintptr_t)dst->data + (uint64_t)dst->start;
    return (int64_t)(first & (uint64_t)(grain - 1)) + cut->granule - grain;
}

/* A thread's index, its padding and its items' parameters are the same in all its sections. */
static bool may_cut(const pvi_plan *plan, const pvi_any_cut *cut, int axis) {
    bool may = !pvi_is_index_axis(plan, axis) && (axis != 0 || plan->padding == 0);
    for (int which = 0; cut->item_views >> which != 0; which++) {
        may &= (cut->item_views >> which & 1) == 0 ||
               plan->operand[PVI_FIRST_PARAM + which].step[axis] == 0;
    }
    return may;
}

/* Cuts an axis into sections, and returns the cost in vectors; INT64_MAX if it cannot be cut. */
static int64_t set_sections(const cutter *c, pvi_any_cut *cut, int axis, int64_t granule) {
    const pvi_plan *plan = c->plan;
    const int64_t step = plan->operand[PVI_DST].step[axis];
    const bool is_along_run = axis < cut->run_axes;
    const int vector_shift = __builtin_ctzll((uint64_t)c->vectors->bits);
    if (!may_cut(plan, cut, axis)) {
        return INT64_MAX;
    }
    cut->granule = granule;
    const int64_t skew = most_skew(c, cut);
    const int64_t grain = pvi_grain_with_blocks(plan, axis, grain_on(c, axis, granule));
    const int64_t extent = plan->extent[axis] + (is_along_run ? pvi_ceil_div(skew, step) : 0);
    /* A parameter for each of many items is slow to read, so it should serve more sections. */
    const int64_t wanted =
        cut->item_views != 0 && c->vectors->items > 4 ? MOST_SECTIONS : c->sections;
    /* A warp's vectors stay together, and only the first section starts before its run. A step may
     * be too short for that, and is then still cut into a round's sections. */
    const int64_t warp = pvi_ceil_div(PVI_WARP_THREADS * c->vectors->bits, step);
    const int64_t least = !is_along_run ? 1
                          : pvi_plan_is_indexed(plan)
                              ? pvi_min(warp, pvi_ceil_div(extent, ROUND_SECTIONS))
                              : warp;
    const int64_t length =
        grain ? pvi_round_up(pvi_max(pvi_ceil_div(extent, wanted), least), grain) : 0;
    cut->columns = is_along_run ? pvi_run_length(plan, axis) : 0;
    if (length == 0 || length * pvi_max(cut->columns, 1) >= PVI_LAUNCH_COMPONENTS / 2 ||
        pvi_abs(plan->operand[PVI_SRC].step[axis]) >= INT64_MAX / 64 / length) {
        return INT64_MAX;
    }
    cut->sections = (pvi_sections){axis, length};
    const int64_t run_bits = cut->run_length * plan->conv.to.bits;
    const int64_t bits = (run_bits + skew + granule - 1) & -granule;
    cut->run_vectors = (is_along_run ? pvi_min(length * step, bits) : bits) >> vector_shift;
    cut->threads = cut->run_vectors;
    int64_t runs = 1;
    for (int outer = cut->run_axes; outer < plan->rank; outer++) {
        cut->threads *= outer == axis ? pvi_min(length, extent) : plan->extent[outer];
        runs *= plan->extent[outer];
    }
    const int64_t sections = pvi_round_up(pvi_ceil_div(extent, length), ROUND_SECTIONS);
    const bool is_ragged = ((cut->run_alignment | run_bits) & (PVI_SECTOR_BITS - 1)) != 0;
    const int64_t cost =
        cut->threads * (PVI_ANY_THREAD_COST + sections) +
        (is_ragged ? runs * (is_along_run ? PVI_ANY_IRREGULAR_COST : PVI_ANY_RAGGED_COST) : 0);
    const bool splits_sectors =
        granule < PVI_SECTOR_BITS &&
        (cut->run_alignment < PVI_SECTOR_BITS || length * step % PVI_SECTOR_BITS != 0);
    return cut->threads >= PVI_LAUNCH_COMPONENTS - PVI_BLOCK_THREADS
               ? INT64_MAX
               : cost + (splits_sectors ? cost / PVI_ANY_SPLIT_SECTOR_RATIO : 0);
}

const char *pvi_any_choose_cut(pvi_any_cut *cut, const pvi_plan *plan,
                               const pvi_any_vectors *vectors, const pvi_gpu_target *target) {
    const int64_t count = pvi_ceil_div(pvi_plan_count(plan) * plan->conv.to.bits, vectors->bits);
    const cutter c = {plan, vectors, target,
                      wanted_sections(target, most_sections(plan, vectors, target), count)};
    /* The search ends at a choice within a quarter of the ideal, since a batch waits for it. */
    const int64_t enough = (count + count * PVI_ANY_THREAD_COST / pvi_max(c.sections, 1)) * 5 / 4;
    const char *obstacle = NULL;
    int64_t least = INT64_MAX;
    for (int run_axes = pvi_dense_axes(plan); run_axes > 0 && least > enough; run_axes--) {
        pvi_any_cut trial;
        obstacle = set_runs(&c, &trial, run_axes);
        for (int i = 2 * run_axes - 2; !obstacle && i < 2 * plan->rank && least > enough; i++) {
            const int64_t cost =
                set_sections(&c, &trial, i / 2, i % 2 == 0 ? PVI_SECTOR_BITS : vectors->bits);
            if (cost < least) {
                least = cost;
                *cut = trial;
            }
        }
    }
    if (least == INT64_MAX) {
        return obstacle ? obstacle : "no axis has whole blocks of the parameters in each section";
    }
    const int64_t most_waste = target->is_batched ? PVI_ANY_BATCHED_MOST_WASTE : PVI_ANY_MOST_WASTE;
    const bool is_wasteful =
        !pvi_plan_is_indexed(plan) && least > most_waste * enough + PVI_ANY_NO_WASTE_VECTORS;
    return is_wasteful ? "no axis is long enough to share among threads, at these alignments"
                       : NULL;
}
