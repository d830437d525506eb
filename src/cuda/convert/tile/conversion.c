/* What the tile kernel does to an item: the rule's steps, or a lookup in a table of its results. */
#include "cuda/convert/tile/builder.h"

/* Where a bundle's component `number`, counted up memory, lies in its item. */
static int place_in_item(const pvi_tile_builder *b, int role, int number) {
    const pvi_format format = b->plan->operand[role].format;
    return (format.big_endian ? b->tiling->bundle.count - 1 - number : number) * format.bits;
}

static void fill_lookup(const pvi_tile_builder *b) {
    const pvi_conversion *conv = &b->plan->conv;
    pvi_tile_args *args = b->args;
    const int count = b->tiling->bundle.count;
    uint32_t results[2 << PVI_LOOKUP_BITS] = {0}; /* real parts, then imaginary ones */
    for (uint32_t code = 0; code >> conv->from.bits == 0; code++) {
        for (uint32_t odd = 0; odd <= conv->conjugate; odd++) {
            results[odd << PVI_LOOKUP_BITS | code] = (uint32_t)pvi_table_entry(b->plan, code, odd);
        }
    }
    if (count == 1) {
        args->lookup_entries = 2 << PVI_LOOKUP_BITS;
        memcpy(args->extra.lookup, results, sizeof results);
        return;
    }
    args->lookup_entries = (uint16_t)(1U << count * conv->from.bits);
    memset(args->extra.lookup, 0, args->lookup_entries * sizeof args->extra.lookup[0]);
    for (int number = 0; number < count; number++) {
        const int from = place_in_item(b, PVI_SRC, number);
        const int to = place_in_item(b, PVI_DST, number);
        for (uint32_t index = 0; index < args->lookup_entries; index++) {
            args->extra.lookup[index] |= results[index >> from & pvi_mask(conv->from.bits)] << to;
        }
    }
}

/* An item's two fills are for a bundle that starts with a real part, and with an imaginary one. */
static void bundle_fill(const pvi_tile_builder *b) {
    const pvi_plan *plan = b->plan;
    const int alternates =
        pvi_plan_has(plan, PVI_ORDINAL) && plan->operand[PVI_ORDINAL].step[0] % 2 != 0;
    for (int first = 0; first < 2; first++) {
        uint64_t bundle = 0;
        for (int number = 0; number < b->tiling->bundle.count; number++) {
            bundle |= plan->conv.fill[first ^ (number & alternates)]
                      << place_in_item(b, PVI_DST, number);
        }
        b->args->bytecode.conv.fill[first] = bundle;
    }
}

void pvi_tile_set_rule(pvi_tile_builder *b) {
    const pvi_plan *plan = b->plan;
    pvi_tile_args *args = b->args;
    args->clipped = plan->clipped;
    if (pvi_plan_has_lookup(plan)) {
        fill_lookup(b);
        if (plan->conv.conjugate) {
            pvi_bytecode_add(&args->bytecode, PVI_MARK_IMAGINARY, 1U << PVI_LOOKUP_BITS);
        }
        pvi_bytecode_add(&args->bytecode, PVI_LOOK_UP, 0);
        return;
    }
    pvi_bytecode_add_program(&args->bytecode, plan);
    const size_t levels = (size_t)plan->conv.level_count;
    memcpy(args->extra.levels.value, plan->levels->value, levels * sizeof(float));
    memcpy(args->extra.levels.code, plan->levels->code, levels);
    if (plan->conv.action == PVI_FILL && b->tiling->bundle.count > 1) {
        bundle_fill(b);
    }
}
