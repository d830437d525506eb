/* What the tile kernel does to a lane: the rule's steps, or a lookup in a table of its results. */
#include "cuda/launch/tile_builder.h"

/* Where a bundle's component `number`, counted up memory, lies in its lane. */
static int place_in_lane(const pvi_tile_builder *b, int role, int number) {
    const pvi_format format = b->plan->operand[role].format;
    return (format.big_endian ? b->tiling->bundle.count - 1 - number : number) * format.bits;
}

static void fill_lookup(const pvi_tile_builder *b) {
    const pvi_rule *rule = &b->plan->rule;
    pvi_tiles_args *args = b->args;
    const int count = b->tiling->bundle.count;
    uint32_t results[2 << PVI_LOOKUP_BITS] = {0}; /* real parts, then imaginary ones */
    for (uint32_t code = 0; code >> rule->from.bits == 0; code++) {
        for (uint32_t odd = 0; odd <= rule->conjugate; odd++) {
            results[odd << PVI_LOOKUP_BITS | code] = (uint32_t)pvi_table_entry(b->plan, code, odd);
        }
    }
    if (count == 1) {
        args->lookup_entries = 2 << PVI_LOOKUP_BITS;
        memcpy(args->extra.lookup, results, sizeof results);
        return;
    }
    args->lookup_entries = (uint16_t)(1U << count * rule->from.bits);
    memset(args->extra.lookup, 0, args->lookup_entries * sizeof args->extra.lookup[0]);
    for (int number = 0; number < count; number++) {
        const int from = place_in_lane(b, PVI_SRC, number);
        const int to = place_in_lane(b, PVI_DST, number);
        for (uint32_t index = 0; index < args->lookup_entries; index++) {
            args->extra.lookup[index] |= results[index >> from & pvi_mask(rule->from.bits)] << to;
        }
    }
}

/* A lane's two fills are for a bundle that starts with a real part, and with an imaginary one. */
static void bundle_fill(const pvi_tile_builder *b) {
    const pvi_plan *plan = b->plan;
    const int alternates =
        pvi_plan_has(plan, PVI_INDEX) && plan->operand[PVI_INDEX].step[0] % 2 != 0;
    for (int first = 0; first < 2; first++) {
        uint64_t bundle = 0;
        for (int number = 0; number < b->tiling->bundle.count; number++) {
            bundle |= plan->rule.fill[first ^ (number & alternates)]
                      << place_in_lane(b, PVI_DST, number);
        }
        b->args->program.rule.fill[first] = bundle;
    }
}

void pvi_tile_set_rule(pvi_tile_builder *b) {
    const pvi_plan *plan = b->plan;
    pvi_tiles_args *args = b->args;
    args->clipped = plan->clipped;
    if (pvi_plan_has_lookup(plan)) {
        fill_lookup(b);
        if (plan->rule.conjugate) {
            pvi_program_add(&args->program, PVI_MARK_IMAGINARY, 1U << PVI_LOOKUP_BITS);
        }
        pvi_program_add(&args->program, PVI_LOOK_UP, 0);
        return;
    }
    pvi_program_add_rule(&args->program, plan);
    const size_t levels = (size_t)plan->rule.level_count;
    memcpy(args->extra.levels.value, plan->levels.value, levels * sizeof(float));
    memcpy(args->extra.levels.code, plan->levels.code, levels);
    if (plan->rule.action == PVI_FILL && b->tiling->bundle.count > 1) {
        bundle_fill(b);
    }
}
