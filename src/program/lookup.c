/* Fills a lookup table by running the scalar reference on every code of the source. */
#include "program/lookup.h"

void pvi_fill_lookup(uint64_t *entries, const pvi_plan *plan, pvi_lookup_layout layout) {
    const pvi_conversion *conv = &plan->conv;
    const int from = conv->from.bits;
    pvi_inputs in = {.level_values = plan->levels->value, .level_codes = plan->levels->code};
    memcpy(in.param, conv->number, sizeof in.param);
    /* The table grows by one code at a time, from the lowest bits of the index up. Each copy of the
     * table so far is written before the first, which it reads. */
    entries[0] = 0;
    uint64_t results[2][PVI_MAX_LEVELS];
    for (int part = 0; part <= conv->conjugate; part++) {
        in.ordinal = (uint64_t)part;
        for (uint64_t code = 0; code >> from == 0; code++) {
            results[part][code] = pvi_apply(conv, &in, code).code & pvi_mask(conv->to.bits);
        }
    }
    for (int field = 0; field < layout.codes; field++) {
        const int number = layout.src_msb_first ? layout.codes - 1 - field : field;
        const int shift =
            (layout.dst_msb_first ? layout.codes - 1 - number : number) * conv->to.bits;
        const uint64_t *result = results[conv->conjugate && (number + layout.starts_imaginary) % 2];
        const int known = 1 << field * from;
        for (int code = (1 << from) - 1; code >= 0; code--) {
            for (int low = 0; low < known; low++) {
                entries[code * known + low] = entries[low] | result[code] << shift;
            }
        }
    }
}
