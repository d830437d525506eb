/* Schedules a plan on the tile kernel: chooses a tiling (shape.h), builds the arguments
 * (builder.h), and emits one launch for each colouring pass. */
#include "base/error.h"
#include "cuda/convert/tile/builder.h"
#include "cuda/tuning.h"

#include <stddef.h>

/* Chooses the kernel's order of axes. Those on which a tile is longer than 1 come first, in the
 * source's order, so that neighbouring threads read neighbouring words of shared memory. */
static void order_axes(pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    const int *order = tiling->inputs > 0 ? tiling->in[0].order : tiling->out.order;
    int count = 0;
    for (int is_long = 1; is_long >= 0; is_long--) {
        for (int i = 0; i < b->plan->rank; i++) {
            if ((tiling->tile[order[i]] > 1) == is_long) {
                b->axes[count++] = order[i];
            }
        }
    }
    while (count < PVI_KERNEL_AXES) {
        b->axes[count++] = -1;
    }
}

/* Whether a fragment's items are striped across the tile, and not adjacent. Items that are written
 * one by one are striped, so that at each write neighbouring threads have neighbouring components.
 * Bit fields need that only where adjacent fragments would cause bank conflicts. */
static bool stripes_items(const pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    const int64_t fragment_bits =
        pvi_tiling_fragment_extent(tiling, tiling->item_axis) * tiling->out.step[tiling->item_axis];
    return pvi_tile_writes_units(b) ||
           (!tiling->writes_dense && !tiling->merges_packed && fragment_bits % PVI_CHUNK_BITS == 0);
}

/* Sets where fragments start in a tile, and the thread map over them. */
static void set_fragments(pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    pvi_tile_args *args = b->args;
    const int along = tiling->items / tiling->minor_items;
    const bool striped = stripes_items(b);
    b->item_spacing = (int)((striped ? tiling->tile[tiling->item_axis]
                                     : pvi_tiling_fragment_extent(tiling, tiling->item_axis)) /
                            along);
    args->item_spacing = pvi_make_divisor(b->item_spacing);
    args->minor_shift = (uint32_t)__builtin_ctz((unsigned)tiling->minor_items);
    int64_t count[1 + PVI_TILE_AXES] = {1};
    for (int i = 0; i < PVI_TILE_AXES; i++) {
        const bool has_items = b->axes[i] == tiling->item_axis;
        const int64_t covered = pvi_tiling_fragment_extent(tiling, b->axes[i]);
        count[1 + i] = b->axes[i] == 0 && tiling->minor_items > 1 ? 1 : pvi_tile_on(b, i) / covered;
        args->fragment_spacing[i] = striped ? 1 : (uint32_t)covered;
        args->off_item_axis[i] = has_items ? 0 : UINT32_MAX;
    }
    b->stride_axis = (int)pvi_max(
        pvi_make_thread_map(&args->fragment_map, count, 1, PVI_TILE_FRAGMENT_CURSOR_COST) - 1, 0);
    args->fragment_map.stride *= args->fragment_spacing[b->stride_axis];
    args->fragment_advance[b->stride_axis] = args->fragment_map.stride;
    args->item_advance = args->fragment_map.stride & ~args->off_item_axis[b->stride_axis];
    args->fragment_limit =
        (uint32_t)(count[1 + b->stride_axis] * args->fragment_spacing[b->stride_axis]);
}

/* Sets how an item's ordinal is found, which stochastic rounding and complex types need. */
static void set_ordinals(const pvi_tile_builder *b) {
    const pvi_operand *ordinal = &b->plan->operand[PVI_ORDINAL];
    pvi_tile_args *args = b->args;
    args->ordinal_start = ordinal->start;
    for (int i = 0; i < b->plan->rank; i++) {
        args->ordinal_step[i] = ordinal->step[b->axes[i]];
    }
    args->ordinal_item[0] = ordinal->step[0];
    args->ordinal_item[1] = ordinal->step[b->tiling->item_axis] * b->item_spacing;
    for (int item = 0; item < b->tiling->items; item++) {
        args->odd_items |= (uint16_t)((pvi_tile_item_offset(b, ordinal->step, item) & 1) << item);
    }
}

/* Fills in all the arguments but those of one pass. Returns false if they need too much shared
 * memory, or a block is too long to index. */
