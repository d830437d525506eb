/* Chooses the vectors of the kernel for any rows, and how their components are loaded. */
#include "cuda/convert/any_rows/builder.h"
#include "program/lookup.h"

enum {
    HALF_WORD_BITS = 16,
    LOOKUP_SOURCE_BITS = 4, /* The widest source whose results are looked up. */
    SMALL_INDEX_BITS = 4,   /* A table of 16 entries has no bank conflicts. */
    LARGE_INDEX_BITS = 8,
    MOST_STRADDLING_BITS = 64
};

static const char *find_obstacle(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    if (!pvi_plan_has(plan, PVI_SRC) || pvi_plan_has(plan, PVI_LOW) ||
        dst->format.bits != conv->to.bits) {
        return "the row kernels take neither fills nor codes in two pieces";
    }
    if (pvi_is_index_axis(plan, 0)) {
        return "the row kernels take no index along the rows";
    }
    if (pvi_bytecode_obstacle(plan)) {
        return pvi_bytecode_obstacle(plan);
    }
    if (dst->step[0] != conv->to.bits) {
        return "the row kernels need a destination with no gaps between its elements";
    }
    /* Columns are numbered in 31 bits, with room for a sector before each run. */
    if (plan->rank > PVI_KERNEL_AXES ||
        pvi_plan_count(plan) > PVI_LAUNCH_COMPONENTS - 2L * PVI_SECTOR_BITS) {
        return "the row kernels take at most 6 axes after merging, and just under 2^31 components";
    }
    if (conv->rounding == PV_ROUND_STOCHASTIC || conv->level_count > PVI_ROW_LEVELS ||
        pvi_plan_needs_f64_items(plan)) {
        return "stochastic rounding and more than 16 levels need the tile kernel, and 64-bit types "
               "need aligned rows";
    }
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        if (pvi_plan_has(plan, role) && !pvi_param_is_usual(pvi_param_source_of(plan, role))) {
            return "a parameter is not aligned, or has an unusual type";
        }
    }
    if (!pvi_params_suit_vectors(plan, 1)) {
        return "the row kernels apply a global scale's view only to a scale's view";
    }
    return pvi_rows_alternate(plan) ? NULL : "real and imaginary parts do not alternate along rows";
}

/* A copy of whole words can reverse only aligned bytes. */
static bool copies_words(const pvi_plan *plan) {
    const int64_t step = plan->operand[PVI_SRC].step[0];
    const int bits = plan->conv.from.bits;
    return pvi_plan_moves_bits(plan) &&
           (step == bits ||
            (step == -8 && bits == 8 && pvi_operand_alignment(plan, PVI_SRC, 1, bits) == bits));
}

/* A lookup takes as many codes at once as pay. */
static int codes_in_entry(const pvi_conversion *conv) {
    int codes = conv->conjugate ? 2 : 1;
    while (codes * conv->to.bits < PVI_WORD_BITS &&
           2 * codes * conv->from.bits <=
               (codes * conv->to.bits < HALF_WORD_BITS ? LARGE_INDEX_BITS : SMALL_INDEX_BITS)) {
        codes *= 2;
    }
    return codes;
}

static void set_items(pvi_any_vectors *vectors, const pvi_plan *plan, int item_length) {
    const int64_t spacing = vectors->in_windows ? pvi_abs(plan->operand[PVI_SRC].step[0]) : 0;
    const int to = plan->conv.to.bits;
    /* Four scattered loads keep a warp's within a few cache lines. */
    const bool is_wide = item_length * pvi_max(spacing, to) > HALF_WORD_BITS ||
                         (plan->conv.from.bits > HALF_WORD_BITS && to > 1) ||
                         (!vectors->in_windows && to > 8);
    vectors->item_length = item_length;
    const bool is_short = plan->padding != 0 && plan->extent[0] < PVI_ANY_MOST_ITEMS && to >= 8;
    vectors->items = is_wide || is_short ? 4 : PVI_ANY_MOST_ITEMS;
    vectors->length = (int64_t)vectors->items * item_length;
    vectors->bits = vectors->length * to;
    if (vectors->straddles) {
        /* Even if the first item has only one bit inside, the others must fill the vector. */
        vectors->bits = MOST_STRADDLING_BITS;
        while (vectors->bits > (vectors->length - 1) * to + 1) {
            vectors->bits /= 2;
        }
    }
}

