/* Says where the kernel for any rows is slower than those that go through shared memory. */
#include "cuda/convert/any_rows/builder.h"
#include "cuda/tuning.h"

static bool has_short_ragged_runs(const pvi_plan *plan, const pvi_any_vectors *vectors,
                                  const pvi_gpu_target *target) {
    const int axes = pvi_dense_axes(plan);
    const int64_t run_bits = pvi_run_length(plan, axes) * plan->conv.to.bits;
    const int64_t least = target->is_batched || pvi_is_always_large()
                              ? PVI_ANY_BATCHED_RAGGED_VECTORS
                              : PVI_ANY_RAGGED_VECTORS;
    return axes < plan->rank && run_bits < least * vectors->bits &&
           (run_bits | pvi_any_alignment(plan, target, PVI_DST, axes)) % vectors->bits != 0;
}

/* Whether the components of a warp take up at least half of the source's bits that they span. */
static bool is_compact(const pvi_plan *plan, const pvi_any_vectors *vectors) {
    const int64_t count = PVI_WARP_THREADS * vectors->length;
    int64_t room = 2 * count * plan->conv.from.bits;
    int64_t left = count;
    for (int axis = 0; axis < plan->rank && left > 1 && room >= 0; axis++) {
        const int64_t extent = pvi_min(plan->extent[axis], left);
        room -= pvi_min(pvi_abs(plan->operand[PVI_SRC].step[axis]), room + 1) * (extent - 1);
        left /= extent;
    }
    return room >= 0;
}

static bool crosses_rows(const pvi_plan *plan, const pvi_any_vectors *vectors) {
    return pvi_dense_axes(plan) > 1 && plan->extent[0] % vectors->length != 0;
}

/* A round of the built-in instance has a high fixed cost, which must buy enough bytes. */
static bool suits_built_in(const pvi_plan *plan, const pvi_any_vectors *vectors) {
    const int from = plan->conv.from.bits;
    return plan->roles >> PVI_FIRST_PARAM == 0 && !vectors->straddles && plan->conv.to.bits >= 8 &&
           plan->extent[0] >= PVI_ANY_BUILT_IN_ROW &&
           (pvi_is_power_of_two(from) ||
            (from > 8 && plan->conv.to.bits > 8 && !crosses_rows(plan, vectors)));
}

const char *pvi_any_find_drawback(const pvi_plan *plan, const pvi_any_vectors *vectors,
                                  const pvi_gpu_target *target) {
    if (pvi_plan_is_indexed(plan)) {
        return vectors->in_windows && plan->extent[0] >= PVI_ANY_STEP_VECTORS * vectors->length
                   ? NULL
                   : "with indices, the row kernels need dense rows of a few vectors or more";
    }
    /* Any other kernel would leave the padding to a second pass, which writes parts of sectors. */
    if (plan->padding != 0 && (vectors->in_windows || plan->extent[0] <= PVI_ANY_SHORT_PADDED_ROW ||
                               is_compact(plan, vectors))) {
        return NULL;
    }
    if (has_short_ragged_runs(plan, vectors, target)) {
        return "the destination's rows are too short for the row kernels";
    }
    const int64_t least_stretch =
        target->is_batched ? PVI_ANY_BATCHED_STRETCH_BITS : PVI_ANY_STRETCH_BITS;
    if (vectors->in_windows ? pvi_source_stretch(plan, PVI_BLOCK_THREADS * vectors->length,
                                                 PVI_SECTOR_BITS) < least_stretch
                            : !is_compact(plan, vectors) || pvi_plan_moves_bits(plan)) {
        return "the row kernels need both sides to run along the same axis, in long rows";
    }
    /* Tiles are slow to set up in a batch. The tests' switch sends this kernel all that it can do.
     */
    if (target->is_batched || (target->is_compiled && pvi_is_always_large())) {
        return NULL;
    }
    if (vectors->in_windows &&
        pvi_abs(plan->operand[PVI_SRC].step[0]) > 2L * plan->conv.from.bits) {
        return "the row kernels would read the same bytes of the source several times";
    }
    /* Tiles would need several launches for rows that share bytes. */
    const bool shares_bytes =
        pvi_dense_axes(plan) > 1 && plan->extent[0] * plan->conv.to.bits % 8 != 0;
    const bool is_faster = !target->is_compiled ? suits_built_in(plan, vectors)
                                                : (!vectors->straddles && vectors->in_windows) ||
                                                      (shares_bytes && plan->conv.to.bits > 8);
    return is_faster ? NULL
                     : "these widths or parameters are faster in tiles unless the rows are aligned";
}

bool pvi_any_rows_beat_permuting(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const int64_t spacing = pvi_abs(plan->operand[PVI_SRC].step[0]);
    const bool is_aligned = pvi_operand_alignment(plan, PVI_SRC, 1, PVI_WORD_BITS) == PVI_WORD_BITS;
    const int bits = conv->from.bits + conv->to.bits;
    return spacing == conv->from.bits &&
           ((!is_aligned && plan->extent[0] >= PVI_ANY_LONG_ROW) ||
            (bits <= (is_aligned ? PVI_ANY_NARROW_BITS : PVI_ANY_NARROW_UNALIGNED_BITS) &&
             plan->extent[0] >= (conv->to.bits >= 8 ? PVI_ANY_SHORT_ROW : PVI_ANY_LONG_ROW)));
}
