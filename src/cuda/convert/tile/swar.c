/* Decides when several narrow components share one item of the tile kernel (SIMD within a
 * register). An item costs the same whatever it holds, so this divides the instructions for each
 * byte. The result must follow from the item's bits alone: it is those bits, a constant, or an
 * entry of a table. */
#include "cuda/convert/convert.h"
#include "cuda/convert/tile/shape.h"
#include "cuda/tuning.h"

enum {
    ITEM_BITS = 32,
    BYTE_BITS = 8
};

/* The most components whose codes and results both fit an item. */
static int most_in_item(const pvi_plan *plan, int index_bits) {
    const pvi_conversion *conv = &plan->conv;
    int most = ITEM_BITS / conv->to.bits;
    if (pvi_tile_uses_lookup(plan) && !conv->conjugate) {
        most = (int)pvi_min(most, index_bits / conv->from.bits);
    } else if (conv->action != PVI_FILL && !pvi_plan_moves_bits(plan)) {
        return 1;
    }
    return 1 << (31 - __builtin_clz((unsigned)most));
}

/* Halves `count`, the components in an item, until groups of `units` items suit the extent. */
static int fit_extent(int count, int64_t extent, int64_t units) {
    while (count > 1 && !pvi_suits_items(extent, count * units)) {
        count /= 2;
    }
    return count;
}

pvi_swar pvi_choose_swar(const pvi_plan *plan, bool is_batched) {
    const pvi_swar single = {1, 0};
    const pvi_conversion *conv = &plan->conv;
    if (!(is_batched || pvi_plan_reaches(plan, PVI_TILE_SWAR_COMPONENTS)) || plan->clipped ||
        pvi_plan_has(plan, PVI_LOW) || plan->operand[PVI_DST].step[0] != conv->to.bits ||
        plan->operand[PVI_DST].format.bits != conv->to.bits) {
        return single;
    }
    const pvi_operand *src = &plan->operand[PVI_SRC];
    if (!pvi_plan_has(plan, PVI_SRC) || src->step[0] == conv->from.bits) {
        /* A table of 16 entries has no bank conflicts. */
        const int most = most_in_item(plan, conv->from.bits > 2 ? BYTE_BITS : PVI_TILE_LOOKUP_BITS);
        return (pvi_swar){fit_extent(most, plan->extent[0], PVI_MAX_ITEMS), 0};
    }
    /* In a transpose, an item's components lie along the source's fastest axis, and its results are
     * bytes of different rows of the destination. */
    const int axis = pvi_plan_fastest_axis(plan, PVI_SRC, 0);
    if (axis <= 0 || pvi_abs(src->step[axis]) != conv->from.bits || conv->to.bits != BYTE_BITS) {
        return single;
    }
    const int count = fit_extent(most_in_item(plan, BYTE_BITS), plan->extent[axis], 1);
    /* If the array's rows hold whole fragments, several may join into one row of the tile, which
     * has no room for the spare bytes of a partial item. */
    const bool would_spill =
        plan->extent[0] % PVI_MAX_ITEMS == 0 && plan->extent[axis] % count != 0;
    return would_spill ? single : (pvi_swar){count, axis};
}
