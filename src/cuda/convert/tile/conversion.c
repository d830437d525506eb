/* Sets what the tile kernel does to each item: run the program's bytecode, or look the result up in
 * a table. */
#include "cuda/convert/tile/builder.h"

/* The bit at which a SWAR item holds its component `number`, counted from the lowest address. */
static int place_in_item(const pvi_tile_builder *b, int role, int number) {
    const pvi_format format = b->plan->operand[role].format;
    return (format.big_endian ? b->tiling->swar.count - 1 - number : number) * format.bits;
}

static void fill_lookup(const pvi_tile_builder *b) {
    const pvi_plan *plan = b->plan;
    pvi_tile_args *args = b->args;
    pvi_lookup_layout layout = {b->tiling->swar.count, plan->operand[PVI_SRC].format.big_endian,
                                plan->operand[PVI_DST].format.big_endian, false};
    const int count = 1 << layout.codes * plan->conv.from.bits;
    /* Imaginary parts that are conjugated have a second table after the first. Such items always
     * hold one component. */
    for (int part = 0; part <= plan->conv.conjugate; part++) {
        uint64_t entries[PVI_MAX_LEVELS];
        layout.starts_imaginary = part;
        pvi_fill_lookup(entries, plan, layout);
        for (int index = 0; index < count; index++) {
            args->extra.lookup[(part << PVI_TILE_LOOKUP_BITS) + index] = (uint32_t)entries[index];
        }
        args->lookup_entries = (uint16_t)((part << PVI_TILE_LOOKUP_BITS) + count);
    }
}

/* Repeats a fill's value across a SWAR item. fill[0] is for an item that starts with a real part,
 * and fill[1] for one that starts with an imaginary part. */
static void pack_fill(const pvi_tile_builder *b) {
    const pvi_plan *plan = b->plan;
    const int alternates =
        pvi_plan_has(plan, PVI_ORDINAL) && plan->operand[PVI_ORDINAL].step[0] % 2 != 0;
    for (int first = 0; first < 2; first++) {
        uint64_t word = 0;
        for (int number = 0; number < b->tiling->swar.count; number++) {
            word |= plan->conv.fill[first ^ (number & alternates)]
                    << place_in_item(b, PVI_DST, number);
        }
        b->args->bytecode.conv.fill[first] = word;
    }
}

void pvi_tile_set_conversion(pvi_tile_builder *b) {
    const pvi_plan *plan = b->plan;
    pvi_tile_args *args = b->args;
    args->clipped = plan->clipped;
    if (pvi_tile_uses_lookup(plan)) {
        fill_lookup(b);
        if (plan->conv.conjugate) {
            pvi_bytecode_add(&args->bytecode, PVI_MARK_IMAGINARY, 1U << PVI_TILE_LOOKUP_BITS);
        }
        pvi_bytecode_add(&args->bytecode, PVI_LOOK_UP, 0);
        return;
    }
    pvi_bytecode_add_program(&args->bytecode, plan);
    const size_t levels = (size_t)plan->conv.level_count;
    memcpy(args->extra.levels.value, plan->levels->value, levels * sizeof(float));
    memcpy(args->extra.levels.code, plan->levels->code, levels);
    if (plan->conv.action == PVI_FILL && b->tiling->swar.count > 1) {
        pack_fill(b);
    }
}