/* Whether a vector would cross more than one row's end. Padded rows are never crossed. */
static bool spans_rows(const pvi_plan *plan, const pvi_any_vectors *vectors) {
    return pvi_dense_axes(plan) > 1 && vectors->length > plan->extent[0];
}

/* Tries items of several components. Returns false if none will do. */
static bool group_components(pvi_any_vectors *vectors, const pvi_plan *plan, int64_t alignment,
                             bool is_compiled) {
    const pvi_conversion *conv = &plan->conv;
    const int64_t step = plan->operand[PVI_SRC].step[0];
    /* With a conjugate, an entry must hold whole complex numbers. */
    const bool holds_pairs = conv->to.bits <= HALF_WORD_BITS && alignment >= 2L * conv->to.bits;
    vectors->looks_up =
        vectors->looks_up || (conv->conjugate && holds_pairs &&
                              conv->from.bits <= LOOKUP_SOURCE_BITS && pvi_plan_fits_lookup(plan));
    if (pvi_abs(step) != conv->from.bits || !(vectors->looks_up || copies_words(plan))) {
        return false;
    }
    const int least = conv->conjugate ? 2 : 1;
    for (int length = vectors->looks_up ? codes_in_entry(conv) : PVI_WORD_BITS / conv->to.bits;
         length >= least; length /= 2) {
        set_items(vectors, plan, length);
        const bool may_cross = pvi_dense_axes(plan) > 1 && plan->extent[0] % vectors->length != 0;
        const bool can_cross =
            is_compiled || PVI_ANY_CROSSES_ROWS(vectors->items, vectors->length * conv->from.bits);
        if (!spans_rows(plan, vectors) && (can_cross || !may_cross || length == least)) {
            return true;
        }
    }
    return false;
}

const char *pvi_any_choose_vectors(pvi_any_vectors *vectors, const pvi_plan *plan,
                                   const pvi_gpu_target *target) {
    const char *obstacle = find_obstacle(plan);
    if (obstacle) {
        return obstacle;
    }
    const pvi_conversion *conv = &plan->conv;
    const int64_t spacing = pvi_abs(plan->operand[PVI_SRC].step[0]);
    const int64_t alignment = pvi_any_alignment(plan, target, PVI_DST, 1);
    const bool looks_up_singly = conv->from.bits <= LOOKUP_SOURCE_BITS && !conv->conjugate &&
                                 pvi_plan_fits_lookup(plan) && !copies_words(plan);
    vectors->straddles = !pvi_is_power_of_two(conv->to.bits) || alignment < conv->to.bits;
    vectors->in_windows = spacing >= conv->from.bits &&
                          spacing <= (conv->to.bits <= 2 ? HALF_WORD_BITS : PVI_WORD_BITS);
    vectors->looks_up = looks_up_singly;
    if (vectors->straddles || !vectors->in_windows || plan->padding != 0 ||
        !group_components(vectors, plan, alignment, target->is_compiled)) {
        vectors->looks_up = looks_up_singly;
        set_items(vectors, plan, 1);
        vectors->in_windows &= !spans_rows(plan, vectors);
        set_items(vectors, plan, 1);
    }
    if (vectors->straddles && (vectors->bits < 8 || pvi_is_in_place(plan))) {
        return "the destination's components are not aligned to their width";
    }
    if (!vectors->in_windows && (!target->is_compiled || target->over_pcie)) {
        return "the built-in row kernels need both sides to run along the same axis, in long rows";
    }
    if (target->over_pcie && pvi_min(vectors->length * spacing, vectors->bits) < PVI_WORD_BITS) {
        return "only the tile kernel moves such narrow codes across PCIe in wide accesses";
    }
    return NULL;
}

pvi_any_load pvi_any_scattered_load(const pvi_plan *plan, const pvi_gpu_target *target) {
    const pvi_format format = plan->operand[PVI_SRC].format;
    if (!pvi_is_power_of_two(format.bits) || (format.big_endian && format.bits > 8) ||
        pvi_any_alignment(plan, target, PVI_SRC, 0) < format.bits) {
        return PVI_ANY_IN_WORDS;
    }
    return format.bits < 8                 ? PVI_ANY_IN_BYTE
           : format.bits == 8              ? PVI_ANY_U8
           : format.bits == HALF_WORD_BITS ? PVI_ANY_U16
                                           : PVI_ANY_U32;
}
