/* Lookup tables of a whole program's results. Where a source has few codes, one lookup replaces all
 * the steps. A table whose index is several neighbouring codes converts them all at once. */
#ifndef PVI_PROGRAM_LOOKUP_H
#define PVI_PROGRAM_LOOKUP_H

#include "plan/plan.h"

/* Whether each result follows from its code alone, and from whether it is an imaginary part. */
static inline bool pvi_plan_fits_lookup(const pvi_plan *plan) {
    return plan->roles >> PVI_FIRST_PARAM == 0 && !plan->clipped && !pvi_has_table(&plan->conv) &&
           plan->conv.rounding != PV_ROUND_STOCHASTIC && plan->conv.action != PVI_FILL;
}

/* What an index and an entry of a table hold. */
typedef struct pvi_lookup_layout {
    /* How many neighbouring codes an index holds. Together they take at most 8 bits, and their
     * results at most 64. */
    int codes;
    bool src_msb_first;    /* The first code is in the highest bits of the index. */
    bool dst_msb_first;    /* The first result is in the highest bits of the entry. */
    bool starts_imaginary; /* The first code is an imaginary part, and the others alternate. */
} pvi_lookup_layout;

/* Writes the `1 << codes * conv.from.bits` entries of a plan that passes pvi_plan_fits_lookup(). */
void pvi_fill_lookup(uint64_t *entries, const pvi_plan *plan, pvi_lookup_layout layout);

#endif