static bool lay_out(pvi_tile_builder *b) {
    pvi_tile_args *args = b->args;
    memset(args, 0, offsetof(pvi_tile_args, bytecode));
    if (pvi_plan_has(b->plan, PVI_LOW)) {
        memset(&args->extra.low, 0, sizeof args->extra.low);
    }
    b->used_bytes = PVI_TILE_HEADER_BYTES + PVI_TILE_MARGIN_BYTES;
    pvi_bytecode_begin(&args->bytecode, b->plan);
    order_axes(b);
    set_fragments(b);
    if (b->tiling->inputs > 0) {
        pvi_tile_set_inputs(b);
        args->in.fetches_lines = !b->over_pcie && pvi_source_fills_lines(b->plan);
    } else {
        /* A fill has no source, so it does the cheapest read and drops the result. */
        args->read.mode = PVI_ACCESS_STREAM + 1;
    }
    pvi_tile_set_conversion(b);
    pvi_tile_set_output(b);
    if (pvi_plan_has(b->plan, PVI_ORDINAL)) {
        set_ordinals(b);
    }
    return pvi_tile_set_params(b) && b->used_bytes <= b->shared_limit;
}

static pv_status emit(const pvi_tile_builder *b, int pass, bool in_f64, pvi_scheduler *scheduler) {
    /* The last of these lies in a union, and is an address only if a low piece is read. */
    static const uint16_t addresses[] = {
        offsetof(pvi_tile_args, in.data),          offsetof(pvi_tile_args, out.data),
        offsetof(pvi_tile_args, clipped),          offsetof(pvi_tile_args, bytecode.conv.key),
        offsetof(pvi_tile_args, bytecode.table),   PVI_PARAM_ADDRESSES(pvi_tile_args),
        offsetof(pvi_tile_args, extra.low.in.data)};
    const uint32_t blocks = pvi_tile_set_pass(b, pass);
    const pvi_tile_args *args = b->args;
    const bool has_extra = args->reads_low || args->writes_low || args->lookup_entries != 0 ||
                           args->bytecode.conv.level_count != 0;
    const pvi_launch launch = {
        .kernel = {in_f64 ? PVI_KERNEL_TILE_F64 : PVI_KERNEL_TILE_F32, 0, 0},
        .blocks = blocks,
        .shared_bytes = (uint32_t)b->used_bytes,
        .args = args,
        .args_bytes = has_extra ? sizeof *args : offsetof(pvi_tile_args, extra),
        .address_count = PVI_COUNT_OF(addresses) - !args->reads_low,
        .addresses = addresses,
    };
    return scheduler->emit(scheduler, &launch);
}

pv_status pvi_schedule_tiles(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    *taken = false;
    if (plan->rank > PVI_KERNEL_AXES ||
        (pvi_plan_has(plan, PVI_LOW) && plan->conv.level_count != 0)) {
        return PV_OK;
    }
    pvi_plan split;
    if (pvi_plan_split_odd_blocks(&split, plan, PVI_MAX_ITEMS, PVI_KERNEL_AXES)) {
        plan = &split;
    }
    pvi_tile_args args;
    pvi_begin_args(scheduler, &args, sizeof args);
    pvi_tiling tiling;
    pvi_tile_builder b = {
        .args = &args, .plan = plan, .tiling = &tiling, .over_pcie = scheduler->target.over_pcie};
    const bool in_f64 = pvi_plan_needs_f64_items(plan);
    b.shared_limit = scheduler->target.shared_bytes;
    tiling.is_batched = scheduler->target.is_batched;
    const int64_t first_budget = b.shared_limit - PVI_TILE_HEADER_BYTES - PVI_TILE_SPARE_BYTES;
    /* The tiling only estimates its shared memory, so the budget shrinks until the true layout
     * fits. */
    for (int64_t budget = first_budget; !*taken && budget > PVI_TILE_LEAST_BUDGET_BYTES;
         budget = budget * PVI_TILE_RETRY_EIGHTHS / 8) {
        if (!pvi_choose_tiling(&tiling, plan, in_f64, budget)) {
            return PV_OK;
        }
        *taken = lay_out(&b);
    }
    for (int pass = 0; *taken && pass < tiling.passes; pass++) {
        PVI_TRY(emit(&b, pass, in_f64, scheduler));
    }
    return PV_OK;
}
